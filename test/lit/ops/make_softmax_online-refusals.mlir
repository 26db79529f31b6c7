// RUN: %interpret %s

// A grid with no loop.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  // expected-error @below {{holds no scf.for; tile_reduction makes those}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    // expected-note @below {{refused by heddle.make_softmax_online}}
    transform.heddle.make_softmax_online %grid
    transform.yield
  }
}

// -----

// A loop outside a grid.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  // expected-error @below {{this is no loop that tile_reduction has made in a grid of tile_to_blocks}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %loop = transform.heddle.tile_reduction %products [4]
    // expected-note @below {{refused by heddle.make_softmax_online}}
    transform.heddle.make_softmax_online %loop
    transform.yield
  }
}

// -----

// Another op has been fused into the loop.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %z: !m) {
  // expected-error @below {{this loop must hold one product of tiles, and nothing else yet}}
  // expected-note @below {{fuse other ops into it afterwards}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%z : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %first [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    transform.heddle.fuse %second into %loop
    // expected-note @below {{refused by heddle.make_softmax_online}}
    transform.heddle.make_softmax_online %loop
    transform.yield
  }
}

// -----

// There is more than a cast between the softmax and the product.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  %t = memref.alloc() : !m
  %u = memref.alloc() : !m
  linalg.softmax dimension(1) ins(%x : !m) outs(%t : !m)
  linalg.sqrt ins(%t : !m) outs(%u : !m)
  // expected-error @below {{no softmax makes a factor of this product}}
  // expected-note @below {{only casts between floats may come between the two}}
  linalg.matmul ins(%u, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    // expected-note @below {{refused by heddle.make_softmax_online}}
    transform.heddle.make_softmax_online %loop
    transform.yield
  }
}

// -----

// The softmax runs across the loop that the product sums.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  %t = memref.alloc() : !m
  // expected-error @below {{no contraction sums this softmax's result, times values, along its rows}}
  // expected-note @below {{only casts between floats may come between the two}}
  linalg.softmax dimension(0) ins(%x : !m) outs(%t : !m)
  linalg.matmul ins(%t, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    // expected-note @below {{refused by heddle.make_softmax_online}}
    transform.heddle.make_softmax_online %loop
    transform.yield
  }
}

// -----

// The caller can see the weights.
!m = memref<8x8xf32>
// expected-error @below {{the scores or the weights are kept in this buffer, which is no temporary}}
func.func @f(%x: !m, %w: !m, %y: !m, %t: !m) {
  linalg.softmax dimension(1) ins(%x : !m) outs(%t : !m)
  linalg.matmul ins(%t, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    // expected-note @below {{refused by heddle.make_softmax_online}}
    transform.heddle.make_softmax_online %loop
    transform.yield
  }
}

// -----

// Another op reads the weights.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m, %z: !m) {
  %t = memref.alloc() : !m
  linalg.softmax dimension(1) ins(%x : !m) outs(%t : !m)
  linalg.matmul ins(%t, %w : !m, !m) outs(%y : !m)
  // expected-error @below {{the scores or the weights are also used here}}
  memref.copy %t, %z : !m to !m
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    // expected-note @below {{refused by heddle.make_softmax_online}}
    transform.heddle.make_softmax_online %loop
    transform.yield
  }
}

// -----

// The product overwrites the scores.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m) {
  %t = memref.alloc() : !m
  linalg.softmax dimension(1) ins(%x : !m) outs(%t : !m)
  // expected-error @below {{this op may overwrite the scores}}
  linalg.matmul ins(%t, %w : !m, !m) outs(%x : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root
    %grid = transform.heddle.tile_to_blocks %products [4, 8]
    %loop = transform.heddle.tile_reduction %grid [4]
    // expected-note @below {{refused by heddle.make_softmax_online}}
    transform.heddle.make_softmax_online %loop
    transform.yield
  }
}
