// out[i] = table[tokens[i]], for tokens from 0 to 255.
func.func @embedding(%tokens: memref<32xi8>, %table: memref<256x64xf16>, %out: memref<32x64xf16>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%tokens : memref<32xi8>) outs(%out : memref<32x64xf16>) {
  ^bb0(%token: i8, %old: f16):
    %row = arith.index_castui %token : i8 to index
    %column = linalg.index 1 : index
    %element = memref.load %table[%row, %column] : memref<256x64xf16>
    linalg.yield %element : f16
  }
  return
}
