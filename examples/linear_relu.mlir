// relu(X * W^T + bias), rounded to f16, for any number of rows. It becomes one
// kernel, and the f32 sums never leave registers.
#x = affine_map<(m, n, k) -> (m, k)>
#w = affine_map<(m, n, k) -> (n, k)>
#sum = affine_map<(m, n, k) -> (m, n)>
#each = affine_map<(m, n) -> (m, n)>
#column = affine_map<(m, n) -> (n)>

func.func @linear_relu(%x: tensor<?x328xf16>, %w: tensor<136x328xf16>,
                       %bias: tensor<136xf32>) -> tensor<?x136xf16> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x328xf16>
  %empty = tensor.empty(%rows) : tensor<?x136xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x136xf32>) -> tensor<?x136xf32>
  %sums = linalg.matmul indexing_maps = [#x, #w, #sum]
      ins(%x, %w : tensor<?x328xf16>, tensor<136x328xf16>)
      outs(%zeros : tensor<?x136xf32>) -> tensor<?x136xf32>
  %out = tensor.empty(%rows) : tensor<?x136xf16>
  %y = linalg.generic {indexing_maps = [#each, #column, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%sums, %bias : tensor<?x136xf32>, tensor<136xf32>)
      outs(%out : tensor<?x136xf16>) {
  ^bb0(%sum: f32, %b: f32, %unused: f16):
    %biased = arith.addf %sum, %b : f32
    %relu = arith.maximumf %biased, %zero : f32
    %half = arith.truncf %relu : f32 to f16
    linalg.yield %half : f16
  } -> tensor<?x136xf16>
  return %y : tensor<?x136xf16>
}
