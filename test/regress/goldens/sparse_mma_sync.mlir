module attributes {heddle.target = "sm_80"} {
  func.func @sparse(%arg0: tensor<136x160xf16>, %arg1: tensor<136x20x2x2xf16>, %arg2: tensor<136x20xi8>) -> tensor<136x136xf32> attributes {heddle.schedule = {knobs = {parts = "0", stages = "3", tile_k = "64", tile_m = "128", tile_n = "128", warps = "8"}, name = "sparse_mma_sync"}} {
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
    tile.kernel "sparse_kernel" blocks(%c4_24) warps(8) {
    ^bb0(%arg3: index):
      %7 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16>} : memref<3x128x32xf16, #gpu.address_space<workgroup>>
      %8 = tile.ring "A's aid" {minor_dim = 1 : i64, swizzle = array<i32>} : memref<3x128x8xi8, #gpu.address_space<workgroup>>
      %9 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<3x64x128xf16, #gpu.address_space<workgroup>>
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
      %c0_i32 = arith.constant 0 : i32
      %c128_29 = arith.constant 128 : index
      %27 = arith.muli %c128_29, %c-1 overflow<nsw> : index
      %28 = arith.addi %27, %c160 : index
      %29 = arith.minsi %28, %c64 : index
      %c2_30 = arith.constant 2 : index
      %30 = arith.divsi %c128_29, %c2_30 : index
      %c2_31 = arith.constant 2 : index
      %31 = arith.divsi %29, %c2_31 : index
      tile.acquire %7[%c0_i32] : memref<3x128x32xf16, #gpu.address_space<workgroup>>
      tile.copy %reinterpret_cast_3[%19, %30] bounds[%22, %31] to %7[%c0_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16, strided<[80, 1]>>, memref<3x128x32xf16, #gpu.address_space<workgroup>>
      %c128_32 = arith.constant 128 : index
      %32 = arith.muli %c128_32, %c-1 overflow<nsw> : index
      %33 = arith.addi %32, %c160 : index
      %34 = arith.minsi %33, %c64 : index
      %c8_33 = arith.constant 8 : index
      %35 = arith.divsi %c128_32, %c8_33 : index
      %c8_34 = arith.constant 8 : index
      %36 = arith.divsi %34, %c8_34 : index
      tile.acquire %8[%c0_i32] : memref<3x128x8xi8, #gpu.address_space<workgroup>>
      tile.copy %reinterpret_cast_15[%19, %35] bounds[%22, %36] to %8[%c0_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x20xi8, strided<[20, 1]>>, memref<3x128x8xi8, #gpu.address_space<workgroup>>
      %c128_35 = arith.constant 128 : index
      %37 = arith.muli %c128_35, %c-1 overflow<nsw> : index
      %38 = arith.addi %37, %c160 : index
      %39 = arith.minsi %38, %c64 : index
      tile.acquire %9[%c0_i32] : memref<3x64x128xf16, #gpu.address_space<workgroup>>
      tile.copy %reinterpret_cast[%23, %c128_35] bounds[%39, %26] to %9[%c0_i32] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 8 : i64} : memref<136x160xf16, strided<[160, 1]>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
      tile.commit
      %c1_i32 = arith.constant 1 : i32
      %c0_36 = arith.constant 0 : index
      %c2_37 = arith.constant 2 : index
      %40 = arith.divsi %c0_36, %c2_37 : index
      %c2_38 = arith.constant 2 : index
      %41 = arith.divsi %c64, %c2_38 : index
      tile.acquire %7[%c1_i32] : memref<3x128x32xf16, #gpu.address_space<workgroup>>
      tile.copy %reinterpret_cast_3[%19, %40] bounds[%22, %41] to %7[%c1_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16, strided<[80, 1]>>, memref<3x128x32xf16, #gpu.address_space<workgroup>>
      %c0_39 = arith.constant 0 : index
      %c8_40 = arith.constant 8 : index
      %42 = arith.divsi %c0_39, %c8_40 : index
      %c8_41 = arith.constant 8 : index
      %43 = arith.divsi %c64, %c8_41 : index
      tile.acquire %8[%c1_i32] : memref<3x128x8xi8, #gpu.address_space<workgroup>>
      tile.copy %reinterpret_cast_15[%19, %42] bounds[%22, %43] to %8[%c1_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x20xi8, strided<[20, 1]>>, memref<3x128x8xi8, #gpu.address_space<workgroup>>
      %c0_42 = arith.constant 0 : index
      tile.acquire %9[%c1_i32] : memref<3x64x128xf16, #gpu.address_space<workgroup>>
      tile.copy %reinterpret_cast[%23, %c0_42] bounds[%c64, %26] to %9[%c1_i32] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 8 : i64} : memref<136x160xf16, strided<[160, 1]>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
      tile.commit
      %c0_i32_43 = arith.constant 0 : i32
      %c2_i32_44 = arith.constant 2 : i32
      %44:3 = scf.for %arg4 = %c0_28 to %c160 step %c64 iter_args(%arg5 = %cst_27, %arg6 = %c0_i32_43, %arg7 = %c2_i32_44) -> (vector<128x128xf32>, i32, i32) {
        %c1_i32_45 = arith.constant 1 : i32
        %46 = arith.addi %arg6, %c1_i32_45 : i32
        %c2_i32_46 = arith.constant 2 : i32
        %47 = arith.cmpi eq, %arg6, %c2_i32_46 : i32
        %c0_i32_47 = arith.constant 0 : i32
        %48 = arith.select %47, %c0_i32_47, %46 : i32
        tile.wait %7, %8, %9 pending(1) : memref<3x128x32xf16, #gpu.address_space<workgroup>>, memref<3x128x8xi8, #gpu.address_space<workgroup>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
        %c128_48 = arith.constant 128 : index
        %49 = arith.addi %arg4, %c128_48 : index
        %c-64 = arith.constant -64 : index
        %50 = arith.addi %49, %c-64 : index
        %c2_49 = arith.constant 2 : index
        %51 = arith.divsi %50, %c2_49 : index
        %c2_50 = arith.constant 2 : index
        %52 = arith.divsi %c64, %c2_50 : index
        %53 = arith.cmpi slt, %49, %c160 : index
        tile.acquire %7[%arg7] : memref<3x128x32xf16, #gpu.address_space<workgroup>>
        tile.copy %reinterpret_cast_3[%19, %51] bounds[%22, %52] if %53 to %7[%arg7] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16, strided<[80, 1]>>, memref<3x128x32xf16, #gpu.address_space<workgroup>>
        %c-64_51 = arith.constant -64 : index
        %54 = arith.addi %49, %c-64_51 : index
        %c8_52 = arith.constant 8 : index
        %55 = arith.divsi %54, %c8_52 : index
        %c8_53 = arith.constant 8 : index
        %56 = arith.divsi %c64, %c8_53 : index
        %57 = arith.cmpi slt, %49, %c160 : index
        tile.acquire %8[%arg7] : memref<3x128x8xi8, #gpu.address_space<workgroup>>
        tile.copy %reinterpret_cast_15[%19, %55] bounds[%22, %56] if %57 to %8[%arg7] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x20xi8, strided<[20, 1]>>, memref<3x128x8xi8, #gpu.address_space<workgroup>>
        %c-64_54 = arith.constant -64 : index
        %58 = arith.addi %49, %c-64_54 : index
        %59 = arith.cmpi slt, %49, %c160 : index
        tile.acquire %9[%arg7] : memref<3x64x128xf16, #gpu.address_space<workgroup>>
        tile.copy %reinterpret_cast[%23, %58] bounds[%c64, %26] if %59 to %9[%arg7] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 8 : i64} : memref<136x160xf16, strided<[160, 1]>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
        tile.commit
        %60 = tile.read %9[%arg6] at [0, 0] : memref<3x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        %61 = tile.read %7[%arg6] at [0, 0] : memref<3x128x32xf16, #gpu.address_space<workgroup>>, vector<128x32xf16>
        %62 = tile.read %8[%arg6] at [0, 0] : memref<3x128x8xi8, #gpu.address_space<workgroup>>, vector<128x8xi8>
        %63 = tile.mma "m16n8k32.f16.f16.f32.sparse" %61, %60, %arg5 warps [2, 4] : vector<128x32xf16>, vector<64x128xf16> into vector<128x128xf32> with %62 : vector<128x8xi8>
        tile.release %7[%arg6] : memref<3x128x32xf16, #gpu.address_space<workgroup>>
        tile.release %8[%arg6] : memref<3x128x8xi8, #gpu.address_space<workgroup>>
        tile.release %9[%arg6] : memref<3x64x128xf16, #gpu.address_space<workgroup>>
        scf.yield %63, %48, %arg6 : vector<128x128xf32>, i32, i32
      }
      tile.wait %7, %8, %9 pending(0) : memref<3x128x32xf16, #gpu.address_space<workgroup>>, memref<3x128x8xi8, #gpu.address_space<workgroup>>, memref<3x64x128xf16, #gpu.address_space<workgroup>>
      %45 = tile.exchange %44#0 {minor_dim = 0 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %45, %alloc[%23, %19] bounds[%22, %26] {dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    %6 = bufferization.to_tensor %alloc restrict : memref<136x136xf32> to tensor<136x136xf32>
    return %6 : tensor<136x136xf32>
  }
}
