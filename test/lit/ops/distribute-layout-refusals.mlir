// RUN: %interpret %s

// A vector of one dimension.
func.func @row(%one: index) {
  tile.kernel "k" blocks(%one) warps(1) {
  ^bb0(%block: index):
    // expected-error @below {{vector<8xf32> is not a tile}}
    // expected-note @below {{a tile has 2 dimensions of at most 16384, and at most 131072 elements}}
    %row = arith.constant dense<0.0> : vector<8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A tile from the host.
func.func @outside(%one: index, %x: vector<8x8xf32>) {
  tile.kernel "k" blocks(%one) warps(1) {
  ^bb0(%block: index):
    // expected-error @below {{a tile is computed outside its kernel}}
    %y = arith.negf %x : vector<8x8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An op that would move elements between threads.
func.func @transpose(%one: index) {
  tile.kernel "k" blocks(%one) warps(1) {
  ^bb0(%block: index):
    %rows = tile.coordinate 0 : vector<8x8xindex>
    // expected-error @below {{'vector.transpose' cannot be distributed over threads}}
    %columns = vector.transpose %rows, [1, 0] : vector<8x8xindex> to vector<8x8xindex>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An instruction of a later chip.
!half = vector<16x16xf16>
func.func @instruction(%one: index) attributes {heddle.target = "sm_75"} {
  tile.kernel "k" blocks(%one) warps(1) {
  ^bb0(%block: index):
    %x = arith.constant dense<0.0> : !half
    // expected-error @below {{sm_75 has no instruction m16n8k16.f16.f16.f16}}
    %y = tile.mma "m16n8k16.f16.f16.f16" %x, %x, %x warps [1, 1] : !half, !half into !half
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A product for fewer warps than its kernel has.
!half = vector<16x16xf16>
func.func @warps(%one: index) {
  tile.kernel "k" blocks(%one) warps(4) {
  ^bb0(%block: index):
    %x = arith.constant dense<0.0> : !half
    // expected-error @below {{this product is divided among 2 warps, but its kernel has 4}}
    %y = tile.mma "m16n8k16.f16.f16.f16" %x, %x, %x warps [1, 2] : !half, !half into !half
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An accumulator that the registers cannot hold.
func.func @registers(%a: memref<256x256xf32>, %c: memref<256x256xf32>) {
  // expected-error @below {{a 128x256 accumulator of f32 over 4 warps needs 256 registers per thread; sm_80 allows 255}}
  // expected-note @below {{a 128x128 tile would fit}}
  // expected-note @below {{so would 8 warps}}
  linalg.matmul ins(%a, %a : memref<256x256xf32>, memref<256x256xf32>)
      outs(%c : memref<256x256xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %op [128, 256] : (!op) -> !op
    %kernel = transform.heddle.to_tiles %grid [128, 256, 256] : (!op) -> !op
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// A wgmma on another chip.
!ring = memref<1x64x64xf16>
func.func @no_wgmma(%one: index, %slot: i32) {
  tile.kernel "k" blocks(%one) warps(4) {
  ^bb0(%block: index):
    %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>, panel = 64} : !ring
    %x = arith.constant dense<0.0> : vector<64x64xf32>
    // expected-error @below {{sm_80 has no wgmma}}
    %y, %y_token = tile.wgmma "m64k16.f16.f16.f32" %ring[%slot], %ring[%slot], %x warpgroups [1, 1]
        : !ring, !ring into vector<64x64xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A wgmma for fewer warpgroups than its kernel has.
!ring = memref<1x64x64xf16>
func.func @warpgroups(%one: index, %slot: i32) attributes {heddle.target = "sm_90a"} {
  tile.kernel "k" blocks(%one) warps(8) {
  ^bb0(%block: index):
    %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>, panel = 64} : !ring
    %x = arith.constant dense<0.0> : vector<64x64xf32>
    // expected-error @below {{this product is divided among 4 warps, but its kernel has 8}}
    %y, %y_token = tile.wgmma "m64k16.f16.f16.f32" %ring[%slot], %ring[%slot], %x warpgroups [1, 1]
        : !ring, !ring into vector<64x64xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An exchange of a constant.
func.func @uniform_exchange(%one: index) {
  tile.kernel "k" blocks(%one) warps(1) {
  ^bb0(%block: index):
    %zeros = arith.constant dense<0.0> : vector<8x8xf32>
    // expected-error @below {{a uniform tile has no layout to exchange}}
    %same = tile.exchange %zeros {minor_dim = 1, width = 4} : vector<8x8xf32>
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %root : (!op) -> ()
    transform.yield
  }
}
