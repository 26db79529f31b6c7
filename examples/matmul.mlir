// C += A * B, with f16 inputs and an f32 accumulator.
func.func @matmul(%a: tensor<512x512xf16>, %b: tensor<512x512xf16>,
                  %c: tensor<512x512xf32>) -> tensor<512x512xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<512x512xf16>, tensor<512x512xf16>)
                     outs(%c : tensor<512x512xf32>) -> tensor<512x512xf32>
  return %d : tensor<512x512xf32>
}
