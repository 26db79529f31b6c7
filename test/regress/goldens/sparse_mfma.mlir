module attributes {heddle.target = "gfx942"} {
  func.func @sparse(%arg0: tensor<136x160xf16>, %arg1: tensor<136x20x2x2xf16>, %arg2: tensor<136x20xi8>) -> tensor<136x136xf32> attributes {heddle.schedule = {knobs = {parts = "0", stages = "2", tile_k = "64", tile_m = "128", tile_n = "128", warps = "4"}, name = "sparse_mfma"}} {
    %cst = arith.constant 0.000000e+00 : f32
    %0 = bufferization.to_buffer %arg2 read_only : tensor<136x20xi8> to memref<136x20xi8>
    %1 = bufferization.to_buffer %arg1 read_only : tensor<136x20x2x2xf16> to memref<136x20x2x2xf16>
    %2 = bufferization.to_buffer %arg0 read_only : tensor<136x160xf16> to memref<136x160xf16>
    %expand_shape = memref.expand_shape %2 [[0], [1, 2, 3]] output_shape [136, 20, 2, 4] : memref<136x160xf16> into memref<136x20x2x4xf16>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<136x136xf32>
    %reinterpret_cast = memref.reinterpret_cast %expand_shape to offset: [0], sizes: [136, 160], strides: [160, 1] : memref<136x20x2x4xf16> to memref<136x160xf16, strided<[160, 1]>>
    %c80 = arith.constant 80 : index
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %c0_0 = arith.constant 0 : index
    %c136 = arith.constant 136 : index
    %c40 = arith.constant 40 : index
    %c4 = arith.constant 4 : index
    %c2_1 = arith.constant 2 : index
    %c80_2 = arith.constant 80 : index
    %reinterpret_cast_3 = memref.reinterpret_cast %1 to offset: [0], sizes: [136, 80], strides: [80, 1] : memref<136x20x2x2xf16> to memref<136x80xf16, strided<[80, 1]>>
    %3 = tile.unfold %1 at %c0_0 extents[%c136, %c40, %c4] strides[%c80, %c2, %c0] {digits = array<i64: 1, 2>} : memref<136x20x2x2xf16> to memref<136x160xf16>
    %c80_4 = arith.constant 80 : index
    %c2_5 = arith.constant 2 : index
    %c0_6 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c136_7 = arith.constant 136 : index
    %c40_8 = arith.constant 40 : index
    %c4_9 = arith.constant 4 : index
    %4 = tile.unfold %1 at %c1 extents[%c136_7, %c40_8, %c4_9] strides[%c80_4, %c2_5, %c0_6] {digits = array<i64: 1, 2>} : memref<136x20x2x2xf16> to memref<136x160xf16>
    %c20 = arith.constant 20 : index
    %c1_10 = arith.constant 1 : index
    %c0_11 = arith.constant 0 : index
    %c0_12 = arith.constant 0 : index
    %c136_13 = arith.constant 136 : index
    %c20_14 = arith.constant 20 : index
    %c8 = arith.constant 8 : index
    %reinterpret_cast_15 = memref.reinterpret_cast %0 to offset: [0], sizes: [136, 20], strides: [20, 1] : memref<136x20xi8> to memref<136x20xi8, strided<[20, 1]>>
    %5 = tile.unfold %0 at %c0_12 extents[%c136_13, %c20_14, %c8] strides[%c20, %c1_10, %c0_11] {digits = array<i64: 1, 2>} : memref<136x20xi8> to memref<136x160xi8>
    %c1_16 = arith.constant 1 : index
    %c136_17 = arith.constant 136 : index
    %c128 = arith.constant 128 : index
    %c2_18 = arith.constant 2 : index
    %c2_19 = arith.constant 2 : index
    %c136_20 = arith.constant 136 : index
    %c128_21 = arith.constant 128 : index
    %c2_22 = arith.constant 2 : index
    %c4_23 = arith.constant 4 : index
    %c4_24 = arith.constant 4 : index
    tile.kernel "sparse_kernel" blocks(%c4_24) warps(4) {
    ^bb0(%arg3: index):
      %7 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 4, 8, 16>} : memref<1x128x32xf16, #gpu.address_space<workgroup>>
      %8 = tile.ring "A's aid" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 4>} : memref<1x128x8xi8, #gpu.address_space<workgroup>>
      %9 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<1x64x128xf16, #gpu.address_space<workgroup>>
      %10 = arith.index_castui %arg3 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %c4_i32 = arith.constant 4 : i32
      %11 = arith.divui %10, %c4_i32 : i32
      %12 = arith.remui %10, %c4_i32 : i32
      %13 = arith.muli %11, %c2_i32 : i32
      %14 = arith.divui %12, %c2_i32 : i32
      %15 = arith.remui %12, %c2_i32 : i32
      %16 = arith.addi %13, %15 : i32
      %17 = arith.index_castui %16 : i32 to index
      %18 = arith.index_castui %14 : i32 to index
      %c128_25 = arith.constant 128 : index
      %19 = arith.muli %17, %c128_25 : index
      %c-1 = arith.constant -1 : index
      %20 = arith.muli %19, %c-1 overflow<nsw> : index
      %c136_26 = arith.constant 136 : index
      %21 = arith.addi %20, %c136_26 : index
      %22 = arith.minsi %21, %c128_25 : index
      %23 = arith.muli %18, %c128_25 : index
      %24 = arith.muli %23, %c-1 overflow<nsw> : index
      %25 = arith.addi %24, %c136_26 : index
      %26 = arith.minsi %25, %c128_25 : index
      %cst_27 = arith.constant dense<0.000000e+00> : vector<128x128xf32>
      %c0_28 = arith.constant 0 : index
      %c160 = arith.constant 160 : index
      %c64 = arith.constant 64 : index
      %c128_29 = arith.constant 128 : index
      %27 = arith.muli %c128_29, %c-1 overflow<nsw> : index
      %28 = arith.addi %27, %c160 : index
      %29 = arith.minsi %28, %c64 : index
      %c2_30 = arith.constant 2 : index
      %30 = arith.divsi %c128_29, %c2_30 : index
      %c2_31 = arith.constant 2 : index
      %31 = arith.divsi %29, %c2_31 : index
      %32 = tile.load %reinterpret_cast_3[%19, %30] bounds[%22, %31] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16, strided<[80, 1]>>, vector<128x32xf16>
      %c128_32 = arith.constant 128 : index
      %33 = arith.muli %c128_32, %c-1 overflow<nsw> : index
      %34 = arith.addi %33, %c160 : index
      %35 = arith.minsi %34, %c64 : index
      %c8_33 = arith.constant 8 : index
      %36 = arith.divsi %c128_32, %c8_33 : index
      %c8_34 = arith.constant 8 : index
      %37 = arith.divsi %35, %c8_34 : index
      %38 = tile.load %reinterpret_cast_15[%19, %36] bounds[%22, %37] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x20xi8, strided<[20, 1]>>, vector<128x8xi8>
      %c128_35 = arith.constant 128 : index
      %39 = arith.muli %c128_35, %c-1 overflow<nsw> : index
      %40 = arith.addi %39, %c160 : index
      %41 = arith.minsi %40, %c64 : index
      %42 = tile.load %reinterpret_cast[%23, %c128_35] bounds[%41, %26] {buffer, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 8 : i64} : memref<136x160xf16, strided<[160, 1]>>, vector<64x128xf16>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_36 = arith.constant 0 : i32
      %43:6 = scf.for %arg4 = %c0_28 to %c160 step %c64 iter_args(%arg5 = %cst_27, %arg6 = %c0_i32, %arg7 = %c0_i32_36, %arg8 = %32, %arg9 = %38, %arg10 = %42) -> (vector<128x128xf32>, i32, i32, vector<128x32xf16>, vector<128x8xi8>, vector<64x128xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %45 = arith.addi %arg6, %c1_i32 : i32
        %c0_i32_37 = arith.constant 0 : i32
        %46 = arith.andi %45, %c0_i32_37 : i32
        tile.acquire %7[%arg7] : memref<1x128x32xf16, #gpu.address_space<workgroup>>
        tile.write %arg8, %7[%arg7] : memref<1x128x32xf16, #gpu.address_space<workgroup>>, vector<128x32xf16>
        tile.acquire %8[%arg7] : memref<1x128x8xi8, #gpu.address_space<workgroup>>
        tile.write %arg9, %8[%arg7] : memref<1x128x8xi8, #gpu.address_space<workgroup>>, vector<128x8xi8>
        tile.acquire %9[%arg7] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        tile.write %arg10, %9[%arg7] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        tile.wait %7, %8, %9 : memref<1x128x32xf16, #gpu.address_space<workgroup>>, memref<1x128x8xi8, #gpu.address_space<workgroup>>, memref<1x64x128xf16, #gpu.address_space<workgroup>>
        %47 = arith.addi %arg4, %c64 : index
        %c-64 = arith.constant -64 : index
        %48 = arith.addi %47, %c-64 : index
        %c2_38 = arith.constant 2 : index
        %49 = arith.divsi %48, %c2_38 : index
        %c2_39 = arith.constant 2 : index
        %50 = arith.divsi %c64, %c2_39 : index
        %c-64_40 = arith.constant -64 : index
        %51 = arith.addi %47, %c-64_40 : index
        %c128_41 = arith.constant 128 : index
        %52 = arith.cmpi ne, %51, %c128_41 : index
        %53 = tile.load %reinterpret_cast_3[%19, %49] bounds[%22, %50] if %52 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16, strided<[80, 1]>>, vector<128x32xf16>
        %c-64_42 = arith.constant -64 : index
        %54 = arith.addi %47, %c-64_42 : index
        %c8_43 = arith.constant 8 : index
        %55 = arith.divsi %54, %c8_43 : index
        %c8_44 = arith.constant 8 : index
        %56 = arith.divsi %c64, %c8_44 : index
        %c-64_45 = arith.constant -64 : index
        %57 = arith.addi %47, %c-64_45 : index
        %c128_46 = arith.constant 128 : index
        %58 = arith.cmpi ne, %57, %c128_46 : index
        %59 = tile.load %reinterpret_cast_15[%19, %55] bounds[%22, %56] if %58 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x20xi8, strided<[20, 1]>>, vector<128x8xi8>
        %c-64_47 = arith.constant -64 : index
        %60 = arith.addi %47, %c-64_47 : index
        %c-64_48 = arith.constant -64 : index
        %61 = arith.addi %47, %c-64_48 : index
        %c128_49 = arith.constant 128 : index
        %62 = arith.cmpi ne, %61, %c128_49 : index
        %63 = tile.load %reinterpret_cast[%23, %60] bounds[%c64, %26] if %62 {buffer, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 8 : i64} : memref<136x160xf16, strided<[160, 1]>>, vector<64x128xf16>
        %64 = tile.read %9[%arg6] at [0, 0] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        %65 = tile.read %7[%arg6] at [0, 0] : memref<1x128x32xf16, #gpu.address_space<workgroup>>, vector<128x32xf16>
        %66 = tile.read %8[%arg6] at [0, 0] : memref<1x128x8xi8, #gpu.address_space<workgroup>>, vector<128x8xi8>
        %67 = tile.mma "mfma.m32n32k16.f16.f16.f32.sparse" %65, %64, %arg5 warps [2, 2] : vector<128x32xf16>, vector<64x128xf16> into vector<128x128xf32> with %66 : vector<128x8xi8>
        tile.release %7[%arg6] : memref<1x128x32xf16, #gpu.address_space<workgroup>>
        tile.release %8[%arg6] : memref<1x128x8xi8, #gpu.address_space<workgroup>>
        tile.release %9[%arg6] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        scf.yield %67, %46, %arg6, %53, %59, %63 : vector<128x128xf32>, i32, i32, vector<128x32xf16>, vector<128x8xi8>, vector<64x128xf16>
      }
      %44 = tile.exchange %43#0 {minor_dim = 0 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %44, %alloc[%23, %19] bounds[%22, %26] {buffer, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    %6 = bufferization.to_tensor %alloc restrict : memref<136x136xf32> to tensor<136x136xf32>
    return %6 : tensor<136x136xf32>
  }
}
