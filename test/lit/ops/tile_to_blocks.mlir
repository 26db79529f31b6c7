// RUN: %interpret %s | FileCheck %s

// Each block takes one tile of C, and all of K. Whole tiles have static sizes.
// CHECK-LABEL: func @even
// CHECK:       scf.forall (%{{.*}}) in (8) {
// CHECK:       linalg.matmul {{.*}} memref<32x24xf32, {{.*}} memref<24x16xf32, {{.*}} memref<32x16xf32,
// CHECK-NEXT:  } {heddle.tile = array<i64: 32, 16>, mapping = [#gpu.block<x>], returned}
func.func @even(%a: memref<64x24xf32>, %b: memref<24x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x24xf32>, memref<24x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

// The last tile of a ragged side is cut short. A side within one tile is taken whole.
// CHECK-LABEL: func @ragged
// CHECK:       scf.forall (%{{.*}}) in (3) {
// CHECK:       %[[ROWS:.*]] = affine.min
// CHECK:       memref.subview %arg2[%{{.*}}, 0] [%[[ROWS]], 5]
func.func @ragged(%a: memref<70x8xf32>, %b: memref<8x5xf32>, %c: memref<70x5xf32>) {
  linalg.matmul ins(%a, %b : memref<70x8xf32>, memref<8x5xf32>) outs(%c : memref<70x5xf32>)
  return
}

// Each member of a batch has blocks of its own.
// CHECK-LABEL: func @batch
// CHECK:       scf.forall (%{{.*}}) in (6) {
// CHECK:       linalg.batch_matmul {{.*}} outs(%{{.*}} : memref<1x32x16xf32
func.func @batch(%a: memref<3x32x32xf32>, %c: memref<3x32x32xf32>) {
  linalg.batch_matmul ins(%a, %a : memref<3x32x32xf32>, memref<3x32x32xf32>)
      outs(%c : memref<3x32x32xf32>)
  return
}

// Dynamic sizes that must agree get an assertion, and the grid is worked out at launch.
// CHECK-LABEL: func @dynamic
// CHECK:       cf.assert
// CHECK:       scf.forall (%{{.*}}) in (%{{.*}}) {
func.func @dynamic(%a: memref<?x8xf32>, %b: memref<8x16xf32>, %c: memref<?x16xf32>) {
  linalg.matmul ins(%a, %b : memref<?x8xf32>, memref<8x16xf32>) outs(%c : memref<?x16xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root : (!op) -> !op
    %grids = transform.heddle.tile_to_blocks %products [32, 16] : (!op) -> !op
    transform.annotate %grids "returned" : !op
    transform.yield
  }
}

// -----

// Any elementwise op may be a target. One that is fused into another's grid gets none of its own.
// CHECK:       scf.forall
// CHECK-NOT:   scf.forall
// CHECK:       linalg.fill
// CHECK:       linalg.exp
// CHECK:       return
func.func @elementwise(%x: memref<64x64xf32>, %y: memref<64x64xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%x : memref<64x64xf32>)
  linalg.exp ins(%x : memref<64x64xf32>) outs(%y : memref<64x64xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.heddle.match_unscheduled %root : (!op) -> !op
    %grids = transform.heddle.tile_to_blocks %ops [32, 32] : (!op) -> !op
    %count = transform.num_associations %grids : (!op) -> !transform.param<i64>
    // expected-remark @below {{returns 1 : i64}}
    transform.debug.emit_param_as_remark %count, "returns" : !transform.param<i64>
    transform.yield
  }
}

// -----

// With `group_m`, blocks go down 2 of the 4 rows of tiles, so a group is 2 x 3 blocks.
// CHECK-LABEL: func @groups
// CHECK:       scf.forall (%{{.*}}) in (12) {
// CHECK:       arith.divui %{{.*}}, %c6_i32
// CHECK:       %[[PLACE:.*]] = arith.remui %{{.*}}, %c6_i32
// CHECK:       arith.divui %[[PLACE]], %c2_i32
// CHECK:       arith.remui %[[PLACE]], %c2_i32
func.func @groups(%c: memref<128x96xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%c : memref<128x96xf32>)
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %two = transform.param.constant 2 -> !n
    transform.heddle.tile_to_blocks %op [32, 32] group_m = %two : (!op, !n) -> ()
    transform.yield
  }
}

// -----

// With `cluster_m`, the 3 rows of tiles round up to 2 stacks of 2, and the extra tile is empty.
// CHECK-LABEL: func @clusters
// CHECK:       scf.forall (%{{.*}}, %{{.*}}) in (2, 2) {
// CHECK:       arith.minsi %{{.*}}, %c96
// CHECK:       mapping = [#gpu.block<y>, #gpu.block<x>]
func.func @clusters(%c: memref<96x32xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%c : memref<96x32xf32>)
  return
}

// One row of tiles makes no stack.
// CHECK-LABEL: func @one_row
// CHECK:       mapping = [#gpu.block<x>]
func.func @one_row(%c: memref<32x96xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%c : memref<32x96xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    transform.heddle.tile_to_blocks %op [32, 32] cluster_m = 2 : (!op) -> ()
    transform.yield
  }
}

// -----

// Elementwise ops with sizes of their own each get a grid.
// CHECK-LABEL: func @own_sizes
// CHECK:       scf.forall {{.*}} in (4)
// CHECK:       scf.forall {{.*}} in (2)
func.func @own_sizes(%x: memref<64x64xf32>, %y: memref<64x64xf32>) {
  linalg.exp ins(%x : memref<64x64xf32>) outs(%y : memref<64x64xf32>)
  linalg.exp ins(%x : memref<64x64xf32>) outs(%y : memref<64x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %one = transform.param.constant 16 -> !transform.any_param
    %two = transform.param.constant 32 -> !transform.any_param
    %both = transform.merge_handles %one, %two : !transform.any_param
    %ops = transform.structured.match ops{["linalg.exp"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.heddle.tile_to_blocks %ops [%both, 64]
    transform.yield
  }
}
