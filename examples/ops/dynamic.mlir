func.func @matmul(%a: memref<256x?xf16>, %b: memref<?x128xf16>, %c: memref<256x128xf32>) {
  linalg.matmul ins(%a, %b : memref<256x?xf16>, memref<?x128xf16>)
                outs(%c : memref<256x128xf32>)
  return
}
