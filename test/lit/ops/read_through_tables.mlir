// RUN: %interpret %s | FileCheck %s

// The copy of the weights goes, and the product reads a view that has the table.
// CHECK-NOT: linalg.generic
// CHECK:     %[[VIEW:.*]] = tile.unfold {{.*}}table
// CHECK-NOT: linalg.generic
// CHECK:     linalg.batch_matmul ins(%{{.*}}, %[[VIEW]]
!op = !transform.any_op
module attributes {heddle.target = "sm_80", transform.with_named_sequence} {
  func.func @experts(%x: tensor<2x64x32xf16>, %weights: tensor<8x32x64xf16>, %chosen: tensor<2xi32>,
                     %out: tensor<2x64x64xf32>) -> tensor<2x64x64xf32> {
    %empty = tensor.empty() : tensor<2x32x64xf16>
    %own = linalg.generic {
        indexing_maps = [affine_map<(t, k, n) -> (t)>, affine_map<(t, k, n) -> (t, k, n)>],
        iterator_types = ["parallel", "parallel", "parallel"]}
        ins(%chosen : tensor<2xi32>) outs(%empty : tensor<2x32x64xf16>) {
    ^bb0(%entry: i32, %unused: f16):
      %expert = arith.index_cast %entry : i32 to index
      %k = linalg.index 1 : index
      %n = linalg.index 2 : index
      %weight = tensor.extract %weights[%expert, %k, %n] : tensor<8x32x64xf16>
      linalg.yield %weight : f16
    } -> tensor<2x32x64xf16>
    %sums = linalg.batch_matmul ins(%x, %own : tensor<2x64x32xf16>, tensor<2x32x64xf16>)
                                outs(%out : tensor<2x64x64xf32>) -> tensor<2x64x64xf32>
    return %sums : tensor<2x64x64xf32>
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %found = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %func = transform.heddle.bufferize %found
    transform.heddle.read_through_tables %func
    transform.yield
  }
}
