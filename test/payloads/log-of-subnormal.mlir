// The logarithm of a subnormal f32 depends on its value.
func.func @f(%a: tensor<1x8xf32>) -> (tensor<1x8xf32>) {
  %re = tensor.empty() : tensor<1x8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<1x8xf32>) outs(%re : tensor<1x8xf32>) {
  ^bb0(%x0: f32, %o0: f32):
    %k = arith.constant 1.0e-40 : f32
    %p = math.absf %x0 : f32
    %t = arith.mulf %p, %k : f32
    %y = math.log %t : f32
    linalg.yield %y : f32
  } -> (tensor<1x8xf32>)
  return %r : tensor<1x8xf32>
}
