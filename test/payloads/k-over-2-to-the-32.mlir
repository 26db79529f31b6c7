// K does not fit 32 bits, so its guard has 64.
func.func @f(%a0: tensor<1x4294967368xi8>, %a1: tensor<4294967368x1xi8>) -> (tensor<1x1xi32>) {
  %1 = arith.constant 0 : i32
  %2 = tensor.empty() : tensor<1x1xi32>
  %3 = linalg.fill ins(%1 : i32) outs(%2 : tensor<1x1xi32>) -> tensor<1x1xi32>
  %4 = linalg.matmul ins(%a0, %a1 : tensor<1x4294967368xi8>, tensor<4294967368x1xi8>) outs(%3 : tensor<1x1xi32>) -> tensor<1x1xi32>
  return %4 : tensor<1x1xi32>
}
