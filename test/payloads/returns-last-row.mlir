// The result is the last row of a product.
func.func @f(%a: tensor<24x32xf16>, %b: tensor<32x16xf16>) -> (tensor<1x16xf32>) {
  %pz_v = arith.constant 0.0 : f32
  %pz_e = tensor.empty() : tensor<24x16xf32>
  %pz = linalg.fill ins(%pz_v : f32) outs(%pz_e : tensor<24x16xf32>) -> tensor<24x16xf32>
  %p = linalg.matmul  ins(%a, %b : tensor<24x32xf16>, tensor<32x16xf16>) outs(%pz : tensor<24x16xf32>) -> tensor<24x16xf32>
  %r = tensor.extract_slice %p[23, 0] [1, 16] [1, 1] : tensor<24x16xf32> to tensor<1x16xf32>
  return %r : tensor<1x16xf32>
}
