// RUN: %interpret %s

// A linalg op outside a gpu kernel must go through to_tiles first.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no product of tiles or in a gpu kernel; to_tiles makes the first from linalg}}
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The step is applied twice.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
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
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The number of warps is no power of two.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a block cannot have 3 warps; gfx942 takes a power of two up to 16}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel warps = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// No instruction takes these types.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xi16>, %b: memref<128x128xi16>, %c: memref<128x128xi32>) {
    // expected-error @below {{gfx942 has no MFMA for i16 times i16 into i32}}
    // expected-note @below {{gfx908 and later take f16, bf16 or f32 into f32, and signed i8 into i32; gfx90a adds f64, and gfx942 fp8}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The tile has fewer rows than the instruction.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The chip is NVIDIA's.
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{sm_80 has no MFMA for f16 times f16 into f32}}
    // expected-note @below {{it has mma.sync, which rewrite_matmul_as_mma_sync uses}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// RDNA has other matrix units.
!op = !transform.any_op
module attributes {heddle.target = "gfx1100", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{gfx1100 has no MFMA for f16 times f16 into f32}}
    // expected-note @below {{it has WMMA, which rewrite_matmul_as_wmma uses}}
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// gfx942 lacks the OCP's formats of fp8.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf8E4M3FN>, %b: memref<128x128xf8E4M3FN>,
               %c: memref<128x128xf32>) {
    // expected-error @below {{gfx942 has no MFMA for f8E4M3FN times f8E4M3FN into f32: its fp8 formats are f8E4M3FNUZ and f8E5M2FNUZ}}
    // expected-note @below {{the same bits are another number in each format, so convert the data}}
    // expected-note @below {{the schedule matmul_plain takes any type on any chip}}
    linalg.matmul ins(%a, %b : memref<128x128xf8E4M3FN>, memref<128x128xf8E4M3FN>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// gfx950 lacks gfx942's.
!op = !transform.any_op
module attributes {heddle.target = "gfx950", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf8E5M2FNUZ>, %b: memref<128x128xf8E5M2FNUZ>,
               %c: memref<128x128xf32>) {
    // expected-error @below {{gfx950 has no MFMA for f8E5M2FNUZ times f8E5M2FNUZ into f32: its fp8 formats are f8E4M3FN and f8E5M2}}
    // expected-note @below {{the same bits are another number in each format, so convert the data}}
    // expected-note @below {{the schedule matmul_plain takes any type on any chip}}
    linalg.matmul ins(%a, %b : memref<128x128xf8E5M2FNUZ>, memref<128x128xf8E5M2FNUZ>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// f64 has only the smaller shape.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf64>, %b: memref<128x128xf64>, %c: memref<128x128xf64>) {
    // expected-error @below {{there is no 32x32 MFMA for f64}}
    // expected-note @below {{a size of 16 would work}}
    linalg.matmul ins(%a, %b : memref<128x128xf64>, memref<128x128xf64>)
                  outs(%c : memref<128x128xf64>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel size = 32 : (!op) -> ()
    transform.yield
  }
}

// -----

// The K tile is no multiple of the shallowest instruction.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a K tile of 12 is not a multiple of 8, the least that MFMA takes for f16}}
    // expected-note @below {{a K tile of 16 would work}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [12] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 12] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// One instruction of that size cannot go to 4 warps.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a 32x32 tile cannot give 4 warps equal parts made of 32x32 instructions}}
    // expected-note @below {{1 warp would work}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [32, 32] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [32, 32, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel size = 32 : (!op) -> ()
    transform.yield
  }
}

// -----

// The accumulator takes every register.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x256xf16>, %c: memref<128x256xf32>) {
    // expected-error @below {{a 128x256 accumulator of f32 over 1 warps needs 512 registers per thread; gfx942 allows 512 for everything}}
    // expected-note @below {{a 128x128 tile would fit}}
    // expected-note @below {{so would 2 warps}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x256xf16>)
                  outs(%c : memref<128x256xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 256] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 256, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel warps = 1 : (!op) -> ()
    transform.yield
  }
}

// -----

// In attention, 64 rows are too few for 8 warps.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel warps = 8 : (!op) -> ()
    transform.yield
  }
}

// -----

// aided finds neither form.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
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
    // expected-note @below {{refused by heddle.rewrite_matmul_as_mfma}}
    transform.heddle.rewrite_matmul_as_mfma %kernel {aided} : (!op) -> ()
    transform.yield
  }
}
