// An argument is returned beside a product.
func.func @f(%a: tensor<24x32xf16>, %b: tensor<32x16xf16>) -> (tensor<24x16xf32>, tensor<24x32xf16>) {
  %pz_v = arith.constant 0.0 : f32
  %pz_e = tensor.empty() : tensor<24x16xf32>
  %pz = linalg.fill ins(%pz_v : f32) outs(%pz_e : tensor<24x16xf32>) -> tensor<24x16xf32>
  %p = linalg.matmul  ins(%a, %b : tensor<24x32xf16>, tensor<32x16xf16>) outs(%pz : tensor<24x16xf32>) -> tensor<24x16xf32>
  return %p, %a : tensor<24x16xf32>, tensor<24x32xf16>
}
