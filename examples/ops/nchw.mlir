// A convolution as PyTorch lays it out, on the result of another op.
func.func @nchw(%input: tensor<1x8x10x10xf32>, %weights: tensor<16x8x3x3xf32>,
                %start: tensor<1x16x8x8xf32>) -> tensor<1x16x8x8xf32> {
  %image = linalg.exp ins(%input : tensor<1x8x10x10xf32>)
                      outs(%input : tensor<1x8x10x10xf32>) -> tensor<1x8x10x10xf32>
  %filter = linalg.abs ins(%weights : tensor<16x8x3x3xf32>)
                       outs(%weights : tensor<16x8x3x3xf32>) -> tensor<16x8x3x3xf32>
  %out = linalg.conv_2d_nchw_fchw ins(%image, %filter : tensor<1x8x10x10xf32>, tensor<16x8x3x3xf32>)
                                  outs(%start : tensor<1x16x8x8xf32>) -> tensor<1x16x8x8xf32>
  return %out : tensor<1x16x8x8xf32>
}
