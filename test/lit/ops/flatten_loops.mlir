// RUN: %interpret %s | FileCheck %s
// RUN: sed 's/STEP/flatten_loops %op : (!op) -> ()/' %S/Inputs/no-tile-form.mlir | %interpret
// RUN: sed 's/STEP/flatten_loops %op : (!op) -> ()/' %S/Inputs/not-tileable.mlir | %interpret

// Loops whose strides allow it are merged by strided views.
// CHECK-LABEL: func @strided
// CHECK-NOT:   tile.unfold
// CHECK:       linalg.generic {{.*}} ["parallel", "parallel", "reduction"]
// CHECK-SAME:  memref<6x20xf32, strided<[20, 1]>>
// CHECK-SAME:  memref<6x7xf32, strided<[7, 1]>>
// CHECK-SAME:  returned
func.func @strided(%a: memref<2x3x4x5xf32>, %b: memref<4x5x7xf32>, %c: memref<2x3x7xf32>) {
  linalg.contract indexing_maps = [affine_map<(i, m, n, l, k) -> (i, m, l, k)>,
                                   affine_map<(i, m, n, l, k) -> (l, k, n)>,
                                   affine_map<(i, m, n, l, k) -> (i, m, n)>]
      ins(%a, %b : memref<2x3x4x5xf32>, memref<4x5x7xf32>) outs(%c : memref<2x3x7xf32>)
  return
}

// A convolution's image becomes an im2col view, which is never stored.
// CHECK-LABEL: func @convolution
// CHECK-NOT:   memref.alloc
// CHECK:       %[[PATCHES:.*]] = tile.unfold %arg0 {{.*}} to memref<64x72xf16>
// CHECK:       linalg.generic {{.*}} ins(%[[PATCHES]], {{.*}} memref<64x16xf32
func.func @convolution(%x: memref<1x10x10x8xf16>, %w: memref<3x3x8x16xf16>,
                       %y: memref<1x8x8x16xf32>) {
  linalg.conv_2d_nhwc_hwcf ins(%x, %w : memref<1x10x10x8xf16>, memref<3x3x8x16xf16>)
      outs(%y : memref<1x8x8x16xf32>)
  return
}

// A padding of zeros becomes the view's guard, and its buffer goes.
// CHECK-LABEL: func @padded
// CHECK-NOT:   {{memref.alloc|linalg.fill|linalg.copy}}
// CHECK:       tile.unfold %arg0 {{.*}} limits[%c8{{.*}}] {{.*}}guard = {{.*}} to memref<8x3xf32>
func.func @padded(%x: memref<8xf32>, %w: memref<3xf32>, %y: memref<8xf32>) {
  %zero = arith.constant 0.0 : f32
  %wide = memref.alloc() : memref<10xf32>
  linalg.fill ins(%zero : f32) outs(%wide : memref<10xf32>)
  %inside = memref.subview %wide[1] [8] [1]
      : memref<10xf32> to memref<8xf32, strided<[1], offset: 1>>
  linalg.copy ins(%x : memref<8xf32>) outs(%inside : memref<8xf32, strided<[1], offset: 1>>)
  linalg.conv_1d ins(%wide, %w : memref<10xf32>, memref<3xf32>) outs(%y : memref<8xf32>)
  return
}

// A padding of ones stays in its buffer.
// CHECK-LABEL: func @padded_with_ones
// CHECK:       linalg.fill
// CHECK:       linalg.copy
// CHECK-NOT:   guard
// CHECK:       linalg.generic
func.func @padded_with_ones(%x: memref<8xf32>, %w: memref<3xf32>, %y: memref<8xf32>) {
  %one = arith.constant 1.0 : f32
  %wide = memref.alloc() : memref<10xf32>
  linalg.fill ins(%one : f32) outs(%wide : memref<10xf32>)
  %inside = memref.subview %wide[1] [8] [1]
      : memref<10xf32> to memref<8xf32, strided<[1], offset: 1>>
  linalg.copy ins(%x : memref<8xf32>) outs(%inside : memref<8xf32, strided<[1], offset: 1>>)
  linalg.conv_1d ins(%wide, %w : memref<10xf32>, memref<3xf32>) outs(%y : memref<8xf32>)
  return
}

// An elementwise neighbour gets the same loops.
// CHECK-LABEL: func @epilogue
// CHECK:       linalg.generic {{.*}}"reduction"{{.*}} outs(%[[SUMS:.*]] : memref<16x4xf32
// CHECK:       linalg.generic {{.*}} ins(%[[SUMS]] : {{.*}} outs(%{{.*}} : memref<16x4xf32
// CHECK-NOT:   linalg.yield
// CHECK:       math.exp
func.func @epilogue(%x: memref<2x10x4xf32>, %w: memref<3x4x4xf32>, %y: memref<2x8x4xf32>,
                    %z: memref<2x8x4xf32>) {
  linalg.conv_1d_nwc_wcf ins(%x, %w : memref<2x10x4xf32>, memref<3x4x4xf32>)
      outs(%y : memref<2x8x4xf32>)
  linalg.exp ins(%y : memref<2x8x4xf32>) outs(%z : memref<2x8x4xf32>)
  return
}

// Rows stay apart if the innermost fill tiles alone, and merging would lose the strides.
// CHECK-LABEL: func @long_rows
// CHECK-NEXT:  linalg.contract {{.*}}returned
func.func @long_rows(%a: memref<128x2x8xf32>, %b: memref<8x8xf32>, %c: memref<2x128x8xf32>) {
  linalg.contract indexing_maps = [affine_map<(i, m, n, k) -> (m, i, k)>,
                                   affine_map<(i, m, n, k) -> (k, n)>,
                                   affine_map<(i, m, n, k) -> (i, m, n)>]
      ins(%a, %b : memref<128x2x8xf32>, memref<8x8xf32>) outs(%c : memref<2x128x8xf32>)
  return
}

// Short rows are merged all the same.
// CHECK-LABEL: func @short_rows
// CHECK:       tile.unfold %arg0 {{.*}} to memref<10x8xf32>
func.func @short_rows(%a: memref<5x2x8xf32>, %b: memref<8x8xf32>, %c: memref<2x5x8xf32>) {
  linalg.contract indexing_maps = [affine_map<(i, m, n, k) -> (m, i, k)>,
                                   affine_map<(i, m, n, k) -> (k, n)>,
                                   affine_map<(i, m, n, k) -> (i, m, n)>]
      ins(%a, %b : memref<5x2x8xf32>, memref<8x8xf32>) outs(%c : memref<2x5x8xf32>)
  return
}

// An op that is flat already is returned as it is.
// CHECK-LABEL: func @flat
// CHECK-NEXT:  linalg.matmul {returned}
func.func @flat(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %products = transform.heddle.match_contraction %root : (!op) -> !op
    %flat = transform.heddle.flatten_loops %products : (!op) -> !op
    transform.annotate %flat "returned" : !op
    transform.yield
  }
}

// -----

// Any other reduction gets one reduction loop. It is returned before the fill that precedes it.
// CHECK-LABEL: func @reduction
// CHECK:       linalg.generic {{.*}} ["parallel"]{{.*}}second
// CHECK:       linalg.generic {{.*}} ["parallel", "reduction"]{{.*}} memref<4x30xf32{{.*}}first
func.func @reduction(%a: memref<4x5x6xf32>, %sums: memref<4xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%sums : memref<4xf32>)
  linalg.reduce { arith.addf } ins(%a : memref<4x5x6xf32>)
      outs(%sums : memref<4xf32>) dimensions = [1, 2]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    %flat = transform.heddle.flatten_loops %ops : (!op) -> !op
    %first, %second = transform.split_handle %flat : (!op) -> (!op, !op)
    transform.annotate %first "first" : !op
    transform.annotate %second "second" : !op
    transform.yield
  }
}

// -----

// A softmax is spelled out.
// CHECK-LABEL: func @softmax
// CHECK-NOT:   linalg.softmax
// CHECK:       linalg.generic {{.*}}"reduction"{{.*}}returned
// CHECK:       math.exp
// CHECK:       arith.divf
func.func @softmax(%x: memref<4x8xf32>, %y: memref<4x8xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<4x8xf32>) outs(%y : memref<4x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    %flat = transform.heddle.flatten_loops %op : (!op) -> !op
    transform.annotate %flat "returned" : !op
    transform.yield
  }
}

// -----

// Flattening again takes no view of a tile.unfold, whose type only seems dense.
// CHECK-LABEL: func @twice
// CHECK:       %[[VIEW:.*]] = tile.unfold %arg2
// CHECK-NOT:   reinterpret_cast %[[VIEW]]
// CHECK:       linalg.generic {{.*}} outs(%[[VIEW]] :
func.func @twice(%a: memref<2x512x16xf32>, %b: memref<2x64x16xf32>, %c: memref<2x2x512x64xf32>) {
  linalg.contract indexing_maps = [affine_map<(b, h, s, d, k) -> (b, s, k)>,
                                   affine_map<(b, h, s, d, k) -> (h, d, k)>,
                                   affine_map<(b, h, s, d, k) -> (b, h, s, d)>]
      ins(%a, %b : memref<2x512x16xf32>, memref<2x64x16xf32>) outs(%c : memref<2x2x512x64xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.contract"]} in %root : (!op) -> !op
    %once = transform.heddle.flatten_loops %op : (!op) -> !op
    transform.heddle.flatten_loops %once : (!op) -> ()
    transform.yield
  }
}

// -----

// The target must be the op itself, and not one around it.
// expected-error @below {{'func.func' is not a structured op}}
func.func @around(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.flatten_loops}}
    transform.heddle.flatten_loops %func : (!op) -> ()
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
    %op = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.flatten_loops}}
    transform.heddle.flatten_loops %op : (!op) -> ()
    transform.yield
  }
}

// -----

// With `merge_all`, a contiguous elementwise op gets one loop.
// CHECK-LABEL: func @merge_all(
// CHECK:       linalg.generic {{.*}} iterator_types = ["parallel"]} ins({{.*}} : memref<105xf32
!m = memref<3x5x7xf32>
func.func @merge_all(%x: !m, %y: !m) {
  linalg.exp ins(%x : !m) outs(%y : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    transform.heddle.flatten_loops %op {merge_all}
    transform.yield
  }
}
