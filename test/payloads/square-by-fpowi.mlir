// x.pow(2), as in every RMSNorm, is a product.
func.func @square(%x: tensor<128xf32>) -> tensor<128xf32> {
  %two = arith.constant 2 : i64
  %e = tensor.empty() : tensor<128xf32>
  %y = linalg.map ins(%x : tensor<128xf32>) outs(%e : tensor<128xf32>) (%a: f32, %o: f32) {
    %p = math.fpowi %a, %two : f32, i64
    linalg.yield %p : f32
  }
  return %y : tensor<128xf32>
}
