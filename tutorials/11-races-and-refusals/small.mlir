// C[m, n] += A[m, k] * B[n, k], which racy.mlir is meant to compute.
#a = affine_map<(m, n, k) -> (m, k)>
#b = affine_map<(m, n, k) -> (n, k)>
#c = affine_map<(m, n, k) -> (m, n)>
!in = memref<8x32xf32>
!out = memref<8x8xf32>

func.func @matmul(%a: !in, %b: !in, %c: !out) {
  linalg.matmul indexing_maps = [#a, #b, #c] ins(%a, %b : !in, !in) outs(%c : !out)
  return
}
