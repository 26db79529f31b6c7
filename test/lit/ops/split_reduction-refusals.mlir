// RUN: %interpret %s
// RUN: sed 's/STEP/split_reduction %root [8, 8, 8] parts = %n : (!op, !n) -> ()/' %S/Inputs/bad-param.mlir | %interpret
// RUN: sed 's/STEP/split_reduction %func [8, 8, 8] : (!op) -> ()/' %S/Inputs/bad-target.mlir | %interpret
// RUN: sed 's/STEP/split_reduction %op [8, 8, 8] : (!op) -> ()/' %S/Inputs/no-product.mlir | %interpret
// RUN: sed 's/STEP/split_reduction %op [8, 8, 8] : (!op) -> ()/' %S/Inputs/no-tile-form.mlir | %interpret
// RUN: sed 's/STEP/split_reduction %op [8, 8, 8] : (!op) -> ()/' %S/Inputs/not-flat.mlir | %interpret

// Too few tile sizes.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{2 tile sizes were given; this step takes 3}}
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A target with no contraction.
// expected-error @below {{this 'func.func' holds no contraction}}
func.func @nothing() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %func [8, 8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A product on tensors.
func.func @on_tensors(%a: tensor<64x64xf32>) {
  // expected-error @below {{this op works on tensors}}
  // expected-note @below {{apply transform.heddle.bufferize first}}
  %d = linalg.matmul ins(%a, %a : tensor<64x64xf32>, tensor<64x64xf32>)
      outs(%a : tensor<64x64xf32>) -> tensor<64x64xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A negative number of parts.
func.func @negative(%a: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{K cannot be split into -1 parts for 8x8x8 tiles}}
  // expected-note @below {{0 parts gives each multiprocessor a block}}
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8, 8] parts = -1 : (!op) -> ()
    transform.yield
  }
}

// -----

// An empty tile.
func.func @empty_tile(%a: memref<64x64xf32>, %c: memref<64x64xf32>) {
  // expected-error @below {{K cannot be split into 2 parts for 8x8x0 tiles}}
  // expected-note @below {{0 parts gives each multiprocessor a block}}
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8, 0] parts = 2 : (!op) -> ()
    transform.yield
  }
}

// -----

// A dynamic K. The product before it is not split either.
func.func @dynamic(%a: memref<64x64xf32>, %b: memref<?x?xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  // expected-error @below {{only a product whose K is static, and that is not empty, can be split}}
  linalg.matmul ins(%b, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<64x64xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A product with no rows.
func.func @empty(%a: memref<0x64xf32>, %b: memref<64x64xf32>, %c: memref<0x64xf32>) {
  // expected-error @below {{only a product whose K is static, and that is not empty, can be split}}
  linalg.matmul ins(%a, %b : memref<0x64xf32>, memref<64x64xf32>) outs(%c : memref<0x64xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A flattened convolution.
func.func @convolution(%x: memref<1x10x10x8xf32>, %w: memref<3x3x8x16xf32>,
                       %y: memref<1x8x8x16xf32>) {
  // expected-error @below {{this product's operands have no strides to split along K}}
  // expected-note @below {{that is so of a convolution, and of a product already split unevenly}}
  linalg.conv_2d_nhwc_hwcf ins(%x, %w : memref<1x10x10x8xf32>, memref<3x3x8x16xf32>)
      outs(%y : memref<1x8x8x16xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.conv_2d_nhwc_hwcf"]} in %root : (!op) -> !op
    %flat = transform.heddle.flatten_loops %op : (!op) -> !op
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %flat [8, 8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A product that overwrites its input.
func.func @in_place(%a: memref<64x64xf32>, %b: memref<64x64xf32>) {
  // expected-error @below {{this op's output may overlap another of its operands, so its blocks would race}}
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%a : memref<64x64xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// Atomic sums of f16.
func.func @narrow_sums(%a: memref<64x64xf16>, %c: memref<64x64xf16>) {
  // expected-error @below {{sums of f16 cannot be added atomically}}
  // expected-note @below {{f32, f64, i32 and i64 can; without atomics, any type works}}
  linalg.matmul ins(%a, %a : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf16>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8, 8] atomic = 1 : (!op) -> ()
    transform.yield
  }
}

// -----

// Unequal parts, where the padding of both factors would become exp(0).
func.func @uneven(%a: memref<60xf32>, %b: memref<60xf32>, %c: memref<f32>) {
  // expected-error @below {{a K of 60 is no multiple of 32, and neither factor would be zero past its end}}
  linalg.generic {
      indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a, %b : memref<60xf32>, memref<60xf32>) outs(%c : memref<f32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %lhs = math.exp %x : f32
    %rhs = math.exp %y : f32
    %product = arith.mulf %lhs, %rhs : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8, 8] parts = 2 : (!op) -> ()
    transform.yield
  }
}

// -----

// The K tile is too deep.
func.func @f(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-error @below {{a K tile cannot be 32768; it is at most 16384}}
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.split_reduction}}
    transform.heddle.split_reduction %root [8, 8, 32768] : (!op) -> ()
    transform.yield
  }
}
