// One layer for a few tokens, and one for many.
func.func @decode(%a: memref<12x256xf16>, %b: memref<256x256xf16>, %c: memref<12x256xf32>) {
  linalg.matmul ins(%a, %b : memref<12x256xf16>, memref<256x256xf16>)
                outs(%c : memref<12x256xf32>)
  return
}

func.func @prefill(%a: memref<256x256xf16>, %b: memref<256x256xf16>, %c: memref<256x256xf32>) {
  linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x256xf16>)
                outs(%c : memref<256x256xf32>)
  return
}
