module attributes {heddle.target = "gfx942"} {
  func.func @convolution(%arg0: tensor<2x9x9x32xf16>, %arg1: tensor<3x3x32x40xf16>) -> tensor<2x9x9x40xf32> attributes {heddle.schedule = {knobs = {mfma_size = "0", stages = "2", tf32 = "false", tile_k = "64", tile_m = "128", tile_n = "128", warps = "4"}, name = "conv_mfma"}} {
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
    tile.kernel "convolution_kernel" blocks(%c2_13) warps(4) attributes {interleaved} {
    ^bb0(%arg2: index):
      %c8_i32 = arith.constant 8 : i32
      %4 = arith.index_castui %arg2 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %5 = arith.remui %4, %c8_i32 : i32
      %c0_i32 = arith.constant 0 : i32
      %c2_i32_14 = arith.constant 2 : i32
      %6 = arith.minui %5, %c2_i32_14 : i32
      %7 = arith.divui %4, %c8_i32 : i32
      %8 = arith.addi %6, %7 : i32
      %9 = arith.index_castui %8 : i32 to index
      %10 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<1x128x64xf16, #gpu.address_space<workgroup>>
      %11 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32, 8, 16, 32>} : memref<1x64x128xf16, #gpu.address_space<workgroup>>
      %12 = arith.index_castui %9 : index to i32
      %c2_i32_15 = arith.constant 2 : i32
      %13 = arith.divui %12, %c2_i32_15 : i32
      %14 = arith.remui %12, %c2_i32_15 : i32
      %15 = arith.muli %13, %c2_i32_15 : i32
      %16 = arith.remui %14, %c2_i32_15 : i32
      %17 = arith.addi %15, %16 : i32
      %18 = arith.index_castui %17 : i32 to index
      %c128_16 = arith.constant 128 : index
      %19 = arith.muli %18, %c128_16 : index
      %c-1 = arith.constant -1 : index
      %20 = arith.muli %19, %c-1 overflow<nsw> : index
      %c162_17 = arith.constant 162 : index
      %21 = arith.addi %20, %c162_17 : index
      %22 = arith.minsi %21, %c128_16 : index
      %cst_18 = arith.constant dense<0.000000e+00> : vector<128x128xf32>
      %c0 = arith.constant 0 : index
      %c288_19 = arith.constant 288 : index
      %c64 = arith.constant 64 : index
      %c256 = arith.constant 256 : index
      %23 = arith.muli %c256, %c-1 overflow<nsw> : index
      %24 = arith.addi %23, %c288_19 : index
      %25 = arith.minsi %24, %c64 : index
      %26 = tile.load %2[%19, %c256] bounds[%22, %25] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<162x288xf16>, vector<128x64xf16>
      %c256_20 = arith.constant 256 : index
      %27 = arith.muli %c256_20, %c-1 overflow<nsw> : index
      %28 = arith.addi %27, %c288_19 : index
      %29 = arith.minsi %28, %c64 : index
      %c40_21 = arith.constant 40 : index
      %30 = tile.load %reinterpret_cast_7[%c0, %c256_20] bounds[%29, %c40_21] {buffer, dims = array<i64: 1, 0>, minor_dim = 1 : i64, width = 8 : i64} : memref<40x288xf16, strided<[1, 40]>>, vector<64x128xf16>
      %c0_i32_22 = arith.constant 0 : i32
      %c0_i32_23 = arith.constant 0 : i32
      %31:5 = scf.for %arg3 = %c0 to %c288_19 step %c64 iter_args(%arg4 = %cst_18, %arg5 = %c0_i32_22, %arg6 = %c0_i32_23, %arg7 = %26, %arg8 = %30) -> (vector<128x128xf32>, i32, i32, vector<128x64xf16>, vector<64x128xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %33 = arith.addi %arg5, %c1_i32 : i32
        %c0_i32_25 = arith.constant 0 : i32
        %34 = arith.andi %33, %c0_i32_25 : i32
        tile.acquire %10[%arg6] : memref<1x128x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg7, %10[%arg6] : memref<1x128x64xf16, #gpu.address_space<workgroup>>, vector<128x64xf16>
        tile.acquire %11[%arg6] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        tile.write %arg8, %11[%arg6] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        tile.wait %10, %11 : memref<1x128x64xf16, #gpu.address_space<workgroup>>, memref<1x64x128xf16, #gpu.address_space<workgroup>>
        %35 = arith.addi %arg3, %c64 : index
        %c-64 = arith.constant -64 : index
        %36 = arith.addi %35, %c-64 : index
        %c-64_26 = arith.constant -64 : index
        %37 = arith.addi %35, %c-64_26 : index
        %c256_27 = arith.constant 256 : index
        %38 = arith.cmpi ne, %37, %c256_27 : index
        %39 = tile.load %2[%19, %36] bounds[%22, %c64] if %38 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<162x288xf16>, vector<128x64xf16>
        %c-64_28 = arith.constant -64 : index
        %40 = arith.addi %35, %c-64_28 : index
        %c40_29 = arith.constant 40 : index
        %c-64_30 = arith.constant -64 : index
        %41 = arith.addi %35, %c-64_30 : index
        %c256_31 = arith.constant 256 : index
        %42 = arith.cmpi ne, %41, %c256_31 : index
        %43 = tile.load %reinterpret_cast_7[%c0, %40] bounds[%c64, %c40_29] if %42 {buffer, dims = array<i64: 1, 0>, minor_dim = 1 : i64, width = 8 : i64} : memref<40x288xf16, strided<[1, 40]>>, vector<64x128xf16>
        %44 = tile.read %10[%arg5] at [0, 0] : memref<1x128x64xf16, #gpu.address_space<workgroup>>, vector<128x64xf16>
        %45 = tile.read %11[%arg5] at [0, 0] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        %46 = tile.mma "mfma.m32n32k8x2.f16.f16.f32.swapped" %44, %45, %arg4 warps [2, 2] : vector<128x64xf16>, vector<64x128xf16> into vector<128x128xf32>
        tile.release %10[%arg5] : memref<1x128x64xf16, #gpu.address_space<workgroup>>
        tile.release %11[%arg5] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        scf.yield %46, %34, %arg5, %39, %43 : vector<128x128xf32>, i32, i32, vector<128x64xf16>, vector<64x128xf16>
      }
      %c40_24 = arith.constant 40 : index
      %32 = tile.exchange %31#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %32, %reinterpret_cast[%19, %c0] bounds[%22, %c40_24] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<162x40xf32, strided<[40, 1]>>, vector<128x128xf32>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x9x9x40xf32> to tensor<2x9x9x40xf32>
    return %3 : tensor<2x9x9x40xf32>
  }
}
