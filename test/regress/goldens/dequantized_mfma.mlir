module attributes {heddle.target = "gfx942"} {
  func.func @dequantized(%arg0: tensor<136x80xf16>, %arg1: tensor<136x80xi8>, %arg2: tensor<136xf16>) -> tensor<136x136xf32> attributes {heddle.schedule = {knobs = {parts = "0", stages = "2", tile_k = "64", tile_m = "128", tile_n = "128", warps = "4"}, name = "dequantized_mfma"}} {
    %cst = arith.constant 0.000000e+00 : f32
    %0 = bufferization.to_buffer %arg2 read_only : tensor<136xf16> to memref<136xf16>
    %1 = bufferization.to_buffer %arg1 read_only : tensor<136x80xi8> to memref<136x80xi8>
    %2 = bufferization.to_buffer %arg0 read_only : tensor<136x80xf16> to memref<136x80xf16>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<136x136xf32>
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
    tile.kernel "dequantized_kernel" blocks(%c4_4) warps(4) {
    ^bb0(%arg3: index):
      %4 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<1x128x64xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<1x64x128xi8, #gpu.address_space<workgroup>>
      %6 = arith.index_castui %arg3 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %c4_i32 = arith.constant 4 : i32
      %7 = arith.divui %6, %c4_i32 : i32
      %8 = arith.remui %6, %c4_i32 : i32
      %9 = arith.muli %7, %c2_i32 : i32
      %10 = arith.divui %8, %c2_i32 : i32
      %11 = arith.remui %8, %c2_i32 : i32
      %12 = arith.addi %9, %11 : i32
      %13 = arith.index_castui %12 : i32 to index
      %14 = arith.index_castui %10 : i32 to index
      %c128_5 = arith.constant 128 : index
      %15 = arith.muli %13, %c128_5 : index
      %c-1 = arith.constant -1 : index
      %16 = arith.muli %15, %c-1 overflow<nsw> : index
      %c136_6 = arith.constant 136 : index
      %17 = arith.addi %16, %c136_6 : index
      %18 = arith.minsi %17, %c128_5 : index
      %19 = arith.muli %14, %c128_5 : index
      %20 = arith.muli %19, %c-1 overflow<nsw> : index
      %21 = arith.addi %20, %c136_6 : index
      %22 = arith.minsi %21, %c128_5 : index
      %cst_7 = arith.constant dense<0.000000e+00> : vector<128x128xf32>
      %c0 = arith.constant 0 : index
      %c80 = arith.constant 80 : index
      %c64 = arith.constant 64 : index
      %23 = tile.load %0[%19] bounds[%c64, %22] {buffer, dims = array<i64: -1, 0>, minor_dim = 1 : i64, width = 8 : i64} : memref<136xf16>, vector<64x128xf16>
      %24 = arith.muli %c0, %c-1 overflow<nsw> : index
      %25 = arith.addi %24, %c80 : index
      %26 = arith.minsi %25, %c64 : index
      %27 = tile.load %2[%15, %c0] bounds[%18, %26] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16>, vector<128x64xf16>
      %28 = arith.muli %c0, %c-1 overflow<nsw> : index
      %29 = arith.addi %28, %c80 : index
      %30 = arith.minsi %29, %c64 : index
      %31 = tile.load %1[%19, %c0] bounds[%30, %22] {buffer, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 16 : i64} : memref<136x80xi8>, vector<64x128xi8>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_8 = arith.constant 0 : i32
      %32:5 = scf.for %arg4 = %c0 to %c80 step %c64 iter_args(%arg5 = %cst_7, %arg6 = %c0_i32, %arg7 = %c0_i32_8, %arg8 = %27, %arg9 = %31) -> (vector<128x128xf32>, i32, i32, vector<128x64xf16>, vector<64x128xi8>) {
        %c1_i32 = arith.constant 1 : i32
        %34 = arith.addi %arg6, %c1_i32 : i32
        %c0_i32_9 = arith.constant 0 : i32
        %35 = arith.andi %34, %c0_i32_9 : i32
        tile.acquire %4[%arg7] : memref<1x128x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg8, %4[%arg7] : memref<1x128x64xf16, #gpu.address_space<workgroup>>, vector<128x64xf16>
        tile.acquire %5[%arg7] : memref<1x64x128xi8, #gpu.address_space<workgroup>>
        tile.write %arg9, %5[%arg7] : memref<1x64x128xi8, #gpu.address_space<workgroup>>, vector<64x128xi8>
        tile.wait %4, %5 : memref<1x128x64xf16, #gpu.address_space<workgroup>>, memref<1x64x128xi8, #gpu.address_space<workgroup>>
        %36 = arith.addi %arg4, %c64 : index
        %37 = arith.muli %36, %c-1 overflow<nsw> : index
        %38 = arith.addi %37, %c80 : index
        %39 = arith.minsi %38, %c64 : index
        %c-64 = arith.constant -64 : index
        %40 = arith.addi %36, %c-64 : index
        %c64_10 = arith.constant 64 : index
        %41 = arith.cmpi ne, %40, %c64_10 : index
        %42 = tile.load %2[%15, %36] bounds[%18, %39] if %41 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16>, vector<128x64xf16>
        %43 = arith.muli %36, %c-1 overflow<nsw> : index
        %44 = arith.addi %43, %c80 : index
        %45 = arith.minsi %44, %c64 : index
        %c-64_11 = arith.constant -64 : index
        %46 = arith.addi %36, %c-64_11 : index
        %c64_12 = arith.constant 64 : index
        %47 = arith.cmpi ne, %46, %c64_12 : index
        %48 = tile.load %1[%19, %36] bounds[%45, %22] if %47 {buffer, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 16 : i64} : memref<136x80xi8>, vector<64x128xi8>
        %49 = arith.muli %arg4, %c-1 overflow<nsw> : index
        %50 = arith.addi %49, %c80 : index
        %51 = arith.minsi %50, %c64 : index
        %52 = tile.read %4[%arg6] at [0, 0] : memref<1x128x64xf16, #gpu.address_space<workgroup>>, vector<128x64xf16>
        %53 = tile.read %5[%arg6] at [0, 0] : memref<1x64x128xi8, #gpu.address_space<workgroup>>, vector<64x128xi8>
        %54 = arith.sitofp %53 : vector<64x128xi8> to vector<64x128xf16>
        %55 = arith.mulf %54, %23 : vector<64x128xf16>
        %56 = tile.coordinate 0 : vector<64x128xindex>
        %57 = arith.index_cast %56 : vector<64x128xindex> to vector<64x128xi32>
        %58 = arith.index_cast %51 : index to i32
        %59 = vector.broadcast %58 : i32 to vector<64x128xi32>
        %60 = arith.cmpi slt, %57, %59 : vector<64x128xi32>
        %cst_13 = arith.constant dense<0.000000e+00> : vector<64x128xf16>
        %61 = arith.select %60, %55, %cst_13 {heddle.past_end} : vector<64x128xi1>, vector<64x128xf16>
        %62 = tile.mma "mfma.m32n32k8x2.f16.f16.f32.swapped" %52, %61, %arg5 warps [1, 4] : vector<128x64xf16>, vector<64x128xf16> into vector<128x128xf32>
        tile.release %4[%arg6] : memref<1x128x64xf16, #gpu.address_space<workgroup>>
        tile.release %5[%arg6] : memref<1x64x128xi8, #gpu.address_space<workgroup>>
        scf.yield %62, %35, %arg6, %42, %48 : vector<128x128xf32>, i32, i32, vector<128x64xf16>, vector<64x128xi8>
      }
      %33 = tile.exchange %32#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %33, %alloc[%15, %19] bounds[%18, %22] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<136x136xf32> to tensor<136x136xf32>
    return %3 : tensor<136x136xf32>
  }
}
