// C[m, n] += A[m, k] * B[n, k], from 16-bit inputs into 32-bit sums.
#a = affine_map<(m, n, k) -> (m, k)>
#b = affine_map<(m, n, k) -> (n, k)>
#c = affine_map<(m, n, k) -> (m, n)>
!a = memref<12x256xf16>
!b = memref<256x256xf16>
!out = memref<12x256xf32>

func.func @matmul(%a: !a, %b: !b, %c: !out) {
  linalg.matmul indexing_maps = [#a, #b, #c] ins(%a, %b : !a, !b) outs(%c : !out)
  return
}
