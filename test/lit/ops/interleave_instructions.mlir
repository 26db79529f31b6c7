// RUN: %interpret %s | FileCheck %s

// A kernel with WMMAs is marked.
// CHECK-LABEL: func @wmma
// CHECK:       tile.kernel {{.*}} attributes {interleaved}
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @wmma(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.heddle.interleave_instructions %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// In a marked kernel with MFMAs, distribute puts scheduling barriers among them.
// CHECK-LABEL: func @mfma
// CHECK:       scf.for
// CHECK:         rocdl.sched.barrier
// CHECK:         amdgpu.mfma
// CHECK:         rocdl.sched.barrier
// CHECK:         amdgpu.mfma
// CHECK:         scf.yield
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @mfma(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 2 : (!op) -> ()
    transform.heddle.interleave_instructions %kernel : (!op) -> ()
    transform.heddle.distribute %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The product has no matrix instruction yet.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{f_kernel has no MFMA or WMMA to interleave with}}
    // expected-note @below {{apply rewrite_matmul_as_mfma or rewrite_matmul_as_wmma first}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.interleave_instructions}}
    transform.heddle.interleave_instructions %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// mma.sync does not count.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{f_kernel has no MFMA or WMMA to interleave with}}
    // expected-note @below {{apply rewrite_matmul_as_mfma or rewrite_matmul_as_wmma first}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.interleave_instructions}}
    transform.heddle.interleave_instructions %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The target holds no kernel.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no tile.kernel; to_tiles makes those from linalg}}
module attributes {transform.with_named_sequence} {
  func.func @f() {
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.interleave_instructions}}
    transform.heddle.interleave_instructions %root : (!op) -> ()
    transform.yield
  }
}
