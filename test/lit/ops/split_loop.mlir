// RUN: %interpret %s | FileCheck %s

// Four times as many blocks store their sums, and a second kernel adds to C.
// CHECK:     memref.alloc
// CHECK:     tile.kernel
// CHECK-NOT:   %arg2
// CHECK:       vector.contract
// CHECK-NOT:   %arg2
// CHECK:     tile.kernel
// CHECK-NOT:   vector.contract
// CHECK:       tile.store {{.*}}%arg2
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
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
    transform.heddle.split_loop %kernel parts = 4
    transform.yield
  }
}

// -----

// The parts are too many.
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{a loop takes 0 to 1024 parts}}
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [128, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 8
    // expected-note @below {{refused by heddle.split_loop}}
    transform.heddle.split_loop %kernel parts = 2000
    transform.yield
  }
}

// -----

// The operands are staged already.
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{this step must come before stage_in_shared and make_persistent}}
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
    // expected-note @below {{refused by heddle.split_loop}}
    transform.heddle.split_loop %kernel parts = 2
    transform.yield
  }
}
