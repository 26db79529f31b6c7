// RUN: %interpret %s | FileCheck %s

// One op of each kind. A matrix product is of none.
// CHECK-LABEL: func @kinds(
// CHECK:       linalg.softmax {row_reduction, softmax}
// CHECK:       linalg.reduce {{.*}} {row_reduction}
// CHECK:       linalg.reduce {{.*}} {column_reduction}
// CHECK:       linalg.pooling_nwc_sum {window}
// CHECK:       linalg.transpose {{.*}} {transpose}
// CHECK:       linalg.exp {elementwise}
// CHECK:       linalg.matmul ins
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @kinds(%row: !row, %image: memref<1x9x4xf32>, %taps: memref<2xf32>,
                 %pooled: memref<1x8x4xf32>, %a: !m, %b: !m, %c: !m, %d: !m, %e: !m, %f: !m,
                 %g: !m, %h: !m, %sums: !row) {
  linalg.softmax dimension(1) ins(%a : !m) outs(%a : !m)
  linalg.reduce {arith.addf} ins(%b : !m) outs(%row : !row) dimensions = [1]
  linalg.reduce {arith.addf} ins(%c : !m) outs(%sums : !row) dimensions = [0]
  linalg.pooling_nwc_sum ins(%image, %taps : memref<1x9x4xf32>, memref<2xf32>)
      outs(%pooled : memref<1x8x4xf32>)
  linalg.transpose ins(%d : !m) outs(%e : !m) permutation = [1, 0]
  linalg.exp ins(%f : !m) outs(%f : !m)
  linalg.matmul ins(%g, %g : !m, !m) outs(%h : !m)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %softmax = transform.heddle.match_kind %root "softmax"
    transform.annotate %softmax "softmax" : !op
    %row_reduction = transform.heddle.match_kind %root "row_reduction"
    transform.annotate %row_reduction "row_reduction" : !op
    %column_reduction = transform.heddle.match_kind %root "column_reduction"
    transform.annotate %column_reduction "column_reduction" : !op
    %window = transform.heddle.match_kind %root "window"
    transform.annotate %window "window" : !op
    %transpose = transform.heddle.match_kind %root "transpose"
    transform.annotate %transpose "transpose" : !op
    %elementwise = transform.heddle.match_kind %root "elementwise"
    transform.annotate %elementwise "elementwise" : !op
    transform.yield
  }
}

// -----

// A fill is left out, since tiling would fuse it into its reduction. The options choose among the
// reductions.
// CHECK-LABEL: func @options(
// CHECK:       linalg.fill ins
// CHECK:       linalg.matvec {products}
// CHECK:       linalg.reduce {{.*}} {few, long}
!m = memref<8x8xf32>
!row = memref<8xf32>
func.func @options(%x: !m, %v: !row, %y: !row, %long: memref<2x64xf32>, %few: memref<2xf32>,
                   %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%y : !row)
  linalg.matvec ins(%x, %v : !m, !row) outs(%y : !row)
  linalg.reduce {arith.addf} ins(%long : memref<2x64xf32>) outs(%few : memref<2xf32>)
      dimensions = [1]
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %elementwise = transform.heddle.match_kind %root "elementwise"
    transform.annotate %elementwise "elementwise" : !op
    %products = transform.heddle.match_kind %root "row_reduction" {only_products}
    transform.annotate %products "products" : !op
    %long = transform.heddle.match_kind %root "row_reduction" least_terms = 9
    transform.annotate %long "long" : !op
    %few = transform.heddle.match_kind %root "row_reduction" most_outputs = 2
    transform.annotate %few "few" : !op
    transform.yield
  }
}

// -----

// An unknown key is answered with the known ones.

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{'norm' is not one of softmax, row_reduction, column_reduction, window}}
    // expected-note @below {{refused by heddle.match_kind}}
    transform.heddle.match_kind %root "norm"
    transform.yield
  }
}
