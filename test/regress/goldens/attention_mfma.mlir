module attributes {heddle.target = "gfx942"} {
  func.func @attention(%arg0: tensor<2x72x64xf16>, %arg1: tensor<2x72x64xf16>, %arg2: tensor<2x72x64xf16>) -> tensor<2x72x64xf16> attributes {heddle.schedule = {knobs = {narrow_weights = "false", peel = "true", stages = "2", tile_m = "128", tile_n = "64", warps = "4"}, name = "attention_mfma"}} {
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
        %c-64 = arith.constant -64 : index
        %28 = arith.addi %25, %c-64 : index
        %c64_15 = arith.constant 64 : index
        %29 = arith.cmpi ne, %28, %c64_15 : index
        %30 = tile.load %1[%8, %25, %c0] bounds[%c64_8, %27] if %29 {buffer, dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
        %31 = arith.subi %c72_2, %25 : index
        %32 = arith.minsi %31, %c64_8 : index
        %c-64_16 = arith.constant -64 : index
        %33 = arith.addi %25, %c-64_16 : index
        %c64_17 = arith.constant 64 : index
        %34 = arith.cmpi ne, %33, %c64_17 : index
        %35 = tile.load %0[%8, %25, %c0] bounds[%32, %c64_8] if %34 {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
        %36 = arith.subi %c72_2, %arg4 : index
        %37 = arith.minsi %36, %c64_8 : index
        %38 = tile.read %5[%arg8] at [0, 0] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        %39 = tile.mma "mfma.m32n32k8x2.f16.f16.f32.swapped" %9, %38, %cst_11 warps [4, 1] : vector<128x64xf16>, vector<64x64xf16> into vector<128x64xf32>
        tile.release %5[%arg8] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        %40 = tile.coordinate 0 : vector<128x64xindex>
        %cst_18 = arith.constant dense<0> : vector<128x64xindex>
        %41 = arith.addi %40, %cst_18 : vector<128x64xindex>
        %42 = tile.coordinate 1 : vector<128x64xindex>
        %43 = vector.broadcast %arg4 : index to vector<128x64xindex>
        %44 = arith.addi %42, %43 : vector<128x64xindex>
        %45 = arith.cmpi sgt, %44, %41 : vector<128x64xindex>
        %cst_19 = arith.constant dense<0xFF800000> : vector<128x64xf32>
        %46 = arith.index_cast %42 : vector<128x64xindex> to vector<128x64xi32>
        %47 = arith.index_cast %37 : index to i32
        %48 = vector.broadcast %47 : i32 to vector<128x64xi32>
        %49 = arith.cmpi slt, %46, %48 : vector<128x64xi32>
        %50 = arith.select %45, %cst_19, %39 : vector<128x64xi1>, vector<128x64xf32>
        %51 = arith.select %49, %50, %cst_19 : vector<128x64xi1>, vector<128x64xf32>
        %52 = tile.reduce %51 {maximum} : vector<128x64xf32> to vector<128x1xf32>
        %cst_20 = arith.constant dense<0.180336878> : vector<128x1xf32>
        %53 = math.absf %52 : vector<128x1xf32>
        %cst_21 = arith.constant dense<0x4CB17218> : vector<128x1xf32>
        %54 = arith.cmpf olt, %53, %cst_21 : vector<128x1xf32>
        %cst_22 = arith.constant dense<2.500000e-01> : vector<128x1xf32>
        %55 = arith.select %54, %cst_20, %cst_22 : vector<128x1xi1>, vector<128x1xf32>
        %56 = arith.mulf %52, %55 : vector<128x1xf32>
        %57 = arith.maxnumf %arg5, %56 : vector<128x1xf32>
        %58 = vector.broadcast %55 : vector<128x1xf32> to vector<128x64xf32>
        %59 = arith.negf %57 : vector<128x1xf32>
        %60 = vector.broadcast %59 : vector<128x1xf32> to vector<128x64xf32>
        %61 = math.fma %51, %58, %60 : vector<128x64xf32>
        %62 = math.exp2 %61 fastmath<afn> : vector<128x64xf32>
        %63 = arith.subf %arg5, %57 : vector<128x1xf32>
        %64 = math.exp2 %63 fastmath<afn> : vector<128x1xf32>
        %65 = tile.reduce %62 : vector<128x64xf32> to vector<128x1xf32>
        %66 = math.fma %arg6, %64, %65 : vector<128x1xf32>
        %67 = arith.truncf %62 : vector<128x64xf32> to vector<128x64xf16>
        %68 = tile.read %4[%arg8] at [0, 0] : memref<1x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        %69 = vector.broadcast %64 : vector<128x1xf32> to vector<128x64xf32>
        %70 = arith.mulf %arg7, %69 : vector<128x64xf32>
        %71 = tile.mma "mfma.m32n32k8.f16.f16.f32.swapped" %67, %68, %70 warps [4, 1] : vector<128x64xf16>, vector<64x64xf16> into vector<128x64xf32>
        tile.release %4[%arg8] : memref<1x64x64xf16, #gpu.address_space<workgroup>>
        scf.yield %57, %66, %71, %24, %arg8, %30, %35 : vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32, vector<64x64xf16>, vector<64x64xf16>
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
