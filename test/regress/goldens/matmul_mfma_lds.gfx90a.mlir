module attributes {heddle.target = "gfx90a"} {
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
      %0 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %1 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32, 8, 16, 32>} : memref<1x64x128xf16, #gpu.address_space<workgroup>>
      %2 = arith.index_castui %arg3 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %c4_i32 = arith.constant 4 : i32
      %3 = arith.divui %2, %c4_i32 : i32
      %4 = arith.remui %2, %c4_i32 : i32
      %5 = arith.muli %3, %c2_i32 : i32
      %6 = arith.divui %4, %c2_i32 : i32
      %7 = arith.remui %4, %c2_i32 : i32
      %8 = arith.addi %5, %7 : i32
      %9 = arith.index_castui %8 : i32 to index
      %10 = arith.index_castui %6 : i32 to index
      %c128_5 = arith.constant 128 : index
      %11 = arith.muli %9, %c128_5 : index
      %c-1 = arith.constant -1 : index
      %12 = arith.muli %11, %c-1 overflow<nsw> : index
      %c136_6 = arith.constant 136 : index
      %13 = arith.addi %12, %c136_6 : index
      %14 = arith.minsi %13, %c128_5 : index
      %15 = arith.muli %10, %c128_5 : index
      %16 = arith.muli %15, %c-1 overflow<nsw> : index
      %17 = arith.addi %16, %c136_6 : index
      %18 = arith.minsi %17, %c128_5 : index
      %c0 = arith.constant 0 : index
      %c72 = arith.constant 72 : index
      %c64 = arith.constant 64 : index
      %19 = tile.load %arg2[%11, %15] bounds[%14, %18] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
      %c0_i32 = arith.constant 0 : i32
      %c64_7 = arith.constant 64 : index
      %20 = arith.muli %c64_7, %c-1 overflow<nsw> : index
      %21 = arith.addi %20, %c72 : index
      %22 = arith.minsi %21, %c64 : index
      tile.acquire %0[%c0_i32] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
      tile.copy %arg0[%11, %c64_7] bounds[%14, %22] to %0[%c0_i32] {async, buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %c64_8 = arith.constant 64 : index
      %23 = arith.muli %c64_8, %c-1 overflow<nsw> : index
      %24 = arith.addi %23, %c72 : index
      %25 = arith.minsi %24, %c64 : index
      %26 = tile.load %arg1[%c64_8, %15] bounds[%25, %18] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<64x128xf16>
      tile.commit
      %c0_i32_9 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %c0_i32_10 = arith.constant 0 : i32
      %c0_i32_11 = arith.constant 0 : i32
      %27:6 = scf.for %arg4 = %c0 to %c72 step %c64 iter_args(%arg5 = %19, %arg6 = %c0_i32_9, %arg7 = %c1_i32, %arg8 = %c0_i32_10, %arg9 = %c0_i32_11, %arg10 = %26) -> (vector<128x128xf32>, i32, i32, i32, i32, vector<64x128xf16>) {
        %c1_i32_12 = arith.constant 1 : i32
        %29 = arith.addi %arg6, %c1_i32_12 : i32
        %c1_i32_13 = arith.constant 1 : i32
        %30 = arith.andi %29, %c1_i32_13 : i32
        %c1_i32_14 = arith.constant 1 : i32
        %31 = arith.addi %arg8, %c1_i32_14 : i32
        %c0_i32_15 = arith.constant 0 : i32
        %32 = arith.andi %31, %c0_i32_15 : i32
        %c1_i32_16 = arith.constant 1 : i32
        %33 = arith.xori %arg6, %c1_i32_16 : i32
        tile.acquire %1[%arg9] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        tile.write %arg10, %1[%arg9] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        tile.wait %0, %1 pending(0) : memref<2x128x64xf16, #gpu.address_space<workgroup>>, memref<1x64x128xf16, #gpu.address_space<workgroup>>
        %34 = arith.addi %arg4, %c64 : index
        %c-64 = arith.constant -64 : index
        %35 = arith.addi %34, %c-64 : index
        %c-64_17 = arith.constant -64 : index
        %36 = arith.addi %34, %c-64_17 : index
        %c64_18 = arith.constant 64 : index
        %37 = arith.cmpi ne, %36, %c64_18 : index
        tile.acquire %0[%33] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        tile.copy %arg0[%11, %35] bounds[%14, %c64] if %37 to %0[%33] {async, buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>>
        %c-64_19 = arith.constant -64 : index
        %38 = arith.addi %34, %c-64_19 : index
        %c-64_20 = arith.constant -64 : index
        %39 = arith.addi %34, %c-64_20 : index
        %c64_21 = arith.constant 64 : index
        %40 = arith.cmpi ne, %39, %c64_21 : index
        %41 = tile.load %arg1[%38, %15] bounds[%c64, %18] if %40 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<64x128xf16>
        tile.commit
        %42 = tile.read %0[%arg6] at [0, 0] : memref<2x128x64xf16, #gpu.address_space<workgroup>>, vector<128x64xf16>
        %43 = tile.read %1[%arg8] at [0, 0] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        %44 = tile.mma "mfma.m32n32k8x2.f16.f16.f32.swapped" %42, %43, %arg5 warps [2, 2] : vector<128x64xf16>, vector<64x128xf16> into vector<128x128xf32>
        tile.release %0[%arg6] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        tile.release %1[%arg8] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        scf.yield %44, %30, %arg6, %32, %arg8, %41 : vector<128x128xf32>, i32, i32, i32, i32, vector<64x128xf16>
      }
      tile.wait %0, %1 pending(0) : memref<2x128x64xf16, #gpu.address_space<workgroup>>, memref<1x64x128xf16, #gpu.address_space<workgroup>>
      %28 = tile.exchange %27#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %28, %arg2[%11, %15] bounds[%14, %18] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    return
  }
}
