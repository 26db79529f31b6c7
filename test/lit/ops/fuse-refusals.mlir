// RUN: %interpret %s

// An op that has nothing to do with the grid.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %z: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  // expected-error @below {{this op shares no buffer with a grid beside it}}
  // expected-note @below {{first fuse the ops between the two}}
  linalg.exp ins(%z : !m) outs(%z : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %op = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %op into %grid
    transform.yield
  }
}

// -----

// A sum of rows that the grid has cut.
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %sums: !row) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  // expected-error @below {{each block has only a part of what this op reduces}}
  // expected-note @below {{give each block whole rows}}
  linalg.reduce {arith.addf} ins(%y : !m) outs(%sums : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %products [4, 4]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %op into %grid
    transform.yield
  }
}

// -----

// Each block of the second product needs all of its rhs, but has only some rows of it.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %z: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  // expected-error @below {{this op needs another part of a buffer than a block has of it at that point}}
  // expected-note @below {{the other access is at}}
  linalg.matmul ins(%y, %y : !m, !m) outs(%z : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %first [4, 8]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %second into %grid
    transform.yield
  }
}

// -----

// Two blocks would write each part of a function's argument.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %t: !m, %v: !m) {
  // expected-error @below {{several blocks would write the same part of this op's output}}
  // expected-note @below {{cut the grid only along loops that this op has}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%t : !m)
  linalg.matmul ins(%t, %v : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %second [4, 4]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %first into %grid
    transform.yield
  }
}

// -----

// A consumer of the loop's total.
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %sums: !row) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  // expected-error @below {{this op would be the same on every trip of the loop}}
  // expected-note @below {{fuse it into the grid}}
  linalg.reduce {arith.addf} ins(%y : !m) outs(%sums : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %op into %loop
    transform.yield
  }
}

// -----

// A product that varies along the loop, and also reads its total.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %z: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  // expected-error @below {{this op and the loop each need the other's whole result}}
  // expected-note @below {{fuse it into the grid}}
  linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                       affine_map<(m, n, k) -> (m, n)>,
                       affine_map<(m, n, k) -> (m, k)>],
      iterator_types = ["parallel", "reduction", "parallel"]}
      ins(%x, %y : !m, !m) outs(%z : !m) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %first [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %second into %loop
    transform.yield
  }
}

// -----

// A softmax in a loop that goes through its rows.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  %t = memref.alloc() : !m
  // expected-error @below {{this op needs whole rows, of which each trip of the loop has only a part}}
  // expected-note @below {{make_softmax_online takes a softmax into a loop}}
  linalg.softmax dimension(1) ins(%x : !m) outs(%t : !m)
  linalg.matmul ins(%t, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %op = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %op into %loop
    transform.yield
  }
}

// -----

// An input changes between the two products.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %t: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%t : !m)
  // expected-error @below {{this op must run between the ops that were to be fused}}
  memref.copy %w, %x : !m to !m
  linalg.matmul ins(%t, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %second [4, 8]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %first into %grid
    transform.yield
  }
}

// -----

// A product that overwrites its input.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  // expected-error @below {{this op's output may overlap another of its operands, so its blocks would race}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%x : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %second [4, 8]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %first into %grid
    transform.yield
  }
}

// -----

// An op cannot be fused twice.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %v: !m, %zero: f32) {
  %t = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%t : !m)
  // expected-error @below {{this op is already inside a grid or a kernel}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%t : !m)
  linalg.matmul ins(%t, %v : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %second [4, 8]
    transform.heddle.fuse %first into %grid
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %first into %grid
    transform.yield
  }
}

// -----

// The target is no linalg op.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  // expected-error @below {{'memref.copy' is not a structured op}}
  memref.copy %w, %x : !m to !m
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %op = transform.structured.match ops{["memref.copy"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %op into %grid
    transform.yield
  }
}

// -----

// A static size of 0.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %none: memref<0xf32>, %zero: f32) {
  // expected-error @below {{this op has a static size of 0, so nothing to tile}}
  linalg.fill ins(%zero : f32) outs(%none : memref<0xf32>)
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %op into %grid
    transform.yield
  }
}

// -----

// The second product has not been tiled.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %t: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%t : !m)
  // expected-error @below {{this is neither a grid that tile_to_blocks or tile_rows has made, nor a loop directly in one}}
  linalg.matmul ins(%t, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %first into %second
    transform.yield
  }
}

// -----

// The grid is in another function.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  // expected-error @below {{this op's function has none of the grids}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}
func.func @g(%x: !m, %w: !m, %y: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %second [4, 8]
    // expected-note @below {{refused by heddle.fuse}}
    transform.heddle.fuse %first into %grid
    transform.yield
  }
}
