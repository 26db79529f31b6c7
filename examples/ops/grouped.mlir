// Attention in which 4 heads of 3 queries each share their keys and values.
#rows = affine_map<(h, m, n, d) -> (h, m, d)>
#keys = affine_map<(h, m, n, d) -> (n, d)>
#scores = affine_map<(h, m, n, d) -> (h, m, n)>
func.func @grouped(%q: tensor<4x3x64xf16>, %k: tensor<256x64xf16>, %v: tensor<256x64xf16>,
    %out: tensor<4x3x64xf32>) -> tensor<4x3x64xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x3x256xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x3x256xf32>) -> tensor<4x3x256xf32>
  %scores = linalg.contract indexing_maps = [#rows, #keys, #scores]
      ins(%q, %k : tensor<4x3x64xf16>, tensor<256x64xf16>)
      outs(%zeros : tensor<4x3x256xf32>) -> tensor<4x3x256xf32>
  %weights = linalg.softmax dimension(2) ins(%scores : tensor<4x3x256xf32>)
      outs(%empty : tensor<4x3x256xf32>) -> tensor<4x3x256xf32>
  %sums = linalg.contract indexing_maps = [#scores, #keys, #rows]
      ins(%weights, %v : tensor<4x3x256xf32>, tensor<256x64xf16>)
      outs(%out : tensor<4x3x64xf32>) -> tensor<4x3x64xf32>
  return %sums : tensor<4x3x64xf32>
}
