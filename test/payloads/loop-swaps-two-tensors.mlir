// A loop of three trips swaps two tensors, which never overlap.
func.func @f(%h0: tensor<32x32xf32>, %g0: tensor<32x32xf32>, %w: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %h0, %g = %g0) -> (tensor<32x32xf32>, tensor<32x32xf32>) {
    %y = linalg.matmul ins(%h, %w : tensor<32x32xf32>, tensor<32x32xf32>) outs(%g : tensor<32x32xf32>) -> tensor<32x32xf32>
    scf.yield %y, %h : tensor<32x32xf32>, tensor<32x32xf32>
  }
  return %r#0 : tensor<32x32xf32>
}
