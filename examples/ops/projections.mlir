// Two products of one input. Neither needs the other's result.
func.func @project(%x: memref<128x64xf16>, %wq: memref<64x128xf16>, %wk: memref<64x128xf16>,
                   %q: memref<128x128xf32>, %k: memref<128x128xf32>) {
  linalg.matmul ins(%x, %wq : memref<128x64xf16>, memref<64x128xf16>)
                outs(%q : memref<128x128xf32>)
  linalg.matmul ins(%x, %wk : memref<128x64xf16>, memref<64x128xf16>)
                outs(%k : memref<128x128xf32>)
  return
}
