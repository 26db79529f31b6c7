// RUN: %interpret %s | FileCheck %s

// The limit is in bytes, and a larger one widens nothing.
// CHECK-LABEL: func @bytes(
// CHECK:       tile.load {{.*}} width = 4 :
// CHECK:       tile.store {{.*}} width = 2 :
!m = memref<64x64xf32>
func.func @bytes(%x: memref<64x64xf16>, %y: !m) {
  linalg.copy ins(%x : memref<64x64xf16>) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.heddle.match_unscheduled %root
    %grid = transform.heddle.tile_to_blocks %op [64, 64]
    %kernel = transform.heddle.to_tiles %grid
    transform.heddle.limit_vector_width %kernel bytes = 8
    transform.heddle.limit_vector_width %kernel bytes = 16
    transform.yield
  }
}

// -----

// Only the target is narrowed, and to no less than one element.
// CHECK-LABEL: func @one_access(
// CHECK:       tile.load {{.*}} width = 1 :
// CHECK:       tile.store {{.*}} width = 4 :
!m = memref<64x64xf32>
func.func @one_access(%x: memref<64x64xf16>, %y: !m) {
  linalg.copy ins(%x : memref<64x64xf16>) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.heddle.match_unscheduled %root
    %grid = transform.heddle.tile_to_blocks %op [64, 64]
    %kernel = transform.heddle.to_tiles %grid
    %load = transform.structured.match ops{["tile.load"]} in %root : (!op) -> !op
    transform.heddle.limit_vector_width %load bytes = 1
    transform.yield
  }
}

// -----

// A width that is no power of two.
!m = memref<64x64xf32>
func.func @f(%x: memref<64x64xf16>, %y: !m) {
  // expected-error @below {{an access cannot have 12 bytes; it takes 1, 2, 4, 8 or 16}}
  linalg.copy ins(%x : memref<64x64xf16>) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.heddle.match_unscheduled %root
    %grid = transform.heddle.tile_to_blocks %op [64, 64]
    %kernel = transform.heddle.to_tiles %grid
    // expected-note @below {{refused by heddle.limit_vector_width}}
    transform.heddle.limit_vector_width %kernel bytes = 12
    transform.yield
  }
}

// -----

// No width.
!m = memref<64x64xf32>
func.func @f(%x: memref<64x64xf16>, %y: !m) {
  linalg.copy ins(%x : memref<64x64xf16>) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.heddle.match_unscheduled %root
    %grid = transform.heddle.tile_to_blocks %op [64, 64]
    %kernel = transform.heddle.to_tiles %grid
    // expected-error @below {{needs `bytes = N`, the widest access}}
    // expected-note @below {{refused by heddle.limit_vector_width}}
    transform.heddle.limit_vector_width %kernel
    transform.yield
  }
}

// -----

// An asynchronous copy.
!m = memref<64x64xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  // expected-error @below {{this access already has a copy engine, which needs its width}}
  // expected-note @below {{limit the width before choosing the engine}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [64, 64]
    %loop = transform.heddle.tile_reduction %grid [4]
    %kernel = transform.heddle.to_tiles %grid
    transform.heddle.stage_in_shared %kernel
    transform.heddle.create_async_groups %kernel
    // expected-note @below {{refused by heddle.limit_vector_width}}
    transform.heddle.limit_vector_width %kernel bytes = 4
    transform.yield
  }
}
