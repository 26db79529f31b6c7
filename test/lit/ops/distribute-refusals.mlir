// RUN: %interpret %s
// RUN: sed 's/STEP/distribute %func : (!op) -> ()/' %S/Inputs/bad-target.mlir | %interpret
// RUN: %interpret --no-implicit-module %S/Inputs/no-module.mlir

// The refusals that concern layouts and memory have files of their own.

// A target with no kernel.
// expected-error @below {{this 'func.func' holds no tile.kernel; to_tiles makes those from linalg}}
func.func @nothing() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %func : (!op) -> ()
    transform.yield
  }
}

// -----

// More waves than a block of this chip can have.
func.func @waves(%one: index) attributes {heddle.target = "gfx942"} {
  // expected-error @below {{a block cannot have 32 warps; gfx942 takes a power of two up to 16}}
  // expected-note @below {{16 warps would work}}
  tile.kernel "k" blocks(%one) warps(32) { ^bb0(%block: index): }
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

// A count of registers that setmaxnreg does not take.
func.func @producer_registers(%one: index) attributes {heddle.target = "sm_90a"} {
  // expected-error @below {{a producer cannot keep 30 registers; it takes a multiple of 8 from 24 to 248}}
  tile.kernel "k" blocks(%one) warps(4) attributes {producer_registers = 30} {
  ^bb0(%block: index):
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

// A producer beside a full block.
func.func @full(%one: index) attributes {heddle.target = "sm_90a"} {
  // expected-error @below {{32 warps fill a block, and leave no room for a producer}}
  // expected-note @below {{16 warps would work}}
  tile.kernel "k" blocks(%one) warps(32) attributes {producer_registers = 40} {
  ^bb0(%block: index):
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

// An accumulator that fits only without a producer.
func.func @accumulator(%a: memref<256x256xf32>, %c: memref<256x256xf32>)
    attributes {heddle.target = "sm_90a"} {
  // expected-error @below {{the accumulator needs 96 registers per thread, and a producer leaves 104 for everything}}
  // expected-note @below {{use a smaller tile, or no producer}}
  linalg.matmul ins(%a, %a : memref<256x256xf32>, memref<256x256xf32>)
      outs(%c : memref<256x256xf32>)
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %op [192, 256] : (!op) -> !op
    %kernel = transform.heddle.to_tiles %grid [192, 256, 256] warps = 16 : (!op) -> !op
    %registers = transform.param.constant 40 -> !n
    transform.annotate %kernel "producer_registers" = %registers : !op, !n
    // expected-note @below {{refused by heddle.distribute}}
    transform.heddle.distribute %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// One wgmma that needs more registers than a thread starts with.
!lhs = memref<1x256x64xf16>
!rhs = memref<1x64x160xf16>
func.func @wide_wgmma(%one: index, %slot: i32) attributes {heddle.target = "sm_90a"} {
  // expected-error @below {{one wgmma needs 106 registers per thread, and a producer leaves 96 at the kernel's start}}
  // expected-note @below {{use a narrower tile, or no producer}}
  tile.kernel "k" blocks(%one) warps(16) attributes {producer_registers = 24} {
  ^bb0(%block: index):
    %a = tile.ring "A" {minor_dim = 1, swizzle = array<i32>, panel = 64} : !lhs
    %b = tile.ring "B" {minor_dim = 0, swizzle = array<i32>, panel = 64} : !rhs
    %c = arith.constant dense<0.0> : vector<256x160xf32>
    %d, %d_token = tile.wgmma "m64k16.f16.f16.f32" %a[%slot], %b[%slot], %c warpgroups [4, 1]
        : !lhs, !rhs into vector<256x160xf32>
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
