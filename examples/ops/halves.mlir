// out += softmax(q * k) * v, in f16, for 128 queries and 256 keys.
func.func @attention(%q: memref<128x64xf16>, %k: memref<64x256xf16>, %v: memref<256x64xf16>,
                     %out: memref<128x64xf32>) {
  %zero = arith.constant 0.0 : f32
  %scores = memref.alloc() : memref<128x256xf32>
  %weights = memref.alloc() : memref<128x256xf32>
  linalg.fill ins(%zero : f32) outs(%scores : memref<128x256xf32>)
  linalg.matmul ins(%q, %k : memref<128x64xf16>, memref<64x256xf16>)
                outs(%scores : memref<128x256xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<128x256xf32>)
                              outs(%weights : memref<128x256xf32>)
  linalg.matmul ins(%weights, %v : memref<128x256xf32>, memref<256x64xf16>)
                outs(%out : memref<128x64xf32>)
  memref.dealloc %scores : memref<128x256xf32>
  memref.dealloc %weights : memref<128x256xf32>
  return
}
