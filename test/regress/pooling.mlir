func.func @pool(%x: memref<1x9x9x32xf16>, %window: memref<3x3xf16>, %y: memref<1x4x4x32xf16>) {
  linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%x, %window : memref<1x9x9x32xf16>, memref<3x3xf16>) outs(%y : memref<1x4x4x32xf16>)
  return
}
