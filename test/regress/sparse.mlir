// 2:4 sparse weights, ragged in every dimension.
func.func @sparse(%arg0: tensor<136x160xf16>, %arg1: tensor<136x20x2x2xf16>, %arg2: tensor<136x20xi8>) -> tensor<136x136xf32> {
  %v0 = tensor.empty() : tensor<136x20x2x4xf16>
  %v1 = linalg.generic {indexing_maps = [affine_map<(n, b, h, p) -> (n, b, h, 0)>, affine_map<(n, b, h, p) -> (n, b, h, 1)>, affine_map<(n, b, h, p) -> (n, b)>, affine_map<(n, b, h, p) -> (n, b, h, p)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%arg1, %arg1, %arg2 : tensor<136x20x2x2xf16>, tensor<136x20x2x2xf16>, tensor<136x20xi8>) outs(%v0 : tensor<136x20x2x4xf16>) {
  ^bb0(%x0: f16, %x1: f16, %x2: i8, %x3: f16):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %none = arith.constant 0.0 : f16
    %half = linalg.index 2 : index
    %place = linalg.index 3 : index
    %bits = arith.index_castui %x2 : i8 to index
    %shift = arith.shli %half, %c2 : index
    %nibble = arith.shrui %bits, %shift : index
    %upper = arith.shrui %nibble, %c2 : index
    %low = arith.andi %nibble, %c3 : index
    %high = arith.andi %upper, %c3 : index
    %ascends = arith.cmpi ult, %low, %high : index
    %at_first = arith.select %ascends, %low, %c0 : index
    %at_second = arith.select %ascends, %high, %c1 : index
    %is_first = arith.cmpi eq, %place, %at_first : index
    %is_second = arith.cmpi eq, %place, %at_second : index
    %other = arith.select %is_second, %x1, %none : f16
    %y = arith.select %is_first, %x0, %other : f16
    linalg.yield %y : f16
  } -> tensor<136x20x2x4xf16>
  %v2 = tensor.collapse_shape %v1 [[0], [1, 2, 3]] : tensor<136x20x2x4xf16> into tensor<136x160xf16>
  %v3 = arith.constant dense<0.0> : tensor<136x136xf32>
  %v4 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%arg0, %v2 : tensor<136x160xf16>, tensor<136x160xf16>) outs(%v3 : tensor<136x136xf32>) -> tensor<136x136xf32>
  return %v4 : tensor<136x136xf32>
}
