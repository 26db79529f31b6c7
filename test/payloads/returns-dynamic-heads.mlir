// A whole product is returned through an expand_shape with dynamic sizes.
func.func @f(%a: tensor<?x3x?x16xf16>, %b: tensor<?x3x16x?xf16>) -> (tensor<?x3x?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %n = tensor.dim %a, %c0 : tensor<?x3x?x16xf16>
  %s = tensor.dim %a, %c2 : tensor<?x3x?x16xf16>
  %t = tensor.dim %b, %c3 : tensor<?x3x16x?xf16>
  %m = arith.muli %n, %c3 : index
  %fa = tensor.collapse_shape %a [[0, 1], [2], [3]] : tensor<?x3x?x16xf16> into tensor<?x?x16xf16>
  %fb = tensor.collapse_shape %b [[0, 1], [2], [3]] : tensor<?x3x16x?xf16> into tensor<?x16x?xf16>
  %z_v = arith.constant 0.0 : f32
  %z_e = tensor.empty(%m, %s, %t) : tensor<?x?x?xf32>
  %z = linalg.fill ins(%z_v : f32) outs(%z_e : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %p = linalg.batch_matmul  ins(%fa, %fb : tensor<?x?x16xf16>, tensor<?x16x?xf16>) outs(%z : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %r = tensor.expand_shape %p [[0, 1], [2], [3]] output_shape [%n, 3, %s, %t] : tensor<?x?x?xf32> into tensor<?x3x?x?xf32>
  return %r : tensor<?x3x?x?xf32>
}
