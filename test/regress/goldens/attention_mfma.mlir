module attributes {heddle.target = "gfx942"} {
  func.func @attention(%arg0: tensor<2x72x64xf16>, %arg1: tensor<2x72x64xf16>, %arg2: tensor<2x72x64xf16>) -> tensor<2x72x64xf16> attributes {heddle.schedule = {knobs = {narrow_weights = "false", peel = "true", stages = "2", tile_m = "128", tile_n = "64", warps = "4"}, name = "attention_mfma"}} {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.250000e-01 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %0 = bufferization.to_buffer %arg2 read_only : tensor<2x72x64xf16> to memref<2x72x64xf16>
    %1 = bufferization.to_buffer %arg1 read_only : tensor<2x72x64xf16> to memref<2x72x64xf16>
    %2 = bufferization.to_buffer %arg0 read_only : tensor<2x72x64xf16> to memref<2x72x64xf16>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<2x72x64xf16>
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c1_2 = arith.constant 1 : index
    %c2_3 = arith.constant 2 : index
    %c72 = arith.constant 72 : index
    %c128 = arith.constant 128 : index
    %c1_4 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %c64_5 = arith.constant 64 : index
    %c1_6 = arith.constant 1 : index
    %c2_7 = arith.constant 2 : index
    tile.kernel "attention_kernel" blocks(%c2_7) warps(4) {
    ^bb0(%arg3: index):
      %4 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 4, 8, 16, 32, 8, 16>} : memref<1x64x64xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<1x64x64xf16, #gpu.address_space<workgroup>>
      %6 = arith.index_castui %arg3 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %7 = arith.remui %6, %c2_i32 : i32
      %8 = arith.index_castui %7 : i32 to index
      %c0 = arith.constant 0 : index
      %c64_8 = arith.constant 64 : index
      %cst_9 = arith.constant dense<0.000000e+00> : vector<128x64xf32>
      %cst_10 = arith.constant dense<-3.40282347E+38> : vector<128x1xf32>
      %cst_11 = arith.constant dense<0.000000e+00> : vector<128x1xf32>
      %c72_12 = arith.constant 72 : index
      %9 = tile.load %2[%8, %c0, %c0] bounds[%c72_12, %c64_8] {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
      %c-1 = arith.constant -1 : index
      %10 = arith.muli %c0, %c-1 overflow<nsw> : index
      %11 = arith.addi %10, %c72_12 : index
      %12 = arith.minsi %11, %c64_8 : index
      %13 = tile.load %1[%8, %c0, %c0] bounds[%c64_8, %12] {buffer, dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
      %c-1_13 = arith.constant -1 : index
      %14 = arith.muli %c0, %c-1_13 overflow<nsw> : index
      %15 = arith.addi %14, %c72_12 : index
      %16 = arith.minsi %15, %c64_8 : index
      %17 = tile.load %0[%8, %c0, %c0] bounds[%16, %c64_8] {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_14 = arith.constant 0 : i32
      %18:7 = scf.for %arg4 = %c0 to %c72_12 step %c64_8 iter_args(%arg5 = %cst_10, %arg6 = %cst_11, %arg7 = %cst_9, %arg8 = %c0_i32, %arg9 = %c0_i32_14, %arg10 = %13, %arg11 = %17) -> (vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32, vector<64x64xf16>, vector<64x64xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %25 = arith.addi %arg8, %c1_i32 : i32
        %c0_i32_16 = arith.constant 0 : i32
        %26 = arith.andi %25, %c0_i32_16 : i32
        tile.acquire %5[%arg9] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg10, %5[%arg9] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        tile.acquire %4[%arg9] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg11, %4[%arg9] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        tile.wait %5, %4 : memref<1x64x64xf16, #gpu.address_space<workgroup>>, memref<1x64x64xf16, #gpu.address_space<workgroup>>
        %27 = arith.addi %arg4, %c64_8 : index
        %c-1_17 = arith.constant -1 : index
        %28 = arith.muli %27, %c-1_17 overflow<nsw> : index
        %29 = arith.addi %28, %c72_12 : index
        %30 = arith.minsi %29, %c64_8 : index
        %c-64 = arith.constant -64 : index
        %31 = arith.addi %27, %c-64 : index
        %c64_18 = arith.constant 64 : index
        %32 = arith.cmpi ne, %31, %c64_18 : index
        %33 = tile.load %1[%8, %27, %c0] bounds[%c64_8, %30] if %32 {buffer, dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
        %c-1_19 = arith.constant -1 : index
        %34 = arith.muli %27, %c-1_19 overflow<nsw> : index
        %35 = arith.addi %34, %c72_12 : index
        %36 = arith.minsi %35, %c64_8 : index
        %c-64_20 = arith.constant -64 : index
        %37 = arith.addi %27, %c-64_20 : index
        %c64_21 = arith.constant 64 : index
        %38 = arith.cmpi ne, %37, %c64_21 : index
        %39 = tile.load %0[%8, %27, %c0] bounds[%36, %c64_8] if %38 {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
        %c-1_22 = arith.constant -1 : index
        %40 = arith.muli %arg4, %c-1_22 overflow<nsw> : index
        %41 = arith.addi %40, %c72_12 : index
        %42 = arith.minsi %41, %c64_8 : index
        %43 = tile.read %5[%arg8] at [0, 0] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        %44 = tile.mma "mfma.m32n32k8x2.f16.f16.f32.swapped" %9, %43, %cst_9 warps [4, 1] : vector<128x64xf16>, vector<64x64xf16> into vector<128x64xf32>
        tile.release %5[%arg8] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        %45 = tile.coordinate 0 : vector<128x64xindex>
        %46 = tile.coordinate 1 : vector<128x64xindex>
        %47 = vector.broadcast %arg4 : index to vector<128x64xindex>
        %48 = arith.addi %47, %46 : vector<128x64xindex>
        %49 = arith.cmpi sgt, %48, %45 : vector<128x64xindex>
        %cst_23 = arith.constant dense<0xFF800000> : vector<128x64xf32>
        %50 = arith.index_cast %46 : vector<128x64xindex> to vector<128x64xi32>
        %51 = arith.index_cast %42 : index to i32
        %52 = vector.broadcast %51 : i32 to vector<128x64xi32>
        %53 = arith.cmpi slt, %50, %52 : vector<128x64xi32>
        %54 = arith.select %49, %cst_23, %44 : vector<128x64xi1>, vector<128x64xf32>
        %55 = arith.select %53, %54, %cst_23 : vector<128x64xi1>, vector<128x64xf32>
        %56 = tile.reduce %55 along 1 : vector<128x64xf32> to vector<128x1xf32> {
        ^bb0(%arg12: f32, %arg13: f32):
          %76 = arith.maxnumf %arg12, %arg13 : f32
          tile.yield %76 : f32
        }
        %cst_24 = arith.constant dense<0.180336878> : vector<128x1xf32>
        %57 = math.absf %56 : vector<128x1xf32>
        %cst_25 = arith.constant dense<0x4CB17218> : vector<128x1xf32>
        %58 = arith.cmpf olt, %57, %cst_25 : vector<128x1xf32>
        %cst_26 = arith.constant dense<2.500000e-01> : vector<128x1xf32>
        %59 = arith.select %58, %cst_24, %cst_26 : vector<128x1xi1>, vector<128x1xf32>
        %60 = arith.mulf %56, %59 : vector<128x1xf32>
        %61 = arith.maxnumf %arg5, %60 : vector<128x1xf32>
        %62 = vector.broadcast %59 : vector<128x1xf32> to vector<128x64xf32>
        %63 = arith.negf %61 : vector<128x1xf32>
        %64 = vector.broadcast %63 : vector<128x1xf32> to vector<128x64xf32>
        %65 = math.fma %55, %62, %64 : vector<128x64xf32>
        %66 = math.exp2 %65 fastmath<afn> : vector<128x64xf32>
        %67 = arith.subf %arg5, %61 : vector<128x1xf32>
        %68 = math.exp2 %67 fastmath<afn> : vector<128x1xf32>
        %69 = tile.reduce %66 along 1 : vector<128x64xf32> to vector<128x1xf32> {
        ^bb0(%arg12: f32, %arg13: f32):
          %76 = arith.addf %arg12, %arg13 : f32
          tile.yield %76 : f32
        }
        %70 = math.fma %arg6, %68, %69 : vector<128x1xf32>
        %71 = arith.truncf %66 : vector<128x64xf32> to vector<128x64xf16>
        %72 = vector.broadcast %68 : vector<128x1xf32> to vector<128x64xf32>
        %73 = arith.mulf %arg7, %72 : vector<128x64xf32>
        %74 = tile.read %4[%arg8] at [0, 0] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        %75 = tile.mma "mfma.m32n32k8.f16.f16.f32.swapped" %71, %74, %73 warps [4, 1] : vector<128x64xf16>, vector<64x64xf16> into vector<128x64xf32>
        tile.release %4[%arg8] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        scf.yield %61, %70, %75, %26, %arg8, %33, %39 : vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32, vector<64x64xf16>, vector<64x64xf16>
      }
      %cst_15 = arith.constant dense<1.000000e+00> : vector<128x1xf32>
      %19 = arith.divf %cst_15, %18#1 : vector<128x1xf32>
      %20 = vector.broadcast %19 : vector<128x1xf32> to vector<128x64xf32>
      %21 = arith.mulf %18#2, %20 : vector<128x64xf32>
      %22 = arith.addf %cst_9, %21 : vector<128x64xf32>
      %23 = arith.truncf %22 : vector<128x64xf32> to vector<128x64xf16>
      %24 = tile.exchange %23 {minor_dim = 1 : i64, width = 8 : i64} : vector<128x64xf16>
      tile.store %24, %alloc[%8, %c0, %c0] bounds[%c72_12, %c64_8] {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x72x64xf16> to tensor<2x72x64xf16>
    return %3 : tensor<2x72x64xf16>
  }
}
