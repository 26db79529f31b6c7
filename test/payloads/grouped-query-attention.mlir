// K and V are repeated for each group. This is one launch, which reads them where they lie.
func.func @attend(%q: tensor<4x128x64xf16>, %k: tensor<2x128x64xf16>, %v: tensor<2x128x64xf16>) -> tensor<4x128x64xf32> {
  %zero = arith.constant 0.0 : f32
  %e5 = tensor.empty() : tensor<2x2x128x64xf16>
  %k2 = linalg.broadcast ins(%k : tensor<2x128x64xf16>) outs(%e5 : tensor<2x2x128x64xf16>) dimensions = [1]
  %v2 = linalg.broadcast ins(%v : tensor<2x128x64xf16>) outs(%e5 : tensor<2x2x128x64xf16>) dimensions = [1]
  %k4 = tensor.collapse_shape %k2 [[0, 1], [2], [3]] : tensor<2x2x128x64xf16> into tensor<4x128x64xf16>
  %v4 = tensor.collapse_shape %v2 [[0, 1], [2], [3]] : tensor<2x2x128x64xf16> into tensor<4x128x64xf16>
  %et = tensor.empty() : tensor<4x64x128xf16>
  %kt = linalg.transpose ins(%k4 : tensor<4x128x64xf16>) outs(%et : tensor<4x64x128xf16>) permutation = [0, 2, 1]
  %es = tensor.empty() : tensor<4x128x128xf32>
  %zs = linalg.fill ins(%zero : f32) outs(%es : tensor<4x128x128xf32>) -> tensor<4x128x128xf32>
  %s = linalg.batch_matmul ins(%q, %kt : tensor<4x128x64xf16>, tensor<4x64x128xf16>) outs(%zs : tensor<4x128x128xf32>) -> tensor<4x128x128xf32>
  // Every export has this batch dimension of 1.
  %s4 = tensor.expand_shape %s [[0, 1], [2], [3]] output_shape [1, 4, 128, 128] : tensor<4x128x128xf32> into tensor<1x4x128x128xf32>
  %e4 = tensor.empty() : tensor<1x4x128x128xf32>
  %p4 = linalg.softmax dimension(3) ins(%s4 : tensor<1x4x128x128xf32>) outs(%e4 : tensor<1x4x128x128xf32>) -> tensor<1x4x128x128xf32>
  %p = tensor.collapse_shape %p4 [[0, 1], [2], [3]] : tensor<1x4x128x128xf32> into tensor<4x128x128xf32>
  %eh = tensor.empty() : tensor<4x128x128xf16>
  %h = linalg.copy ins(%p : tensor<4x128x128xf32>) outs(%eh : tensor<4x128x128xf16>) -> tensor<4x128x128xf16>
  %eo = tensor.empty() : tensor<4x128x64xf32>
  %zo = linalg.fill ins(%zero : f32) outs(%eo : tensor<4x128x64xf32>) -> tensor<4x128x64xf32>
  %o = linalg.batch_matmul ins(%h, %v4 : tensor<4x128x128xf16>, tensor<4x128x64xf16>) outs(%zo : tensor<4x128x64xf32>) -> tensor<4x128x64xf32>
  return %o : tensor<4x128x64xf32>
}
