// RUN: %interpret %s

// These kernels have a tile that cannot be given a layout, or cannot be padded.

// A block has at most 1024 threads.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index) {
    // expected-error @below {{a block cannot have 64 warps; sm_80 takes a power of two up to 32}}
    // expected-note @below {{32 warps would work}}
    tile.kernel "f" blocks(%n) warps(64) {
    ^bb0(%block: index):
      %x = arith.constant dense<0.0> : vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A vector of one dimension is no tile.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      // expected-error @below {{vector<16xf16> is not a tile}}
      // expected-note @below {{a tile has 2 dimensions of at most 16384, and at most 131072 elements}}
      %x = arith.constant dense<0.0> : vector<16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A tile comes from the host.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%x: vector<16x16xf16>, %n: index) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      // expected-error @below {{a tile is computed outside its kernel}}
      %y = arith.negf %x : vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A transpose would move elements between threads.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<16x16xf16>, %i: index, %n: index) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %x = tile.load %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, vector<16x16xf16>
      // expected-error @below {{'vector.transpose' cannot be distributed over threads}}
      %y = vector.transpose %x, [1, 0] : vector<16x16xf16> to vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The instruction is another vendor's.
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @f(%n: index) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %x = arith.constant dense<0.0> : vector<16x16xf16>
      // expected-error @below {{gfx942 has no instruction m16n8k16.f16.f16.f16}}
      %y = tile.mma "m16n8k16.f16.f16.f16" %x, %x, %x warps [1, 1]
          : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The product's warps are not the kernel's.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index) {
    tile.kernel "f" blocks(%n) warps(2) {
    ^bb0(%block: index):
      %x = arith.constant dense<0.0> : vector<16x16xf16>
      // expected-error @below {{this product is divided among 1 warps, but its kernel has 2}}
      %y = tile.mma "m16n8k16.f16.f16.f16" %x, %x, %x warps [1, 1]
          : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The chip has no wgmma.
!op = !transform.any_op
!ring = memref<1x64x64xf16, 3>
module attributes {heddle.target = "sm_90", transform.with_named_sequence} {
  func.func @f(%n: index, %slot: i32) {
    tile.kernel "f" blocks(%n) warps(4) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, panel = 64, swizzle = array<i32>} : !ring
      %zero = arith.constant dense<0.0> : vector<64x64xf32>
      // expected-error @below {{sm_90 has no wgmma}}
      %y, %y_token = tile.wgmma "m64k16.f16.f16.f32" %ring[%slot], %ring[%slot], %zero warpgroups [1, 1]
          : !ring, !ring into vector<64x64xf32>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The wgmma's warps are not the kernel's.
!op = !transform.any_op
!ring = memref<1x64x64xf16, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @f(%n: index, %slot: i32) {
    tile.kernel "f" blocks(%n) warps(8) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, panel = 64, swizzle = array<i32>} : !ring
      %zero = arith.constant dense<0.0> : vector<64x64xf32>
      // expected-error @below {{this product is divided among 4 warps, but its kernel has 8}}
      %y, %y_token = tile.wgmma "m64k16.f16.f16.f32" %ring[%slot], %ring[%slot], %zero warpgroups [1, 1]
          : !ring, !ring into vector<64x64xf32>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The accumulator of a product with no matrix instruction must fit in registers too.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a 128x128 accumulator of f32 over 1 warps needs 512 registers per thread; sm_80 allows 255 for everything}}
    // expected-note @below {{a 64x64 tile would fit}}
    // expected-note @below {{so would 4 warps}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 128] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 128, 32] warps = 1 : (!op) -> !op
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A constant has no layout to change.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %x = arith.constant dense<0.0> : vector<16x16xf16>
      // expected-error @below {{a uniform tile has no layout to exchange}}
      %y = tile.exchange %x {minor_dim = 1, width = 8} : vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The chip lacks the copy's engine.
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {heddle.target = "sm_75", transform.with_named_sequence} {
  func.func @f(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      // expected-error @below {{1 warps of sm_75 cannot make this access in the way chosen for it}}
      // expected-note @below {{choose the target, the warps and the matrix instruction before the copies}}
      tile.copy %a[%i, %i] bounds[%n, %n] to %ring[%slot]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8, async} : memref<16x16xf16>, !ring
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root : (!op) -> ()
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index) {
    // expected-error @below {{a row cannot have 8 bytes of padding; it takes a multiple of 16 up to 128}}
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root padding = 8
    transform.yield
  }
}

// -----

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index) {
    // expected-error @below {{this kernel has no ring to pad}}
    // expected-note @below {{stage_in_shared makes those}}
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.swizzle_shared}}
    transform.heddle.swizzle_shared %root padding = 16
    transform.yield
  }
}
