module {
  func.func @matmul(%arg0: memref<136x72xf16>, %arg1: memref<72x136xf16>, %arg2: memref<136x136xf32>) {
    linalg.matmul ins(%arg0, %arg1 : memref<136x72xf16>, memref<72x136xf16>) outs(%arg2 : memref<136x136xf32>)
    return
  }
}
