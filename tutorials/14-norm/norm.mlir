// RMSNorm: each row of x is divided by its root mean square, and each column has a weight.
#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
!x = tensor<64x1024xf32>
!weights = tensor<1024xf32>
!sums = tensor<64xf32>

func.func @norm(%x: !x, %weights: !weights) -> !x {
  %length = arith.constant 1024.0 : f32
  %epsilon = arith.constant 1.0e-6 : f32
  %zero = arith.constant 0.0 : f32
  %blank = tensor.empty() : !sums
  %zeros = linalg.fill ins(%zero : f32) outs(%blank : !sums) -> !sums
  %sums = linalg.generic {indexing_maps = [#each, #row],
                          iterator_types = ["parallel", "reduction"]}
      ins(%x : !x) outs(%zeros : !sums) {
  ^bb0(%element: f32, %sum: f32):
    %square = arith.mulf %element, %element : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  } -> !sums
  %out = tensor.empty() : !x
  %result = linalg.generic {indexing_maps = [#each, #row, #column, #each],
                            iterator_types = ["parallel", "parallel"]}
      ins(%x, %sums, %weights : !x, !sums, !weights) outs(%out : !x) {
  ^bb0(%element: f32, %sum: f32, %weight: f32, %unused: f32):
    %mean = arith.divf %sum, %length : f32
    %positive = arith.addf %mean, %epsilon : f32
    %scale = math.rsqrt %positive : f32
    %normal = arith.mulf %element, %scale : f32
    %weighted = arith.mulf %normal, %weight : f32
    linalg.yield %weighted : f32
  } -> !x
  return %result : !x
}
