// A lone concat gets a kernel.
func.func @f(%a: tensor<3x4xf32>, %b: tensor<5x4xf32>) -> (tensor<8x4xf32>) {
  %r = tensor.concat dim(0) %a, %b : (tensor<3x4xf32>, tensor<5x4xf32>) -> tensor<8x4xf32>
  return %r : tensor<8x4xf32>
}
