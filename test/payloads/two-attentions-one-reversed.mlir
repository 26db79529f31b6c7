// One attention's result, with its columns reversed, is the queries of another.
func.func @f(%a0: tensor<16x16xf32>, %a1: tensor<16x16xf32>, %a2: tensor<16x16xf32>) -> (tensor<16x16xf32>) {
  %1 = arith.constant 0.0 : f32
  %2 = tensor.empty() : tensor<16x16xf32>
  %3 = linalg.fill ins(%1 : f32) outs(%2 : tensor<16x16xf32>) -> tensor<16x16xf32>
  %4 = linalg.matmul ins(%a0, %a1 : tensor<16x16xf32>, tensor<16x16xf32>) outs(%3 : tensor<16x16xf32>) -> tensor<16x16xf32>
  %5 = tensor.empty() : tensor<16x16xf32>
  %6 = linalg.softmax dimension(1) ins(%4 : tensor<16x16xf32>) outs(%5 : tensor<16x16xf32>) -> tensor<16x16xf32>
  %7 = arith.constant 0.0 : f32
  %8 = tensor.empty() : tensor<16x16xf32>
  %9 = linalg.fill ins(%7 : f32) outs(%8 : tensor<16x16xf32>) -> tensor<16x16xf32>
  %10 = linalg.matmul ins(%6, %a2 : tensor<16x16xf32>, tensor<16x16xf32>) outs(%9 : tensor<16x16xf32>) -> tensor<16x16xf32>
  %11 = tensor.empty() : tensor<16x16xf32>
  %12 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, 15 - d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]}
      ins(%10 : tensor<16x16xf32>) outs(%11 : tensor<16x16xf32>) {
  ^bb0(%x0: f32, %o: f32):
    linalg.yield %x0 : f32
  } -> tensor<16x16xf32>
  %13 = arith.constant 0.0 : f32
  %14 = tensor.empty() : tensor<16x16xf32>
  %15 = linalg.fill ins(%13 : f32) outs(%14 : tensor<16x16xf32>) -> tensor<16x16xf32>
  %16 = linalg.matmul ins(%12, %a1 : tensor<16x16xf32>, tensor<16x16xf32>) outs(%15 : tensor<16x16xf32>) -> tensor<16x16xf32>
  %17 = tensor.empty() : tensor<16x16xf32>
  %18 = linalg.softmax dimension(1) ins(%16 : tensor<16x16xf32>) outs(%17 : tensor<16x16xf32>) -> tensor<16x16xf32>
  %19 = arith.constant 0.0 : f32
  %20 = tensor.empty() : tensor<16x16xf32>
  %21 = linalg.fill ins(%19 : f32) outs(%20 : tensor<16x16xf32>) -> tensor<16x16xf32>
  %22 = linalg.matmul ins(%18, %a2 : tensor<16x16xf32>, tensor<16x16xf32>) outs(%21 : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %22 : tensor<16x16xf32>
}
