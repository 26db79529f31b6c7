// Block-scaled fp8, ragged in every dimension.
func.func @blockscaled(%arg0: tensor<136x12x32xf8E4M3FN>, %arg1: tensor<136x12xf8E8M0FNU>, %arg2: tensor<136x12x32xf8E4M3FN>, %arg3: tensor<136x12xf8E8M0FNU>) -> tensor<136x136xf32> {
  %v0 = arith.constant dense<0.0> : tensor<136x136xf32>
  %v1 = linalg.generic {indexing_maps = [affine_map<(m, n, b, k) -> (m, b, k)>, affine_map<(m, n, b, k) -> (m, b)>, affine_map<(m, n, b, k) -> (n, b, k)>, affine_map<(m, n, b, k) -> (n, b)>, affine_map<(m, n, b, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%arg0, %arg1, %arg2, %arg3 : tensor<136x12x32xf8E4M3FN>, tensor<136x12xf8E8M0FNU>, tensor<136x12x32xf8E4M3FN>, tensor<136x12xf8E8M0FNU>) outs(%v0 : tensor<136x136xf32>) {
  ^bb0(%x0: f8E4M3FN, %x1: f8E8M0FNU, %x2: f8E4M3FN, %x3: f8E8M0FNU, %x4: f32):
    %w0 = arith.extf %x0 : f8E4M3FN to f32
    %w1 = arith.extf %x1 : f8E8M0FNU to f32
    %w2 = arith.extf %x2 : f8E4M3FN to f32
    %w3 = arith.extf %x3 : f8E8M0FNU to f32
    %lhs = arith.mulf %w0, %w1 : f32
    %rhs = arith.mulf %w2, %w3 : f32
    %product = arith.mulf %lhs, %rhs : f32
    %y = arith.addf %x4, %product : f32
    linalg.yield %y : f32
  } -> tensor<136x136xf32>
  return %v1 : tensor<136x136xf32>
}
