module attributes {heddle.target = "sm_90a"} {
  func.func @convolution(%arg0: tensor<2x9x9x32xf16>, %arg1: tensor<3x3x32x40xf16>) -> tensor<2x9x9x40xf32> attributes {heddle.schedule = {knobs = {fast_sums = "false", stages = "3", tf32 = "false", tile_k = "64", tile_m = "128", tile_n = "128", warps = "8"}, name = "conv_wgmma"}} {
    %cst = arith.constant 0.000000e+00 : f32
    %0 = bufferization.to_buffer %arg1 read_only : tensor<3x3x32x40xf16> to memref<3x3x32x40xf16>
    %1 = bufferization.to_buffer %arg0 read_only : tensor<2x9x9x32xf16> to memref<2x9x9x32xf16>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x9x9x40xf32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [162, 40], strides: [40, 1] : memref<2x9x9x40xf32> to memref<162x40xf32, strided<[40, 1]>>
    %c2592 = arith.constant 2592 : index
    %c288 = arith.constant 288 : index
    %c32 = arith.constant 32 : index
    %c288_0 = arith.constant 288 : index
    %c32_1 = arith.constant 32 : index
    %c1 = arith.constant 1 : index
    %c9 = arith.constant 9 : index
    %c9_2 = arith.constant 9 : index
    %c-320 = arith.constant -320 : index
    %c2 = arith.constant 2 : index
    %c9_3 = arith.constant 9 : index
    %c9_4 = arith.constant 9 : index
    %c3 = arith.constant 3 : index
    %c3_5 = arith.constant 3 : index
    %c32_6 = arith.constant 32 : index
    %2 = tile.unfold %1 at %c-320 extents[%c2, %c9_3, %c9_4, %c3, %c3_5, %c32_6] strides[%c2592, %c288, %c32, %c288_0, %c32_1, %c1] limits[%c9, %c9_2] {digits = array<i64: 3, 3>, guard = affine_map<(d0, d1, d2, d3, d4, d5) -> (d1 + d3 - 1, d2 + d4 - 1)>} : memref<2x9x9x32xf16> to memref<162x288xf16>
    %reinterpret_cast_7 = memref.reinterpret_cast %0 to offset: [0], sizes: [40, 288], strides: [1, 40] : memref<3x3x32x40xf16> to memref<40x288xf16, strided<[1, 40]>>
    %c1_8 = arith.constant 1 : index
    %c162 = arith.constant 162 : index
    %c128 = arith.constant 128 : index
    %c2_9 = arith.constant 2 : index
    %c2_10 = arith.constant 2 : index
    %c40 = arith.constant 40 : index
    %c128_11 = arith.constant 128 : index
    %c1_12 = arith.constant 1 : index
    %c2_13 = arith.constant 2 : index
    %c162_14 = arith.constant 162 : index
    %c40_15 = arith.constant 40 : index
    tile.kernel "convolution_kernel" blocks(%c2_13) warps(8) {
    ^bb0(%arg2: index):
      %4 = tile.ring "A" {minor_dim = 1 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<3x128x64xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 1 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<3x64x128xf16, #gpu.address_space<workgroup>>
      %6 = arith.index_castui %arg2 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %7 = arith.divui %6, %c2_i32 : i32
      %8 = arith.remui %6, %c2_i32 : i32
      %9 = arith.muli %7, %c2_i32 : i32
      %10 = arith.remui %8, %c2_i32 : i32
      %11 = arith.addi %9, %10 : i32
      %12 = arith.index_castui %11 : i32 to index
      %c128_16 = arith.constant 128 : index
      %13 = arith.muli %12, %c128_16 : index
      %c-1 = arith.constant -1 : index
      %14 = arith.muli %13, %c-1 overflow<nsw> : index
      %c162_17 = arith.constant 162 : index
      %15 = arith.addi %14, %c162_17 : index
      %16 = arith.minsi %15, %c128_16 : index
      %cst_18 = arith.constant dense<0.000000e+00> : vector<128x128xf32>
      %c0 = arith.constant 0 : index
      %c288_19 = arith.constant 288 : index
      %c64 = arith.constant 64 : index
      %c0_i32 = arith.constant 0 : i32
      %c256 = arith.constant 256 : index
      %17 = arith.muli %c256, %c-1 overflow<nsw> : index
      %18 = arith.addi %17, %c288_19 : index
      %19 = arith.minsi %18, %c64 : index
      tile.acquire %4[%c0_i32] : memref<3x128x64xf16, #gpu.address_space<workgroup>>
      tile.copy %2[%13, %c256] bounds[%16, %19] to %4[%c0_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<162x288xf16>, memref<3x128x64xf16, #gpu.address_space<workgroup>>
      %c256_20 = arith.constant 256 : index
      %20 = arith.muli %c256_20, %c-1 overflow<nsw> : index
      %21 = arith.addi %20, %c288_19 : index
      %22 = arith.minsi %21, %c64 : index
      %c40_21 = arith.constant 40 : index
      tile.acquire %5[%c0_i32] : memref<3x64x128xf16, #gpu.address_space<workgroup>>
      tile.copy %reinterpret_cast_7[%c0, %c256_20] bounds[%22, %c40_21] to %5[%c0_i32] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 1 : i64, width = 8 : i64} : memref<40x288xf16, strided<[1, 40]>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
      tile.commit
      %c1_i32 = arith.constant 1 : i32
      %c0_22 = arith.constant 0 : index
      tile.acquire %4[%c1_i32] : memref<3x128x64xf16, #gpu.address_space<workgroup>>
      tile.copy %2[%13, %c0_22] bounds[%16, %c64] to %4[%c1_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<162x288xf16>, memref<3x128x64xf16, #gpu.address_space<workgroup>>
      %c0_23 = arith.constant 0 : index
      %c40_24 = arith.constant 40 : index
      tile.acquire %5[%c1_i32] : memref<3x64x128xf16, #gpu.address_space<workgroup>>
      tile.copy %reinterpret_cast_7[%c0, %c0_23] bounds[%c64, %c40_24] to %5[%c1_i32] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 1 : i64, width = 8 : i64} : memref<40x288xf16, strided<[1, 40]>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
      tile.commit
      %c0_i32_25 = arith.constant 0 : i32
      %c2_i32_26 = arith.constant 2 : i32
      %23 = tile.ready
      %24:4 = scf.for %arg3 = %c0 to %c288_19 step %c64 iter_args(%arg4 = %cst_18, %arg5 = %23, %arg6 = %c0_i32_25, %arg7 = %c2_i32_26) -> (vector<128x128xf32>, !tile.token, i32, i32) {
        %c1_i32_28 = arith.constant 1 : i32
        %26 = arith.addi %arg6, %c1_i32_28 : i32
        %c2_i32_29 = arith.constant 2 : i32
        %27 = arith.cmpi eq, %arg6, %c2_i32_29 : i32
        %c0_i32_30 = arith.constant 0 : i32
        %28 = arith.select %27, %c0_i32_30, %26 : i32
        tile.wait %4, %5 pending(1) : memref<3x128x64xf16, #gpu.address_space<workgroup>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
        %result, %token = tile.wgmma "m64k16.f16.f16.f32" %4[%arg6], %5[%arg6], %arg4 warpgroups [2, 1] : memref<3x128x64xf16, #gpu.address_space<workgroup>>, memref<3x64x128xf16, #gpu.address_space<workgroup>> into vector<128x128xf32>
        tile.wgmma_wait %arg5
        tile.release %4[%arg7] : memref<3x128x64xf16, #gpu.address_space<workgroup>>
        tile.release %5[%arg7] : memref<3x64x128xf16, #gpu.address_space<workgroup>>
        %c128_31 = arith.constant 128 : index
        %29 = arith.addi %arg3, %c128_31 : index
        %c-64 = arith.constant -64 : index
        %30 = arith.addi %29, %c-64 : index
        %31 = arith.cmpi slt, %29, %c288_19 : index
        tile.acquire %4[%arg7] : memref<3x128x64xf16, #gpu.address_space<workgroup>>
        tile.copy %2[%13, %30] bounds[%16, %c64] if %31 to %4[%arg7] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<162x288xf16>, memref<3x128x64xf16, #gpu.address_space<workgroup>>
        %c-64_32 = arith.constant -64 : index
        %32 = arith.addi %29, %c-64_32 : index
        %c40_33 = arith.constant 40 : index
        %33 = arith.cmpi slt, %29, %c288_19 : index
        tile.acquire %5[%arg7] : memref<3x64x128xf16, #gpu.address_space<workgroup>>
        tile.copy %reinterpret_cast_7[%c0, %32] bounds[%c64, %c40_33] if %33 to %5[%arg7] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 1 : i64, width = 8 : i64} : memref<40x288xf16, strided<[1, 40]>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
        tile.commit
        scf.yield %result, %token, %28, %arg6 : vector<128x128xf32>, !tile.token, i32, i32
      }
      %25 = tile.wgmma_wait %24#1, %24#0 : vector<128x128xf32> to vector<128x128xf32>
      tile.release %4[%24#3] : memref<3x128x64xf16, #gpu.address_space<workgroup>>
      tile.release %5[%24#3] : memref<3x64x128xf16, #gpu.address_space<workgroup>>
      tile.wait %4, %5 pending(0) : memref<3x128x64xf16, #gpu.address_space<workgroup>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
      %c40_27 = arith.constant 40 : index
      tile.store %25, %reinterpret_cast[%13, %c0] bounds[%16, %c40_27] tma[%c162_14, %c40_15] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<162x40xf32, strided<[40, 1]>>, vector<128x128xf32>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x9x9x40xf32> to tensor<2x9x9x40xf32>
    return %3 : tensor<2x9x9x40xf32>
  }
}
