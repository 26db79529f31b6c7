// RUN: %interpret %s

// A target with no contraction.
// expected-error @below {{this 'func.func' holds no contraction}}
func.func @nothing() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %func : (!op) -> ()
    transform.yield
  }
}

// -----

// A product on tensors.
func.func @on_tensors(%a: tensor<8x8xf32>) {
  // expected-error @below {{this op works on tensors}}
  // expected-note @below {{apply transform.heddle.bufferize first}}
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A batch.
func.func @batch(%a: memref<2x8x8xf32>, %c: memref<2x8x8xf32>) {
  // expected-error @below {{the library takes one product of an M, an N and a K, from host code}}
  linalg.batch_matmul ins(%a, %a : memref<2x8x8xf32>, memref<2x8x8xf32>)
      outs(%c : memref<2x8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A product with no N.
func.func @no_columns(%a: memref<8x8xf32>, %x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-error @below {{the library takes one product of an M, an N and a K, from host code}}
  linalg.matvec ins(%a, %x : memref<8x8xf32>, memref<8xf32>) outs(%y : memref<8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A product in a grid.
func.func @in_a_grid(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  scf.forall (%block) in (1) {
    // expected-error @below {{the library takes one product of an M, an N and a K, from host code}}
    linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Integers.
func.func @integers(%a: memref<8x8xi8>, %c: memref<8x8xi32>) {
  // expected-error @below {{the library takes two inputs of f16, bf16 or f32 into f32, or of f64, as they are}}
  linalg.matmul ins(%a, %a : memref<8x8xi8>, memref<8x8xi8>) outs(%c : memref<8x8xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Sums of f16.
func.func @narrow_sums(%a: memref<8x8xf16>, %c: memref<8x8xf16>) {
  // expected-error @below {{the library takes two inputs of f16, bf16 or f32 into f32, or of f64, as they are}}
  linalg.matmul ins(%a, %a : memref<8x8xf16>, memref<8x8xf16>) outs(%c : memref<8x8xf16>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Sums of f64 from inputs of f32.
func.func @wide_sums(%a: memref<8x8xf32>, %c: memref<8x8xf64>) {
  // expected-error @below {{the library takes two inputs of f16, bf16 or f32 into f32, or of f64, as they are}}
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf64>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Inputs of two types.
func.func @mixed(%a: memref<8x8xf16>, %b: memref<8x8xbf16>, %c: memref<8x8xf32>) {
  // expected-error @below {{the library takes two inputs of f16, bf16 or f32 into f32, or of f64, as they are}}
  linalg.matmul ins(%a, %b : memref<8x8xf16>, memref<8x8xbf16>) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A size that no int holds.
func.func @huge(%a: memref<2147483648x8xf32>, %b: memref<8x8xf32>, %c: memref<2147483648x8xf32>) {
  // expected-error @below {{the library takes sizes below 2^31}}
  linalg.matmul ins(%a, %b : memref<2147483648x8xf32>, memref<8x8xf32>)
      outs(%c : memref<2147483648x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An operand with no stride of 1.
func.func @every_other(%a: memref<8x8xf32>, %b: memref<8x8xf32, strided<[16, 2]>>,
                       %c: memref<8x8xf32>) {
  // expected-error @below {{operand 1 is no matrix with a stride of 1 along its rows or its columns}}
  linalg.matmul ins(%a, %b : memref<8x8xf32>, memref<8x8xf32, strided<[16, 2]>>)
      outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An operand whose rows overlap.
func.func @short_pitch(%a: memref<8x8xf32, strided<[4, 1]>>, %b: memref<8x8xf32>,
                       %c: memref<8x8xf32>) {
  // expected-error @below {{operand 0 is no matrix with a stride of 1 along its rows or its columns}}
  linalg.matmul ins(%a, %b : memref<8x8xf32, strided<[4, 1]>>, memref<8x8xf32>)
      outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A product that overwrites its input.
func.func @in_place(%a: memref<8x8xf32>, %b: memref<8x8xf32>) {
  // expected-error @below {{the library needs inputs that vary along K, and that the output cannot overlap}}
  linalg.matmul ins(%a, %b : memref<8x8xf32>, memref<8x8xf32>) outs(%a : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A caller that passes one buffer for the input and the result.
func.func @f(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
func.func @caller(%x: memref<8x8xf32>) {
  // expected-error @below {{this call passes buffers that may overlap}}
  // expected-note @below {{inline the call first}}
  call @f(%x, %x) : (memref<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.rewrite_matmul_as_library_call}}
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}
