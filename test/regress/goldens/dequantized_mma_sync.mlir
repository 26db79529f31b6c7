module attributes {heddle.target = "sm_80"} {
  func.func @dequantized(%arg0: tensor<136x80xf16>, %arg1: tensor<136x80xi8>, %arg2: tensor<136xf16>) -> tensor<136x136xf32> attributes {heddle.schedule = {knobs = {parts = "0", stages = "4", tile_k = "32", tile_m = "128", tile_n = "128", warps = "4"}, name = "dequantized_mma_sync"}} {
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
      %4 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16>} : memref<4x128x32xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 0, 16>} : memref<4x32x128xi8, #gpu.address_space<workgroup>>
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
      %c32 = arith.constant 32 : index
      %23 = tile.load %0[%19] bounds[%c32, %22] {dims = array<i64: -1, 0>, minor_dim = 1 : i64, width = 8 : i64} : memref<136xf16>, vector<32x128xf16>
      %c0_i32 = arith.constant 0 : i32
      %24 = arith.muli %c0, %c-1 overflow<nsw> : index
      %25 = arith.addi %24, %c80 : index
      %26 = arith.minsi %25, %c32 : index
      tile.acquire %4[%c0_i32] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
      tile.copy %2[%15, %c0] bounds[%18, %26] to %4[%c0_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16>, memref<4x128x32xf16, #gpu.address_space<workgroup>>
      %27 = arith.muli %c0, %c-1 overflow<nsw> : index
      %28 = arith.addi %27, %c80 : index
      %29 = arith.minsi %28, %c32 : index
      tile.acquire %5[%c0_i32] : memref<4x32x128xi8, #gpu.address_space<workgroup>>
      tile.copy %1[%19, %c0] bounds[%29, %22] to %5[%c0_i32] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 16 : i64} : memref<136x80xi8>, memref<4x32x128xi8, #gpu.address_space<workgroup>>
      tile.commit
      %c32_8 = arith.constant 32 : index
      %c1_i32 = arith.constant 1 : i32
      %30 = arith.muli %c32_8, %c-1 overflow<nsw> : index
      %31 = arith.addi %30, %c80 : index
      %32 = arith.minsi %31, %c32 : index
      tile.acquire %4[%c1_i32] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
      tile.copy %2[%15, %c32_8] bounds[%18, %32] to %4[%c1_i32] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16>, memref<4x128x32xf16, #gpu.address_space<workgroup>>
      %33 = arith.muli %c32_8, %c-1 overflow<nsw> : index
      %34 = arith.addi %33, %c80 : index
      %35 = arith.minsi %34, %c32 : index
      tile.acquire %5[%c1_i32] : memref<4x32x128xi8, #gpu.address_space<workgroup>>
      tile.copy %1[%19, %c32_8] bounds[%35, %22] to %5[%c1_i32] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 16 : i64} : memref<136x80xi8>, memref<4x32x128xi8, #gpu.address_space<workgroup>>
      tile.commit
      %c64 = arith.constant 64 : index
      %c2_i32_9 = arith.constant 2 : i32
      %36 = arith.muli %c64, %c-1 overflow<nsw> : index
      %37 = arith.addi %36, %c80 : index
      %38 = arith.minsi %37, %c32 : index
      tile.acquire %4[%c2_i32_9] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
      tile.copy %2[%15, %c64] bounds[%18, %38] to %4[%c2_i32_9] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16>, memref<4x128x32xf16, #gpu.address_space<workgroup>>
      %39 = arith.muli %c64, %c-1 overflow<nsw> : index
      %40 = arith.addi %39, %c80 : index
      %41 = arith.minsi %40, %c32 : index
      tile.acquire %5[%c2_i32_9] : memref<4x32x128xi8, #gpu.address_space<workgroup>>
      tile.copy %1[%19, %c64] bounds[%41, %22] to %5[%c2_i32_9] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 16 : i64} : memref<136x80xi8>, memref<4x32x128xi8, #gpu.address_space<workgroup>>
      tile.commit
      %c0_i32_10 = arith.constant 0 : i32
      %c3_i32 = arith.constant 3 : i32
      %42:3 = scf.for %arg4 = %c0 to %c80 step %c32 iter_args(%arg5 = %cst_7, %arg6 = %c0_i32_10, %arg7 = %c3_i32) -> (vector<128x128xf32>, i32, i32) {
        %c1_i32_11 = arith.constant 1 : i32
        %44 = arith.addi %arg6, %c1_i32_11 : i32
        %c3_i32_12 = arith.constant 3 : i32
        %45 = arith.andi %44, %c3_i32_12 : i32
        tile.wait %4, %5 pending(2) : memref<4x128x32xf16, #gpu.address_space<workgroup>>, memref<4x32x128xi8, #gpu.address_space<workgroup>>
        %c96 = arith.constant 96 : index
        %46 = arith.addi %arg4, %c96 : index
        %47 = arith.muli %46, %c-1 overflow<nsw> : index
        %48 = arith.addi %47, %c80 : index
        %49 = arith.minsi %48, %c32 : index
        %50 = arith.cmpi slt, %46, %c80 : index
        tile.acquire %4[%arg7] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
        tile.copy %2[%15, %46] bounds[%18, %49] if %50 to %4[%arg7] {async, bypass_l1, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x80xf16>, memref<4x128x32xf16, #gpu.address_space<workgroup>>
        %51 = arith.muli %46, %c-1 overflow<nsw> : index
        %52 = arith.addi %51, %c80 : index
        %53 = arith.minsi %52, %c32 : index
        %54 = arith.cmpi slt, %46, %c80 : index
        tile.acquire %5[%arg7] : memref<4x32x128xi8, #gpu.address_space<workgroup>>
        tile.copy %1[%19, %46] bounds[%53, %22] if %54 to %5[%arg7] {async, bypass_l1, dims = array<i64: 1, 0>, minor_dim = 0 : i64, width = 16 : i64} : memref<136x80xi8>, memref<4x32x128xi8, #gpu.address_space<workgroup>>
        tile.commit
        %55 = arith.muli %arg4, %c-1 overflow<nsw> : index
        %56 = arith.addi %55, %c80 : index
        %57 = arith.minsi %56, %c32 : index
        %58 = tile.read %4[%arg6] at [0, 0] : memref<4x128x32xf16, #gpu.address_space<workgroup>>, vector<128x32xf16>
        %59 = tile.read %5[%arg6] at [0, 0] : memref<4x32x128xi8, #gpu.address_space<workgroup>>, vector<32x128xi8>
        %60 = arith.sitofp %59 : vector<32x128xi8> to vector<32x128xf16>
        %61 = arith.mulf %60, %23 : vector<32x128xf16>
        %62 = tile.coordinate 0 : vector<32x128xindex>
        %63 = arith.index_cast %62 : vector<32x128xindex> to vector<32x128xi32>
        %64 = arith.index_cast %57 : index to i32
        %65 = vector.broadcast %64 : i32 to vector<32x128xi32>
        %66 = arith.cmpi slt, %63, %65 : vector<32x128xi32>
        %cst_13 = arith.constant dense<0.000000e+00> : vector<32x128xf16>
        %67 = arith.select %66, %61, %cst_13 {heddle.past_end} : vector<32x128xi1>, vector<32x128xf16>
        %68 = tile.mma "m16n8k16.f16.f16.f32" %58, %67, %arg5 warps [1, 4] : vector<128x32xf16>, vector<32x128xf16> into vector<128x128xf32>
        tile.release %4[%arg6] : memref<4x128x32xf16, #gpu.address_space<workgroup>>
        tile.release %5[%arg6] : memref<4x32x128xi8, #gpu.address_space<workgroup>>
        scf.yield %68, %45, %arg6 : vector<128x128xf32>, i32, i32
      }
      tile.wait %4, %5 pending(0) : memref<4x128x32xf16, #gpu.address_space<workgroup>>, memref<4x32x128xi8, #gpu.address_space<workgroup>>
      %43 = tile.exchange %42#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %43, %alloc[%15, %19] bounds[%18, %22] {dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<136x136xf32> to tensor<136x136xf32>
    return %3 : tensor<136x136xf32>
  }
}
