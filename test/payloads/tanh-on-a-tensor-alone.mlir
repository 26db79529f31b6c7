// A lone math op on a tensor gets a kernel.
func.func @f(%a: tensor<3x4xf32>) -> (tensor<3x4xf32>) {
  %r = math.tanh %a : tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
