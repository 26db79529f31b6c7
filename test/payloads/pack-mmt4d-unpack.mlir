// Packs and an unpack round an mmt4d are the product of A and B transposed.
func.func @f(%a: tensor<30x50xf16>, %b: tensor<20x50xf16>) -> (tensor<30x20xf32>) {
  %c = arith.constant 0.0 : f16
  %ae = tensor.empty() : tensor<2x4x16x16xf16>
  %ap = linalg.pack %a padding_value(%c : f16) inner_dims_pos = [0, 1] inner_tiles = [16, 16] into %ae : tensor<30x50xf16> -> tensor<2x4x16x16xf16>
  %bp = linalg.pack %b padding_value(%c : f16) inner_dims_pos = [0, 1] inner_tiles = [16, 16] into %ae : tensor<20x50xf16> -> tensor<2x4x16x16xf16>
  %z_v = arith.constant 0.0 : f32
  %z_e = tensor.empty() : tensor<2x2x16x16xf32>
  %z = linalg.fill ins(%z_v : f32) outs(%z_e : tensor<2x2x16x16xf32>) -> tensor<2x2x16x16xf32>
  %m = linalg.mmt4d  ins(%ap, %bp : tensor<2x4x16x16xf16>, tensor<2x4x16x16xf16>) outs(%z : tensor<2x2x16x16xf32>) -> tensor<2x2x16x16xf32>
  %e = tensor.empty() : tensor<30x20xf32>
  %r = linalg.unpack %m inner_dims_pos = [0, 1] inner_tiles = [16, 16] into %e : tensor<2x2x16x16xf32> -> tensor<30x20xf32>
  return %r : tensor<30x20xf32>
}
