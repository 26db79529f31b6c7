// RUN: %interpret %s | FileCheck %s

// A turn covers a whole loop over K, and ends before the store.
// CHECK: tile.take_turn
// CHECK: scf.for
// CHECK:   tile.wgmma "
// CHECK: tile.pass_turn
// CHECK: tile.store
// CHECK: tile.role 
// CHECK: tile.take_turn
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_wgmma %kernel
    transform.heddle.rewrite_copy_as_tma %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3
    transform.heddle.specialize_warps %kernel
    transform.heddle.make_persistent %kernel blocks = 2
    transform.heddle.expand_roles %kernel
    transform.heddle.alternate_tiles %kernel
    transform.yield
  }
}

// -----

// The grid is not persistent.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{a block of this kernel has only one tile}}
    // expected-note @below {{apply make_persistent before expand_roles}}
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
    // expected-note @below {{refused by heddle.alternate_tiles}}
    transform.heddle.alternate_tiles %kernel
    transform.yield
  }
}

// -----

// One consumer cannot alternate.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{a block cannot have 1 consumers in place of one}}
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_wgmma %kernel
    transform.heddle.rewrite_copy_as_tma %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3
    transform.heddle.specialize_warps %kernel
    transform.heddle.make_persistent %kernel blocks = 2
    transform.heddle.expand_roles %kernel
    // expected-note @below {{refused by heddle.alternate_tiles}}
    transform.heddle.alternate_tiles %kernel consumers = 1
    transform.yield
  }
}
