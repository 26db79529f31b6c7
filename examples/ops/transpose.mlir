func.func @transpose(%x: memref<128x256xf32>, %out: memref<256x128xf32>) {
  linalg.transpose ins(%x : memref<128x256xf32>) outs(%out : memref<256x128xf32>)
                   permutation = [1, 0]
  return
}
