// Few outputs and a long K.
func.func @matmul(%arg0: tensor<13x1096xf16>, %arg1: tensor<1096x72xf16>) -> tensor<13x72xf32> {
  %v0 = arith.constant dense<0.0> : tensor<13x72xf32>
  %v1 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%arg0, %arg1 : tensor<13x1096xf16>, tensor<1096x72xf16>) outs(%v0 : tensor<13x72xf32>) -> tensor<13x72xf32>
  return %v1 : tensor<13x72xf32>
}
