module attributes {heddle.target = "sm_80"} {
  func.func @matmul(%arg0: memref<136x72xf16>, %arg1: memref<72x136xf16>, %arg2: memref<136x136xf32>) attributes {heddle.schedule = {knobs = {stages = "4", tf32 = "false", tile_k = "32", tile_m = "128", tile_n = "128", warps = "4"}, name = "matmul_mma_sync"}} {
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
    tile.kernel "matmul_kernel" blocks(%c4_4) warps(4) {
    ^bb0(%arg3: index):
      %0 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16>} : memref<4x128x32xf16, #gpu.address_space<workgroup>>
      %1 = tile.ring "B" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<4x32x128xf16, #gpu.address_space<workgroup>>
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
      %c32 = arith.constant 32 : index
      %19 = tile.load %arg2[%11, %15] bounds[%14, %18] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
      %c0_i32 = arith.constant 0 : i32
      %20 = arith.muli %c0, %c-1 overflow<nsw> : index
      %21 = arith.addi %20, %c72 : index
      %22 = arith.minsi %21, %c32 : index
      tile.acquire %0[%c0_i32] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
      tile.copy %arg0[%11, %c0] bounds[%14, %22] to %0[%c0_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x32xf16, #gpu.address_space<workgroup>>
      %23 = arith.muli %c0, %c-1 overflow<nsw> : index
      %24 = arith.addi %23, %c72 : index
      %25 = arith.minsi %24, %c32 : index
      tile.acquire %1[%c0_i32] : memref<4x32x128xf16, #gpu.address_space<workgroup>>
      tile.copy %arg1[%c0, %15] bounds[%25, %18] to %1[%c0_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<4x32x128xf16, #gpu.address_space<workgroup>>
      tile.commit
      %c32_7 = arith.constant 32 : index
      %c1_i32 = arith.constant 1 : i32
      %26 = arith.muli %c32_7, %c-1 overflow<nsw> : index
      %27 = arith.addi %26, %c72 : index
      %28 = arith.minsi %27, %c32 : index
      tile.acquire %0[%c1_i32] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
      tile.copy %arg0[%11, %c32_7] bounds[%14, %28] to %0[%c1_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x32xf16, #gpu.address_space<workgroup>>
      %29 = arith.muli %c32_7, %c-1 overflow<nsw> : index
      %30 = arith.addi %29, %c72 : index
      %31 = arith.minsi %30, %c32 : index
      tile.acquire %1[%c1_i32] : memref<4x32x128xf16, #gpu.address_space<workgroup>>
      tile.copy %arg1[%c32_7, %15] bounds[%31, %18] to %1[%c1_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<4x32x128xf16, #gpu.address_space<workgroup>>
      tile.commit
      %c64 = arith.constant 64 : index
      %c2_i32_8 = arith.constant 2 : i32
      %32 = arith.muli %c64, %c-1 overflow<nsw> : index
      %33 = arith.addi %32, %c72 : index
      %34 = arith.minsi %33, %c32 : index
      tile.acquire %0[%c2_i32_8] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
      tile.copy %arg0[%11, %c64] bounds[%14, %34] to %0[%c2_i32_8] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x32xf16, #gpu.address_space<workgroup>>
      %35 = arith.muli %c64, %c-1 overflow<nsw> : index
      %36 = arith.addi %35, %c72 : index
      %37 = arith.minsi %36, %c32 : index
      tile.acquire %1[%c2_i32_8] : memref<4x32x128xf16, #gpu.address_space<workgroup>>
      tile.copy %arg1[%c64, %15] bounds[%37, %18] to %1[%c2_i32_8] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<4x32x128xf16, #gpu.address_space<workgroup>>
      tile.commit
      %c0_i32_9 = arith.constant 0 : i32
      %c3_i32 = arith.constant 3 : i32
      tile.wait %0, %1 pending(2) : memref<4x128x32xf16, #gpu.address_space<workgroup>>, memref<4x32x128xf16, #gpu.address_space<workgroup>>
      %38 = tile.read %0[%c0_i32_9] at [0, 0] : memref<4x128x32xf16, #gpu.address_space<workgroup>>, vector<128x16xf16>
      %39 = tile.read %1[%c0_i32_9] at [0, 0] : memref<4x32x128xf16, #gpu.address_space<workgroup>>, vector<16x128xf16>
      %40:5 = scf.for %arg4 = %c0 to %c72 step %c32 iter_args(%arg5 = %19, %arg6 = %c0_i32_9, %arg7 = %c3_i32, %arg8 = %38, %arg9 = %39) -> (vector<128x128xf32>, i32, i32, vector<128x16xf16>, vector<16x128xf16>) {
        %c1_i32_10 = arith.constant 1 : i32
        %42 = arith.addi %arg6, %c1_i32_10 : i32
        %c3_i32_11 = arith.constant 3 : i32
        %43 = arith.andi %42, %c3_i32_11 : i32
        %c96 = arith.constant 96 : index
        %44 = arith.addi %arg4, %c96 : index
        %45 = arith.muli %44, %c-1 overflow<nsw> : index
        %46 = arith.addi %45, %c72 : index
        %47 = arith.minsi %46, %c32 : index
        %48 = arith.cmpi slt, %44, %c72 : index
        tile.acquire %0[%arg7] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
        tile.copy %arg0[%11, %44] bounds[%14, %47] if %48 to %0[%arg7] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x32xf16, #gpu.address_space<workgroup>>
        %49 = arith.muli %44, %c-1 overflow<nsw> : index
        %50 = arith.addi %49, %c72 : index
        %51 = arith.minsi %50, %c32 : index
        %52 = arith.cmpi slt, %44, %c72 : index
        tile.acquire %1[%arg7] : memref<4x32x128xf16, #gpu.address_space<workgroup>>
        tile.copy %arg1[%44, %15] bounds[%51, %18] if %52 to %1[%arg7] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<4x32x128xf16, #gpu.address_space<workgroup>>
        tile.commit
        %53 = tile.read %0[%arg6] at [0, 16] : memref<4x128x32xf16, #gpu.address_space<workgroup>>, vector<128x16xf16>
        %54 = tile.read %1[%arg6] at [16, 0] : memref<4x32x128xf16, #gpu.address_space<workgroup>>, vector<16x128xf16>
        %55 = tile.mma "m16n8k16.f16.f16.f32" %arg8, %arg9, %arg5 warps [2, 2] : vector<128x16xf16>, vector<16x128xf16> into vector<128x128xf32>
        tile.release %0[%arg6] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
        tile.release %1[%arg6] : memref<4x32x128xf16, #gpu.address_space<workgroup>>
        tile.wait %0, %1 pending(2) : memref<4x128x32xf16, #gpu.address_space<workgroup>>, memref<4x32x128xf16, #gpu.address_space<workgroup>>
        %56 = tile.read %0[%43] at [0, 0] : memref<4x128x32xf16, #gpu.address_space<workgroup>>, vector<128x16xf16>
        %57 = tile.read %1[%43] at [0, 0] : memref<4x32x128xf16, #gpu.address_space<workgroup>>, vector<16x128xf16>
        %58 = tile.mma "m16n8k16.f16.f16.f32" %53, %54, %55 warps [2, 2] : vector<128x16xf16>, vector<16x128xf16> into vector<128x128xf32>
        scf.yield %58, %43, %arg6, %56, %57 : vector<128x128xf32>, i32, i32, vector<128x16xf16>, vector<16x128xf16>
      }
      tile.wait %0, %1 pending(0) : memref<4x128x32xf16, #gpu.address_space<workgroup>>, memref<4x32x128xf16, #gpu.address_space<workgroup>>
      %41 = tile.exchange %40#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %41, %arg2[%11, %15] bounds[%14, %18] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    return
  }
}
