// RUN: %interpret %s | FileCheck %s

// Four tiles leave three blocks a last wave, whose parts a second kernel adds.
// CHECK-LABEL:   func @f
// CHECK-COUNT-2: tile.kernel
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
    transform.heddle.stream_k %kernel blocks = 3
    transform.yield
  }
}

// -----

// Whole waves stay as they are.
// CHECK-LABEL: func @f
// CHECK-NOT:   memref.alloc
// CHECK:       tile.kernel
// CHECK-NOT:   tile.kernel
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
    transform.heddle.stream_k %kernel blocks = 2
    transform.yield
  }
}

// -----

// The number is negative.
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%a: memref<256x256xf16>, %b: memref<256x128xf16>, %c: memref<256x128xf32>) {
    // expected-error @below {{a wave cannot have -1 blocks}}
    // expected-note @below {{0 gives one to each multiprocessor}}
    linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
                  outs(%c : memref<256x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [128, 64]
    transform.heddle.tile_reduction %grid [32]
    %kernel = transform.heddle.to_tiles %grid warps = 8
    // expected-note @below {{refused by heddle.stream_k}}
    transform.heddle.stream_k %kernel blocks = -1
    transform.yield
  }
}
