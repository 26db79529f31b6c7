// Exported by torch-mlir: one query against a cache, and a new key and value.
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<()[s0] -> (s0 + 1)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map4 = affine_map<(d0, d1, d2, d3) -> ()>
module {
  func.func @main(%arg0: tensor<2x2x1x32xf16>, %arg1: tensor<2x2x?x32xf16>, %arg2: tensor<2x2x?x32xf16>, %arg3: tensor<2x2x1x32xf16>, %arg4: tensor<2x2x1x32xf16>) -> tensor<2x2x1x32xf16> {
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %true = arith.constant true
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_2 = arith.constant 0xFFF0000000000000 : f64
    %cst_3 = arith.constant 0.42044820762685725 : f64
    %dim = tensor.dim %arg2, %c2 : tensor<2x2x?x32xf16>
    %0 = arith.index_cast %dim : index to i64
    %concat = tensor.concat dim(2) %arg1, %arg3 : (tensor<2x2x?x32xf16>, tensor<2x2x1x32xf16>) -> tensor<2x2x?x32xf16>
    %1 = arith.addi %0, %c1_i64 : i64
    %concat_4 = tensor.concat dim(2) %arg2, %arg4 : (tensor<2x2x?x32xf16>, tensor<2x2x1x32xf16>) -> tensor<2x2x?x32xf16>
    %2 = tensor.empty() : tensor<2x2x1x32xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0 : tensor<2x2x1x32xf16>) outs(%2 : tensor<2x2x1x32xf32>) {
    ^bb0(%in: f16, %out: f32):
      %51 = arith.extf %in : f16 to f32
      linalg.yield %51 : f32
    } -> tensor<2x2x1x32xf32>
    %dim_5 = tensor.dim %arg1, %c2 : tensor<2x2x?x32xf16>
    %4 = affine.apply #map1()[%dim_5]
    %5 = tensor.empty(%4) : tensor<2x2x?x32xf32>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat : tensor<2x2x?x32xf16>) outs(%5 : tensor<2x2x?x32xf32>) {
    ^bb0(%in: f16, %out: f32):
      %51 = arith.extf %in : f16 to f32
      linalg.yield %51 : f32
    } -> tensor<2x2x?x32xf32>
    %7 = affine.apply #map1()[%dim]
    %8 = tensor.empty(%7) : tensor<2x2x?x32xf32>
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat_4 : tensor<2x2x?x32xf16>) outs(%8 : tensor<2x2x?x32xf32>) {
    ^bb0(%in: f16, %out: f32):
      %51 = arith.extf %in : f16 to f32
      linalg.yield %51 : f32
    } -> tensor<2x2x?x32xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%3 : tensor<2x2x1x32xf32>) outs(%2 : tensor<2x2x1x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %51 = arith.truncf %cst_3 : f64 to f32
      %52 = arith.mulf %in, %51 : f32
      linalg.yield %52 : f32
    } -> tensor<2x2x1x32xf32>
    %11 = tensor.empty(%4) : tensor<2x2x32x?xf32>
    %transposed = linalg.transpose ins(%6 : tensor<2x2x?x32xf32>) outs(%11 : tensor<2x2x32x?xf32>) permutation = [0, 1, 3, 2] 
    %12 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed : tensor<2x2x32x?xf32>) outs(%11 : tensor<2x2x32x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %51 = arith.truncf %cst_3 : f64 to f32
      %52 = arith.mulf %in, %51 : f32
      linalg.yield %52 : f32
    } -> tensor<2x2x32x?xf32>
    %collapsed = tensor.collapse_shape %10 [[0, 1], [2], [3]] : tensor<2x2x1x32xf32> into tensor<4x1x32xf32>
    %13 = arith.index_cast %1 : i64 to index
    %14 = arith.cmpi sge, %1, %c0_i64 : i64
    cf.assert %14, "unimplemented: dynamic negative broadcast sizes"
    %15 = tensor.empty(%13) : tensor<2x2x32x?xf32>
    %16 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%15 : tensor<2x2x32x?xf32>) {
    ^bb0(%out: f32):
      %51 = linalg.index 0 : index
      %52 = linalg.index 1 : index
      %53 = linalg.index 2 : index
      %54 = linalg.index 3 : index
      %55 = arith.cmpi eq, %4, %c1 : index
      %56 = arith.select %55, %c0, %54 : index
      %extracted = tensor.extract %12[%51, %52, %53, %56] : tensor<2x2x32x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x2x32x?xf32>
    %collapsed_6 = tensor.collapse_shape %16 [[0, 1], [2], [3]] : tensor<2x2x32x?xf32> into tensor<4x32x?xf32>
    %17 = tensor.empty(%13) : tensor<4x1x?xf32>
    %18 = linalg.fill ins(%cst : f32) outs(%17 : tensor<4x1x?xf32>) -> tensor<4x1x?xf32>
    %19 = linalg.batch_matmul ins(%collapsed, %collapsed_6 : tensor<4x1x32xf32>, tensor<4x32x?xf32>) outs(%18 : tensor<4x1x?xf32>) -> tensor<4x1x?xf32>
    %expanded = tensor.expand_shape %19 [[0, 1], [2], [3]] output_shape [2, 2, 1, %13] : tensor<4x1x?xf32> into tensor<2x2x1x?xf32>
    %20 = tensor.empty() : tensor<2x2x1xi64>
    %21 = linalg.fill ins(%c0_i64 : i64) outs(%20 : tensor<2x2x1xi64>) -> tensor<2x2x1xi64>
    %22 = tensor.empty() : tensor<2x2x1xf32>
    %23 = linalg.fill ins(%cst_0 : f32) outs(%22 : tensor<2x2x1xf32>) -> tensor<2x2x1xf32>
    %24:2 = linalg.generic {indexing_maps = [#map, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%expanded : tensor<2x2x1x?xf32>) outs(%23, %21 : tensor<2x2x1xf32>, tensor<2x2x1xi64>) {
    ^bb0(%in: f32, %out: f32, %out_11: i64):
      %51 = linalg.index 3 : index
      %52 = arith.index_cast %51 : index to i64
      %53 = arith.maximumf %in, %out : f32
      %54 = arith.cmpf ogt, %in, %out : f32
      %55 = arith.select %54, %52, %out_11 : i64
      linalg.yield %53, %55 : f32, i64
    } -> (tensor<2x2x1xf32>, tensor<2x2x1xi64>)
    %expanded_7 = tensor.expand_shape %24#0 [[0], [1], [2, 3]] output_shape [2, 2, 1, 1] : tensor<2x2x1xf32> into tensor<2x2x1x1xf32>
    %25 = tensor.empty(%13) : tensor<2x2x1x?xf32>
    %26 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded, %expanded_7 : tensor<2x2x1x?xf32>, tensor<2x2x1x1xf32>) outs(%25 : tensor<2x2x1x?xf32>) {
    ^bb0(%in: f32, %in_11: f32, %out: f32):
      %51 = arith.subf %in, %in_11 : f32
      linalg.yield %51 : f32
    } -> tensor<2x2x1x?xf32>
    %27 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%26 : tensor<2x2x1x?xf32>) outs(%25 : tensor<2x2x1x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %51 = math.exp %in : f32
      linalg.yield %51 : f32
    } -> tensor<2x2x1x?xf32>
    %28 = tensor.empty() : tensor<2x2x1x1xf32>
    %29 = linalg.fill ins(%cst : f32) outs(%28 : tensor<2x2x1x1xf32>) -> tensor<2x2x1x1xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map3], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%27 : tensor<2x2x1x?xf32>) outs(%29 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %51 = arith.addf %in, %out : f32
      linalg.yield %51 : f32
    } -> tensor<2x2x1x1xf32>
    %31 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27, %30 : tensor<2x2x1x?xf32>, tensor<2x2x1x1xf32>) outs(%25 : tensor<2x2x1x?xf32>) {
    ^bb0(%in: f32, %in_11: f32, %out: f32):
      %51 = arith.divf %in, %in_11 : f32
      linalg.yield %51 : f32
    } -> tensor<2x2x1x?xf32>
    %32 = tensor.empty(%13) : tensor<2x2x1x?xi1>
    %33 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x2x1x?xf32>) outs(%32 : tensor<2x2x1x?xi1>) {
    ^bb0(%in: f32, %out: i1):
      %51 = arith.extf %in : f32 to f64
      %52 = arith.cmpf oeq, %51, %cst_2 : f64
      linalg.yield %52 : i1
    } -> tensor<2x2x1x?xi1>
    %34 = tensor.empty() : tensor<2x2x1x1xi1>
    %35 = linalg.fill ins(%true : i1) outs(%34 : tensor<2x2x1x1xi1>) -> tensor<2x2x1x1xi1>
    %36 = linalg.generic {indexing_maps = [#map, #map3], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%33 : tensor<2x2x1x?xi1>) outs(%35 : tensor<2x2x1x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %51 = arith.andi %in, %out : i1
      linalg.yield %51 : i1
    } -> tensor<2x2x1x1xi1>
    %37 = arith.cmpi sge, %1, %c0_i64 : i64
    cf.assert %37, "negative values not allowed in new dimensions"
    %38 = arith.index_cast %1 : i64 to index
    %39 = tensor.empty(%38) : tensor<2x2x1x?xf32>
    %40 = linalg.generic {indexing_maps = [#map4, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_1 : tensor<f32>) outs(%39 : tensor<2x2x1x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2x1x?xf32>
    %41 = arith.cmpi eq, %38, %13 : index
    cf.assert %41, "mismatched size for broadcast"
    %42 = linalg.generic {indexing_maps = [#map3, #map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%36, %40, %31 : tensor<2x2x1x1xi1>, tensor<2x2x1x?xf32>, tensor<2x2x1x?xf32>) outs(%39 : tensor<2x2x1x?xf32>) {
    ^bb0(%in: i1, %in_11: f32, %in_12: f32, %out: f32):
      %51 = arith.select %in, %in_11, %in_12 : f32
      linalg.yield %51 : f32
    } -> tensor<2x2x1x?xf32>
    cf.assert %14, "unimplemented: dynamic negative broadcast sizes"
    %43 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%25 : tensor<2x2x1x?xf32>) {
    ^bb0(%out: f32):
      %51 = linalg.index 0 : index
      %52 = linalg.index 1 : index
      %53 = linalg.index 3 : index
      %54 = arith.cmpi eq, %38, %c1 : index
      %55 = arith.select %54, %c0, %53 : index
      %extracted = tensor.extract %42[%51, %52, %c0, %55] : tensor<2x2x1x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x2x1x?xf32>
    %collapsed_8 = tensor.collapse_shape %43 [[0, 1], [2], [3]] : tensor<2x2x1x?xf32> into tensor<4x1x?xf32>
    cf.assert %14, "unimplemented: dynamic negative broadcast sizes"
    %44 = tensor.empty(%13) : tensor<2x2x?x32xf32>
    %45 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%44 : tensor<2x2x?x32xf32>) {
    ^bb0(%out: f32):
      %51 = linalg.index 0 : index
      %52 = linalg.index 1 : index
      %53 = linalg.index 2 : index
      %54 = linalg.index 3 : index
      %55 = arith.cmpi eq, %7, %c1 : index
      %56 = arith.select %55, %c0, %53 : index
      %extracted = tensor.extract %9[%51, %52, %56, %54] : tensor<2x2x?x32xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x2x?x32xf32>
    %collapsed_9 = tensor.collapse_shape %45 [[0, 1], [2], [3]] : tensor<2x2x?x32xf32> into tensor<4x?x32xf32>
    %46 = tensor.empty() : tensor<4x1x32xf32>
    %47 = linalg.fill ins(%cst : f32) outs(%46 : tensor<4x1x32xf32>) -> tensor<4x1x32xf32>
    %48 = linalg.batch_matmul ins(%collapsed_8, %collapsed_9 : tensor<4x1x?xf32>, tensor<4x?x32xf32>) outs(%47 : tensor<4x1x32xf32>) -> tensor<4x1x32xf32>
    %expanded_10 = tensor.expand_shape %48 [[0, 1], [2], [3]] output_shape [2, 2, 1, 32] : tensor<4x1x32xf32> into tensor<2x2x1x32xf32>
    %49 = tensor.empty() : tensor<2x2x1x32xf16>
    %50 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_10 : tensor<2x2x1x32xf32>) outs(%49 : tensor<2x2x1x32xf16>) {
    ^bb0(%in: f32, %out: f16):
      %51 = arith.truncf %in : f32 to f16
      linalg.yield %51 : f16
    } -> tensor<2x2x1x32xf16>
    return %50 : tensor<2x2x1x32xf16>
  }
}
