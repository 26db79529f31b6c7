// A constant i1 mask goes into the bundle.
func.func @f(%a: tensor<2x4xf32>) -> (tensor<2x4xf32>) {
  %m = arith.constant dense<[[true, false, false, false], [true, true, false, false]]> : tensor<2x4xi1>
  %e = tensor.empty() : tensor<2x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%m, %a : tensor<2x4xi1>, tensor<2x4xf32>) outs(%e : tensor<2x4xf32>) {
  ^bb0(%x0: i1, %x1: f32, %o0: f32):
    %z = arith.constant 0.0 : f32
    %y = arith.select %x0, %x1, %z : f32
    linalg.yield %y : f32
  } -> (tensor<2x4xf32>)
  return %r : tensor<2x4xf32>
}
