// RUN: %interpret %s | FileCheck %s

// Three warpgroups take 64 rows each.
// CHECK-COUNT-3: tile.wgmma {{.*}} into vector<64x64xf32>
// CHECK-NOT:     tile.wgmma "
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [192, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_wgmma %kernel
    transform.heddle.rewrite_copy_as_tma %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3
    transform.heddle.specialize_warps %kernel
    transform.heddle.expand_roles %kernel
    transform.heddle.split_consumer %kernel consumers = 3
    transform.yield
  }
}

// -----

// The rows do not divide.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{128 rows cannot give each of 3 consumers a multiple of 64}}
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
    // expected-note @below {{refused by heddle.split_consumer}}
    transform.heddle.split_consumer %kernel consumers = 3
    transform.yield
  }
}

// -----

// There are no roles yet.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{this kernel has no roles}}
    // expected-note @below {{apply specialize_warps and then expand_roles}}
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
    // expected-note @below {{refused by heddle.split_consumer}}
    transform.heddle.split_consumer %kernel
    transform.yield
  }
}

// -----

// It has been split before.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{this kernel already has several consumers}}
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
    transform.heddle.split_consumer %kernel
    // expected-note @below {{refused by heddle.split_consumer}}
    transform.heddle.split_consumer %kernel
    transform.yield
  }
}
