module attributes {heddle.target = "gfx950"} {
  func.func @matmul(%arg0: memref<136x72xf16>, %arg1: memref<72x136xf16>, %arg2: memref<136x136xf32>) attributes {heddle.schedule = {knobs = {mfma_size = "0", stages = "2", tf32 = "false", tile_k = "64", tile_m = "128", tile_n = "128", warps = "4"}, name = "matmul_mfma"}} {
    %c1 = arith.constant 1 : index
    %c136 = arith.constant 136 : index
    %c128 = arith.constant 128 : index
    %c2 = arith.constant 2 : index
    %c2_0 = arith.constant 2 : index
    %c136_1 = arith.constant 136 : index
    %c128_2 = arith.constant 128 : index
    %c2_3 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c4_4 = arith.constant 4 : index
    tile.kernel "matmul_kernel" blocks(%c4_4) warps(4) attributes {interleaved} {
    ^bb0(%arg3: index):
      %c8_i32 = arith.constant 8 : i32
      %0 = arith.index_castui %arg3 : index to i32
      %c4_i32 = arith.constant 4 : i32
      %1 = arith.remui %0, %c8_i32 : i32
      %c0_i32 = arith.constant 0 : i32
      %c4_i32_5 = arith.constant 4 : i32
      %2 = arith.minui %1, %c4_i32_5 : i32
      %3 = arith.divui %0, %c8_i32 : i32
      %4 = arith.addi %2, %3 : i32
      %5 = arith.index_castui %4 : i32 to index
      %6 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<1x128x64xf16, #gpu.address_space<workgroup>>
      %7 = tile.ring "B" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 32, 64>} : memref<1x64x128xf16, #gpu.address_space<workgroup>>
      %8 = arith.index_castui %5 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %c4_i32_6 = arith.constant 4 : i32
      %9 = arith.divui %8, %c4_i32_6 : i32
      %10 = arith.remui %8, %c4_i32_6 : i32
      %11 = arith.muli %9, %c2_i32 : i32
      %12 = arith.divui %10, %c2_i32 : i32
      %13 = arith.remui %10, %c2_i32 : i32
      %14 = arith.addi %11, %13 : i32
      %15 = arith.index_castui %14 : i32 to index
      %16 = arith.index_castui %12 : i32 to index
      %c128_7 = arith.constant 128 : index
      %17 = arith.muli %15, %c128_7 : index
      %c-1 = arith.constant -1 : index
      %18 = arith.muli %17, %c-1 overflow<nsw> : index
      %c136_8 = arith.constant 136 : index
      %19 = arith.addi %18, %c136_8 : index
      %20 = arith.minsi %19, %c128_7 : index
      %21 = arith.muli %16, %c128_7 : index
      %22 = arith.muli %21, %c-1 overflow<nsw> : index
      %23 = arith.addi %22, %c136_8 : index
      %24 = arith.minsi %23, %c128_7 : index
      %c0 = arith.constant 0 : index
      %c72 = arith.constant 72 : index
      %c64 = arith.constant 64 : index
      %25 = tile.load %arg2[%17, %21] bounds[%20, %24] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
      %c64_9 = arith.constant 64 : index
      %26 = arith.muli %c64_9, %c-1 overflow<nsw> : index
      %27 = arith.addi %26, %c72 : index
      %28 = arith.minsi %27, %c64 : index
      %29 = tile.load %arg0[%17, %c64_9] bounds[%20, %28] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, vector<128x64xf16>
      %c64_10 = arith.constant 64 : index
      %30 = arith.muli %c64_10, %c-1 overflow<nsw> : index
      %31 = arith.addi %30, %c72 : index
      %32 = arith.minsi %31, %c64 : index
      %33 = tile.load %arg1[%c64_10, %21] bounds[%32, %24] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<64x128xf16>
      %c0_i32_11 = arith.constant 0 : i32
      %c0_i32_12 = arith.constant 0 : i32
      %34:5 = scf.for %arg4 = %c0 to %c72 step %c64 iter_args(%arg5 = %25, %arg6 = %c0_i32_11, %arg7 = %c0_i32_12, %arg8 = %29, %arg9 = %33) -> (vector<128x128xf32>, i32, i32, vector<128x64xf16>, vector<64x128xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %36 = arith.addi %arg6, %c1_i32 : i32
        %c0_i32_13 = arith.constant 0 : i32
        %37 = arith.andi %36, %c0_i32_13 : i32
        tile.acquire %6[%arg7] : memref<1x128x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg8, %6[%arg7] : memref<1x128x64xf16, #gpu.address_space<workgroup>>, vector<128x64xf16>
        tile.acquire %7[%arg7] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        tile.write %arg9, %7[%arg7] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        tile.wait %6, %7 : memref<1x128x64xf16, #gpu.address_space<workgroup>>, memref<1x64x128xf16, #gpu.address_space<workgroup>>
        %38 = arith.addi %arg4, %c64 : index
        %c-64 = arith.constant -64 : index
        %39 = arith.addi %38, %c-64 : index
        %c-64_14 = arith.constant -64 : index
        %40 = arith.addi %38, %c-64_14 : index
        %c64_15 = arith.constant 64 : index
        %41 = arith.cmpi ne, %40, %c64_15 : index
        %42 = tile.load %arg0[%17, %39] bounds[%20, %c64] if %41 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, vector<128x64xf16>
        %c-64_16 = arith.constant -64 : index
        %43 = arith.addi %38, %c-64_16 : index
        %c-64_17 = arith.constant -64 : index
        %44 = arith.addi %38, %c-64_17 : index
        %c64_18 = arith.constant 64 : index
        %45 = arith.cmpi ne, %44, %c64_18 : index
        %46 = tile.load %arg1[%43, %21] bounds[%c64, %24] if %45 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<64x128xf16>
        %47 = tile.read %6[%arg6] at [0, 0] : memref<1x128x64xf16, #gpu.address_space<workgroup>>, vector<128x64xf16>
        %48 = tile.read %7[%arg6] at [0, 0] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        %49 = tile.mma "mfma.m32n32k16.f16.f16.f32.swapped" %47, %48, %arg5 warps [2, 2] : vector<128x64xf16>, vector<64x128xf16> into vector<128x128xf32>
        tile.release %6[%arg6] : memref<1x128x64xf16, #gpu.address_space<workgroup>>
        tile.release %7[%arg6] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        scf.yield %49, %37, %arg6, %42, %46 : vector<128x128xf32>, i32, i32, vector<128x64xf16>, vector<64x128xf16>
      }
      %35 = tile.exchange %34#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %35, %arg2[%17, %21] bounds[%20, %24] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    return
  }
}
