// torch-mlir's export of BERT-base's attention and output projection, in f32.
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map3 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<8x12x512x64xf32>, %arg1: tensor<8x12x512x64xf32>, %arg2: tensor<8x12x512x64xf32>, %arg3: tensor<768x768xf32>) -> tensor<8x512x768xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0_i64 = arith.constant 0 : i64
    %cst_0 = arith.constant 0xFF800000 : f32
    %true = arith.constant true
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<8x12x512x512xf32>
    %cst_2 = arith.constant 0xFFF0000000000000 : f64
    %cst_3 = arith.constant 0.35355339059327379 : f64
    %0 = tensor.empty() : tensor<8x12x512x64xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0 : tensor<8x12x512x64xf32>) outs(%0 : tensor<8x12x512x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = arith.truncf %cst_3 : f64 to f32
      %36 = arith.mulf %in, %35 : f32
      linalg.yield %36 : f32
    } -> tensor<8x12x512x64xf32>
    %2 = tensor.empty() : tensor<8x12x64x512xf32>
    %transposed = linalg.transpose ins(%arg1 : tensor<8x12x512x64xf32>) outs(%2 : tensor<8x12x64x512xf32>) permutation = [0, 1, 3, 2] 
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed : tensor<8x12x64x512xf32>) outs(%2 : tensor<8x12x64x512xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = arith.truncf %cst_3 : f64 to f32
      %36 = arith.mulf %in, %35 : f32
      linalg.yield %36 : f32
    } -> tensor<8x12x64x512xf32>
    %collapsed = tensor.collapse_shape %1 [[0, 1], [2], [3]] : tensor<8x12x512x64xf32> into tensor<96x512x64xf32>
    %collapsed_4 = tensor.collapse_shape %3 [[0, 1], [2], [3]] : tensor<8x12x64x512xf32> into tensor<96x64x512xf32>
    %4 = tensor.empty() : tensor<96x512x512xf32>
    %5 = linalg.fill ins(%cst : f32) outs(%4 : tensor<96x512x512xf32>) -> tensor<96x512x512xf32>
    %6 = linalg.batch_matmul ins(%collapsed, %collapsed_4 : tensor<96x512x64xf32>, tensor<96x64x512xf32>) outs(%5 : tensor<96x512x512xf32>) -> tensor<96x512x512xf32>
    %expanded = tensor.expand_shape %6 [[0, 1], [2], [3]] output_shape [8, 12, 512, 512] : tensor<96x512x512xf32> into tensor<8x12x512x512xf32>
    %7 = tensor.empty() : tensor<8x12x512xi64>
    %8 = linalg.fill ins(%c0_i64 : i64) outs(%7 : tensor<8x12x512xi64>) -> tensor<8x12x512xi64>
    %9 = tensor.empty() : tensor<8x12x512xf32>
    %10 = linalg.fill ins(%cst_0 : f32) outs(%9 : tensor<8x12x512xf32>) -> tensor<8x12x512xf32>
    %11:2 = linalg.generic {indexing_maps = [#map, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%expanded : tensor<8x12x512x512xf32>) outs(%10, %8 : tensor<8x12x512xf32>, tensor<8x12x512xi64>) {
    ^bb0(%in: f32, %out: f32, %out_12: i64):
      %35 = linalg.index 3 : index
      %36 = arith.index_cast %35 : index to i64
      %37 = arith.maximumf %in, %out : f32
      %38 = arith.cmpf ogt, %in, %out : f32
      %39 = arith.select %38, %36, %out_12 : i64
      linalg.yield %37, %39 : f32, i64
    } -> (tensor<8x12x512xf32>, tensor<8x12x512xi64>)
    %expanded_5 = tensor.expand_shape %11#0 [[0], [1], [2, 3]] output_shape [8, 12, 512, 1] : tensor<8x12x512xf32> into tensor<8x12x512x1xf32>
    %12 = tensor.empty() : tensor<8x12x512x512xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded, %expanded_5 : tensor<8x12x512x512xf32>, tensor<8x12x512x1xf32>) outs(%12 : tensor<8x12x512x512xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %35 = arith.subf %in, %in_12 : f32
      linalg.yield %35 : f32
    } -> tensor<8x12x512x512xf32>
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13 : tensor<8x12x512x512xf32>) outs(%12 : tensor<8x12x512x512xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = math.exp %in : f32
      linalg.yield %35 : f32
    } -> tensor<8x12x512x512xf32>
    %15 = tensor.empty() : tensor<8x12x512x1xf32>
    %16 = linalg.fill ins(%cst : f32) outs(%15 : tensor<8x12x512x1xf32>) -> tensor<8x12x512x1xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%14 : tensor<8x12x512x512xf32>) outs(%16 : tensor<8x12x512x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %35 = arith.addf %in, %out : f32
      linalg.yield %35 : f32
    } -> tensor<8x12x512x1xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%14, %17 : tensor<8x12x512x512xf32>, tensor<8x12x512x1xf32>) outs(%12 : tensor<8x12x512x512xf32>) {
    ^bb0(%in: f32, %in_12: f32, %out: f32):
      %35 = arith.divf %in, %in_12 : f32
      linalg.yield %35 : f32
    } -> tensor<8x12x512x512xf32>
    %19 = tensor.empty() : tensor<8x12x512x512xi1>
    %20 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<8x12x512x512xf32>) outs(%19 : tensor<8x12x512x512xi1>) {
    ^bb0(%in: f32, %out: i1):
      %35 = arith.extf %in : f32 to f64
      %36 = arith.cmpf oeq, %35, %cst_2 : f64
      linalg.yield %36 : i1
    } -> tensor<8x12x512x512xi1>
    %21 = tensor.empty() : tensor<8x12x512x1xi1>
    %22 = linalg.fill ins(%true : i1) outs(%21 : tensor<8x12x512x1xi1>) -> tensor<8x12x512x1xi1>
    %23 = linalg.generic {indexing_maps = [#map, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%20 : tensor<8x12x512x512xi1>) outs(%22 : tensor<8x12x512x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %35 = arith.andi %in, %out : i1
      linalg.yield %35 : i1
    } -> tensor<8x12x512x1xi1>
    %24 = linalg.generic {indexing_maps = [#map2, #map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%23, %cst_1, %18 : tensor<8x12x512x1xi1>, tensor<8x12x512x512xf32>, tensor<8x12x512x512xf32>) outs(%12 : tensor<8x12x512x512xf32>) {
    ^bb0(%in: i1, %in_12: f32, %in_13: f32, %out: f32):
      %35 = arith.select %in, %in_12, %in_13 : f32
      linalg.yield %35 : f32
    } -> tensor<8x12x512x512xf32>
    %collapsed_6 = tensor.collapse_shape %24 [[0, 1], [2], [3]] : tensor<8x12x512x512xf32> into tensor<96x512x512xf32>
    %collapsed_7 = tensor.collapse_shape %arg2 [[0, 1], [2], [3]] : tensor<8x12x512x64xf32> into tensor<96x512x64xf32>
    %25 = tensor.empty() : tensor<96x512x64xf32>
    %26 = linalg.fill ins(%cst : f32) outs(%25 : tensor<96x512x64xf32>) -> tensor<96x512x64xf32>
    %27 = linalg.batch_matmul ins(%collapsed_6, %collapsed_7 : tensor<96x512x512xf32>, tensor<96x512x64xf32>) outs(%26 : tensor<96x512x64xf32>) -> tensor<96x512x64xf32>
    %expanded_8 = tensor.expand_shape %27 [[0, 1], [2], [3]] output_shape [8, 12, 512, 64] : tensor<96x512x64xf32> into tensor<8x12x512x64xf32>
    %28 = tensor.empty() : tensor<8x512x12x64xf32>
    %transposed_9 = linalg.transpose ins(%expanded_8 : tensor<8x12x512x64xf32>) outs(%28 : tensor<8x512x12x64xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_10 = tensor.collapse_shape %transposed_9 [[0], [1], [2, 3]] : tensor<8x512x12x64xf32> into tensor<8x512x768xf32>
    %29 = tensor.empty() : tensor<768x768xf32>
    %transposed_11 = linalg.transpose ins(%arg3 : tensor<768x768xf32>) outs(%29 : tensor<768x768xf32>) permutation = [1, 0] 
    %30 = tensor.empty() : tensor<8x768x768xf32>
    %31 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_11 : tensor<768x768xf32>) outs(%30 : tensor<8x768x768xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x768x768xf32>
    %32 = tensor.empty() : tensor<8x512x768xf32>
    %33 = linalg.fill ins(%cst : f32) outs(%32 : tensor<8x512x768xf32>) -> tensor<8x512x768xf32>
    %34 = linalg.batch_matmul ins(%collapsed_10, %31 : tensor<8x512x768xf32>, tensor<8x768x768xf32>) outs(%33 : tensor<8x512x768xf32>) -> tensor<8x512x768xf32>
    return %34 : tensor<8x512x768xf32>
  }
}
