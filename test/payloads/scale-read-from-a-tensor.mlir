// A scale comes from a tensor of rank 0, and a kernel reads it.
func.func @f(%a: tensor<24x32xf16>, %b: tensor<32x16xf16>, %s: tensor<f32>) -> (tensor<24x16xf32>) {
  %pz_v = arith.constant 0.0 : f32
  %pz_e = tensor.empty() : tensor<24x16xf32>
  %pz = linalg.fill ins(%pz_v : f32) outs(%pz_e : tensor<24x16xf32>) -> tensor<24x16xf32>
  %p = linalg.matmul  ins(%a, %b : tensor<24x32xf16>, tensor<32x16xf16>) outs(%pz : tensor<24x16xf32>) -> tensor<24x16xf32>
  %k = tensor.extract %s[] : tensor<f32>
  %re = tensor.empty() : tensor<24x16xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%p : tensor<24x16xf32>) outs(%re : tensor<24x16xf32>) {
  ^bb0(%x0: f32, %o0: f32):
    %y = arith.mulf %x0, %k : f32
    linalg.yield %y : f32
  } -> (tensor<24x16xf32>)
  return %r : tensor<24x16xf32>
}
