module attributes {heddle.target = "gfx942"} {
  func.func @matmul(%arg0: memref<136x72xf16>, %arg1: memref<72x136xf16>, %arg2: memref<136x136xf32>) attributes {heddle.schedule = {knobs = {mfma_size = "0", stages = "2", tf32 = "false", tile_k = "64", tile_m = "128", tile_n = "128", warps = "4"}, name = "matmul_mfma_lds"}} {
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
      %6 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %7 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32, 8, 16, 32>} : memref<1x64x128xf16, #gpu.address_space<workgroup>>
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
      %c0_i32_9 = arith.constant 0 : i32
      %c64_10 = arith.constant 64 : index
      %26 = arith.muli %c64_10, %c-1 overflow<nsw> : index
      %27 = arith.addi %26, %c72 : index
      %28 = arith.minsi %27, %c64 : index
      tile.acquire %6[%c0_i32_9] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
      tile.copy %arg0[%17, %c64_10] bounds[%20, %28] to %6[%c0_i32_9] {async, buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %c64_11 = arith.constant 64 : index
      %29 = arith.muli %c64_11, %c-1 overflow<nsw> : index
      %30 = arith.addi %29, %c72 : index
      %31 = arith.minsi %30, %c64 : index
      %32 = tile.load %arg1[%c64_11, %21] bounds[%31, %24] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<64x128xf16>
      tile.commit
      %c0_i32_12 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %c0_i32_13 = arith.constant 0 : i32
      %c0_i32_14 = arith.constant 0 : i32
      %33:6 = scf.for %arg4 = %c0 to %c72 step %c64 iter_args(%arg5 = %25, %arg6 = %c0_i32_12, %arg7 = %c1_i32, %arg8 = %c0_i32_13, %arg9 = %c0_i32_14, %arg10 = %32) -> (vector<128x128xf32>, i32, i32, i32, i32, vector<64x128xf16>) {
        %c1_i32_15 = arith.constant 1 : i32
        %35 = arith.addi %arg6, %c1_i32_15 : i32
        %c1_i32_16 = arith.constant 1 : i32
        %36 = arith.andi %35, %c1_i32_16 : i32
        %c1_i32_17 = arith.constant 1 : i32
        %37 = arith.addi %arg8, %c1_i32_17 : i32
        %c0_i32_18 = arith.constant 0 : i32
        %38 = arith.andi %37, %c0_i32_18 : i32
        %c1_i32_19 = arith.constant 1 : i32
        %39 = arith.xori %arg6, %c1_i32_19 : i32
        tile.acquire %7[%arg9] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        tile.write %arg10, %7[%arg9] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        tile.wait %6, %7 pending(0) : memref<2x128x64xf16, #gpu.address_space<workgroup>>, memref<1x64x128xf16, #gpu.address_space<workgroup>>
        %40 = arith.addi %arg4, %c64 : index
        %c-64 = arith.constant -64 : index
        %41 = arith.addi %40, %c-64 : index
        %c-64_20 = arith.constant -64 : index
        %42 = arith.addi %40, %c-64_20 : index
        %c64_21 = arith.constant 64 : index
        %43 = arith.cmpi ne, %42, %c64_21 : index
        tile.acquire %6[%39] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        tile.copy %arg0[%17, %41] bounds[%20, %c64] if %43 to %6[%39] {async, buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>>
        %c-64_22 = arith.constant -64 : index
        %44 = arith.addi %40, %c-64_22 : index
        %c-64_23 = arith.constant -64 : index
        %45 = arith.addi %40, %c-64_23 : index
        %c64_24 = arith.constant 64 : index
        %46 = arith.cmpi ne, %45, %c64_24 : index
        %47 = tile.load %arg1[%44, %21] bounds[%c64, %24] if %46 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<64x128xf16>
        tile.commit
        %48 = tile.read %6[%arg6] at [0, 0] : memref<2x128x64xf16, #gpu.address_space<workgroup>>, vector<128x64xf16>
        %49 = tile.read %7[%arg8] at [0, 0] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        %50 = tile.mma "mfma.m32n32k8x2.f16.f16.f32.swapped" %48, %49, %arg5 warps [2, 2] : vector<128x64xf16>, vector<64x128xf16> into vector<128x128xf32>
        tile.release %6[%arg6] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        tile.release %7[%arg8] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        scf.yield %50, %36, %arg6, %38, %arg8, %47 : vector<128x128xf32>, i32, i32, i32, i32, vector<64x128xf16>
      }
      tile.wait %6, %7 pending(0) : memref<2x128x64xf16, #gpu.address_space<workgroup>>, memref<1x64x128xf16, #gpu.address_space<workgroup>>
      %34 = tile.exchange %33#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %34, %arg2[%17, %21] bounds[%20, %24] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    return
  }
}
