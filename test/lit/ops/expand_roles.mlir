// RUN: %interpret %s | FileCheck %s

// The producer gets the copies and the consumer the products, each in a loop over tiles.
// CHECK:     tile.roles
// CHECK:       tile.role warps(8)
// CHECK:         tile.grid_loop
// CHECK-NOT:       tile.copy
// CHECK:           tile.wgmma "
// CHECK-NOT:       tile.copy
// CHECK:       tile.role producer
// CHECK:         tile.grid_loop
// CHECK:           tile.copy
// CHECK-NOT:       tile.wgmma
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [128, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 8
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_wgmma %kernel
    transform.heddle.rewrite_copy_as_tma %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3
    transform.heddle.specialize_warps %kernel
    transform.heddle.make_persistent %kernel blocks = 2
    transform.heddle.expand_roles %kernel
    transform.yield
  }
}

// -----

// A step that knows no roles comes too late.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{this step must come before expand_roles}}
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [128, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 8
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_wgmma %kernel
    transform.heddle.rewrite_copy_as_tma %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3
    transform.heddle.specialize_warps %kernel
    transform.heddle.expand_roles %kernel
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %kernel
    transform.yield
  }
}
