// C += A * B', of fp8 with a power of two for each 32 along K.
func.func @block_scaled(%a: tensor<80x8x32xf8E4M3FN>, %a_scales: tensor<80x8xf8E8M0FNU>,
                        %b: tensor<96x8x32xf8E4M3FN>, %b_scales: tensor<96x8xf8E8M0FNU>,
                        %c: tensor<80x96xf32>) -> tensor<80x96xf32> {
  %d = linalg.generic {
      indexing_maps = [affine_map<(m, n, block, k) -> (m, block, k)>,
                       affine_map<(m, n, block, k) -> (m, block)>,
                       affine_map<(m, n, block, k) -> (n, block, k)>,
                       affine_map<(m, n, block, k) -> (n, block)>,
                       affine_map<(m, n, block, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%a, %a_scales, %b, %b_scales : tensor<80x8x32xf8E4M3FN>, tensor<80x8xf8E8M0FNU>,
                                         tensor<96x8x32xf8E4M3FN>, tensor<96x8xf8E8M0FNU>)
      outs(%c : tensor<80x96xf32>) {
  ^bb0(%x: f8E4M3FN, %s: f8E8M0FNU, %y: f8E4M3FN, %t: f8E8M0FNU, %sum: f32):
    %wide_x = arith.extf %x : f8E4M3FN to f32
    %wide_s = arith.extf %s : f8E8M0FNU to f32
    %wide_y = arith.extf %y : f8E4M3FN to f32
    %wide_t = arith.extf %t : f8E8M0FNU to f32
    %lhs = arith.mulf %wide_x, %wide_s : f32
    %rhs = arith.mulf %wide_y, %wide_t : f32
    %product = arith.mulf %lhs, %rhs : f32
    %more = arith.addf %sum, %product : f32
    linalg.yield %more : f32
  } -> tensor<80x96xf32>
  return %d : tensor<80x96xf32>
}
