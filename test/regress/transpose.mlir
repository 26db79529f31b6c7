func.func @transpose(%x: memref<72x136xf16>, %y: memref<136x72xf16>) {
  linalg.transpose ins(%x : memref<72x136xf16>) outs(%y : memref<136x72xf16>) permutation = [1, 0]
  return
}
