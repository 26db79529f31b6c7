// A product with a static K of 0 is its initial value.
func.func @f(%a: tensor<16x0xf16>, %b: tensor<0x16xf16>) -> (tensor<16x16xf32>) {
  %rz_v = arith.constant 0.0 : f32
  %rz_e = tensor.empty() : tensor<16x16xf32>
  %rz = linalg.fill ins(%rz_v : f32) outs(%rz_e : tensor<16x16xf32>) -> tensor<16x16xf32>
  %r = linalg.matmul  ins(%a, %b : tensor<16x0xf16>, tensor<0x16xf16>) outs(%rz : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %r : tensor<16x16xf32>
}
