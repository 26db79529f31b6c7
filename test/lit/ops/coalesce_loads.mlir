// RUN: %interpret %s | FileCheck %s

// A transposed input is loaded along its rows, and then exchanged. A second application adds
// nothing.
// CHECK-LABEL: func @transposed(
// CHECK:       %[[X:.*]] = tile.load %arg0{{.*}} minor_dim = 0
// CHECK-NEXT:  %[[ROWS:.*]] = tile.exchange %[[X]] {minor_dim = 1 : i64, width = 4 : i64}
// CHECK-NEXT:  tile.store %[[ROWS]]
!m = memref<64x64xf32>
func.func @transposed(%x: !m, %y: !m) {
  linalg.transpose ins(%x : !m) outs(%y : !m) permutation = [1, 0]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.heddle.match_unscheduled %root
    %grid = transform.heddle.tile_to_blocks %op [64, 64]
    %kernel = transform.heddle.to_tiles %grid
    transform.heddle.coalesce_loads %kernel
    transform.heddle.coalesce_loads %kernel
    transform.yield
  }
}

// -----

// An input that lies as the output does is left alone.
// CHECK-LABEL: func @straight(
// CHECK:       tile.load
// CHECK-NOT:   tile.exchange
// CHECK:       tile.store
!m = memref<64x64xf32>
func.func @straight(%x: !m, %y: !m) {
  linalg.exp ins(%x : !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.heddle.match_unscheduled %root
    %grid = transform.heddle.tile_to_blocks %op [64, 64]
    %kernel = transform.heddle.to_tiles %grid
    transform.heddle.coalesce_loads %kernel
    transform.yield
  }
}

// -----

// A tile cannot be given a layout; swizzle_shared-refusals.mlir has the other causes.
!m = memref<128x128xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  // expected-error @below {{a 128x128 accumulator of f32 over 1 warps needs 512 registers per thread}}
  // expected-note @below {{a 64x64 tile would fit}}
  // expected-note @below {{so would 4 warps}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [128, 128]
    %loop = transform.heddle.tile_reduction %grid [4]
    %kernel = transform.heddle.to_tiles %grid warps = 1
    // expected-note @below {{refused by heddle.coalesce_loads}}
    transform.heddle.coalesce_loads %kernel
    transform.yield
  }
}

// -----

// The target holds no kernel.
// expected-error @below {{this 'func.func' holds no tile.kernel}}
func.func @f() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.coalesce_loads}}
    transform.heddle.coalesce_loads %func
    transform.yield
  }
}
