// A padded 3x3 window, with enough channels for a tile to lie within one tap.
func.func @convolution(%arg0: tensor<2x9x9x64xf16>, %arg1: tensor<3x3x64x40xf16>) -> tensor<2x9x9x40xf16> {
  %v0 = tensor.pad %arg0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    %zero = arith.constant 0.0 : f16
    tensor.yield %zero : f16
  } : tensor<2x9x9x64xf16> to tensor<2x11x11x64xf16>
  %v1 = arith.constant dense<0.0> : tensor<2x9x9x40xf32>
  %v2 = linalg.conv_2d_nhwc_hwcf {strides = dense<1> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}
      ins(%v0, %arg1 : tensor<2x11x11x64xf16>, tensor<3x3x64x40xf16>) outs(%v1 : tensor<2x9x9x40xf32>) -> tensor<2x9x9x40xf32>
  %v3 = arith.truncf %v2 : tensor<2x9x9x40xf32> to tensor<2x9x9x40xf16>
  return %v3 : tensor<2x9x9x40xf16>
}
