// Products that no tiles can hold, even once flattened. Each is in a grid, for to_tiles' sake.

// Complex elements.
func.func @complex(%a: memref<8x8xcomplex<f32>>, %c: memref<8x8xcomplex<f32>>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{operand 0 has type memref<8x8xcomplex<f32>>}}
    // expected-note @below {{tiles hold floats and signless integers}}
    linalg.matmul ins(%a, %a : memref<8x8xcomplex<f32>>, memref<8x8xcomplex<f32>>)
        outs(%c : memref<8x8xcomplex<f32>>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %grid = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// A layout without strides.
!blocked = memref<8x8xf32, affine_map<(i, j) -> (i floordiv 4, j, i mod 4)>>
func.func @layout(%a: memref<8x8xf32>, %b: !blocked, %c: memref<8x8xf32>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{operand 1 has type memref<8x8xf32, affine_map}}
    // expected-note @below {{only dense, strided layouts are supported}}
    linalg.matmul ins(%a, %b : memref<8x8xf32>, !blocked) outs(%c : memref<8x8xf32>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %grid = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// An index that divides.
func.func @divides(%a: memref<4xf32>, %b: memref<8xf32>, %c: memref<f32>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{operand 0 is indexed by (d0) -> (d0 floordiv 2)}}
    // expected-note @below {{each index must be one loop, used once, or in an input a sum of loops}}
    linalg.generic {
        indexing_maps = [affine_map<(k) -> (k floordiv 2)>,
                         affine_map<(k) -> (k)>,
                         affine_map<(k) -> ()>],
        iterator_types = ["reduction"]}
        ins(%a, %b : memref<4xf32>, memref<8xf32>) outs(%c : memref<f32>) {
    ^bb0(%x: f32, %y: f32, %sum: f32):
      linalg.yield %sum : f32
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %grid = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// An output that lacks a parallel loop, so that two iterations write one element.
func.func @collides(%a: memref<8x8xf32>, %c: memref<f32>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{the output is indexed by (d0, d1) -> ()}}
    // expected-note @below {{its indices must be the parallel loops, each once and alone}}
    linalg.generic {
        indexing_maps = [affine_map<(m, k) -> (m, k)>,
                         affine_map<(m, k) -> (m, k)>,
                         affine_map<(m, k) -> ()>],
        iterator_types = ["parallel", "reduction"]}
        ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<f32>) {
    ^bb0(%x: f32, %y: f32, %sum: f32):
      linalg.yield %sum : f32
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %grid = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// A body that looks elements up.
func.func @looks_up(%a: memref<8xindex>, %b: memref<8xf32>, %c: memref<f32>) {
  scf.forall (%block) in (1) {
    linalg.generic {
        indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
        iterator_types = ["reduction"]}
        ins(%a, %b : memref<8xindex>, memref<8xf32>) outs(%c : memref<f32>) {
    ^bb0(%at: index, %y: f32, %sum: f32):
      // expected-error @below {{'memref.load' cannot work on a whole tile}}
      // expected-note @below {{a body may use arith, math and linalg.index on scalars, and one with no reduction also memref.load, cf.assert and scf.if}}
      %x = memref.load %b[%at] : memref<8xf32>
      linalg.yield %x : f32
    }
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %grid = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}
