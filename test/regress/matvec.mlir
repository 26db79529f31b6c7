func.func @matvec(%a: memref<20x1200xf16>, %x: memref<1200xf16>, %y: memref<20xf32>) {
  linalg.matvec ins(%a, %x : memref<20x1200xf16>, memref<1200xf16>) outs(%y : memref<20xf32>)
  return
}
