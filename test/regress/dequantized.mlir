// Weights of i8, with a scale for each column.
func.func @dequantized(%arg0: tensor<136x80xf16>, %arg1: tensor<136x80xi8>, %arg2: tensor<136xf16>) -> tensor<136x136xf32> {
  %v0 = tensor.empty() : tensor<136x80xf16>
  %v1 = linalg.generic {indexing_maps = [affine_map<(n, k) -> (n, k)>, affine_map<(n, k) -> (n)>, affine_map<(n, k) -> (n, k)>], iterator_types = ["parallel", "parallel"]}
      ins(%arg1, %arg2 : tensor<136x80xi8>, tensor<136xf16>) outs(%v0 : tensor<136x80xf16>) {
  ^bb0(%x0: i8, %x1: f16, %x2: f16):
    %wide = arith.sitofp %x0 : i8 to f16
    %y = arith.mulf %wide, %x1 : f16
    linalg.yield %y : f16
  } -> tensor<136x80xf16>
  %v2 = arith.constant dense<0.0> : tensor<136x136xf32>
  %v3 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%arg0, %v1 : tensor<136x80xf16>, tensor<136x80xf16>) outs(%v2 : tensor<136x136xf32>) -> tensor<136x136xf32>
  return %v3 : tensor<136x136xf32>
}
