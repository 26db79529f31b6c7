// Products that need flatten_loops first. Each is in a grid, for to_tiles' sake.

// Two reduction loops.
func.func @two_depths(%a: memref<2x8x8xf32>, %c: memref<8x8xf32>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{this op reduces over 2 loops; tiles take 1}}
    // expected-note @below {{flatten_loops makes them one}}
    linalg.batch_reduce_matmul ins(%a, %a : memref<2x8x8xf32>, memref<2x8x8xf32>)
        outs(%c : memref<8x8xf32>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.batch_reduce_matmul"]} in %root : (!op) -> !op
    %grid = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// A window, whose index is a sum of loops.
func.func @window(%row: memref<10xf32>, %taps: memref<3xf32>, %out: memref<8xf32>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{operand 0 is indexed by (d0, d1) -> (d0 + d1)}}
    // expected-note @below {{flatten_loops makes each index one loop}}
    linalg.conv_1d ins(%row, %taps : memref<10xf32>, memref<3xf32>) outs(%out : memref<8xf32>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    %grid = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}
