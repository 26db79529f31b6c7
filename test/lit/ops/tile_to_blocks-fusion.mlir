// RUN: %interpret %s -o %t.mlir
// RUN: FileCheck %s --input-file=%t.mlir
// RUN: heddle verify %s --against %t.mlir

// The fill and the epilogue join the matmul's grid; the unrelated fill does not.
// CHECK-LABEL: func @fuses
// CHECK:       linalg.fill {{.*}} memref<8xf32>
// CHECK:       scf.forall (%{{.*}}) in (12)
// CHECK:         linalg.fill
// CHECK:         scf.for %{{.*}} step %c32
// CHECK:           linalg.matmul
// CHECK:         linalg.add
// CHECK:       mapping = [#gpu.block<x>]
func.func @fuses(%a: memref<200x72xf32>, %b: memref<72x136xf32>, %c: memref<200x136xf32>,
                 %residual: memref<200x136xf32>, %other: memref<8xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<200x136xf32>)
  linalg.matmul ins(%a, %b : memref<200x72xf32>, memref<72x136xf32>) outs(%c : memref<200x136xf32>)
  linalg.fill ins(%zero : f32) outs(%other : memref<8xf32>)
  linalg.add ins(%c, %residual : memref<200x136xf32>, memref<200x136xf32>)
      outs(%c : memref<200x136xf32>)
  return
}

// A consumer that overwrites an input has to wait for every block.
// CHECK-LABEL: func @overwrites_an_input
// CHECK:       mapping = [#gpu.block<x>]
// CHECK-NEXT:  linalg.copy
func.func @overwrites_an_input(%a: memref<96x96xf32>, %b: memref<96x96xf32>,
                               %c: memref<96x96xf32>) {
  linalg.matmul ins(%a, %b : memref<96x96xf32>, memref<96x96xf32>) outs(%c : memref<96x96xf32>)
  linalg.copy ins(%c : memref<96x96xf32>) outs(%a : memref<96x96xf32>)
  return
}

// The copy of C that bufferize makes joins the grid.
// CHECK-LABEL: func @on_tensors
// CHECK-SAME:  -> tensor<64x64xf32>
// CHECK-NOT:   linalg.transpose
// CHECK:       scf.forall
// CHECK:         linalg.copy
// CHECK:         linalg.generic
func.func @on_tensors(%a: tensor<64x32xf32>, %bt: tensor<64x32xf32>, %c: tensor<64x64xf32>)
    -> tensor<64x64xf32> {
  %empty = tensor.empty() : tensor<32x64xf32>
  %b = linalg.transpose ins(%bt : tensor<64x32xf32>)
      outs(%empty : tensor<32x64xf32>) permutation = [1, 0]
  %d = linalg.matmul ins(%a, %b : tensor<64x32xf32>, tensor<32x64xf32>)
      outs(%c : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %d : tensor<64x64xf32>
}

!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %buffers = transform.heddle.bufferize %func : (!op) -> !op
    %matmuls = transform.heddle.match_contraction %buffers : (!op) -> !op
    %n = transform.param.constant 64 -> !n
    %grids = transform.heddle.tile_to_blocks %matmuls [64, %n] group_m = 3 : (!op, !n) -> !op
    transform.heddle.tile_reduction %grids [32] : (!op) -> ()
    transform.yield
  }
}
