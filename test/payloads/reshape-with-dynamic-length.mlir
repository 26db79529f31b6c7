// A view with a dynamic sequence length, as torch-mlir writes it.
func.func @view(%x: tensor<4x?xf32>) -> tensor<2x2x?xf32> {
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i64
  %n = tensor.dim %x, %c1 : tensor<4x?xf32>
  %n64 = arith.index_cast %n : index to i64
  %shape = tensor.from_elements %two, %two, %n64 : tensor<3xi64>
  %e0 = tensor.empty(%n) : tensor<4x?xf32>
  %u = linalg.negf ins(%x : tensor<4x?xf32>) outs(%e0 : tensor<4x?xf32>) -> tensor<4x?xf32>
  %v = tensor.reshape %u(%shape) : (tensor<4x?xf32>, tensor<3xi64>) -> tensor<2x2x?xf32>
  %e = tensor.empty(%n) : tensor<2x2x?xf32>
  %y = linalg.exp ins(%v : tensor<2x2x?xf32>) outs(%e : tensor<2x2x?xf32>) -> tensor<2x2x?xf32>
  return %y : tensor<2x2x?xf32>
}
