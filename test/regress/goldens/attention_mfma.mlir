module attributes {heddle.target = "gfx942"} {
  func.func @attention(%arg0: tensor<2x72x64xf16>, %arg1: tensor<2x72x64xf16>, %arg2: tensor<2x72x64xf16>) -> tensor<2x72x64xf16> attributes {heddle.schedule = {knobs = {narrow_weights = "false", stages = "2", tile_m = "128", tile_n = "64", warps = "4"}, name = "attention_mfma"}} {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.250000e-01 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %0 = bufferization.to_buffer %arg2 read_only : tensor<2x72x64xf16> to memref<2x72x64xf16>
    %1 = bufferization.to_buffer %arg1 read_only : tensor<2x72x64xf16> to memref<2x72x64xf16>
    %2 = bufferization.to_buffer %arg0 read_only : tensor<2x72x64xf16> to memref<2x72x64xf16>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x72x64xf16>
    %c2 = arith.constant 2 : index
    %c72 = arith.constant 72 : index
    %c72_2 = arith.constant 72 : index
    %c64 = arith.constant 64 : index
    %c64_3 = arith.constant 64 : index
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    %c1_4 = arith.constant 1 : index
    %c1_5 = arith.constant 1 : index
    %c2_6 = arith.constant 2 : index
    tile.kernel "attention_kernel" blocks(%c2_6) warps(4) {
    ^bb0(%arg3: index):
      %4 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 4, 8, 16, 32, 8, 16>} : memref<1x64x64xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<1x64x64xf16, #gpu.address_space<workgroup>>
      %6 = arith.index_castui %arg3 : index to i32
      %c0 = arith.constant 0 : index
      %c72_7 = arith.constant 72 : index
      %c2_i32 = arith.constant 2 : i32
      %7 = arith.remui %6, %c2_i32 : i32
      %8 = arith.index_castui %7 : i32 to index
      %c64_8 = arith.constant 64 : index
      %9 = tile.load %2[%8, %c0, %c0] bounds[%c72_7, %c64_8] {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
      %cst_9 = arith.constant dense<-3.40282347E+38> : vector<128x1xf32>
      %cst_10 = arith.constant dense<0.000000e+00> : vector<128x1xf32>
      %cst_11 = arith.constant dense<0.000000e+00> : vector<128x64xf32>
      %10 = arith.subi %c72_2, %c0 : index
      %11 = arith.minsi %10, %c64_8 : index
      %12 = tile.load %1[%8, %c0, %c0] bounds[%c64_8, %11] {buffer, dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
      %13 = arith.subi %c72_2, %c0 : index
      %14 = arith.minsi %13, %c64_8 : index
      %15 = tile.load %0[%8, %c0, %c0] bounds[%14, %c64_8] {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_12 = arith.constant 0 : i32
      %16:7 = scf.for %arg4 = %c0 to %c72_7 step %c64_8 iter_args(%arg5 = %cst_9, %arg6 = %cst_10, %arg7 = %cst_11, %arg8 = %c0_i32, %arg9 = %c0_i32_12, %arg10 = %12, %arg11 = %15) -> (vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32, vector<64x64xf16>, vector<64x64xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %23 = arith.addi %arg8, %c1_i32 : i32
        %c0_i32_14 = arith.constant 0 : i32
        %24 = arith.andi %23, %c0_i32_14 : i32
        tile.acquire %5[%arg9] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg10, %5[%arg9] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        tile.acquire %4[%arg9] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg11, %4[%arg9] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        tile.wait %5, %4 : memref<1x64x64xf16, #gpu.address_space<workgroup>>, memref<1x64x64xf16, #gpu.address_space<workgroup>>
        %25 = arith.addi %arg4, %c64_8 : index
        %26 = arith.subi %c72_2, %25 : index
        %27 = arith.minsi %26, %c64_8 : index
        %28 = arith.cmpi slt, %25, %c72_7 : index
        %29 = tile.load %1[%8, %25, %c0] bounds[%c64_8, %27] if %28 {buffer, dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
        %30 = arith.subi %c72_2, %25 : index
        %31 = arith.minsi %30, %c64_8 : index
        %32 = arith.cmpi slt, %25, %c72_7 : index
        %33 = tile.load %0[%8, %25, %c0] bounds[%31, %c64_8] if %32 {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
        %34 = arith.subi %c72_2, %arg4 : index
        %35 = arith.minsi %34, %c64_8 : index
        %36 = tile.read %5[%arg8] at [0, 0] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        %37 = tile.mma "mfma.m32n32k8x2.f16.f16.f32.swapped" %9, %36, %cst_11 warps [4, 1] : vector<128x64xf16>, vector<64x64xf16> into vector<128x64xf32>
        tile.release %5[%arg8] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        %cst_15 = arith.constant dense<1.250000e-01> : vector<128x64xf32>
        %38 = arith.mulf %37, %cst_15 : vector<128x64xf32>
        %39 = tile.coordinate 0 : vector<128x64xindex>
        %cst_16 = arith.constant dense<0> : vector<128x64xindex>
        %40 = arith.addi %39, %cst_16 : vector<128x64xindex>
        %41 = tile.coordinate 1 : vector<128x64xindex>
        %42 = vector.broadcast %arg4 : index to vector<128x64xindex>
        %43 = arith.addi %41, %42 : vector<128x64xindex>
        %44 = arith.cmpi sgt, %43, %40 : vector<128x64xindex>
        %cst_17 = arith.constant dense<0xFF800000> : vector<128x64xf32>
        %45 = arith.select %44, %cst_17, %38 : vector<128x64xi1>, vector<128x64xf32>
        %46 = arith.index_cast %41 : vector<128x64xindex> to vector<128x64xi32>
        %47 = arith.index_cast %35 : index to i32
        %48 = vector.broadcast %47 : i32 to vector<128x64xi32>
        %49 = arith.cmpi slt, %46, %48 : vector<128x64xi32>
        %50 = arith.select %49, %45, %cst_17 : vector<128x64xi1>, vector<128x64xf32>
        %51 = tile.reduce %50 {maximum} : vector<128x64xf32> to vector<128x1xf32>
        %52 = arith.maxnumf %arg5, %51 : vector<128x1xf32>
        %53 = vector.broadcast %52 : vector<128x1xf32> to vector<128x64xf32>
        %54 = arith.subf %50, %53 : vector<128x64xf32>
        %cst_18 = arith.constant dense<1.44269502> : vector<128x64xf32>
        %55 = arith.mulf %54, %cst_18 : vector<128x64xf32>
        %56 = math.exp2 %55 fastmath<afn> : vector<128x64xf32>
        %57 = arith.subf %arg5, %52 : vector<128x1xf32>
        %cst_19 = arith.constant dense<1.44269502> : vector<128x1xf32>
        %58 = arith.mulf %57, %cst_19 : vector<128x1xf32>
        %59 = math.exp2 %58 fastmath<afn> : vector<128x1xf32>
        %60 = tile.reduce %56 : vector<128x64xf32> to vector<128x1xf32>
        %61 = math.fma %arg6, %59, %60 : vector<128x1xf32>
        %62 = arith.truncf %56 : vector<128x64xf32> to vector<128x64xf16>
        %63 = tile.read %4[%arg8] at [0, 0] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        %64 = vector.broadcast %59 : vector<128x1xf32> to vector<128x64xf32>
        %65 = arith.mulf %arg7, %64 : vector<128x64xf32>
        %66 = tile.mma "mfma.m32n32k8.f16.f16.f32.swapped" %62, %63, %65 warps [4, 1] : vector<128x64xf16>, vector<64x64xf16> into vector<128x64xf32>
        tile.release %4[%arg8] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        scf.yield %52, %61, %66, %24, %arg8, %29, %33 : vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32, vector<64x64xf16>, vector<64x64xf16>
      }
      %cst_13 = arith.constant dense<1.000000e+00> : vector<128x1xf32>
      %17 = arith.divf %cst_13, %16#1 : vector<128x1xf32>
      %18 = vector.broadcast %17 : vector<128x1xf32> to vector<128x64xf32>
      %19 = arith.mulf %16#2, %18 : vector<128x64xf32>
      %20 = arith.addf %cst_11, %19 : vector<128x64xf32>
      %21 = arith.truncf %20 : vector<128x64xf32> to vector<128x64xf16>
      %22 = tile.exchange %21 {minor_dim = 1 : i64, width = 8 : i64} : vector<128x64xf16>
      tile.store %22, %alloc[%8, %c0, %c0] bounds[%c72_7, %c64_8] {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x72x64xf16> to tensor<2x72x64xf16>
    return %3 : tensor<2x72x64xf16>
  }
}
