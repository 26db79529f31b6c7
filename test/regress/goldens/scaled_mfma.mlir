module attributes {heddle.target = "gfx950"} {
  func.func @blockscaled(%arg0: tensor<136x12x32xf8E4M3FN>, %arg1: tensor<136x12xf8E8M0FNU>, %arg2: tensor<136x12x32xf8E4M3FN>, %arg3: tensor<136x12xf8E8M0FNU>) -> tensor<136x136xf32> attributes {heddle.schedule = {knobs = {parts = "0", stages = "2", tile_k = "128", tile_m = "128", tile_n = "128", warps = "4"}, name = "scaled_mfma"}} {
    %cst = arith.constant 0.000000e+00 : f32
    %0 = bufferization.to_buffer %arg3 read_only : tensor<136x12xf8E8M0FNU> to memref<136x12xf8E8M0FNU>
    %1 = bufferization.to_buffer %arg2 read_only : tensor<136x12x32xf8E4M3FN> to memref<136x12x32xf8E4M3FN>
    %2 = bufferization.to_buffer %arg1 read_only : tensor<136x12xf8E8M0FNU> to memref<136x12xf8E8M0FNU>
    %3 = bufferization.to_buffer %arg0 read_only : tensor<136x12x32xf8E4M3FN> to memref<136x12x32xf8E4M3FN>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<136x136xf32>
    %reinterpret_cast = memref.reinterpret_cast %3 to offset: [0], sizes: [136, 384], strides: [384, 1] : memref<136x12x32xf8E4M3FN> to memref<136x384xf8E4M3FN, strided<[384, 1]>>
    %c12 = arith.constant 12 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c0_0 = arith.constant 0 : index
    %c136 = arith.constant 136 : index
    %c12_1 = arith.constant 12 : index
    %c32 = arith.constant 32 : index
    %reinterpret_cast_2 = memref.reinterpret_cast %2 to offset: [0], sizes: [136, 12], strides: [12, 1] : memref<136x12xf8E8M0FNU> to memref<136x12xf8E8M0FNU, strided<[12, 1]>>
    %4 = tile.unfold %2 at %c0_0 extents[%c136, %c12_1, %c32] strides[%c12, %c1, %c0] {digits = array<i64: 1, 2>} : memref<136x12xf8E8M0FNU> to memref<136x384xf8E8M0FNU>
    %reinterpret_cast_3 = memref.reinterpret_cast %1 to offset: [0], sizes: [136, 384], strides: [384, 1] : memref<136x12x32xf8E4M3FN> to memref<136x384xf8E4M3FN, strided<[384, 1]>>
    %c12_4 = arith.constant 12 : index
    %c1_5 = arith.constant 1 : index
    %c0_6 = arith.constant 0 : index
    %c0_7 = arith.constant 0 : index
    %c136_8 = arith.constant 136 : index
    %c12_9 = arith.constant 12 : index
    %c32_10 = arith.constant 32 : index
    %reinterpret_cast_11 = memref.reinterpret_cast %0 to offset: [0], sizes: [136, 12], strides: [12, 1] : memref<136x12xf8E8M0FNU> to memref<136x12xf8E8M0FNU, strided<[12, 1]>>
    %5 = tile.unfold %0 at %c0_7 extents[%c136_8, %c12_9, %c32_10] strides[%c12_4, %c1_5, %c0_6] {digits = array<i64: 1, 2>} : memref<136x12xf8E8M0FNU> to memref<136x384xf8E8M0FNU>
    %c1_12 = arith.constant 1 : index
    %c136_13 = arith.constant 136 : index
    %c128 = arith.constant 128 : index
    %c2 = arith.constant 2 : index
    %c2_14 = arith.constant 2 : index
    %c136_15 = arith.constant 136 : index
    %c128_16 = arith.constant 128 : index
    %c2_17 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c4_18 = arith.constant 4 : index
    tile.kernel "blockscaled_kernel" blocks(%c4_18) warps(4) {
    ^bb0(%arg4: index):
      %7 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 0, 16, 32, 64>} : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>
      %8 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 0, 16, 32, 64>} : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>
      %9 = tile.ring "A's aid" {minor_dim = 1 : i64, swizzle = array<i32>} : memref<1x128x4xf8E8M0FNU, #gpu.address_space<workgroup>>
      %10 = tile.ring "B's aid" {minor_dim = 0 : i64, swizzle = array<i32>} : memref<1x4x128xf8E8M0FNU, #gpu.address_space<workgroup>>
      %11 = arith.index_castui %arg4 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %c4_i32 = arith.constant 4 : i32
      %12 = arith.divui %11, %c4_i32 : i32
      %13 = arith.remui %11, %c4_i32 : i32
      %14 = arith.muli %12, %c2_i32 : i32
      %15 = arith.divui %13, %c2_i32 : i32
      %16 = arith.remui %13, %c2_i32 : i32
      %17 = arith.addi %14, %16 : i32
      %18 = arith.index_castui %17 : i32 to index
      %19 = arith.index_castui %15 : i32 to index
      %c128_19 = arith.constant 128 : index
      %20 = arith.muli %18, %c128_19 : index
      %c-1 = arith.constant -1 : index
      %21 = arith.muli %20, %c-1 overflow<nsw> : index
      %c136_20 = arith.constant 136 : index
      %22 = arith.addi %21, %c136_20 : index
      %23 = arith.minsi %22, %c128_19 : index
      %24 = arith.muli %19, %c128_19 : index
      %25 = arith.muli %24, %c-1 overflow<nsw> : index
      %26 = arith.addi %25, %c136_20 : index
      %27 = arith.minsi %26, %c128_19 : index
      %cst_21 = arith.constant dense<0.000000e+00> : vector<128x128xf32>
      %c0_22 = arith.constant 0 : index
      %c384 = arith.constant 384 : index
      %28 = tile.load %reinterpret_cast[%20, %c0_22] bounds[%23, %c128_19] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 16 : i64} : memref<136x384xf8E4M3FN, strided<[384, 1]>>, vector<128x128xf8E4M3FN>
      %c32_23 = arith.constant 32 : index
      %29 = arith.divsi %c0_22, %c32_23 : index
      %c4_24 = arith.constant 4 : index
      %30 = tile.load %reinterpret_cast_2[%20, %29] bounds[%23, %c4_24] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x12xf8E8M0FNU, strided<[12, 1]>>, vector<128x4xf8E8M0FNU>
      %31 = tile.load %reinterpret_cast_3[%24, %c0_22] bounds[%c128_19, %27] {buffer, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 16 : i64} : memref<136x384xf8E4M3FN, strided<[384, 1]>>, vector<128x128xf8E4M3FN>
      %c32_25 = arith.constant 32 : index
      %32 = arith.divsi %c0_22, %c32_25 : index
      %c4_26 = arith.constant 4 : index
      %33 = tile.load %reinterpret_cast_11[%24, %32] bounds[%c4_26, %27] {buffer, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 4 : i64} : memref<136x12xf8E8M0FNU, strided<[12, 1]>>, vector<4x128xf8E8M0FNU>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_27 = arith.constant 0 : i32
      %34:7 = scf.for %arg5 = %c0_22 to %c384 step %c128_19 iter_args(%arg6 = %cst_21, %arg7 = %c0_i32, %arg8 = %c0_i32_27, %arg9 = %28, %arg10 = %30, %arg11 = %31, %arg12 = %33) -> (vector<128x128xf32>, i32, i32, vector<128x128xf8E4M3FN>, vector<128x4xf8E8M0FNU>, vector<128x128xf8E4M3FN>, vector<4x128xf8E8M0FNU>) {
        %c1_i32 = arith.constant 1 : i32
        %36 = arith.addi %arg7, %c1_i32 : i32
        %c0_i32_28 = arith.constant 0 : i32
        %37 = arith.andi %36, %c0_i32_28 : i32
        tile.acquire %7[%arg8] : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>
        tile.write %arg9, %7[%arg8] : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>, vector<128x128xf8E4M3FN>
        tile.acquire %9[%arg8] : memref<1x128x4xf8E8M0FNU, #gpu.address_space<workgroup>>
        tile.write %arg10, %9[%arg8] : memref<1x128x4xf8E8M0FNU, #gpu.address_space<workgroup>>, vector<128x4xf8E8M0FNU>
        tile.acquire %8[%arg8] : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>
        tile.write %arg11, %8[%arg8] : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>, vector<128x128xf8E4M3FN>
        tile.acquire %10[%arg8] : memref<1x4x128xf8E8M0FNU, #gpu.address_space<workgroup>>
        tile.write %arg12, %10[%arg8] : memref<1x4x128xf8E8M0FNU, #gpu.address_space<workgroup>>, vector<4x128xf8E8M0FNU>
        tile.wait %7, %9, %8, %10 : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>, memref<1x128x4xf8E8M0FNU, #gpu.address_space<workgroup>>, memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>, memref<1x4x128xf8E8M0FNU, #gpu.address_space<workgroup>>
        %38 = arith.addi %arg5, %c128_19 : index
        %c-128 = arith.constant -128 : index
        %39 = arith.addi %38, %c-128 : index
        %c256 = arith.constant 256 : index
        %40 = arith.cmpi ne, %39, %c256 : index
        %41 = tile.load %reinterpret_cast[%20, %38] bounds[%23, %c128_19] if %40 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 16 : i64} : memref<136x384xf8E4M3FN, strided<[384, 1]>>, vector<128x128xf8E4M3FN>
        %c32_29 = arith.constant 32 : index
        %42 = arith.divsi %38, %c32_29 : index
        %c4_30 = arith.constant 4 : index
        %c-128_31 = arith.constant -128 : index
        %43 = arith.addi %38, %c-128_31 : index
        %c256_32 = arith.constant 256 : index
        %44 = arith.cmpi ne, %43, %c256_32 : index
        %45 = tile.load %reinterpret_cast_2[%20, %42] bounds[%23, %c4_30] if %44 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x12xf8E8M0FNU, strided<[12, 1]>>, vector<128x4xf8E8M0FNU>
        %c-128_33 = arith.constant -128 : index
        %46 = arith.addi %38, %c-128_33 : index
        %c256_34 = arith.constant 256 : index
        %47 = arith.cmpi ne, %46, %c256_34 : index
        %48 = tile.load %reinterpret_cast_3[%24, %38] bounds[%c128_19, %27] if %47 {buffer, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 16 : i64} : memref<136x384xf8E4M3FN, strided<[384, 1]>>, vector<128x128xf8E4M3FN>
        %c32_35 = arith.constant 32 : index
        %49 = arith.divsi %38, %c32_35 : index
        %c4_36 = arith.constant 4 : index
        %c-128_37 = arith.constant -128 : index
        %50 = arith.addi %38, %c-128_37 : index
        %c256_38 = arith.constant 256 : index
        %51 = arith.cmpi ne, %50, %c256_38 : index
        %52 = tile.load %reinterpret_cast_11[%24, %49] bounds[%c4_36, %27] if %51 {buffer, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 4 : i64} : memref<136x12xf8E8M0FNU, strided<[12, 1]>>, vector<4x128xf8E8M0FNU>
        %53 = tile.read %7[%arg7] at [0, 0] : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>, vector<128x128xf8E4M3FN>
        %54 = tile.read %8[%arg7] at [0, 0] : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>, vector<128x128xf8E4M3FN>
        %55 = tile.read %9[%arg7] at [0, 0] : memref<1x128x4xf8E8M0FNU, #gpu.address_space<workgroup>>, vector<128x4xf8E8M0FNU>
        %56 = tile.read %10[%arg7] at [0, 0] : memref<1x4x128xf8E8M0FNU, #gpu.address_space<workgroup>>, vector<4x128xf8E8M0FNU>
        %57 = tile.mma "mfma.m32n32k64.e4m3.e4m3.f32.swapped.scaled" %53, %54, %arg6 warps [2, 2] : vector<128x128xf8E4M3FN>, vector<128x128xf8E4M3FN> into vector<128x128xf32> with %55, %56 : vector<128x4xf8E8M0FNU>, vector<4x128xf8E8M0FNU>
        tile.release %7[%arg7] : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>
        tile.release %8[%arg7] : memref<1x128x128xf8E4M3FN, #gpu.address_space<workgroup>>
        tile.release %9[%arg7] : memref<1x128x4xf8E8M0FNU, #gpu.address_space<workgroup>>
        tile.release %10[%arg7] : memref<1x4x128xf8E8M0FNU, #gpu.address_space<workgroup>>
        scf.yield %57, %37, %arg7, %41, %45, %48, %52 : vector<128x128xf32>, i32, i32, vector<128x128xf8E4M3FN>, vector<128x4xf8E8M0FNU>, vector<128x128xf8E4M3FN>, vector<4x128xf8E8M0FNU>
      }
      %35 = tile.exchange %34#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %35, %alloc[%20, %24] bounds[%23, %27] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    %6 = bufferization.to_tensor %alloc restrict : memref<136x136xf32> to tensor<136x136xf32>
    return %6 : tensor<136x136xf32>
  }
}
