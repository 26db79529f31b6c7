// RUN: %interpret %s | FileCheck %s

// Both products start before the softmax, which runs before the second's wait.
// CHECK:     tile.role warps
// CHECK:     scf.for
// CHECK:       %[[FIRST:[^ ]+]] = tile.wgmma "
// CHECK-NOT:   tile.wgmma_wait
// CHECK:       %[[SECOND:[^ ]+]] = tile.wgmma "
// CHECK:       tile.wgmma_wait %[[FIRST]]
// CHECK:       exp
// CHECK:       tile.wgmma_wait %[[SECOND]]
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @attention(%q: memref<128x64xf16>, %k: memref<64x256xf16>, %v: memref<256x64xf16>,
                       %out: memref<128x64xf32>) {
    %zero = arith.constant 0.0 : f32
    %scores = memref.alloc() : memref<128x256xf32>
    %weights = memref.alloc() : memref<128x256xf32>
    linalg.fill ins(%zero : f32) outs(%scores : memref<128x256xf32>)
    linalg.matmul ins(%q, %k : memref<128x64xf16>, memref<64x256xf16>)
                  outs(%scores : memref<128x256xf32>)
    linalg.softmax dimension(1) ins(%scores : memref<128x256xf32>)
                                outs(%weights : memref<128x256xf32>)
    linalg.matmul ins(%weights, %v : memref<128x256xf32>, memref<256x64xf16>)
                  outs(%out : memref<128x64xf32>)
    memref.dealloc %scores : memref<128x256xf32>
    memref.dealloc %weights : memref<128x256xf32>
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %kernel = transform.heddle.attention_to_tiles %root [128, 64] warps = 8 narrow_weights = 1
    transform.heddle.stage_in_shared %kernel {only_rhs}
    transform.heddle.rewrite_matmul_as_wgmma %kernel
    transform.heddle.rewrite_copy_as_tma %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3
    transform.heddle.specialize_warps %kernel
    transform.heddle.expand_roles %kernel
    transform.heddle.delay %kernel
    transform.yield
  }
}

// -----

// There are no roles yet.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{this op is in no consumer}}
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
    %product = transform.structured.match ops{["tile.wgmma"]} in %kernel : (!op) -> !op
    // expected-note @below {{refused by heddle.delay}}
    transform.heddle.delay %product
    transform.yield
  }
}
