func.func @convolution(%image: memref<1x10x10x8xf16>, %filter: memref<3x3x8x16xf16>,
                       %out: memref<1x8x8x16xf32>) {
  linalg.conv_2d_nhwc_hwcf ins(%image, %filter : memref<1x10x10x8xf16>, memref<3x3x8x16xf16>)
                           outs(%out : memref<1x8x8x16xf32>)
  return
}
