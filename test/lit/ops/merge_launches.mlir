// RUN: %interpret %s | FileCheck %s

// Two grids of two blocks become one of four.
// CHECK-LABEL: func @independent(
// CHECK:       gpu.launch_func {{.*}} blocks in (%c4,
// CHECK-NOT:   gpu.launch_func
// CHECK:       gpu.func {{.*}}returned
// CHECK-NOT:   gpu.func
!m = memref<64x64xf32>
func.func @independent(%x: !m, %w: !m, %y: !m, %z: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  linalg.matmul ins(%w, %x : !m, !m) outs(%z : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [32, 64]
    %loop = transform.heddle.tile_reduction %grid [4]
    %kernels = transform.heddle.to_tiles %grid
    transform.heddle.distribute %kernels
    %merged = transform.heddle.merge_launches %root
    transform.annotate %merged "returned" : !op
    transform.yield
  }
}

// -----

// The second kernel reads what the first writes.
// CHECK-LABEL: func @dependent(
// CHECK-COUNT-2: gpu.launch_func
// CHECK-NOT:   gpu.func {{.*}}returned
!m = memref<64x64xf32>
func.func @dependent(%x: !m, %w: !m, %y: !m, %z: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  linalg.matmul ins(%y, %x : !m, !m) outs(%z : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [32, 64]
    %loop = transform.heddle.tile_reduction %grid [4]
    %kernels = transform.heddle.to_tiles %grid
    transform.heddle.distribute %kernels
    %merged = transform.heddle.merge_launches %root
    transform.annotate %merged "returned" : !op
    transform.yield
  }
}

// -----

// The host changes an input between the two.
// CHECK-LABEL: func @between(
// CHECK-COUNT-2: gpu.launch_func
// CHECK-NOT:   gpu.func {{.*}}returned
!m = memref<64x64xf32>
func.func @between(%x: !m, %w: !m, %y: !m, %z: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  memref.copy %w, %x : !m to !m
  linalg.matmul ins(%w, %x : !m, !m) outs(%z : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [32, 64]
    %loop = transform.heddle.tile_reduction %grid [4]
    %kernels = transform.heddle.to_tiles %grid
    transform.heddle.distribute %kernels
    %merged = transform.heddle.merge_launches %root
    transform.annotate %merged "returned" : !op
    transform.yield
  }
}

// -----

// A grid's size is known only at launch.
// CHECK-LABEL: func @dynamic(
// CHECK-COUNT-2: gpu.launch_func
// CHECK-NOT:   gpu.func {{.*}}returned
!m = memref<?x?xf32>
func.func @dynamic(%x: !m, %w: !m, %y: !m, %z: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  linalg.matmul ins(%w, %x : !m, !m) outs(%z : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [32, 64]
    %loop = transform.heddle.tile_reduction %grid [4]
    %kernels = transform.heddle.to_tiles %grid
    transform.heddle.distribute %kernels
    %merged = transform.heddle.merge_launches %root
    transform.annotate %merged "returned" : !op
    transform.yield
  }
}

// -----

// The blocks have different sizes.
// CHECK-LABEL: func @warps(
// CHECK-COUNT-2: gpu.launch_func
// CHECK-NOT:   gpu.func {{.*}}returned
!m = memref<64x64xf32>
func.func @warps(%x: !m, %w: !m, %y: !m, %z: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  linalg.matmul ins(%w, %x : !m, !m) outs(%z : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [32, 64]
    %loop = transform.heddle.tile_reduction %grid [4]
    %first, %second = transform.split_handle %grid : (!op) -> (!op, !op)
    transform.heddle.to_tiles %first warps = 2
    transform.heddle.to_tiles %second warps = 4
    %kernels = transform.structured.match ops{["tile.kernel"]} in %root : (!op) -> !op
    transform.heddle.distribute %kernels
    %merged = transform.heddle.merge_launches %root
    transform.annotate %merged "returned" : !op
    transform.yield
  }
}

// -----

// The target holds no function.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  // expected-error @below {{this 'linalg.matmul' holds no func.func}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    // expected-note @below {{refused by heddle.merge_launches}}
    transform.heddle.merge_launches %products
    transform.yield
  }
}
