// RUN: %interpret %s

// One slot more than the chip has room for. The kernel before it is not distributed either.
func.func @too_much(%one: index) {
  tile.kernel "fits" blocks(%one) warps(1) {
  ^bb0(%block: index):
    %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : memref<5x128x128xf16>
  }
  // expected-error @below {{this kernel needs 196608 bytes of shared memory; sm_80 allows 166912}}
  // expected-note @below {{use smaller tiles or fewer stages}}
  tile.kernel "k" blocks(%one) warps(1) {
  ^bb0(%block: index):
    %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : memref<6x128x128xf16>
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

// An asynchronous copy, on a chip without cp.async.
func.func @engine(%x: memref<8x8xf32>, %i: index, %slot: i32) attributes {heddle.target = "sm_75"} {
  tile.kernel "k" blocks(%i) warps(1) {
  ^bb0(%block: index):
    %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : memref<1x8x8xf32>
    // expected-error @below {{1 warps of sm_75 cannot make this access in the way chosen for it}}
    // expected-note @below {{choose the target, the warps and the matrix instruction before the copies}}
    tile.copy %x[%i, %i] bounds [%i, %i] to %ring[%slot]
        {async, dims = array<i64: 0, 1>, minor_dim = 1, width = 4}
        : memref<8x8xf32>, memref<1x8x8xf32>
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

// TMA fills a ring that has no panels.
func.func @no_panels(%x: memref<8x8xf32>, %i: index, %slot: i32)
    attributes {heddle.target = "sm_90a"} {
  tile.kernel "k" blocks(%i) warps(1) {
  ^bb0(%block: index):
    %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : memref<1x8x8xf32>
    // expected-error @below {{this op does not suit A, which TMA fills}}
    // expected-note @below {{such rings are panelled, have up to 32 slots, and are named together}}
    // expected-note @below {{a multicast tile must split evenly among its cluster, in parts of 8 rows}}
    tile.copy %x[%i, %i] bounds [%i, %i] tma [%i, %i] to %ring[%slot]
        {dims = array<i64: 0, 1>, minor_dim = 1, width = 4} : memref<8x8xf32>, memref<1x8x8xf32>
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

// TMA stores a tile of 4 rows.
func.func @few_rows(%x: memref<8x8xf32>, %i: index) attributes {heddle.target = "sm_90a"} {
  tile.kernel "k" blocks(%i) warps(1) {
  ^bb0(%block: index):
    %zeros = arith.constant dense<0.0> : vector<4x8xf32>
    // expected-error @below {{TMA stores tiles of a multiple of 8 rows of 16 bytes}}
    tile.store %zeros, %x[%i, %i] bounds [%i, %i] tma [%i, %i]
        {dims = array<i64: 0, 1>, minor_dim = 1, width = 4} : memref<8x8xf32>, vector<4x8xf32>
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

// A load from a view that adds.
func.func @adds(%x: memref<8xf32>, %i: index) {
  %view = tile.unfold %x at %i extents [%i] strides [%i] {adds, digits = array<i64: 1>}
      : memref<8xf32> to memref<?xf32>
  tile.kernel "k" blocks(%i) warps(1) {
  ^bb0(%block: index):
    // expected-error @below {{a view that adds can only be stored to, and one with a table only read}}
    %row = tile.load %view[%i] bounds [%i, %i] {dims = array<i64: -1, 0>, minor_dim = 1, width = 1}
        : memref<?xf32>, vector<1x8xf32>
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

// A load from a view that the kernel makes.
func.func @inside(%x: memref<8xf32>, %i: index) {
  tile.kernel "k" blocks(%i) warps(1) {
  ^bb0(%block: index):
    %view = memref.cast %x : memref<8xf32> to memref<?xf32>
    // expected-error @below {{a global access needs a memref made outside its kernel}}
    %row = tile.load %view[%i] bounds [%i, %i] {dims = array<i64: -1, 0>, minor_dim = 1, width = 1}
        : memref<?xf32>, vector<1x8xf32>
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
