// y = x * W', where W is 96x128 and has two numbers in every four along K.
// python/heddle_sparse.py makes its values and positions.
func.func @sparse(%x: tensor<80x128xf16>, %values: tensor<96x16x2x2xf16>,
                  %positions: tensor<96x16xi8>) -> tensor<80x96xf32> {
  %empty = tensor.empty() : tensor<96x16x2x4xf16>
  %fours = linalg.generic {
      indexing_maps = [affine_map<(n, byte, half, place) -> (n, byte, half, 0)>,
                       affine_map<(n, byte, half, place) -> (n, byte, half, 1)>,
                       affine_map<(n, byte, half, place) -> (n, byte)>,
                       affine_map<(n, byte, half, place) -> (n, byte, half, place)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%values, %values, %positions
          : tensor<96x16x2x2xf16>, tensor<96x16x2x2xf16>, tensor<96x16xi8>)
      outs(%empty : tensor<96x16x2x4xf16>) {
  ^bb0(%first: f16, %second: f16, %byte: i8, %unused: f16):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %none = arith.constant 0.0 : f16
    %half = linalg.index 2 : index
    %place = linalg.index 3 : index
    %bits = arith.index_castui %byte : i8 to index
    %shift = arith.shli %half, %c2 : index
    %nibble = arith.shrui %bits, %shift : index
    %upper = arith.shrui %nibble, %c2 : index
    %low = arith.andi %nibble, %c3 : index
    %high = arith.andi %upper, %c3 : index
    // A pair that does not ascend stands for (0, 1).
    %ascends = arith.cmpi ult, %low, %high : index
    %at_first = arith.select %ascends, %low, %c0 : index
    %at_second = arith.select %ascends, %high, %c1 : index
    %is_first = arith.cmpi eq, %place, %at_first : index
    %is_second = arith.cmpi eq, %place, %at_second : index
    %other = arith.select %is_second, %second, %none : f16
    %element = arith.select %is_first, %first, %other : f16
    linalg.yield %element : f16
  } -> tensor<96x16x2x4xf16>
  %w = tensor.collapse_shape %fours [[0], [1, 2, 3]] : tensor<96x16x2x4xf16> into tensor<96x128xf16>

  %zero = arith.constant 0.0 : f32
  %sums = tensor.empty() : tensor<80x96xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%sums : tensor<80x96xf32>) -> tensor<80x96xf32>
  %y = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                       affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<80x128xf16>, tensor<96x128xf16>)
      outs(%zeros : tensor<80x96xf32>) -> tensor<80x96xf32>
  return %y : tensor<80x96xf32>
}
