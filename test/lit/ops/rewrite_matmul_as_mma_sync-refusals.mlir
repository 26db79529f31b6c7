// RUN: %interpret %s

// A linalg op outside a gpu kernel must go through to_tiles first.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no product of tiles or in a gpu kernel; to_tiles makes the first from linalg}}
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The step is applied twice.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{this product already uses a matrix instruction}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The number of warps is no power of two.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a block cannot have 3 warps; sm_80 takes a power of two up to 32}}
    // expected-note @below {{2 warps would work}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel warps = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// No instruction takes these types.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xi16>, %b: memref<128x128xi16>, %c: memref<128x128xi32>) {
    // expected-error @below {{sm_80 has no mma.sync for i16 times i16 into i32}}
    // expected-note @below {{sm_75 and later take f16 into f32 or f16; sm_80 adds bf16 into f32, i8 into i32, f64, and f32 as tf32; i4 ends with sm_89}}
    // expected-note @below {{the schedule matmul_plain takes any type on any chip}}
    linalg.matmul ins(%a, %b : memref<128x128xi16>, memref<128x128xi16>)
                  outs(%c : memref<128x128xi32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The tile has fewer rows than the instruction.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a 8x128 tile is not a multiple of the 16x8 instruction}}
    // expected-note @below {{a 16x128 tile would work}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [8, 128] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [8, 128, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The chip is AMD's.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{gfx942 has no mma.sync for f16 times f16 into f32}}
    // expected-note @below {{it has MFMA, which rewrite_matmul_as_mfma uses}}
    // expected-note @below {{the schedule matmul_plain takes any type on any chip}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Precision is not given up unasked.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf32>, %b: memref<128x128xf32>, %c: memref<128x128xf32>) {
    // expected-error @below {{mma.sync would cut these f32 inputs to tf32's 11 bits}}
    // expected-note @below {{to allow that, set tf32 (--set tf32=true)}}
    // expected-note @below {{the schedule matmul_plain keeps full precision}}
    linalg.matmul ins(%a, %b : memref<128x128xf32>, memref<128x128xf32>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Without widen, the operands must have one type.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xi8>, %c: memref<128x128xf32>) {
    // expected-error @below {{sm_80 has no mma.sync for f16 times f32 into f32}}
    // expected-note @below {{sm_75 and later take f16 into f32 or f16; sm_80 adds bf16 into f32, i8 into i32, f64, and f32 as tf32; i4 ends with sm_89}}
    // expected-note @below {{the schedule matmul_plain takes any type on any chip}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xi8>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The K tile is no multiple of the shallowest instruction for bytes.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xi8>, %b: memref<128x128xi8>, %c: memref<128x128xi32>) {
    // expected-error @below {{a K tile of 24 is not a multiple of 16, the least that mma.sync takes for i8}}
    // expected-note @below {{a K tile of 32 would work}}
    linalg.matmul ins(%a, %b : memref<128x128xi8>, memref<128x128xi8>)
                  outs(%c : memref<128x128xi32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [24] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 24] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Three instructions by two cannot go to 4 warps.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a 48x16 tile cannot give 4 warps equal parts made of 16x8 instructions}}
    // expected-note @below {{2 warps would work}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [48, 16] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [48, 16, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Fewer warps would not hold this accumulator, so the note advises another tile.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a 240x240 tile cannot give 32 warps equal parts made of 16x8 instructions}}
    // expected-note @below {{a 128x128 tile divides evenly}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [240, 240] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [240, 240, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel warps = 32 : (!op) -> ()
    transform.yield
  }
}

// -----

// The accumulator takes every register.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x256xf16>, %c: memref<128x256xf32>) {
    // expected-error @below {{a 128x256 accumulator of f32 over 4 warps needs 256 registers per thread; sm_80 allows 255 for everything}}
    // expected-note @below {{a 128x128 tile would fit}}
    // expected-note @below {{so would 8 warps}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x256xf16>)
                  outs(%c : memref<128x256xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 256] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 256, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// In attention, 64 rows are too few for 8 warps.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%q: memref<128x32xf16>, %k: memref<32x256xf16>, %v: memref<256x32xf16>,
               %out: memref<128x32xf32>) {
    %zero = arith.constant 0.0 : f32
    %scores = memref.alloc() : memref<128x256xf32>
    %weights = memref.alloc() : memref<128x256xf32>
    linalg.fill ins(%zero : f32) outs(%scores : memref<128x256xf32>)
    // expected-error @below {{each of 8 warps needs a multiple of 16 whole rows, and this tile has 64}}
    // expected-note @below {{128 rows would work}}
    linalg.matmul ins(%q, %k : memref<128x32xf16>, memref<32x256xf16>)
                  outs(%scores : memref<128x256xf32>)
    linalg.softmax dimension(1) ins(%scores : memref<128x256xf32>)
                                outs(%weights : memref<128x256xf32>)
    %halves = memref.alloc() : memref<128x256xf16>
    linalg.copy ins(%weights : memref<128x256xf32>) outs(%halves : memref<128x256xf16>)
    linalg.matmul ins(%halves, %v : memref<128x256xf16>, memref<256x32xf16>)
                  outs(%out : memref<128x32xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %kernel = transform.heddle.attention_to_tiles %root [64, 32] warps = 4 : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel warps = 8 : (!op) -> ()
    transform.yield
  }
}

// -----

// In attention, tf32's instruction would need the first product's result in other lanes.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%q: memref<128x32xf32>, %k: memref<32x256xf32>, %v: memref<256x32xf32>,
               %out: memref<128x32xf32>) {
    %zero = arith.constant 0.0 : f32
    %scores = memref.alloc() : memref<128x256xf32>
    %weights = memref.alloc() : memref<128x256xf32>
    linalg.fill ins(%zero : f32) outs(%scores : memref<128x256xf32>)
    linalg.matmul ins(%q, %k : memref<128x32xf32>, memref<32x256xf32>)
                  outs(%scores : memref<128x256xf32>)
    linalg.softmax dimension(1) ins(%scores : memref<128x256xf32>)
                                outs(%weights : memref<128x256xf32>)
    // expected-error @below {{no mma.sync for f32 takes its lhs in the lanes where the product before left it}}
    // expected-note @below {{f16 and bf16 work with mma.sync and MFMA}}
    // expected-note @below {{the schedule attention_plain takes any type on any chip}}
    linalg.matmul ins(%weights, %v : memref<128x256xf32>, memref<256x32xf32>)
                  outs(%out : memref<128x32xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %kernel = transform.heddle.attention_to_tiles %root [64, 32] warps = 4 : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel tf32 = 1 : (!op) -> ()
    transform.yield
  }
}

// -----

// aided finds no sparse lhs.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{this product has no sparse lhs, and no two block-scaled factors, still in global memory}}
    // expected-note @below {{docs/layers.md gives the two forms; stage those operands only after this step}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel {aided} : (!op) -> ()
    transform.yield
  }
}

// -----

// warps_m does not divide the warps.
func.func @f(%a: memref<32x64xf16>, %b: memref<64x64xf16>, %c: memref<32x64xf32>) {
  // expected-error @below {{warps_m is 3, which does not divide the 4 warps}}
  linalg.matmul ins(%a, %b : memref<32x64xf16>, memref<64x64xf16>) outs(%c : memref<32x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    %kernel = transform.heddle.to_tiles %grid
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel warps_m = 3
    transform.yield
  }
}

// -----

// The tile has too few rows for warps_m.
func.func @f(%a: memref<32x64xf16>, %b: memref<64x64xf16>, %c: memref<32x64xf32>) {
  // expected-error @below {{a 32x64 tile cannot give 4x1 warps equal parts made of 16x8 instructions}}
  // expected-note @below {{warps_m = 1 would work}}
  linalg.matmul ins(%a, %b : memref<32x64xf16>, memref<64x64xf16>) outs(%c : memref<32x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    %kernel = transform.heddle.to_tiles %grid
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel warps_m = 4
    transform.yield
  }
}

// -----

// No instruction has that K.
func.func @f(%a: memref<32x64xf16>, %b: memref<64x64xf16>, %c: memref<32x64xf32>) {
  // expected-error @below {{there is no mma.sync with a K of 32 for f16}}
  // expected-note @below {{instruction_k takes 8, 16}}
  linalg.matmul ins(%a, %b : memref<32x64xf16>, memref<64x64xf16>) outs(%c : memref<32x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    %kernel = transform.heddle.to_tiles %grid
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mma_sync}}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel instruction_k = 32
    transform.yield
  }
}
