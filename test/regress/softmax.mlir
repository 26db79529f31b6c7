func.func @softmax(%x: memref<6x1000xf32>, %y: memref<6x1000xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<6x1000xf32>) outs(%y : memref<6x1000xf32>)
  return
}
