module attributes {heddle.target = "gfx950"} {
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
      %6 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %7 = tile.ring "B" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 32, 64>} : memref<2x64x128xf16, #gpu.address_space<workgroup>>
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
      tile.acquire %7[%c0_i32_9] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
      tile.copy %arg1[%c64_11, %21] bounds[%31, %24] to %7[%c0_i32_9] {async, buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<2x64x128xf16, #gpu.address_space<workgroup>>
      tile.commit
      %c0_i32_12 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %32:3 = scf.for %arg4 = %c0 to %c72 step %c64 iter_args(%arg5 = %25, %arg6 = %c0_i32_12, %arg7 = %c1_i32) -> (vector<128x128xf32>, i32, i32) {
        %c1_i32_13 = arith.constant 1 : i32
        %34 = arith.addi %arg6, %c1_i32_13 : i32
        %c1_i32_14 = arith.constant 1 : i32
        %35 = arith.andi %34, %c1_i32_14 : i32
        %c1_i32_15 = arith.constant 1 : i32
        %36 = arith.xori %arg6, %c1_i32_15 : i32
        tile.wait %6, %7 pending(0) : memref<2x128x64xf16, #gpu.address_space<workgroup>>, memref<2x64x128xf16, #gpu.address_space<workgroup>>
        %37 = arith.addi %arg4, %c64 : index
        %c-64 = arith.constant -64 : index
        %38 = arith.addi %37, %c-64 : index
        %c-64_16 = arith.constant -64 : index
        %39 = arith.addi %37, %c-64_16 : index
        %c64_17 = arith.constant 64 : index
        %40 = arith.cmpi ne, %39, %c64_17 : index
        tile.acquire %6[%36] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        tile.copy %arg0[%17, %38] bounds[%20, %c64] if %40 to %6[%36] {async, buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>>
        %c-64_18 = arith.constant -64 : index
        %41 = arith.addi %37, %c-64_18 : index
        %c-64_19 = arith.constant -64 : index
        %42 = arith.addi %37, %c-64_19 : index
        %c64_20 = arith.constant 64 : index
        %43 = arith.cmpi ne, %42, %c64_20 : index
        tile.acquire %7[%36] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
        tile.copy %arg1[%41, %21] bounds[%c64, %24] if %43 to %7[%36] {async, buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<2x64x128xf16, #gpu.address_space<workgroup>>
        tile.commit
        %44 = tile.read %6[%arg6] at [0, 0] : memref<2x128x64xf16, #gpu.address_space<workgroup>>, vector<128x64xf16>
        %45 = tile.read %7[%arg6] at [0, 0] : memref<2x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        %46 = tile.mma "mfma.m32n32k16.f16.f16.f32.swapped" %44, %45, %arg5 warps [2, 2] : vector<128x64xf16>, vector<64x128xf16> into vector<128x128xf32>
        tile.release %6[%arg6] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        tile.release %7[%arg6] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
        scf.yield %46, %35, %arg6 : vector<128x128xf32>, i32, i32
      }
      tile.wait %6, %7 pending(0) : memref<2x128x64xf16, #gpu.address_space<workgroup>>, memref<2x64x128xf16, #gpu.address_space<workgroup>>
      %33 = tile.exchange %32#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %33, %arg2[%17, %21] bounds[%20, %24] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    return
  }
}
