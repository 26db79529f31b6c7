// AMD counts a grid's threads in 32 bits, and this one's fit.
func.func @f(%a0: tensor<1073741824xf16>) -> (tensor<1073741824xf16>) {
  %1 = tensor.empty() : tensor<1073741824xf16>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]}
      ins(%a0 : tensor<1073741824xf16>) outs(%1 : tensor<1073741824xf16>) {
  ^bb0(%x0: f16, %o: f16):
    %y = arith.negf %x0 : f16
    linalg.yield %y : f16
  } -> tensor<1073741824xf16>
  return %2 : tensor<1073741824xf16>
}
