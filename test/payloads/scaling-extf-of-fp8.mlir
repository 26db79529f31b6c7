// arith.scaling_extf multiplies an fp8 number by a power of two.
func.func @f(%a: tensor<4x32xf8E4M3FN>, %s: tensor<4x32xf8E8M0FNU>) -> (tensor<4x32xf32>) {
  %e = tensor.empty() : tensor<4x32xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a, %s : tensor<4x32xf8E4M3FN>, tensor<4x32xf8E8M0FNU>) outs(%e : tensor<4x32xf32>) {
  ^bb0(%x0: f8E4M3FN, %x1: f8E8M0FNU, %o0: f32):
    %y = arith.scaling_extf %x0, %x1 : f8E4M3FN, f8E8M0FNU to f32
    linalg.yield %y : f32
  } -> (tensor<4x32xf32>)
  return %r : tensor<4x32xf32>
}
