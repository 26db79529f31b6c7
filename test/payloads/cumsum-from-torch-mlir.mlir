// A cumulative sum, as torch-mlir writes it.
func.func @cumsum(%x: tensor<1x48xi64>, %out: tensor<1x48xi64>, %sum: tensor<1xi64>) -> tensor<1x48xi64> {
  %y:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%x : tensor<1x48xi64>) outs(%out, %sum : tensor<1x48xi64>, tensor<1xi64>) {
  ^bb0(%a: i64, %b: i64):
    %s = arith.addi %a, %b : i64
    tm_tensor.yield %s : i64
  } -> tensor<1x48xi64>, tensor<1xi64>
  return %y#0 : tensor<1x48xi64>
}
