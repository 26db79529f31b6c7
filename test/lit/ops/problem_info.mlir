// RUN: %interpret %s
// RUN: sed 's/STEP/problem_info %op "m" : (!op) -> !transform.any_param/' %S/Inputs/no-tile-form.mlir | %interpret
// RUN: sed 's/STEP/problem_info %op "m" : (!op) -> !transform.any_param/' %S/Inputs/not-flat.mlir | %interpret

// Every key. `if_dynamic` stands only for a size that is known at launch.
func.func @matmul(%a: tensor<?x24xf16>, %b: tensor<24x8xf16>, %c: tensor<?x8xf32>)
    -> tensor<?x8xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<?x24xf16>, tensor<24x8xf16>)
      outs(%c : tensor<?x8xf32>) -> tensor<?x8xf32>
  return %d : tensor<?x8xf32>
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.heddle.problem_info %root "m" {if_dynamic = 77} : (!op) -> !n
    // expected-remark @below {{m 77 : i64}}
    transform.debug.emit_param_as_remark %m, "m" : !n
    %n = transform.heddle.problem_info %root "n" {if_dynamic = 77} : (!op) -> !n
    // expected-remark @below {{n 8 : i64}}
    transform.debug.emit_param_as_remark %n, "n" : !n
    %k = transform.heddle.problem_info %root "k" : (!op) -> !n
    // expected-remark @below {{k 24 : i64}}
    transform.debug.emit_param_as_remark %k, "k" : !n
    %inputs = transform.heddle.problem_info %root "input_bits" : (!op) -> !n
    // expected-remark @below {{inputs 16 : i64}}
    transform.debug.emit_param_as_remark %inputs, "inputs" : !n
    %sums = transform.heddle.problem_info %root "accumulator_bits" : (!op) -> !n
    // expected-remark @below {{sums 32 : i64}}
    transform.debug.emit_param_as_remark %sums, "sums" : !n
    transform.yield
  }
}

// -----

// Each contraction gives a number, and a missing loop has a size of 1.
func.func @two(%a: memref<8x8xf32>, %c: memref<8x8xf32>, %x: memref<8xf32>, %y: memref<8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  linalg.matvec ins(%a, %x : memref<8x8xf32>, memref<8xf32>) outs(%y : memref<8xf32>)
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %n = transform.heddle.problem_info %root "n" : (!op) -> !n
    // expected-remark @below {{n 8 : i64, 1 : i64}}
    transform.debug.emit_param_as_remark %n, "n" : !n
    transform.yield
  }
}

// -----

// A dynamic size, without `if_dynamic`.
func.func @dynamic(%a: memref<?x8xf32>, %b: memref<8x8xf32>, %c: memref<?x8xf32>) {
  // expected-error @below {{this product's m is known only at launch}}
  // expected-note @below {{give problem_info {if_dynamic = N}}
  linalg.matmul ins(%a, %b : memref<?x8xf32>, memref<8x8xf32>) outs(%c : memref<?x8xf32>)
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.problem_info}}
    transform.heddle.problem_info %root "m" : (!op) -> !n
    transform.yield
  }
}

// -----

// An unknown key is answered with the known ones.
func.func @key(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{'batch' is not one of m, n, k, input_bits, accumulator_bits, outputs, terms, term_bits}}
    // expected-note @below {{refused by heddle.problem_info}}
    transform.heddle.problem_info %root "batch" : (!op) -> !n
    transform.yield
  }
}

// -----

// A target with no contraction.
// expected-error @below {{this 'func.func' holds no linalg contraction}}
func.func @nothing() {
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.problem_info}}
    transform.heddle.problem_info %func "m" : (!op) -> !n
    transform.yield
  }
}

// -----

// Another reduction beside the contraction is passed over.
func.func @f(%a: memref<8x8xf32>, %c: memref<8x8xf32>, %top: memref<8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  linalg.reduce {arith.maximumf} ins(%c : memref<8x8xf32>) outs(%top : memref<8xf32>)
      dimensions = [1]
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %k = transform.heddle.problem_info %root "k" : (!op) -> !n
    // expected-remark @below {{k 8 : i64}}
    transform.debug.emit_param_as_remark %k, "k" : !n
    transform.yield
  }
}

// -----

// The accumulator is the output, however many inputs come before it.
func.func @scaled(%a: memref<8xf16>, %scales: memref<8xf16>, %c: memref<f32>) {
  linalg.generic {
      indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> (k)>,
                       affine_map<(k) -> ()>],
      iterator_types = ["reduction"]}
      ins(%a, %a, %scales : memref<8xf16>, memref<8xf16>, memref<8xf16>) outs(%c : memref<f32>) {
  ^bb0(%x: f16, %y: f16, %scale: f16, %sum: f32):
    %scaled = arith.mulf %y, %scale : f16
    %lhs = arith.extf %x : f16 to f32
    %rhs = arith.extf %scaled : f16 to f32
    %product = arith.mulf %lhs, %rhs : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %bits = transform.heddle.problem_info %root "accumulator_bits" : (!op) -> !n
    // expected-remark @below {{sums 32 : i64}}
    transform.debug.emit_param_as_remark %bits, "sums" : !n
    transform.yield
  }
}

// -----

// An op that is no contraction has sizes too, if it is the target itself.
func.func @sums(%x: memref<4x6x32xf16>, %sums: memref<4x6xf16>) {
  linalg.reduce {arith.addf} ins(%x : memref<4x6x32xf16>) outs(%sums : memref<4x6xf16>)
      dimensions = [2]
  return
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.heddle.match_kind %root "row_reduction"
    %m = transform.heddle.problem_info %op "m"
    %outputs = transform.heddle.problem_info %op "outputs"
    %terms = transform.heddle.problem_info %op "terms"
    %bits = transform.heddle.problem_info %op "term_bits"
    %all = transform.merge_handles %m, %outputs, %terms, %bits : !n
    // expected-remark @below {{sizes 4 : i64, 24 : i64, 32 : i64, 16 : i64}}
    transform.debug.emit_param_as_remark %all, "sizes" : !n
    transform.yield
  }
}
