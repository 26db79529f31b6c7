module attributes {heddle.target = "sm_90a"} {
  func.func private @heddle_multiprocessors() -> index
  func.func @matmul(%arg0: memref<136x72xf16>, %arg1: memref<72x136xf16>, %arg2: memref<136x136xf32>) attributes {heddle.schedule = {knobs = {blocks = "0", cluster = "2", fast_sums = "false", stages = "4", tf32 = "false", tile_k = "64", tile_m = "128", tile_n = "256", warps = "8"}, name = "matmul_wgmma_persistent"}} {
    %c1 = arith.constant 1 : index
    %c136 = arith.constant 136 : index
    %c256 = arith.constant 256 : index
    %c1_0 = arith.constant 1 : index
    %c136_1 = arith.constant 136 : index
    %c256_2 = arith.constant 256 : index
    %c1_3 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c1_4 = arith.constant 1 : index
    %c136_5 = arith.constant 136 : index
    %c72 = arith.constant 72 : index
    %c72_6 = arith.constant 72 : index
    %c136_7 = arith.constant 136 : index
    %0 = call @heddle_multiprocessors() : () -> index
    %c136_8 = arith.constant 136 : index
    %c136_9 = arith.constant 136 : index
    tile.kernel "matmul_kernel" blocks(%c1_4, %c2) resident(%0) warps(8) attributes {clustered, producer_registers = 40 : i64} {
    ^bb0(%arg3: index, %arg4: index):
      %1 = tile.ring "A" {minor_dim = 1 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<4x128x64xf16, #gpu.address_space<workgroup>>
      %2 = tile.ring "B" {minor_dim = 1 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<4x64x256xf16, #gpu.address_space<workgroup>>
      %3 = arith.index_castui %arg3 : index to i32
      %4 = arith.index_castui %3 : i32 to index
      %c2_10 = arith.constant 2 : index
      %5 = arith.muli %4, %c2_10 : index
      %6 = arith.addi %5, %arg4 : index
      %c128 = arith.constant 128 : index
      %7 = arith.muli %6, %c128 : index
      %c136_11 = arith.constant 136 : index
      %8 = arith.minsi %7, %c136_11 : index
      %c-1 = arith.constant -1 : index
      %9 = arith.muli %8, %c-1 overflow<nsw> : index
      %10 = arith.addi %9, %c136_11 : index
      %11 = arith.minsi %10, %c128 : index
      %c0 = arith.constant 0 : index
      %c72_12 = arith.constant 72 : index
      %c64 = arith.constant 64 : index
      %12 = tile.load %arg2[%8, %c0] bounds[%11, %c136_11] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x256xf32>
      %c0_i32 = arith.constant 0 : i32
      tile.acquire %1, %2[%c0_i32] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x256xf16, #gpu.address_space<workgroup>>
      %13 = arith.muli %c0, %c-1 overflow<nsw> : index
      %14 = arith.addi %13, %c72_12 : index
      %15 = arith.minsi %14, %c64 : index
      tile.copy %arg0[%8, %c0] bounds[%11, %15] tma[%c136_5, %c72] to %1[%c0_i32] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x64xf16, #gpu.address_space<workgroup>>
      %16 = arith.muli %c0, %c-1 overflow<nsw> : index
      %17 = arith.addi %16, %c72_12 : index
      %18 = arith.minsi %17, %c64 : index
      tile.copy %arg1[%c0, %c0] bounds[%18, %c136_11] tma[%c72_6, %c136_7] to %2[%c0_i32] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, multicast, width = 8 : i64} : memref<72x136xf16>, memref<4x64x256xf16, #gpu.address_space<workgroup>>
      %c64_13 = arith.constant 64 : index
      %c1_i32 = arith.constant 1 : i32
      tile.acquire %1, %2[%c1_i32] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x256xf16, #gpu.address_space<workgroup>>
      %19 = arith.muli %c64_13, %c-1 overflow<nsw> : index
      %20 = arith.addi %19, %c72_12 : index
      %21 = arith.minsi %20, %c64 : index
      tile.copy %arg0[%8, %c64_13] bounds[%11, %21] tma[%c136_5, %c72] to %1[%c1_i32] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x64xf16, #gpu.address_space<workgroup>>
      %22 = arith.muli %c64_13, %c-1 overflow<nsw> : index
      %23 = arith.addi %22, %c72_12 : index
      %24 = arith.minsi %23, %c64 : index
      tile.copy %arg1[%c64_13, %c0] bounds[%24, %c136_11] tma[%c72_6, %c136_7] to %2[%c1_i32] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, multicast, width = 8 : i64} : memref<72x136xf16>, memref<4x64x256xf16, #gpu.address_space<workgroup>>
      %c0_i32_14 = arith.constant 0 : i32
      %c3_i32 = arith.constant 3 : i32
      %25 = tile.ready
      %26:4 = scf.for %arg5 = %c0 to %c72_12 step %c64 iter_args(%arg6 = %12, %arg7 = %25, %arg8 = %c0_i32_14, %arg9 = %c3_i32) -> (vector<128x256xf32>, !tile.token, i32, i32) {
        %c1_i32_15 = arith.constant 1 : i32
        %28 = arith.addi %arg8, %c1_i32_15 : i32
        %c3_i32_16 = arith.constant 3 : i32
        %29 = arith.andi %28, %c3_i32_16 : i32
        tile.wait %1, %2[%arg8] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x256xf16, #gpu.address_space<workgroup>>
        %result, %token = tile.wgmma "m64k16.f16.f16.f32" %1[%arg8], %2[%arg8], %arg6 warpgroups [2, 1] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x256xf16, #gpu.address_space<workgroup>> into vector<128x256xf32>
        tile.wgmma_wait %arg7
        %30 = arith.cmpi ne, %arg5, %c0 : index
        scf.if %30 {
          tile.release %1, %2[%arg9] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x256xf16, #gpu.address_space<workgroup>>
        }
        %c192 = arith.constant 192 : index
        %31 = arith.addi %arg5, %c192 : index
        %32 = arith.cmpi slt, %31, %c72_12 : index
        scf.if %32 {
          tile.acquire %1, %2[%arg9] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x256xf16, #gpu.address_space<workgroup>>
          %33 = arith.muli %31, %c-1 overflow<nsw> : index
          %34 = arith.addi %33, %c72_12 : index
          %35 = arith.minsi %34, %c64 : index
          tile.copy %arg0[%8, %31] bounds[%11, %35] tma[%c136_5, %c72] to %1[%arg9] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, memref<4x128x64xf16, #gpu.address_space<workgroup>>
          %36 = arith.muli %31, %c-1 overflow<nsw> : index
          %37 = arith.addi %36, %c72_12 : index
          %38 = arith.minsi %37, %c64 : index
          tile.copy %arg1[%31, %c0] bounds[%38, %c136_11] tma[%c72_6, %c136_7] to %2[%arg9] {dims = array<i64: 0, 1>, l2_promotion = 128 : i64, minor_dim = 1 : i64, multicast, width = 8 : i64} : memref<72x136xf16>, memref<4x64x256xf16, #gpu.address_space<workgroup>>
        }
        scf.yield %result, %token, %29, %arg8 : vector<128x256xf32>, !tile.token, i32, i32
      }
      %27 = tile.wgmma_wait %26#1, %26#0 : vector<128x256xf32> to vector<128x256xf32>
      tile.release %1, %2[%26#3] : memref<4x128x64xf16, #gpu.address_space<workgroup>>, memref<4x64x256xf16, #gpu.address_space<workgroup>>
      tile.store %27, %arg2[%8, %c0] bounds[%11, %c136_11] tma[%c136_8, %c136_9] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x256xf32>
    }
    return
  }
}
