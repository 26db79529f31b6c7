// A concat with an empty first part, as in a first decoding step, is its second part.
func.func @f(%a: tensor<0x16xf16>, %n: tensor<4x16xf16>, %b: tensor<16x8xf16>) -> (tensor<4x8xf32>) {
  %k = tensor.concat dim(0) %a, %n : (tensor<0x16xf16>, tensor<4x16xf16>) -> tensor<4x16xf16>
  %rz_v = arith.constant 0.0 : f32
  %rz_e = tensor.empty() : tensor<4x8xf32>
  %rz = linalg.fill ins(%rz_v : f32) outs(%rz_e : tensor<4x8xf32>) -> tensor<4x8xf32>
  %r = linalg.matmul  ins(%k, %b : tensor<4x16xf16>, tensor<16x8xf16>) outs(%rz : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
