// The absolute value of a 64-bit integer.
func.func @abs(%x: tensor<128xi64>) -> tensor<128xi64> {
  %e = tensor.empty() : tensor<128xi64>
  %y = linalg.map ins(%x : tensor<128xi64>) outs(%e : tensor<128xi64>) (%a: i64, %o: i64) {
    %p = math.absi %a : i64
    linalg.yield %p : i64
  }
  return %y : tensor<128xi64>
}
