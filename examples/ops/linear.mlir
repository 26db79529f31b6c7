func.func @linear(%x: tensor<8x16xf32>, %w: tensor<4x16xf32>, %c: tensor<8x4xf32>)
    -> tensor<8x4xf32> {
  %empty = tensor.empty() : tensor<16x4xf32>
  %t = linalg.transpose ins(%w : tensor<4x16xf32>) outs(%empty : tensor<16x4xf32>)
                        permutation = [1, 0]
  %y = linalg.matmul ins(%x, %t : tensor<8x16xf32>, tensor<16x4xf32>)
                     outs(%c : tensor<8x4xf32>) -> tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}
