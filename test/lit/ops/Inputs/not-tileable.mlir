// What tile_to_blocks, tile_reduction, flatten_loops and to_tiles all refuse.

// An op on tensors.
func.func @on_tensors(%a: tensor<8x8xf32>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{this op works on tensors}}
    // expected-note @below {{apply transform.heddle.bufferize first}}
    %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>)
        outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %grid = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// An op that writes nothing.
func.func @no_output(%a: memref<8xf32>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{this op has no output}}
    linalg.generic {
        indexing_maps = [affine_map<(k) -> (k)>],
        iterator_types = ["reduction"]}
        ins(%a : memref<8xf32>) {
    ^bb0(%x: f32):
      linalg.yield
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %grid = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}
