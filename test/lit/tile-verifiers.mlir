// RUN: %interpret %s

func.func @swizzle(%one: index) {
  tile.kernel "k" blocks(%one) warps(1) {
  ^bb0(%block: index):
    // expected-error @below {{has a swizzle mask that is not below its own bit}}
    %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32: 0, 2>} : memref<1x8x8xf16>
  }
  return
}

// -----

func.func @foreign_ring(%one: index, %ring: memref<1x8x8xf16>, %slot: i32) {
  tile.kernel "k" blocks(%one) warps(1) {
  ^bb0(%block: index):
    // expected-error @below {{needs a ring made by tile.ring}}
    tile.acquire %ring[%slot] : memref<1x8x8xf16>
  }
  return
}

// -----

func.func @unaligned_part(%ring: memref<1x16x32xf16>, %slot: i32) {
  // expected-error @below {{must read an aligned part of the slot}}
  %part = tile.read %ring[%slot] at [0, 8] : memref<1x16x32xf16>, vector<16x16xf16>
  return
}

// -----

func.func @too_many_warps(%a: vector<16x16xf16>, %b: vector<16x8xf16>, %c: vector<16x8xf32>) {
  // expected-error @below {{must give each warp whole instructions}}
  %d = tile.mma "m16n8k16.f16.f16.f32" %a, %b, %c warps [2, 1] : vector<16x16xf16>, vector<16x8xf16> into vector<16x8xf32>
  return
}

// -----

func.func @too_wide(%a: memref<64x64xf32>, %i: index) {
  // expected-error @below {{width must be a power of two, of at most 16 bytes}}
  %tile = tile.load %a[%i, %i] bounds [%i, %i] {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<64x64xf32>, vector<16x16xf32>
  return
}
