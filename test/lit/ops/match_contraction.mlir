// RUN: %interpret %s | FileCheck %s
// RUN: sed 's/STEP/match_contraction %op : (!op) -> !op/' %S/Inputs/no-product.mlir | %interpret
// RUN: sed 's/STEP/match_contraction %op : (!op) -> !op/' %S/Inputs/no-tile-form.mlir | %interpret

// Products are found by what they compute, on tensors or buffers, and other reductions are not.
func.func @named(%a: tensor<8x8xf32>, %row: memref<10xf32>, %taps: memref<3xf32>,
                 %out: memref<8xf32>, %total: memref<f32>) {
  // expected-remark @below {{found}}
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-remark @below {{found}}
  linalg.conv_1d ins(%row, %taps : memref<10xf32>, memref<3xf32>) outs(%out : memref<8xf32>)
  linalg.reduce { arith.addf } ins(%out : memref<8xf32>) outs(%total : memref<f32>) dimensions = [0]
  return
}

// A factor may be a function of several inputs, and the operands may come in any order.
func.func @dequantized(%a: memref<8xf32>, %b: memref<8xi8>, %scale: memref<f32>, %c: memref<f32>) {
  // expected-remark @below {{found}}
  linalg.generic {
      indexing_maps = [affine_map<(k) -> (k)>,
                       affine_map<(k) -> (k)>,
                       affine_map<(k) -> ()>,
                       affine_map<(k) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a, %b, %scale : memref<8xf32>, memref<8xi8>, memref<f32>) outs(%c : memref<f32>) {
  ^bb0(%x: f32, %y: i8, %s: f32, %sum: f32):
    %real = arith.sitofp %y : i8 to f32
    %scaled = arith.mulf %real, %s : f32
    %product = arith.mulf %scaled, %x : f32
    %next = arith.addf %product, %sum : f32
    linalg.yield %next : f32
  }
  return
}

// One that is left for a later schedule is not returned.
func.func @later(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul {heddle.later} ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>)
      outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %found = transform.heddle.match_contraction %root : (!op) -> !op
    transform.debug.emit_remark_at %found, "found" : !op
    transform.yield
  }
}

// -----

// After to_tiles, the product of tiles is found.
// CHECK-LABEL: func @in_a_kernel
// CHECK:       vector.contract {{.*}}returned
func.func @in_a_kernel(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %op [8, 8] : (!op) -> !op
    %kernel = transform.heddle.to_tiles %grid [8, 8, 8] : (!op) -> !op
    %found = transform.heddle.match_contraction %kernel : (!op) -> !op
    transform.annotate %found "returned" : !op
    transform.yield
  }
}

// -----

// In a matcher, a refusal only means that the op does not match.
// expected-remark @below {{matches}}
func.func @with(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
func.func @without() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @multiplies(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["func.func"] : !op
    transform.heddle.match_contraction %op : (!op) -> !op
    transform.yield %op : !op
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %found = transform.collect_matching @multiplies in %root : (!op) -> !op
    transform.debug.emit_remark_at %found, "matches" : !op
    transform.yield
  }
}

// -----

// Each target must hold a product.
func.func @with(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
// expected-error @below {{this 'func.func' holds no contraction}}
func.func @without() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.match_contraction}}
    %found = transform.heddle.match_contraction %func : (!op) -> !op
    transform.yield
  }
}

// -----

// A tensor with an encoding.
func.func @encoded(%a: tensor<8x8xf32, "packed">, %c: tensor<8x8xf32>) {
  // expected-error @below {{operand 0 has type tensor<8x8xf32, "packed">}}
  // expected-note @below {{only dense, strided layouts are supported}}
  %d = linalg.matmul ins(%a, %c : tensor<8x8xf32, "packed">, tensor<8x8xf32>)
      outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.match_contraction}}
    %found = transform.heddle.match_contraction %root : (!op) -> !op
    transform.yield
  }
}

// -----

// In a hand-written kernel, a factor may only be a cast.
gpu.module @kernels {
  gpu.func @negated(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<f32>) kernel {
    // expected-error @below {{this op does not compute out + lhs * rhs}}
    // expected-note @below {{only casts may come between the inputs and their product}}
    linalg.generic {
        indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
        iterator_types = ["reduction"]}
        ins(%a, %b : memref<8xf32>, memref<8xf32>) outs(%c : memref<f32>) {
    ^bb0(%x: f32, %y: f32, %sum: f32):
      %minus = arith.negf %x : f32
      %product = arith.mulf %minus, %y : f32
      %next = arith.addf %sum, %product : f32
      linalg.yield %next : f32
    }
    gpu.return
  }
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.match_contraction}}
    %found = transform.heddle.match_contraction %root : (!op) -> !op
    transform.yield
  }
}

// -----

// The two products of a gated layer are siblings.
// CHECK-LABEL: func @gated(
// CHECK:       linalg.matmul {first}
// CHECK:       linalg.matmul {second}
!m = memref<8x8xf32>
func.func @gated(%x: !m, %w: !m, %y: !m, %zero: f32) {
  %gate = memref.alloc() : !m
  %up = memref.alloc() : !m
  linalg.fill ins(%zero : f32) outs(%gate : !m)
  linalg.fill ins(%zero : f32) outs(%up : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%gate : !m)
  linalg.matmul ins(%x, %w : !m, !m) outs(%up : !m)
  linalg.mul ins(%gate, %up : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %first = transform.heddle.match_contraction %root sibling = 0
    transform.annotate %first "first" : !op
    %second = transform.heddle.match_contraction %root sibling = 1
    transform.annotate %second "second" : !op
    transform.yield
  }
}

// -----

// A product alone.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  // expected-error @below {{no contraction here has a sibling}}
  // expected-note @below {{siblings are on buffers, multiply one lhs}}
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.match_contraction}}
    transform.heddle.match_contraction %root sibling = 0
    transform.yield
  }
}

// -----

// There is no third sibling.
!m = memref<8x8xf32>
func.func @f(%x: !m, %w: !m, %y: !m) {
  linalg.matmul ins(%x, %w : !m, !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{sibling is 0 or 1}}
    // expected-note @below {{refused by heddle.match_contraction}}
    transform.heddle.match_contraction %root sibling = 2
    transform.yield
  }
}
