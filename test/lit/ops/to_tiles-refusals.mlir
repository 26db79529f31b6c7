// RUN: %interpret %s
// RUN: sed 's/STEP/to_tiles %root [8, 8] warps = %n : (!op, !n) -> ()/' %S/Inputs/bad-param.mlir | %interpret
// RUN: sed 's/STEP/to_tiles %func [8, 8] : (!op) -> ()/' %S/Inputs/bad-target.mlir | %interpret
// RUN: sed 's/STEP/to_tiles %grid [8, 8, 8] : (!op) -> ()/' %S/Inputs/no-tile-form.mlir | %interpret
// RUN: sed 's/STEP/to_tiles %grid [8, 8, 8] : (!op) -> ()/' %S/Inputs/not-flat.mlir | %interpret
// RUN: sed 's/STEP/to_tiles %grid [8, 8, 8] : (!op) -> ()/' %S/Inputs/not-tileable.mlir | %interpret

// Too few tile sizes.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{1 tile sizes were given; this step takes 2 or 3}}
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A target with no grid.
// expected-error @below {{this 'func.func' holds no scf.forall; tile_to_blocks makes those}}
func.func @no_grid() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %func [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// Warps that are no power of two.
func.func @warps() {
  // expected-error @below {{a block cannot have 3 warps; sm_80 takes a power of two up to 32}}
  // expected-note @below {{2 warps would work}}
  scf.forall (%block) in (1) {}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [8, 8] warps = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// A grid that does not count from 0.
func.func @not_normal() {
  // expected-error @below {{a grid is an scf.forall in a function, on buffers, with up to 3 loops that count from 0 by 1}}
  scf.forall (%block) = (1) to (4) step (1) {}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A grid with nothing to do.
func.func @empty() {
  // expected-error @below {{this grid holds no structured op}}
  scf.forall (%block) in (1) {}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A tile of A with too many elements.
func.func @large(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{a tile cannot be 4096x64; it has sides of 1 to 16384, and at most 131072 elements}}
    // expected-note @below {{256x256 or less would work}}
    linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [4096, 8, 64] : (!op) -> ()
    transform.yield
  }
}

// -----

// A K that tile_reduction has not cut.
func.func @long(%a: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{loop 2 of this op may be longer than its tile of 32}}
  // expected-note @below {{to_tiles finds the sizes if they are left out}}
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %op [32, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %grid [32, 32, 32] : (!op) -> ()
    transform.yield
  }
}

// -----

// Fewer rows than tile_to_blocks was given.
func.func @tall(%c: memref<70x?xf32>, %zero: f32) {
  // expected-error @below {{loop 0 of this op may be longer than its tile of 16}}
  // expected-note @below {{to_tiles finds the sizes if they are left out}}
  linalg.fill ins(%zero : f32) outs(%c : memref<70x?xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %op [32, 32] : (!op) -> !op
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %grid [16, 32] : (!op) -> ()
    transform.yield
  }
}

// -----

// A subview with a stride.
func.func @strided(%x: memref<16xf32>, %zero: f32) {
  scf.forall (%block) in (1) {
    // expected-error @below {{a block may only take unit-stride, full-rank subviews of buffers made outside it}}
    %even = memref.subview %x[0] [8] [2] : memref<16xf32> to memref<8xf32, strided<[2]>>
    linalg.fill ins(%zero : f32) outs(%even : memref<8xf32, strided<[2]>>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A block that reads one half of a buffer, and writes the other.
func.func @two_windows(%x: memref<16xf32>) {
  scf.forall (%block) in (1) {
    %low = memref.subview %x[0] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1]>>
    %high = memref.subview %x[8] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: 8>>
    // expected-error @below {{a block must write one fixed window of each buffer, and read no other part of it}}
    linalg.copy ins(%low : memref<8xf32, strided<[1]>>)
        outs(%high : memref<8xf32, strided<[1], offset: 8>>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// An op with an effect.
func.func @effect(%x: memref<8x8xf32>, %zero: f32) {
  scf.forall (%block) in (1) {
    linalg.fill ins(%zero : f32) outs(%x : memref<8x8xf32>)
    // expected-error @below {{'vector.print' has no form on tiles}}
    vector.print %block : index
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A remainder by a negative number, of which upstream complains too.
func.func @index(%x: memref<8x8xf32>, %zero: f32) {
  scf.forall (%block) in (1) {
    // expected-error @below {{modulo by non-positive value is not supported}}
    // expected-error @below {{this index cannot be computed with arith}}
    %at = affine.apply affine_map<(i) -> (i mod -2)>(%block)
    linalg.fill ins(%zero : f32) outs(%x : memref<8x8xf32>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// The loop is mapped to threads.
func.func @threads(%x: memref<8x8xf32>, %zero: f32) {
  // expected-error @below {{this scf.forall is mapped to something other than blocks}}
  scf.forall (%thread) in (1) {
    linalg.fill ins(%zero : f32) outs(%x : memref<8x8xf32>)
  } {mapping = [#gpu.thread<x>]}
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// M contradicts the grid.
func.func @f(%a: memref<128x64xf16>, %b: memref<64x64xf16>, %c: memref<128x64xf32>) {
  // expected-error @below {{to_tiles was given 64 for M, but tile_to_blocks has cut that into 32}}
  // expected-note @below {{to_tiles finds the sizes if they are left out}}
  linalg.matmul ins(%a, %b : memref<128x64xf16>, memref<64x64xf16>) outs(%c : memref<128x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    transform.heddle.tile_reduction %grid [16]
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %grid [64, 64, 16]
    transform.yield
  }
}

// -----

// K contradicts the loop.
func.func @f(%a: memref<128x64xf16>, %b: memref<64x64xf16>, %c: memref<128x64xf32>) {
  // expected-error @below {{to_tiles was given 32 for K, but tile_reduction has cut that into 16}}
  // expected-note @below {{to_tiles finds the sizes if they are left out}}
  linalg.matmul ins(%a, %b : memref<128x64xf16>, memref<64x64xf16>) outs(%c : memref<128x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    transform.heddle.tile_reduction %grid [16]
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %grid [32, 64, 32]
    transform.yield
  }
}

// -----

// K is dynamic, and was not cut.
func.func @f(%a: memref<32x?xf32>, %b: memref<?x64xf32>, %c: memref<32x64xf32>) {
  // expected-error @below {{this op's K has no known bound}}
  // expected-note @below {{tile_reduction cuts K}}
  linalg.matmul ins(%a, %b : memref<32x?xf32>, memref<?x64xf32>) outs(%c : memref<32x64xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %matmul = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %matmul [32, 64]
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// A moving average depends on the order of its terms.
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %y: !row, %decay: f32) {
  // expected-error @below {{this reduction's body cannot combine two partial results}}
  // expected-note @below {{give tile_reduction [1]}}
  linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i, k)>,
                       affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : !m) outs(%y : !row) {
  ^bb0(%term: f32, %old: f32):
    %half = arith.mulf %old, %decay : f32
    %new = arith.addf %half, %term : f32
    linalg.yield %new : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_rows %op [4]
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// A row that no tile can hold.
!m = memref<8x16385xf32>
!row = memref<8xf32>
func.func @f(%x: !m, %y: !row) {
  // expected-error @below {{loop 1 of this op may be longer than 16384, so no tile can hold it}}
  // expected-note @below {{tile_reduction cuts a reduction}}
  linalg.reduce {arith.addf} ins(%x : !m) outs(%y : !row) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_rows %op [1]
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// Results along two loops, and several terms at a time.
!m = memref<8x8xf32>
func.func @f(%x: memref<8x8x8xf32>, %y: !m) {
  // expected-error @below {{a block has several steps of three of this op's loops, and a tile has two sides}}
  // expected-note @below {{give tile_reduction [1], or each block results along one loop alone}}
  linalg.reduce {arith.addf} ins(%x : memref<8x8x8xf32>) outs(%y : !m) dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_rows %op [4, 4]
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %grid
    transform.yield
  }
}

// -----

// A second product with several batches in one block.
!m = memref<8x8xf32>
!cube = memref<2x8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %a: !cube, %c: !cube) {
  scf.forall (%block) in (1) {
    linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
    // expected-error @below {{a block has several steps of loop 0 of this product, which its tiles have no side for}}
    // expected-note @below {{they have one for K, and one for a loop of each factor alone}}
    linalg.batch_matmul ins(%a, %a : !cube, !cube) outs(%c : !cube)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root
    transform.yield
  }
}

// -----

// A block's result is read both ways round.
!m = memref<8x8xf32>
func.func @f(%x: !m, %y: !m, %z: !m) {
  scf.forall (%block) in (1) {
    linalg.matmul ins(%x, %x : !m, !m) outs(%y : !m)
    // expected-error @below {{this op does not work on the same elements as the rest of its block}}
    linalg.generic {
        indexing_maps = [affine_map<(i, j) -> (i, j)>,
                         affine_map<(i, j) -> (j, i)>,
                         affine_map<(i, j) -> (i, j)>],
        iterator_types = ["parallel", "parallel"]}
        ins(%y, %y : !m, !m) outs(%z : !m) {
    ^bb0(%a: f32, %b: f32, %old: f32):
      %sum = arith.addf %a, %b : f32
      linalg.yield %sum : f32
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root
    transform.yield
  }
}

// -----

// A block's own buffer is read before anything is in it.
!m = memref<8x8xf32>
func.func @f(%y: !m) {
  scf.forall (%block) in (1) {
    %t = memref.alloc() : !m
    // expected-error @below {{this op reads a buffer that its block never writes}}
    linalg.exp ins(%t : !m) outs(%y : !m)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root
    transform.yield
  }
}

// -----

// A look-up in a table that the grid writes.
!row = memref<8xf32>
func.func @f(%x: !row, %y: !row, %zero: f32) {
  scf.forall (%block) in (1) {
    linalg.fill ins(%zero : f32) outs(%x : !row)
    // expected-error @below {{this op looks up a buffer that its grid makes or writes}}
    linalg.generic {
        indexing_maps = [affine_map<(i) -> (i)>],
        iterator_types = ["parallel"]}
        outs(%y : !row) {
    ^bb0(%old: f32):
      %i = linalg.index 0 : index
      %found = memref.load %x[%i] : !row
      linalg.yield %found : f32
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.to_tiles}}
    transform.heddle.to_tiles %root
    transform.yield
  }
}
