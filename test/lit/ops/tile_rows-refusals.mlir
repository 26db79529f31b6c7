// RUN: %interpret %s

// An elementwise op.
!m = memref<8x8xf32>
func.func @f(%x: !m) {
  // expected-error @below {{this 'linalg.exp' is no reduction}}
  // expected-note @below {{tile_to_blocks takes an elementwise op}}
  linalg.exp ins(%x : !m) outs(%x : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_rows}}
    transform.heddle.tile_rows %op [1]
    transform.yield
  }
}

// -----

// An op on tensors.
!m = tensor<8x8xf32>
!row = tensor<8xf32>
func.func @f(%x: !m, %y: !row) {
  // expected-error @below {{this op works on tensors}}
  // expected-note @below {{apply transform.heddle.bufferize first}}
  %sums = linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_rows}}
    transform.heddle.tile_rows %op [1]
    transform.yield
  }
}

// -----

// An op that is in a grid already.
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %y: !row) {
  scf.forall (%block) in (1) {
    // expected-error @below {{this op is already inside a grid or a kernel}}
    linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_rows}}
    transform.heddle.tile_rows %op [1]
    transform.yield
  }
}

// -----

// Too many parts.
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %y: !row) {
  // expected-error @below {{a row cannot have 65537 parts; it takes 1 to 65536}}
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_rows}}
    transform.heddle.tile_rows %op [1] parts = 65537
    transform.yield
  }
}

// -----

// No rows.
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %y: !row) {
  // expected-error @below {{a tile's side cannot be 0; it takes 1 to 16384}}
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_rows}}
    transform.heddle.tile_rows %op [0]
    transform.yield
  }
}

// -----

// A static size of 0.
!m = memref<8x0xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %y: !row) {
  // expected-error @below {{this op has a static size of 0, so nothing to tile}}
  // expected-note @below {{a dynamic size may be 0}}
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_rows}}
    transform.heddle.tile_rows %op [1]
    transform.yield
  }
}

// -----

// A softmax whose output is its input, moved by one row.
!m = memref<8x8xf32, strided<[8, 1]>>
!later = memref<8x8xf32, strided<[8, 1], offset: 8>>
func.func @f(%all: memref<9x8xf32>) {
  %x = memref.subview %all[0, 0] [8, 8] [1, 1] : memref<9x8xf32> to !m
  %y = memref.subview %all[1, 0] [8, 8] [1, 1] : memref<9x8xf32> to !later
  // expected-error @below {{a softmax needs strided buffers that are the same, or else apart}}
  linalg.softmax dimension(1) ins(%x : !m) outs(%y : !later)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_rows}}
    transform.heddle.tile_rows %op [1]
    transform.yield
  }
}

// -----

// Sums that overwrite a row of their terms.
!m = memref<8x8xf32>
!row = memref<8xf32, strided<[1]>>
func.func @f(%x: !m) {
  %y = memref.subview %x[0, 0] [1, 8] [1, 1] : !m to !row
  // expected-error @below {{this op's output may overlap another of its operands, so its blocks would race}}
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_rows}}
    transform.heddle.tile_rows %op [1]
    transform.yield
  }
}

// -----

// One block more than a grid can have.
!m = memref<2147483648x2xf32>
!row = memref<2147483648xf32>
func.func @f(%x: !m, %y: !row) {
  // expected-error @below {{this op needs more than the 2147483647 blocks that a grid can have}}
  // expected-note @below {{give each block more rows}}
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.tile_rows}}
    transform.heddle.tile_rows %op [1]
    transform.yield
  }
}

// -----

// The rows of a grid are cut into steps only once.
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %y: !row) {
  // expected-error @below {{this grid's rows are already in loops}}
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_rows %op [1]
    transform.heddle.tile_reduction %grid [4]
    // expected-note @below {{refused by heddle.tile_reduction}}
    transform.heddle.tile_reduction %grid [2]
    transform.yield
  }
}
