// Reductions that are not out += lhs * rhs.

// A sum of one input.
func.func @sum(%a: memref<8xf32>, %c: memref<f32>) {
  // expected-error @below {{this op has 1 input(s) and 1 output(s); a contraction has 2 and 1}}
  linalg.reduce { arith.addf } ins(%a : memref<8xf32>) outs(%c : memref<f32>) dimensions = [0]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// The least of the products.
func.func @least(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<f32>) {
  // expected-error @below {{this op does not compute out + lhs * rhs}}
  // expected-note @below {{each factor must have inputs of its own, and nothing may come between the product and the sum}}
  linalg.generic {
      indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a, %b : memref<8xf32>, memref<8xf32>) outs(%c : memref<f32>) {
  ^bb0(%x: f32, %y: f32, %least: f32):
    %product = arith.mulf %x, %y : f32
    %next = arith.minimumf %least, %product : f32
    linalg.yield %next : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// Both factors read one input.
func.func @square(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<f32>) {
  // expected-error @below {{this op does not compute out + lhs * rhs}}
  // expected-note @below {{each factor must have inputs of its own}}
  linalg.generic {
      indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a, %b : memref<8xf32>, memref<8xf32>) outs(%c : memref<f32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %difference = arith.subf %x, %y : f32
    %square = arith.mulf %difference, %difference : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}
