func.func @depthwise(%x: memref<1x9x9x32xf16>, %w: memref<3x3x32xf16>, %y: memref<1x7x7x32xf32>) {
  linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : memref<1x9x9x32xf16>, memref<3x3x32xf16>)
                                    outs(%y : memref<1x7x7x32xf32>)
  return
}
