// RUN: %interpret %s | FileCheck %s

// A producer and its fill go into the loop, and the producer's handle follows it.
// CHECK-LABEL: func @producer(
// CHECK-NOT:   linalg
// CHECK:       scf.forall
// CHECK:         scf.for
// CHECK:           linalg.fill
// CHECK:           linalg.matmul {followed}
// CHECK:           linalg.matmul
!m = memref<8x8xf32>
func.func @producer(%x: !m, %w: !m, %y: !m, %v: !m, %zero: f32) {
  %t = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%t : !m)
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
    %loop = transform.heddle.tile_reduction %grid [4]
    transform.heddle.fuse %first into %loop
    transform.annotate %first "followed" : !op
    transform.yield
  }
}

// -----

// Blocks that need the same part of a producer's result each compute it.
// CHECK-LABEL: func @repeated(
// CHECK-NOT:   memref.alloc
// CHECK:       scf.forall {{.*}} in (4)
// CHECK:         memref.alloc() : memref<4x8xf32>
// CHECK-COUNT-2: linalg.matmul
!m = memref<8x8xf32>
func.func @repeated(%x: !m, %w: !m, %y: !m, %v: !m, %zero: f32) {
  %t = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%t : !m)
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
    transform.heddle.fuse %first into %grid
    transform.yield
  }
}

// -----

// A consumer follows the loop, where its block has whole rows.
// CHECK-LABEL: func @consumer(
// CHECK-NOT:   memref.alloc
// CHECK:       tile.kernel
// CHECK:         vector.contract
// CHECK:         scf.yield
// CHECK-COUNT-2: tile.reduce
// CHECK:         tile.store {{.*}}, %arg2
// CHECK-NOT:   linalg
// CHECK:       return
!m = memref<8x8xf32>
func.func @consumer(%x: !m, %w: !m, %y: !m, %zero: f32) {
  %t = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%t : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%t : !m)
  linalg.softmax dimension(1) ins(%t : !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %op = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    transform.heddle.fuse %op into %grid
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// A sibling shares the loop, and the load of the lhs.
// CHECK-LABEL: func @sibling(
// CHECK:       scf.for
// CHECK-COUNT-1: tile.load %arg0
// CHECK-NOT:   tile.load %arg0
// CHECK:         scf.yield {{.*}} : vector<4x8xf32>, vector<4x8xf32>
// CHECK-NOT:   linalg
!m = memref<8x8xf32>
func.func @sibling(%x: !m, %w: !m, %y: !m, %z: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%z : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %first [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    transform.heddle.fuse %second into %loop
    transform.heddle.to_tiles %grid
    transform.yield
  }
}
