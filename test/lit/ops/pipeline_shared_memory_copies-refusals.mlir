// RUN: %interpret %s

// Nothing is staged.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{this 'tile.kernel' holds no loop that fills shared memory, and no tile.copy; stage_in_shared makes those}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// Neither number is given.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    // expected-error @below {{give either stages or depth}}
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// Both numbers are given.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    // expected-error @below {{give either stages or depth}}
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 {depth = 2} : (!op) -> ()
    transform.yield
  }
}

// -----

// There are too few stages.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a pipeline cannot have 0 stages; it takes 1 to 32}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 0 : (!op) -> ()
    transform.yield
  }
}

// -----

// A depth of 32 is one stage too many.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{a pipeline cannot have 33 stages; it takes 1 to 32}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %kernel {depth = 32} : (!op) -> ()
    transform.yield
  }
}

// -----

// The slots do not fit the chip.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{6 stages need 196608 bytes of shared memory; sm_80 allows 166912}}
    // expected-note @below {{one slot holds A (128x64xf16) and B (64x128xf16)}}
    // expected-note @below {{5 stages fit}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 128] : (!op) -> !op
    transform.heddle.tile_reduction %grid [64] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 128, 64] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 6 : (!op) -> ()
    transform.yield
  }
}

// -----

// The loop is pipelined already.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<128x128xf16>, %b: memref<128x128xf16>, %c: memref<128x128xf32>) {
    // expected-error @below {{this loop is already pipelined: A has 3 slots}}
    linalg.matmul ins(%a, %b : memref<128x128xf16>, memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.create_async_groups %kernel : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 : (!op) -> ()
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 4 : (!op) -> ()
    transform.yield
  }
}

// -----

// The loop's bounds are unsigned.
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      // expected-error @below {{a loop with unsigned bounds cannot be pipelined}}
      scf.for unsigned %k = %i to %n step %n {
        tile.acquire %ring[%slot] : !ring
        tile.copy %a[%i, %i] bounds[%n, %n] to %ring[%slot]
            {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
        tile.wait %ring : !ring
        tile.release %ring[%slot] : !ring
      }
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root stages = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// The copy is conditional.
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32, %if: i1) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      scf.for %k = %i to %n step %n {
        scf.if %if {
          tile.acquire %ring[%slot] : !ring
          // expected-error @below {{this copy is nested inside the loop to pipeline}}
          // expected-note @below {{pipeline the loop directly around it}}
          tile.copy %a[%i, %i] bounds[%n, %n] to %ring[%slot]
              {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
          tile.wait %ring : !ring
          tile.release %ring[%slot] : !ring
        }
      }
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root stages = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// The last tile is read after the loop.
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      scf.for %k = %i to %n step %n {
        tile.acquire %ring[%slot] : !ring
        tile.copy %a[%i, %i] bounds[%n, %n] to %ring[%slot]
            {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
        tile.wait %ring : !ring
        tile.release %ring[%slot] : !ring
      }
      // expected-error @below {{A is used outside the iteration that copies it}}
      %x = tile.read %ring[%slot] at [0, 0] : !ring, vector<16x16xf16>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root stages = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// The row to copy is read from memory in each iteration.
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<16x16xf16>, %rows: memref<?xindex>, %i: index, %n: index, %slot: i32) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      scf.for %k = %i to %n step %n {
        // expected-error @below {{a copy's address depends on this op, which cannot run for a later iteration}}
        %row = memref.load %rows[%k] : memref<?xindex>
        tile.acquire %ring[%slot] : !ring
        tile.copy %a[%row, %i] bounds[%n, %n] to %ring[%slot]
            {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
        tile.wait %ring : !ring
        tile.release %ring[%slot] : !ring
      }
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root stages = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// The row to copy is carried by the loop.
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      scf.for %k = %i to %n step %n iter_args(%row = %i) -> index {
        tile.acquire %ring[%slot] : !ring
        // expected-error @below {{a copy's address depends on this op, which cannot run for a later iteration}}
        tile.copy %a[%row, %i] bounds[%n, %n] to %ring[%slot]
            {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
        tile.wait %ring : !ring
        tile.release %ring[%slot] : !ring
        scf.yield %k : index
      }
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root stages = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// The loop writes what it copies.
!op = !transform.any_op
!ring = memref<1x16x16xf16, 3>
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<16x16xf16>, %i: index, %n: index, %slot: i32) {
    tile.kernel "f" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ring = tile.ring "A" {minor_dim = 1, swizzle = array<i32>} : !ring
      %x = arith.constant dense<0.0> : vector<16x16xf16>
      scf.for %k = %i to %n step %n {
        tile.acquire %ring[%slot] : !ring
        tile.copy %a[%i, %i] bounds[%n, %n] to %ring[%slot]
            {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !ring
        tile.wait %ring : !ring
        tile.release %ring[%slot] : !ring
        // expected-error @below {{this store may change the source of A, so that cannot be copied ahead}}
        tile.store %x, %a[%i, %i] bounds[%n, %n]
            {dims = array<i64: 0, 1>, minor_dim = 1, width = 8}
            : memref<16x16xf16>, vector<16x16xf16>
      }
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %root stages = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// A loop that was pipelined through registers has no tile.copy left.
func.func @twice(%a: memref<64x64xf16>, %c: memref<64x64xf32>) {
  // expected-error @below {{this loop is already pipelined, through registers}}
  linalg.matmul ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [16] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 16] : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 2 : (!op) -> ()
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 2 : (!op) -> ()
    transform.yield
  }
}

// -----

// With no loop there is nothing to do, but the stages must still make sense.
func.func @f(%a: memref<128x64xf16>, %b: memref<64x64xf16>, %c: memref<128x64xf32>) {
  // expected-error @below {{a pipeline cannot have 99 stages}}
  linalg.matmul ins(%a, %b : memref<128x64xf16>, memref<64x64xf16>) outs(%c : memref<128x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    %kernel = transform.heddle.to_tiles %grid
    %copies = transform.heddle.stage_in_shared %kernel
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 99
    transform.yield
  }
}

// -----

// One copy cannot go without a pipeline while the other has one.
func.func @f(%a: memref<128x64xf16>, %b: memref<64x64xf16>, %c: memref<128x64xf32>) {
  // expected-error @below {{this copy has 1 stage, and another in its loop has more}}
  // expected-note @below {{give each copy 2 or more}}
  linalg.matmul ins(%a, %b : memref<128x64xf16>, memref<64x64xf16>) outs(%c : memref<128x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    transform.heddle.tile_reduction %grid [16]
    %kernel = transform.heddle.to_tiles %grid
    %copies = transform.heddle.stage_in_shared %kernel
    %lhs, %rhs = transform.split_handle %copies
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.heddle.pipeline_shared_memory_copies %lhs stages = 1
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %rhs stages = 2
    transform.yield
  }
}

// -----

// An option for the whole loop comes with the last of its copies.
func.func @f(%a: memref<128x64xf16>, %b: memref<64x64xf16>, %c: memref<128x64xf32>) {
  // expected-error @below {{other copies in this loop have no stages yet}}
  // expected-note @below {{give peel_epilogue and print_stages with the last of them}}
  linalg.matmul ins(%a, %b : memref<128x64xf16>, memref<64x64xf16>) outs(%c : memref<128x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    transform.heddle.tile_reduction %grid [16]
    %kernel = transform.heddle.to_tiles %grid
    %copies = transform.heddle.stage_in_shared %kernel
    %lhs, %rhs = transform.split_handle %copies
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    // expected-note @below {{refused by heddle.pipeline_shared_memory_copies}}
    transform.heddle.pipeline_shared_memory_copies %lhs stages = 2 {peel_epilogue}
    transform.yield
  }
}
