module attributes {heddle.target = "sm_80"} {
  func.func @matmul(%arg0: memref<136x72xf16>, %arg1: memref<72x136xf16>, %arg2: memref<136x136xf32>) attributes {heddle.schedule = {knobs = {stages = "3", tile_k = "16", tile_m = "64", tile_n = "64", warps = "8"}, name = "matmul_plain"}} {
    %c1 = arith.constant 1 : index
    %c136 = arith.constant 136 : index
    %c64 = arith.constant 64 : index
    %c3 = arith.constant 3 : index
    %c3_0 = arith.constant 3 : index
    %c136_1 = arith.constant 136 : index
    %c64_2 = arith.constant 64 : index
    %c3_3 = arith.constant 3 : index
    %c9 = arith.constant 9 : index
    %c9_4 = arith.constant 9 : index
    tile.kernel "matmul_kernel" blocks(%c9_4) warps(8) {
    ^bb0(%arg3: index):
      %0 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32>} : memref<2x64x16xf16, #gpu.address_space<workgroup>>
      %1 = tile.ring "B" {minor_dim = 1 : i64, swizzle = array<i32>} : memref<2x16x64xf16, #gpu.address_space<workgroup>>
      %2 = arith.index_castui %arg3 : index to i32
      %c3_i32 = arith.constant 3 : i32
      %c9_i32 = arith.constant 9 : i32
      %3 = arith.divui %2, %c9_i32 : i32
      %4 = arith.remui %2, %c9_i32 : i32
      %5 = arith.muli %3, %c3_i32 : i32
      %6 = arith.divui %4, %c3_i32 : i32
      %7 = arith.remui %4, %c3_i32 : i32
      %8 = arith.addi %5, %7 : i32
      %9 = arith.index_castui %8 : i32 to index
      %10 = arith.index_castui %6 : i32 to index
      %c64_5 = arith.constant 64 : index
      %11 = arith.muli %9, %c64_5 : index
      %c-1 = arith.constant -1 : index
      %12 = arith.muli %11, %c-1 overflow<nsw> : index
      %c136_6 = arith.constant 136 : index
      %13 = arith.addi %12, %c136_6 : index
      %14 = arith.minsi %13, %c64_5 : index
      %15 = arith.muli %10, %c64_5 : index
      %16 = arith.muli %15, %c-1 overflow<nsw> : index
      %17 = arith.addi %16, %c136_6 : index
      %18 = arith.minsi %17, %c64_5 : index
      %c0 = arith.constant 0 : index
      %c72 = arith.constant 72 : index
      %c16 = arith.constant 16 : index
      %19 = tile.load %arg2[%11, %15] bounds[%14, %18] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<64x64xf32>
      %c0_i32 = arith.constant 0 : i32
      %c64_7 = arith.constant 64 : index
      %20 = arith.muli %c64_7, %c-1 overflow<nsw> : index
      %21 = arith.addi %20, %c72 : index
      %22 = arith.minsi %21, %c16 : index
      tile.acquire %0[%c0_i32] : memref<2x64x16xf16, #gpu.address_space<workgroup>>
      tile.copy %arg0[%11, %c64_7] bounds[%14, %22] to %0[%c0_i32] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<2x64x16xf16, #gpu.address_space<workgroup>>
      %c64_8 = arith.constant 64 : index
      %23 = arith.muli %c64_8, %c-1 overflow<nsw> : index
      %24 = arith.addi %23, %c72 : index
      %25 = arith.minsi %24, %c16 : index
      tile.acquire %1[%c0_i32] : memref<2x16x64xf16, #gpu.address_space<workgroup>>
      tile.copy %arg1[%c64_8, %15] bounds[%25, %18] to %1[%c0_i32] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<2x16x64xf16, #gpu.address_space<workgroup>>
      %c0_9 = arith.constant 0 : index
      %26 = tile.load %arg0[%11, %c0_9] bounds[%14, %c16] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, vector<64x16xf16>
      %c0_10 = arith.constant 0 : index
      %27 = tile.load %arg1[%c0_10, %15] bounds[%c16, %18] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<16x64xf16>
      %c0_i32_11 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %28:5 = scf.for %arg4 = %c0 to %c72 step %c16 iter_args(%arg5 = %19, %arg6 = %c0_i32_11, %arg7 = %c1_i32, %arg8 = %26, %arg9 = %27) -> (vector<64x64xf32>, i32, i32, vector<64x16xf16>, vector<16x64xf16>) {
        %c1_i32_12 = arith.constant 1 : i32
        %29 = arith.addi %arg6, %c1_i32_12 : i32
        %c1_i32_13 = arith.constant 1 : i32
        %30 = arith.andi %29, %c1_i32_13 : i32
        %c1_i32_14 = arith.constant 1 : i32
        %31 = arith.xori %arg6, %c1_i32_14 : i32
        tile.wait %0, %1 : memref<2x64x16xf16, #gpu.address_space<workgroup>>, memref<2x16x64xf16, #gpu.address_space<workgroup>>
        %c32 = arith.constant 32 : index
        %32 = arith.addi %arg4, %c32 : index
        tile.acquire %0[%31] : memref<2x64x16xf16, #gpu.address_space<workgroup>>
        tile.write %arg8, %0[%31] : memref<2x64x16xf16, #gpu.address_space<workgroup>>, vector<64x16xf16>
        tile.acquire %1[%31] : memref<2x16x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg9, %1[%31] : memref<2x16x64xf16, #gpu.address_space<workgroup>>, vector<16x64xf16>
        %c-16 = arith.constant -16 : index
        %33 = arith.addi %32, %c-16 : index
        %34 = arith.cmpi slt, %32, %c72 : index
        %35 = tile.load %arg0[%11, %33] bounds[%14, %c16] if %34 {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, vector<64x16xf16>
        %c-16_15 = arith.constant -16 : index
        %36 = arith.addi %32, %c-16_15 : index
        %37 = arith.cmpi slt, %32, %c72 : index
        %38 = tile.load %arg1[%36, %15] bounds[%c16, %18] if %37 {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<16x64xf16>
        %39 = tile.read %0[%arg6] at [0, 0] : memref<2x64x16xf16, #gpu.address_space<workgroup>>, vector<64x16xf16>
        %40 = arith.extf %39 : vector<64x16xf16> to vector<64x16xf32>
        %41 = tile.read %1[%arg6] at [0, 0] : memref<2x16x64xf16, #gpu.address_space<workgroup>>, vector<16x64xf16>
        %42 = arith.extf %41 : vector<16x64xf16> to vector<16x64xf32>
        %43 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %40, %42, %arg5 : vector<64x16xf32>, vector<16x64xf32> into vector<64x64xf32>
        tile.release %0[%arg6] : memref<2x64x16xf16, #gpu.address_space<workgroup>>
        tile.release %1[%arg6] : memref<2x16x64xf16, #gpu.address_space<workgroup>>
        scf.yield %43, %30, %arg6, %35, %38 : vector<64x64xf32>, i32, i32, vector<64x16xf16>, vector<16x64xf16>
      }
      tile.store %28#0, %arg2[%11, %15] bounds[%14, %18] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<64x64xf32>
    }
    return
  }
}
