// RUN: %interpret %s | FileCheck %s

// A softmax becomes one grid. Its rows fit in a step, so they are loaded once.
// CHECK-LABEL: func @softmax(
// CHECK-NOT:   memref.alloc
// CHECK:       tile.kernel {{.*}} blocks(%c4
// CHECK-NOT:   scf.for
// CHECK:       tile.load %arg0{{.*}} vector<2x4096xf32>
// CHECK-NOT:   tile.load
// CHECK:       tile.store {{.*}}, %arg1
// CHECK-NOT:   tile.kernel
!m = memref<8x4096xf32>
func.func @softmax(%x: !m, %y: !m) {
  linalg.softmax dimension(1) ins(%x : !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_rows %op [2]
    transform.heddle.tile_reduction %grid [4096]
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// Longer rows are read once for each pass: the maximum, the sum and the quotients.
// CHECK-LABEL: func @passes(
// CHECK:       scf.forall {{.*}} in (8)
// CHECK-COUNT-3: scf.for {{.*}} step %c1024
// CHECK-NOT:   scf.for
!m = memref<8x4096xf32>
func.func @passes(%x: !m, %y: !m) {
  linalg.softmax dimension(1) ins(%x : !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_rows %op [1]
    transform.heddle.tile_reduction %grid [1024]
    transform.yield
  }
}

// -----

// A row is what one result comes from, which is a column of memory here.
// CHECK-LABEL: func @columns(
// CHECK:       scf.forall {{.*}} in (64)
// CHECK:       memref.subview %arg0{{.*}} [8, 64]
!m = memref<8x4096xf32>
!row = memref<4096xf32>
func.func @columns(%x: !m, %y: !row) {
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [0]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.heddle.tile_rows %op [64]
    transform.yield
  }
}

// -----

// Parts leave partial sums, which an op after the grid adds.
// CHECK-LABEL: func @parts(
// CHECK:       %[[PARTS:.*]] = memref.alloc
// CHECK:       scf.forall {{.*}} in (32)
// CHECK:       heddle.rows
// CHECK:       linalg.{{.*}} ins(%[[PARTS]] {{.*}} outs(%arg1
!m = memref<8x4096xf32>
!row = memref<8xf32>
func.func @parts(%x: !m, %y: !row) {
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.heddle.tile_rows %op [1] parts = 4
    transform.yield
  }
}

// -----

// A moving average has no value to start a part from.
// CHECK-LABEL: func @whole(
// CHECK-NOT:   memref.alloc
// CHECK:       scf.forall {{.*}} in (8)
!m = memref<8x4096xf32>
!row = memref<8xf32>
func.func @whole(%x: !m, %y: !row, %decay: f32) {
  // expected-remark @below {{this reduction has no value to start a part from, so each row stays in one block}}
  linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i, k)>,
                       affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : !m) outs(%y : !row) {
  ^bb0(%term: f32, %old: f32):
    %half = arith.mulf %old, %decay : f32
    %new = arith.addf %half, %term : f32
    linalg.yield %new : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    transform.heddle.tile_rows %op [1] parts = 4
    transform.yield
  }
}
