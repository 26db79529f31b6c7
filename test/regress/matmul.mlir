// Ragged in every dimension, with rows aligned to 16 bytes.
func.func @matmul(%a: memref<136x72xf16>, %b: memref<72x136xf16>, %c: memref<136x136xf32>) {
  linalg.matmul ins(%a, %b : memref<136x72xf16>, memref<72x136xf16>)
                outs(%c : memref<136x136xf32>)
  return
}
