func.func @matmul(%a: memref<256x512xf16>, %b: memref<512x128xf16>, %c: memref<256x128xf32>) {
  linalg.matmul ins(%a, %b : memref<256x512xf16>, memref<512x128xf16>)
                outs(%c : memref<256x128xf32>)
  return
}
