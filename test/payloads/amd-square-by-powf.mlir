// A square written as powf is a product.
func.func @f(%a: tensor<4x32xf32>) -> (tensor<4x32xf32>) {
  %re = tensor.empty() : tensor<4x32xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<4x32xf32>) outs(%re : tensor<4x32xf32>) {
  ^bb0(%x0: f32, %o0: f32):
    %two = arith.constant 2.0 : f32
    %y = math.powf %x0, %two : f32
    linalg.yield %y : f32
  } -> (tensor<4x32xf32>)
  return %r : tensor<4x32xf32>
}
