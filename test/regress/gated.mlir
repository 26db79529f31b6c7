!sums = tensor<128x128xf32>
func.func @gated(%x: tensor<128x128xf16>, %w: tensor<128x128xf16>, %v: tensor<128x128xf16>) -> !sums {
  %zeros = arith.constant dense<0.0> : !sums
  %gate = linalg.matmul ins(%x, %w : tensor<128x128xf16>, tensor<128x128xf16>) outs(%zeros : !sums) -> !sums
  %up = linalg.matmul ins(%x, %v : tensor<128x128xf16>, tensor<128x128xf16>) outs(%zeros : !sums) -> !sums
  %both = arith.mulf %gate, %up : !sums
  return %both : !sums
}
