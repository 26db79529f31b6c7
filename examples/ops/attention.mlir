// out += softmax(q * k) * v, for 128 queries and 256 keys.
func.func @attention(%q: memref<128x16xf32>, %k: memref<16x256xf32>, %v: memref<256x16xf32>,
                     %out: memref<128x16xf32>) {
  %zero = arith.constant 0.0 : f32
  %scores = memref.alloc() : memref<128x256xf32>
  %weights = memref.alloc() : memref<128x256xf32>
  linalg.fill ins(%zero : f32) outs(%scores : memref<128x256xf32>)
  linalg.matmul ins(%q, %k : memref<128x16xf32>, memref<16x256xf32>)
                outs(%scores : memref<128x256xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<128x256xf32>)
                              outs(%weights : memref<128x256xf32>)
  linalg.matmul ins(%weights, %v : memref<128x256xf32>, memref<256x16xf32>)
                outs(%out : memref<128x16xf32>)
  memref.dealloc %scores : memref<128x256xf32>
  memref.dealloc %weights : memref<128x256xf32>
  return
}
