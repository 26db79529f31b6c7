module attributes {heddle.target = "sm_90a"} {
  func.func @matmul(%arg0: memref<136x72xf16>, %arg1: memref<72x136xf16>, %arg2: memref<136x136xf32>) attributes {heddle.schedule = {knobs = {fast_sums = "false", stages = "4", tf32 = "false", tile_k = "64", tile_m = "128", tile_n = "128", warps = "8"}, name = "matmul_wgmma_specialized"}} {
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
    %c136_5 = arith.constant 136 : index
    %c72 = arith.constant 72 : index
    %c72_6 = arith.constant 72 : index
    %c136_7 = arith.constant 136 : index
    %c136_8 = arith.constant 136 : index
    %c136_9 = arith.constant 136 : index
    tile.kernel "matmul_kernel" blocks(%c4_4) warps(8) attributes {producer_registers = 40 : i64} {
    ^bb0(%arg3: index):
      %0 = tile.ring "A" {minor_dim = 1 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<4x128x64xf16, #gpu.address_space<workgroup>>
      %1 = tile.ring "B" {minor_dim = 1 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<4x64x128xf16, #gpu.address_space<workgroup>>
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
      %c128_10 = arith.constant 128 : index
      %11 = arith.muli %9, %c128_10 : index
      %c-1 = arith.constant -1 : index
      %12 = arith.muli %11, %c-1 overflow<nsw> : index
      %c136_11 = arith.constant 136 : index
      %13 = arith.addi %12, %c136_11 : index
      %14 = arith.minsi %13, %c128_10 : index
      %15 = arith.muli %10, %c128_10 : index
      %16 = arith.muli %15, %c-1 overflow<nsw> : index
      %17 = arith.addi %16, %c136_11 : index
      %18 = arith.minsi %17, %c128_10 : index
      %c0 = arith.constant 0 : index
      %c72_12 = arith.constant 72 : index
      %c64 = arith.constant 64 : index
      %19 = tile.load %arg2[%11, %15] bounds[%14, %18] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
      %c0_i32 = arith.constant 0 : i32
      tile.acquire %0, %1[%c0_i32] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x128xf16, #gpu.address_space<workgroup>>
      %20 = arith.muli %c0, %c-1 overflow<nsw> : index
      %21 = arith.addi %20, %c72_12 : index
      %22 = arith.minsi %21, %c64 : index
      tile.copy %arg0[%11, %c0] bounds[%14, %22] tma[%c136_5, %c72] to %0[%c0_i32] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x64xf16, #gpu.address_space<workgroup>>
      %23 = arith.muli %c0, %c-1 overflow<nsw> : index
      %24 = arith.addi %23, %c72_12 : index
      %25 = arith.minsi %24, %c64 : index
      tile.copy %arg1[%c0, %15] bounds[%25, %18] tma[%c72_6, %c136_7] to %1[%c0_i32] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<4x64x128xf16, #gpu.address_space<workgroup>>
      %c64_13 = arith.constant 64 : index
      %c1_i32 = arith.constant 1 : i32
      tile.acquire %0, %1[%c1_i32] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x128xf16, #gpu.address_space<workgroup>>
      %26 = arith.muli %c64_13, %c-1 overflow<nsw> : index
      %27 = arith.addi %26, %c72_12 : index
      %28 = arith.minsi %27, %c64 : index
      tile.copy %arg0[%11, %c64_13] bounds[%14, %28] tma[%c136_5, %c72] to %0[%c1_i32] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x64xf16, #gpu.address_space<workgroup>>
      %29 = arith.muli %c64_13, %c-1 overflow<nsw> : index
      %30 = arith.addi %29, %c72_12 : index
      %31 = arith.minsi %30, %c64 : index
      tile.copy %arg1[%c64_13, %15] bounds[%31, %18] tma[%c72_6, %c136_7] to %1[%c1_i32] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<4x64x128xf16, #gpu.address_space<workgroup>>
      %c0_i32_14 = arith.constant 0 : i32
      %c3_i32 = arith.constant 3 : i32
      %32 = tile.ready
      %33:4 = scf.for %arg4 = %c0 to %c72_12 step %c64 iter_args(%arg5 = %19, %arg6 = %32, %arg7 = %c0_i32_14, %arg8 = %c3_i32) -> (vector<128x128xf32>, !tile.token, i32, i32) {
        %c1_i32_15 = arith.constant 1 : i32
        %35 = arith.addi %arg7, %c1_i32_15 : i32
        %c3_i32_16 = arith.constant 3 : i32
        %36 = arith.andi %35, %c3_i32_16 : i32
        tile.wait %0, %1[%arg7] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x128xf16, #gpu.address_space<workgroup>>
        %result, %token = tile.wgmma "m64k16.f16.f16.f32" %0[%arg7], %1[%arg7], %arg5 warpgroups [2, 1] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x128xf16, #gpu.address_space<workgroup>> into vector<128x128xf32>
        tile.wgmma_wait %arg6
        %37 = arith.cmpi ne, %arg4, %c0 : index
        scf.if %37 {
          tile.release %0, %1[%arg8] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x128xf16, #gpu.address_space<workgroup>>
        }
        %c192 = arith.constant 192 : index
        %38 = arith.addi %arg4, %c192 : index
        %39 = arith.cmpi slt, %38, %c72_12 : index
        scf.if %39 {
          tile.acquire %0, %1[%arg8] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x128xf16, #gpu.address_space<workgroup>>
          %40 = arith.muli %38, %c-1 overflow<nsw> : index
          %41 = arith.addi %40, %c72_12 : index
          %42 = arith.minsi %41, %c64 : index
          tile.copy %arg0[%11, %38] bounds[%14, %42] tma[%c136_5, %c72] to %0[%arg8] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x64xf16, #gpu.address_space<workgroup>>
          %43 = arith.muli %38, %c-1 overflow<nsw> : index
          %44 = arith.addi %43, %c72_12 : index
          %45 = arith.minsi %44, %c64 : index
          tile.copy %arg1[%38, %15] bounds[%45, %18] tma[%c72_6, %c136_7] to %1[%arg8] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, memref<4x64x128xf16, #gpu.address_space<workgroup>>
        }
        scf.yield %result, %token, %36, %arg7 : vector<128x128xf32>, !tile.token, i32, i32
      }
      %34 = tile.wgmma_wait %33#1, %33#0 : vector<128x128xf32> to vector<128x128xf32>
      tile.release %0, %1[%33#3] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x128xf16, #gpu.address_space<workgroup>>
      tile.store %34, %arg2[%11, %15] bounds[%14, %18] tma[%c136_8, %c136_9] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    return
  }
}
