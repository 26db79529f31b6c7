// RUN: %interpret %s | FileCheck %s

// A lone product keeps its name, and the target comes back in a new handle.
// CHECK-LABEL: func @lone
// CHECK-SAME:  attributes {returned}
// CHECK-NEXT:  linalg.matmul
func.func @lone(%a: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %d : tensor<8x8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %fused = transform.heddle.fuse_layers %func : (!op) -> !op
    transform.annotate %fused "returned" : !op
    transform.yield
  }
}

// -----

// A broadcast moves into the product that reads it.
// CHECK-LABEL: func @broadcast
// CHECK-NEXT:  linalg.generic {{.*}}"reduction"{{.*}} ins(%arg0, %arg1 : tensor<8xf32>,
func.func @broadcast(%row: tensor<8xf32>, %b: tensor<8x8xf32>, %c: tensor<8x8xf32>)
    -> tensor<8x8xf32> {
  %empty = tensor.empty() : tensor<8x8xf32>
  %a = linalg.broadcast ins(%row : tensor<8xf32>) outs(%empty : tensor<8x8xf32>) dimensions = [0]
  %d = linalg.matmul ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %d : tensor<8x8xf32>
}

// So do a transpose and a widening cast.
// CHECK-LABEL: func @into_the_product
// CHECK-NEXT:  linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<8x16xf32>, tensor<4x16xf16>)
// CHECK:       arith.extf
// CHECK-NOT:   linalg.generic
// CHECK:       return
func.func @into_the_product(%a: tensor<8x16xf32>, %b: tensor<4x16xf16>, %c: tensor<8x4xf32>)
    -> tensor<8x4xf32> {
  %wide = arith.extf %b : tensor<4x16xf16> to tensor<4x16xf32>
  %empty = tensor.empty() : tensor<16x4xf32>
  %turned = linalg.transpose ins(%wide : tensor<4x16xf32>)
      outs(%empty : tensor<16x4xf32>) permutation = [1, 0]
  %d = linalg.matmul ins(%a, %turned : tensor<8x16xf32>, tensor<16x4xf32>)
      outs(%c : tensor<8x4xf32>) -> tensor<8x4xf32>
  return %d : tensor<8x4xf32>
}

// And a dequantisation.
// CHECK-LABEL: func @dequantized
// CHECK-NEXT:  linalg.generic {{.*}}"reduction"{{.*}}tensor<16x4xi8>
// CHECK:       arith.sitofp
// CHECK-NOT:   linalg.generic
// CHECK:       return
func.func @dequantized(%a: tensor<8x16xf32>, %b: tensor<16x4xi8>, %scales: tensor<16xf32>,
                       %c: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %empty = tensor.empty() : tensor<16x4xf32>
  %real = linalg.copy ins(%b : tensor<16x4xi8>) outs(%empty : tensor<16x4xf32>) -> tensor<16x4xf32>
  %scaled = linalg.generic {
      indexing_maps = [affine_map<(k, n) -> (k, n)>,
                       affine_map<(k, n) -> (k)>,
                       affine_map<(k, n) -> (k, n)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%real, %scales : tensor<16x4xf32>, tensor<16xf32>) outs(%empty : tensor<16x4xf32>) {
  ^bb0(%x: f32, %scale: f32, %old: f32):
    %y = arith.mulf %x, %scale : f32
    linalg.yield %y : f32
  } -> tensor<16x4xf32>
  %d = linalg.matmul ins(%a, %scaled : tensor<8x16xf32>, tensor<16x4xf32>)
      outs(%c : tensor<8x4xf32>) -> tensor<8x4xf32>
  return %d : tensor<8x4xf32>
}

// Elementwise ops join one another, across a reshape, which moves to the function's edge.
// CHECK-LABEL: func @across_a_reshape
// CHECK:       linalg.generic
// CHECK-NOT:   linalg.yield
// CHECK:       math.exp
// CHECK-NEXT:  arith.negf
// CHECK-NOT:   linalg.generic
// CHECK:       tensor.collapse_shape
// CHECK-NEXT:  return
func.func @across_a_reshape(%x: tensor<4x8xf32>) -> tensor<32xf32> {
  %matrix = tensor.empty() : tensor<4x8xf32>
  %grown = linalg.exp ins(%x : tensor<4x8xf32>) outs(%matrix : tensor<4x8xf32>) -> tensor<4x8xf32>
  %row = tensor.collapse_shape %grown [[0, 1]] : tensor<4x8xf32> into tensor<32xf32>
  %vector = tensor.empty() : tensor<32xf32>
  %y = linalg.negf ins(%row : tensor<32xf32>) outs(%vector : tensor<32xf32>) -> tensor<32xf32>
  return %y : tensor<32xf32>
}

// A softmax that is spelled out becomes one op.
// CHECK-LABEL: func @softmax
// CHECK-NOT:   linalg.generic
// CHECK:       linalg.softmax dimension(1) ins(%arg0
// CHECK-NEXT:  return
func.func @softmax(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %column = tensor.empty() : tensor<4xf32>
  %whole = tensor.empty() : tensor<4x8xf32>
  %lows = linalg.fill ins(%lowest : f32) outs(%column : tensor<4xf32>) -> tensor<4xf32>
  %most = linalg.reduce { arith.maximumf } ins(%x : tensor<4x8xf32>)
      outs(%lows : tensor<4xf32>) dimensions = [1]
  %shift = linalg.broadcast ins(%most : tensor<4xf32>)
      outs(%whole : tensor<4x8xf32>) dimensions = [1]
  %shifted = arith.subf %x, %shift : tensor<4x8xf32>
  %weights = math.exp %shifted : tensor<4x8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%column : tensor<4xf32>) -> tensor<4xf32>
  %sums = linalg.reduce { arith.addf } ins(%weights : tensor<4x8xf32>)
      outs(%zeros : tensor<4xf32>) dimensions = [1]
  %divisor = linalg.broadcast ins(%sums : tensor<4xf32>)
      outs(%whole : tensor<4x8xf32>) dimensions = [1]
  %y = arith.divf %weights, %divisor : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// A scale moves from a factor of f16 to the sums, which have room for any such product.
// CHECK-LABEL: func @scale_moves
// CHECK:       linalg.generic {{.*}}"reduction"
// CHECK-NOT:   arith.mulf {{.*}}%arg2
// CHECK:       linalg.generic {{.*}}["parallel", "parallel"]
// CHECK:       arith.mulf {{.*}}%arg2
func.func @scale_moves(%a: tensor<8x8xf16>, %b: tensor<8x8xf16>, %scale: f32, %c: tensor<8x8xf32>)
    -> tensor<8x8xf32> {
  %empty = tensor.empty() : tensor<8x8xf32>
  %scaled = linalg.generic {
      indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m, k)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<8x8xf16>) outs(%empty : tensor<8x8xf32>) {
  ^bb0(%x: f16, %old: f32):
    %wide = arith.extf %x : f16 to f32
    %y = arith.mulf %wide, %scale : f32
    linalg.yield %y : f32
  } -> tensor<8x8xf32>
  %d = linalg.matmul ins(%scaled, %b : tensor<8x8xf32>, tensor<8x8xf16>)
      outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %d : tensor<8x8xf32>
}

// On a factor of f32 it stays, since the unscaled sums could overflow.
// CHECK-LABEL: func @scale_stays
// CHECK:       arith.mulf {{.*}}%arg2
// CHECK:       linalg.matmul
// CHECK-NEXT:  return
func.func @scale_stays(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>, %scale: f32, %c: tensor<8x8xf32>)
    -> tensor<8x8xf32> {
  %empty = tensor.empty() : tensor<8x8xf32>
  %scaled = linalg.generic {
      indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m, k)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) {
  ^bb0(%x: f32, %old: f32):
    %y = arith.mulf %x, %scale : f32
    linalg.yield %y : f32
  } -> tensor<8x8xf32>
  %d = linalg.matmul ins(%scaled, %b : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %d : tensor<8x8xf32>
}

// A sum of 16-bit floats is kept in f32.
// CHECK-LABEL: func @wide_sum
// CHECK:       arith.addf {{.*}} : f32
// CHECK:       arith.truncf
func.func @wide_sum(%x: tensor<4x64xf16>, %start: tensor<4xf16>) -> tensor<4xf16> {
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<4x64xf16>)
      outs(%start : tensor<4xf16>) dimensions = [1]
  return %sums : tensor<4xf16>
}

// A loop with a static trip count is unrolled.
// CHECK-LABEL: func @unrolled
// CHECK-NOT:   scf.for
// CHECK-COUNT-3: linalg.matmul
// CHECK-NEXT:  return
func.func @unrolled(%a: tensor<8x8xf32>, %start: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %start) -> tensor<8x8xf32> {
    %d = linalg.matmul ins(%a, %x : tensor<8x8xf32>, tensor<8x8xf32>)
        outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
    scf.yield %d : tensor<8x8xf32>
  }
  return %last : tensor<8x8xf32>
}

// A pack is spelled out.
// CHECK-LABEL: func @pack
// CHECK-NOT:   linalg.pack
// CHECK:       tensor.expand_shape
// CHECK-NEXT:  linalg.transpose
// CHECK-NEXT:  return
func.func @pack(%x: tensor<8x4xf32>, %out: tensor<4x4x2xf32>) -> tensor<4x4x2xf32> {
  %y = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %out
      : tensor<8x4xf32> -> tensor<4x4x2xf32>
  return %y : tensor<4x4x2xf32>
}

// An element that the host would read is read by the op that uses it.
// CHECK-LABEL: func @element
// CHECK-NOT:   tensor.extract
// CHECK:       linalg.generic {{.*}} ins(%arg0 : tensor<f32>)
func.func @element(%scalar: tensor<f32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %value = tensor.extract %scalar[] : tensor<f32>
  %y = linalg.fill ins(%value : f32) outs(%out : tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// Dynamic sizes that are equal become one value, so a test of them is decided.
// CHECK-LABEL: func @equal_sizes
// CHECK-NOT:   cf.assert
// CHECK:       return
func.func @equal_sizes(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %y = math.exp %x : tensor<?xf32>
  %before = tensor.dim %x, %c0 : tensor<?xf32>
  %after = tensor.dim %y, %c0 : tensor<?xf32>
  %same = arith.cmpi eq, %before, %after : index
  cf.assert %same, "the sizes differ"
  return %y : tensor<?xf32>
}

// An op with nothing to do is erased.
// CHECK-LABEL: func @idle
// CHECK-NEXT:  return %arg2
func.func @idle(%a: tensor<8x0xf32>, %b: tensor<0x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<8x0xf32>, tensor<0x8xf32>)
      outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %d : tensor<8x8xf32>
}

// Ops on buffers are left alone.
// CHECK-LABEL: func @on_buffers
// CHECK-NEXT:  linalg.transpose
// CHECK-NEXT:  linalg.matmul
func.func @on_buffers(%a: memref<8x8xf32>, %b: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.transpose ins(%a : memref<8x8xf32>) outs(%b : memref<8x8xf32>) permutation = [1, 0]
  linalg.matmul ins(%a, %b : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.fuse_layers %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Upstream's verifier lets a softmax of integers pass.
func.func @f(%a: memref<8x8xi32>, %c: memref<8x8xi32>) {
  // expected-error @below {{a softmax needs floats}}
  linalg.softmax dimension(1) ins(%a : memref<8x8xi32>) outs(%c : memref<8x8xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.fuse_layers}}
    transform.heddle.fuse_layers %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The target is an op on tensors inside a function.
func.func @f(%a: tensor<8x8xf32>, %c: tensor<8x8xf32>) {
  // expected-error @below {{this step takes whole functions, and this op is inside one}}
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>)
      -> tensor<8x8xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.fuse_layers}}
    transform.heddle.fuse_layers %op : (!op) -> ()
    transform.yield
  }
}
