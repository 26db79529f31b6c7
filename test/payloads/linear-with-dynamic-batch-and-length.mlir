// A linear layer on [?, ?, 32], flattened and expanded again.
func.func @f(%a: tensor<?x?x32xf16>, %b: tensor<32x16xf16>) -> (tensor<?x?x16xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c0 : tensor<?x?x32xf16>
  %s = tensor.dim %a, %c1 : tensor<?x?x32xf16>
  %m = arith.muli %n, %s : index
  %fl = tensor.collapse_shape %a [[0, 1], [2]] : tensor<?x?x32xf16> into tensor<?x32xf16>
  %z_v = arith.constant 0.0 : f32
  %z_e = tensor.empty(%m) : tensor<?x16xf32>
  %z = linalg.fill ins(%z_v : f32) outs(%z_e : tensor<?x16xf32>) -> tensor<?x16xf32>
  %p = linalg.matmul  ins(%fl, %b : tensor<?x32xf16>, tensor<32x16xf16>) outs(%z : tensor<?x16xf32>) -> tensor<?x16xf32>
  %r = tensor.expand_shape %p [[0, 1], [2]] output_shape [%n, %s, 16] : tensor<?x16xf32> into tensor<?x?x16xf32>
  return %r : tensor<?x?x16xf32>
}
