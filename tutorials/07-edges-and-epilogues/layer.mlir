// A linear layer: relu(A * B^T + bias), rounded to f16.
#a = affine_map<(m, n, k) -> (m, k)>
#b = affine_map<(m, n, k) -> (n, k)>
#c = affine_map<(m, n, k) -> (m, n)>
#each = affine_map<(m, n) -> (m, n)>
#column = affine_map<(m, n) -> (n)>
!a = tensor<200x264xf16>
!b = tensor<136x264xf16>
!bias = tensor<136xf32>
!sums = tensor<200x136xf32>
!out = tensor<200x136xf16>

func.func @layer(%a: !a, %b: !b, %bias: !bias) -> !out {
  %zero = arith.constant 0.0 : f32
  %blank = tensor.empty() : !sums
  %zeros = linalg.fill ins(%zero : f32) outs(%blank : !sums) -> !sums
  %sums = linalg.matmul indexing_maps = [#a, #b, #c]
      ins(%a, %b : !a, !b) outs(%zeros : !sums) -> !sums
  %out = tensor.empty() : !out
  %result = linalg.generic {indexing_maps = [#each, #column, #each],
                            iterator_types = ["parallel", "parallel"]}
      ins(%sums, %bias : !sums, !bias) outs(%out : !out) {
  ^bb0(%sum: f32, %offset: f32, %unused: f16):
    %biased = arith.addf %sum, %offset : f32
    %relu = arith.maximumf %biased, %zero : f32
    %half = arith.truncf %relu : f32 to f16
    linalg.yield %half : f16
  } -> !out
  return %result : !out
}
