// RUN: %interpret %s
// RUN: sed 's/STEP/tile_to_blocks %root [8, %n] : (!op, !n) -> ()/' %S/Inputs/bad-param.mlir | %interpret
// RUN: sed 's/STEP/tile_to_blocks %op [8, 8] : (!op) -> ()/' %S/Inputs/no-tile-form.mlir | %interpret
// RUN: sed 's/STEP/tile_to_blocks %op [8, 8] : (!op) -> ()/' %S/Inputs/not-flat.mlir | %interpret
// RUN: sed 's/STEP/tile_to_blocks %op [8, 8] : (!op) -> ()/' %S/Inputs/not-tileable.mlir | %interpret

// Too few tile sizes.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{1 tile sizes were given; this step takes 2}}
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %root [32] : (!op) -> ()
    transform.yield
  }
}

// -----

// The target must be the op itself, and not one around it.
// expected-error @below {{'func.func' is not a structured op}}
func.func @around() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %func [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A static size of 0. The op before it is not tiled either.
func.func @empty(%full: memref<8x8xf32>, %empty: memref<0x8xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%full : memref<8x8xf32>)
  // expected-error @below {{this op has a static size of 0, so nothing to tile}}
  // expected-note @below {{a dynamic size may be 0}}
  linalg.fill ins(%zero : f32) outs(%empty : memref<0x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A side of 0.
func.func @no_side(%c: memref<8x8xf32>, %zero: f32) {
  // expected-error @below {{a tile's side cannot be 0; it takes 1 to 16384}}
  linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [0, 64] : (!op) -> ()
    transform.yield
  }
}

// -----

// A side above the limit.
func.func @long_side(%c: memref<8x8xf32>, %zero: f32) {
  // expected-error @below {{a tile's side cannot be 16385; it takes 1 to 16384}}
  linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [16384, 16385] : (!op) -> ()
    transform.yield
  }
}

// -----

// A cluster that is too tall.
func.func @cluster(%c: memref<8x8xf32>, %zero: f32) {
  // expected-error @below {{a cluster cannot have 9 rows of blocks; it takes 1 to 8}}
  linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [8, 8] cluster_m = 9 : (!op) -> ()
    transform.yield
  }
}

// -----

// A negative group.
func.func @group(%c: memref<8x8xf32>, %zero: f32) {
  // expected-error @below {{a group cannot have -1 rows of blocks}}
  // expected-note @below {{1 gives row-major order}}
  linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [8, 8] group_m = -1 : (!op) -> ()
    transform.yield
  }
}

// -----

// An op that is in a grid already.
func.func @in_a_grid(%c: memref<8x8xf32>, %zero: f32) {
  scf.forall (%block) in (1) {
    // expected-error @below {{this op is already inside 'scf.forall'}}
    linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// An op in a hand-written kernel.
gpu.module @kernels {
  gpu.func @by_hand(%c: memref<8x8xf32>, %zero: f32) kernel {
    // expected-error @below {{this op is already inside 'gpu.module'}}
    linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
    gpu.return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A product that overwrites its input.
func.func @in_place(%a: memref<8x8xf32>, %b: memref<8x8xf32>) {
  // expected-error @below {{this op's output may overlap another of its operands, so its blocks would race}}
  linalg.matmul ins(%a, %b : memref<8x8xf32>, memref<8x8xf32>) outs(%a : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A caller that makes it do so.
func.func @square(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
func.func @caller(%x: memref<8x8xf32>) {
  // expected-error @below {{this call passes buffers that may overlap, so kernels of @square would race}}
  // expected-note @below {{inline the call first}}
  call @square(%x, %x) : (memref<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// One block more than a grid can have.
func.func @huge(%c: memref<65536x32768xf32>, %zero: f32) {
  // expected-error @below {{this op needs 2147483648 blocks; a grid has at most 2147483647}}
  // expected-note @below {{use larger tiles}}
  linalg.fill ins(%zero : f32) outs(%c : memref<65536x32768xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_to_blocks}}
    transform.heddle.tile_to_blocks %op [1, 1] : (!op) -> ()
    transform.yield
  }
}
