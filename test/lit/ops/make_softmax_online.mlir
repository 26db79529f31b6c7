// RUN: %interpret %s | FileCheck %s

// Each trip takes a tile of the scores, and the division follows the loop.
// CHECK-LABEL: func @online(
// CHECK-NOT:   linalg.softmax
// CHECK:       scf.forall
// CHECK:         scf.for
// CHECK:           %[[SCORES:.*]] = memref.subview %arg0{{.*}} [4, 4]
// CHECK:           tile.softmax_step %[[SCORES]]
// CHECK:           "reduction"
// CHECK:       {{^      [}]$}}
// CHECK:         arith.divf
// CHECK-NOT:   linalg.softmax
!m = memref<8x8xf32>
func.func @online(%x: !m, %w: !m, %y: !m) {
  %t = memref.alloc() : !m
  linalg.softmax dimension(1) ins(%x : !m) outs(%t : !m)
  linalg.matmul ins(%t, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    transform.heddle.make_softmax_online %loop
    transform.yield
  }
}

// -----

// Split weights take two products of halves.
// CHECK-LABEL: func @split(
// CHECK-COUNT-2: arith.truncf {{.*}} to vector<4x4xf16>
// CHECK-COUNT-2: vector.contract
// CHECK-NOT:   vector.contract
!m = memref<8x8xf32>
func.func @split(%x: !m, %v: memref<8x8xf16>, %y: !m) {
  %t = memref.alloc() : !m
  linalg.softmax dimension(1) ins(%x : !m) outs(%t : !m)
  linalg.matmul ins(%t, %v : !m, memref<8x8xf16>) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    transform.heddle.make_softmax_online %grid {split_weights}
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// The weights may be the rhs.
// CHECK-LABEL: func @rhs(
// CHECK-NOT:   linalg.softmax
// CHECK:       tile.softmax_step {{.*}}dimension = 0
!m = memref<8x8xf32>
func.func @rhs(%x: !m, %w: !m, %y: !m) {
  %t = memref.alloc() : !m
  linalg.softmax dimension(0) ins(%x : !m) outs(%t : !m)
  linalg.matmul ins(%w, %t : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 4]
    %loop = transform.heddle.tile_reduction %grid [4]
    transform.heddle.make_softmax_online %loop
    transform.yield
  }
}

// -----

// Narrow weights take one product.
// CHECK-LABEL: func @narrow(
// CHECK:       arith.truncf {{.*}} to vector<4x4xf16>
// CHECK:       vector.contract
// CHECK-NOT:   vector.contract
!m = memref<8x8xf32>
func.func @narrow(%x: !m, %v: memref<8x8xf16>, %y: !m) {
  %t = memref.alloc() : !m
  linalg.softmax dimension(1) ins(%x : !m) outs(%t : !m)
  linalg.matmul ins(%t, %v : !m, memref<8x8xf16>) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    transform.heddle.make_softmax_online %grid narrow_weights = 1
    transform.heddle.to_tiles %grid
    transform.yield
  }
}
