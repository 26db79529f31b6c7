// Exported by torch-mlir: attention within each 4x4 window of an 8x8 image.
#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
module {
  func.func @main(%arg0: tensor<8x8x32xf16>) -> tensor<4x16x32xf16> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0_i64 = arith.constant 0 : i64
    %cst_0 = arith.constant 0xFF800000 : f32
    %expanded = tensor.expand_shape %arg0 [[0, 1], [2, 3], [4]] output_shape [2, 4, 2, 4, 32] : tensor<8x8x32xf16> into tensor<2x4x2x4x32xf16>
    %0 = tensor.empty() : tensor<2x2x4x4x32xf16>
    %transposed = linalg.transpose ins(%expanded : tensor<2x4x2x4x32xf16>) outs(%0 : tensor<2x2x4x4x32xf16>) permutation = [0, 2, 1, 3, 4] 
    %collapsed = tensor.collapse_shape %transposed [[0, 1], [2, 3], [4]] : tensor<2x2x4x4x32xf16> into tensor<4x16x32xf16>
    %1 = tensor.empty() : tensor<4x32x16xf16>
    %transposed_1 = linalg.transpose ins(%collapsed : tensor<4x16x32xf16>) outs(%1 : tensor<4x32x16xf16>) permutation = [0, 2, 1] 
    %2 = tensor.empty() : tensor<4x16x16xf32>
    %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<4x16x16xf32>) -> tensor<4x16x16xf32>
    %4 = linalg.batch_matmul ins(%collapsed, %transposed_1 : tensor<4x16x32xf16>, tensor<4x32x16xf16>) outs(%3 : tensor<4x16x16xf32>) -> tensor<4x16x16xf32>
    %5 = tensor.empty() : tensor<4x16x16xf16>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4 : tensor<4x16x16xf32>) outs(%5 : tensor<4x16x16xf16>) {
    ^bb0(%in: f32, %out: f16):
      %25 = arith.truncf %in : f32 to f16
      linalg.yield %25 : f16
    } -> tensor<4x16x16xf16>
    %7 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6 : tensor<4x16x16xf16>) outs(%2 : tensor<4x16x16xf32>) {
    ^bb0(%in: f16, %out: f32):
      %25 = arith.extf %in : f16 to f32
      linalg.yield %25 : f32
    } -> tensor<4x16x16xf32>
    %8 = tensor.empty() : tensor<4x16xi64>
    %9 = linalg.fill ins(%c0_i64 : i64) outs(%8 : tensor<4x16xi64>) -> tensor<4x16xi64>
    %10 = tensor.empty() : tensor<4x16xf32>
    %11 = linalg.fill ins(%cst_0 : f32) outs(%10 : tensor<4x16xf32>) -> tensor<4x16xf32>
    %12:2 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%7 : tensor<4x16x16xf32>) outs(%11, %9 : tensor<4x16xf32>, tensor<4x16xi64>) {
    ^bb0(%in: f32, %out: f32, %out_3: i64):
      %25 = linalg.index 2 : index
      %26 = arith.index_cast %25 : index to i64
      %27 = arith.maximumf %in, %out : f32
      %28 = arith.cmpf ogt, %in, %out : f32
      %29 = arith.select %28, %26, %out_3 : i64
      linalg.yield %27, %29 : f32, i64
    } -> (tensor<4x16xf32>, tensor<4x16xi64>)
    %expanded_2 = tensor.expand_shape %12#0 [[0], [1, 2]] output_shape [4, 16, 1] : tensor<4x16xf32> into tensor<4x16x1xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%7, %expanded_2 : tensor<4x16x16xf32>, tensor<4x16x1xf32>) outs(%2 : tensor<4x16x16xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %25 = arith.subf %in, %in_3 : f32
      linalg.yield %25 : f32
    } -> tensor<4x16x16xf32>
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13 : tensor<4x16x16xf32>) outs(%2 : tensor<4x16x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %25 = math.exp %in : f32
      linalg.yield %25 : f32
    } -> tensor<4x16x16xf32>
    %15 = tensor.empty() : tensor<4x16x1xf32>
    %16 = linalg.fill ins(%cst : f32) outs(%15 : tensor<4x16x1xf32>) -> tensor<4x16x1xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%14 : tensor<4x16x16xf32>) outs(%16 : tensor<4x16x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %25 = arith.addf %in, %out : f32
      linalg.yield %25 : f32
    } -> tensor<4x16x1xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%14, %17 : tensor<4x16x16xf32>, tensor<4x16x1xf32>) outs(%2 : tensor<4x16x16xf32>) {
    ^bb0(%in: f32, %in_3: f32, %out: f32):
      %25 = arith.divf %in, %in_3 : f32
      linalg.yield %25 : f32
    } -> tensor<4x16x16xf32>
    %19 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%18 : tensor<4x16x16xf32>) outs(%5 : tensor<4x16x16xf16>) {
    ^bb0(%in: f32, %out: f16):
      %25 = arith.truncf %in : f32 to f16
      linalg.yield %25 : f16
    } -> tensor<4x16x16xf16>
    %20 = tensor.empty() : tensor<4x16x32xf32>
    %21 = linalg.fill ins(%cst : f32) outs(%20 : tensor<4x16x32xf32>) -> tensor<4x16x32xf32>
    %22 = linalg.batch_matmul ins(%19, %collapsed : tensor<4x16x16xf16>, tensor<4x16x32xf16>) outs(%21 : tensor<4x16x32xf32>) -> tensor<4x16x32xf32>
    %23 = tensor.empty() : tensor<4x16x32xf16>
    %24 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%22 : tensor<4x16x32xf32>) outs(%23 : tensor<4x16x32xf16>) {
    ^bb0(%in: f32, %out: f16):
      %25 = arith.truncf %in : f32 to f16
      linalg.yield %25 : f16
    } -> tensor<4x16x32xf16>
    return %24 : tensor<4x16x32xf16>
  }
}
