// With both inputs all 16 the result is 1024, though the unscaled sum does not fit f16.
func.func @f(%a0: tensor<16x512xf16>, %a1: tensor<512x16xf16>) -> (tensor<16x16xf16>) {
  %1 = tensor.empty() : tensor<16x512xf16>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]}
      ins(%a0 : tensor<16x512xf16>) outs(%1 : tensor<16x512xf16>) {
  ^bb0(%x0: f16, %o: f16):
    %s = arith.constant 0.0078125 : f16
    %y = arith.mulf %x0, %s : f16
    linalg.yield %y : f16
  } -> tensor<16x512xf16>
  %3 = arith.constant 0.0 : f16
  %4 = tensor.empty() : tensor<16x16xf16>
  %5 = linalg.fill ins(%3 : f16) outs(%4 : tensor<16x16xf16>) -> tensor<16x16xf16>
  %6 = linalg.matmul ins(%2, %a1 : tensor<16x512xf16>, tensor<512x16xf16>) outs(%5 : tensor<16x16xf16>) -> tensor<16x16xf16>
  return %6 : tensor<16x16xf16>
}
