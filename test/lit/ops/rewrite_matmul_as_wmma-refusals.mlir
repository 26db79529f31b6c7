// RUN: %interpret %s

// A linalg op outside a gpu kernel must go through to_tiles first.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no product of tiles or in a gpu kernel; to_tiles makes the first from linalg}}
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The step is applied twice.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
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
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The number of warps is no power of two.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a block cannot have 3 warps; gfx1100 takes a power of two up to 32}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel warps = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// No instruction takes these types.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xi16>, %b: memref<128x128xi16>, %c: memref<128x128xi32>) {
    // expected-error @below {{gfx1100 has no WMMA for i16 times i16 into i32}}
    // expected-note @below {{gfx1100 and later take f16 or bf16 into f32, and i8 into i32; gfx1200 adds fp8}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The tile has fewer rows than the instruction.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a 8x128 tile is not a multiple of the 16x16 instruction}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// CDNA has other matrix units.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{gfx942 has no WMMA for f16 times f16 into f32}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// RDNA 4 lacks gfx942's formats of fp8.
!op = !transform.any_op
module attributes {heddle.target = "gfx1200", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf8E4M3FNUZ>, %b: memref<128x128xf8E4M3FNUZ>,
               %c: memref<128x128xf32>) {
    // expected-error @below {{gfx1200 has no WMMA for f8E4M3FNUZ times f8E4M3FNUZ into f32: its fp8 formats are f8E4M3FN and f8E5M2}}
    // expected-note @below {{the same bits are another number in each format, so convert the data}}
    // expected-note @below {{the schedule matmul_plain takes any type on any chip}}
    linalg.matmul ins(%a, %b : memref<128x128xf8E4M3FNUZ>, memref<128x128xf8E4M3FNUZ>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The K tile is no multiple of 16.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a K tile of 24 is not a multiple of 16, the least that WMMA takes for f16}}
    // expected-note @below {{a K tile of 32 would work}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [24] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 24] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Two instructions cannot go to 4 warps.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a 32x16 tile cannot give 4 warps equal parts made of 16x16 instructions}}
    // expected-note @below {{2 warps would work}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [32, 16] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [32, 16, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The accumulator takes every register.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x256xf16>, %c: memref<128x256xf32>) {
    // expected-error @below {{a 128x256 accumulator of f32 over 4 warps needs 256 registers per thread; gfx1100 allows 256 for everything}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// In attention, the second product would need the first one's result in other lanes.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%q: memref<128x32xf16>, %k: memref<32x256xf16>, %v: memref<256x32xf16>,
               %out: memref<128x32xf32>) {
    %zero = arith.constant 0.0 : f32
    %scores = memref.alloc() : memref<128x256xf32>
    %weights = memref.alloc() : memref<128x256xf32>
    linalg.fill ins(%zero : f32) outs(%scores : memref<128x256xf32>)
    linalg.matmul ins(%q, %k : memref<128x32xf16>, memref<32x256xf16>)
                  outs(%scores : memref<128x256xf32>)
    linalg.softmax dimension(1) ins(%scores : memref<128x256xf32>)
                                outs(%weights : memref<128x256xf32>)
    %halves = memref.alloc() : memref<128x256xf16>
    linalg.copy ins(%weights : memref<128x256xf32>) outs(%halves : memref<128x256xf16>)
    // expected-error @below {{no WMMA for f16 takes its lhs in the lanes where the product before left it}}
    // expected-note @below {{f16 and bf16 work with mma.sync and MFMA}}
    // expected-note @below {{the schedule attention_plain takes any type on any chip}}
    linalg.matmul ins(%halves, %v : memref<128x256xf16>, memref<256x32xf16>)
                  outs(%out : memref<128x32xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %kernel = transform.heddle.attention_to_tiles %root [64, 32] warps = 4 : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_wmma}}
    transform.heddle.rewrite_matmul_as_wmma %kernel : (!op) -> ()
    transform.yield
  }
}
