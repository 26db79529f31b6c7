// RUN: %interpret %s | FileCheck %s

// Half of the waves wait before the loop and half after it. A trip has two phases.
// CHECK:      arith.cmpi uge
// CHECK:      scf.if
// CHECK-NEXT:   amdgpu.lds_barrier
// CHECK:      scf.for
// CHECK:        amdgpu.lds_barrier
// CHECK-NOT:    {{amdgpu.mfma|lds_barrier}}
// CHECK:        vector.load
// CHECK-NOT:    amdgpu.mfma
// CHECK:        amdgpu.lds_barrier
// CHECK:        rocdl.s.setprio 1
// CHECK-NOT:    {{vector.load|lds_barrier}}
// CHECK:        rocdl.s.setprio 0
// CHECK-NOT:    lds_barrier
// CHECK:      arith.cmpi ult
// CHECK:      scf.if
// CHECK-NEXT:   amdgpu.lds_barrier
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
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
    transform.heddle.rewrite_matmul_as_mfma %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3
    transform.heddle.stagger_waves %kernel
    transform.heddle.distribute %kernel
    transform.yield
  }
}

// -----

// There are four waves.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{f_kernel has 4 waves, and not two for each of 4 SIMDs}}
    // expected-note @below {{8 would work}}
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [128, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_mfma %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3
    // expected-note @below {{refused by heddle.stagger_waves}}
    transform.heddle.stagger_waves %kernel
    transform.yield
  }
}

// -----

// The product has no matrix instruction yet.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{f_kernel has no MFMA to take turns at}}
    // expected-note @below {{apply rewrite_matmul_as_mfma first}}
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [128, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 8
    // expected-note @below {{refused by heddle.stagger_waves}}
    transform.heddle.stagger_waves %kernel
    transform.yield
  }
}

// -----

// The instructions are interleaved.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{f_kernel already has an order for its instructions}}
    // expected-note @below {{not both}}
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
    transform.heddle.rewrite_matmul_as_mfma %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3
    transform.heddle.interleave_instructions %kernel
    // expected-note @below {{refused by heddle.stagger_waves}}
    transform.heddle.stagger_waves %kernel
    transform.yield
  }
}
