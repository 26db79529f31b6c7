// Exported by torch-mlir: the bias comes from an embedding, after the scores.
#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
module {
  func.func @main(%arg0: tensor<2x21x32xf16>, %arg1: tensor<2x21x32xf16>, %arg2: tensor<2x21x32xf16>, %arg3: tensor<9x2xf16>, %arg4: tensor<21x21xi64>) -> tensor<2x21x32xf16> {
    %cst = arith.constant 0.000000e+00 : f32
    %c9 = arith.constant 9 : index
    %c0_i64 = arith.constant 0 : i64
    %cst_0 = arith.constant 0xFF800000 : f32
    %0 = tensor.empty() : tensor<2x32x21xf16>
    %transposed = linalg.transpose ins(%arg1 : tensor<2x21x32xf16>) outs(%0 : tensor<2x32x21xf16>) permutation = [0, 2, 1] 
    %1 = tensor.empty() : tensor<2x21x21xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<2x21x21xf32>) -> tensor<2x21x21xf32>
    %3 = linalg.batch_matmul ins(%arg0, %transposed : tensor<2x21x32xf16>, tensor<2x32x21xf16>) outs(%2 : tensor<2x21x21xf32>) -> tensor<2x21x21xf32>
    %4 = tensor.empty() : tensor<2x21x21xf16>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3 : tensor<2x21x21xf32>) outs(%4 : tensor<2x21x21xf16>) {
    ^bb0(%in: f32, %out: f16):
      %27 = arith.truncf %in : f32 to f16
      linalg.yield %27 : f16
    } -> tensor<2x21x21xf16>
    %6 = tensor.empty() : tensor<21x21x2xf16>
    %7 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg4 : tensor<21x21xi64>) outs(%6 : tensor<21x21x2xf16>) {
    ^bb0(%in: i64, %out: f16):
      %27 = arith.index_cast %in : i64 to index
      %28 = linalg.index 2 : index
      %29 = arith.cmpi slt, %27, %c9 : index
      cf.assert %29, "index must be smaller than dim size"
      %30 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %30, "index must be larger or equal to 0"
      %extracted = tensor.extract %arg3[%27, %28] : tensor<9x2xf16>
      linalg.yield %extracted : f16
    } -> tensor<21x21x2xf16>
    %transposed_1 = linalg.transpose ins(%7 : tensor<21x21x2xf16>) outs(%4 : tensor<2x21x21xf16>) permutation = [2, 0, 1] 
    %8 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%5, %transposed_1 : tensor<2x21x21xf16>, tensor<2x21x21xf16>) outs(%4 : tensor<2x21x21xf16>) {
    ^bb0(%in: f16, %in_2: f16, %out: f16):
      %27 = arith.addf %in, %in_2 : f16
      linalg.yield %27 : f16
    } -> tensor<2x21x21xf16>
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%8 : tensor<2x21x21xf16>) outs(%1 : tensor<2x21x21xf32>) {
    ^bb0(%in: f16, %out: f32):
      %27 = arith.extf %in : f16 to f32
      linalg.yield %27 : f32
    } -> tensor<2x21x21xf32>
    %10 = tensor.empty() : tensor<2x21xi64>
    %11 = linalg.fill ins(%c0_i64 : i64) outs(%10 : tensor<2x21xi64>) -> tensor<2x21xi64>
    %12 = tensor.empty() : tensor<2x21xf32>
    %13 = linalg.fill ins(%cst_0 : f32) outs(%12 : tensor<2x21xf32>) -> tensor<2x21xf32>
    %14:2 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%9 : tensor<2x21x21xf32>) outs(%13, %11 : tensor<2x21xf32>, tensor<2x21xi64>) {
    ^bb0(%in: f32, %out: f32, %out_2: i64):
      %27 = linalg.index 2 : index
      %28 = arith.index_cast %27 : index to i64
      %29 = arith.maximumf %in, %out : f32
      %30 = arith.cmpf ogt, %in, %out : f32
      %31 = arith.select %30, %28, %out_2 : i64
      linalg.yield %29, %31 : f32, i64
    } -> (tensor<2x21xf32>, tensor<2x21xi64>)
    %expanded = tensor.expand_shape %14#0 [[0], [1, 2]] output_shape [2, 21, 1] : tensor<2x21xf32> into tensor<2x21x1xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9, %expanded : tensor<2x21x21xf32>, tensor<2x21x1xf32>) outs(%1 : tensor<2x21x21xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %27 = arith.subf %in, %in_2 : f32
      linalg.yield %27 : f32
    } -> tensor<2x21x21xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15 : tensor<2x21x21xf32>) outs(%1 : tensor<2x21x21xf32>) {
    ^bb0(%in: f32, %out: f32):
      %27 = math.exp %in : f32
      linalg.yield %27 : f32
    } -> tensor<2x21x21xf32>
    %17 = tensor.empty() : tensor<2x21x1xf32>
    %18 = linalg.fill ins(%cst : f32) outs(%17 : tensor<2x21x1xf32>) -> tensor<2x21x1xf32>
    %19 = linalg.generic {indexing_maps = [#map, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%16 : tensor<2x21x21xf32>) outs(%18 : tensor<2x21x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %27 = arith.addf %in, %out : f32
      linalg.yield %27 : f32
    } -> tensor<2x21x1xf32>
    %20 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%16, %19 : tensor<2x21x21xf32>, tensor<2x21x1xf32>) outs(%1 : tensor<2x21x21xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %27 = arith.divf %in, %in_2 : f32
      linalg.yield %27 : f32
    } -> tensor<2x21x21xf32>
    %21 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20 : tensor<2x21x21xf32>) outs(%4 : tensor<2x21x21xf16>) {
    ^bb0(%in: f32, %out: f16):
      %27 = arith.truncf %in : f32 to f16
      linalg.yield %27 : f16
    } -> tensor<2x21x21xf16>
    %22 = tensor.empty() : tensor<2x21x32xf32>
    %23 = linalg.fill ins(%cst : f32) outs(%22 : tensor<2x21x32xf32>) -> tensor<2x21x32xf32>
    %24 = linalg.batch_matmul ins(%21, %arg2 : tensor<2x21x21xf16>, tensor<2x21x32xf16>) outs(%23 : tensor<2x21x32xf32>) -> tensor<2x21x32xf32>
    %25 = tensor.empty() : tensor<2x21x32xf16>
    %26 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%24 : tensor<2x21x32xf32>) outs(%25 : tensor<2x21x32xf16>) {
    ^bb0(%in: f32, %out: f16):
      %27 = arith.truncf %in : f32 to f16
      linalg.yield %27 : f16
    } -> tensor<2x21x32xf16>
    return %26 : tensor<2x21x32xf16>
  }
}
