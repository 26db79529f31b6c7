// The sine of an angle near 100,000, as in a long rotary embedding, is as accurate as any other.
func.func @f(%a: tensor<1x8xf32>) -> (tensor<1x8xf32>) {
  %re = tensor.empty() : tensor<1x8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<1x8xf32>) outs(%re : tensor<1x8xf32>) {
  ^bb0(%x0: f32, %o0: f32):
    %k = arith.constant 131072.0 : f32
    %t = arith.mulf %x0, %k : f32
    %y = math.sin %t : f32
    linalg.yield %y : f32
  } -> (tensor<1x8xf32>)
  return %r : tensor<1x8xf32>
}
