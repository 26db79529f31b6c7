// Rows go into a cache at a position that a tensor holds, and a kernel reads it.
func.func @f(%a: tensor<4x32xf16>, %b: tensor<32x16xf16>, %c: tensor<40x16xf32>, %at: tensor<i64>) -> (tensor<40x16xf32>) {
  %pz_v = arith.constant 0.0 : f32
  %pz_e = tensor.empty() : tensor<4x16xf32>
  %pz = linalg.fill ins(%pz_v : f32) outs(%pz_e : tensor<4x16xf32>) -> tensor<4x16xf32>
  %p = linalg.matmul  ins(%a, %b : tensor<4x32xf16>, tensor<32x16xf16>) outs(%pz : tensor<4x16xf32>) -> tensor<4x16xf32>
  %w = tensor.extract %at[] : tensor<i64>
  %row = arith.index_cast %w : i64 to index
  %r = tensor.insert_slice %p into %c[%row, 0] [4, 16] [1, 1] : tensor<4x16xf32> into tensor<40x16xf32>
  return %r : tensor<40x16xf32>
}
