module attributes {heddle.target = "sm_90a"} {
  func.func @attention(%arg0: tensor<2x72x64xf16>, %arg1: tensor<2x72x64xf16>, %arg2: tensor<2x72x64xf16>) -> tensor<2x72x64xf16> attributes {heddle.schedule = {knobs = {narrow_weights = "false", stages = "2", tile_m = "128", tile_n = "128", warps = "8"}, name = "attention_wgmma"}} {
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
    %c2_7 = arith.constant 2 : index
    %c64_8 = arith.constant 64 : index
    %c72_9 = arith.constant 72 : index
    %c72_10 = arith.constant 72 : index
    %c2_11 = arith.constant 2 : index
    %c64_12 = arith.constant 64 : index
    tile.kernel "attention_kernel" blocks(%c2_6) warps(8) attributes {producer_registers = 40 : i64} {
    ^bb0(%arg3: index):
      %4 = tile.ring "B" {minor_dim = 1 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 0 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<2x64x128xf16, #gpu.address_space<workgroup>>
      %6 = arith.index_castui %arg3 : index to i32
      %c0 = arith.constant 0 : index
      %c72_13 = arith.constant 72 : index
      %c2_i32 = arith.constant 2 : i32
      %7 = arith.remui %6, %c2_i32 : i32
      %8 = arith.index_castui %7 : i32 to index
      %c64_14 = arith.constant 64 : index
      %9 = tile.load %2[%8, %c0, %c0] bounds[%c72_13, %c64_14] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
      %c128_15 = arith.constant 128 : index
      %cst_16 = arith.constant dense<-3.40282347E+38> : vector<128x1xf32>
      %cst_17 = arith.constant dense<0.000000e+00> : vector<128x1xf32>
      %cst_18 = arith.constant dense<0.000000e+00> : vector<128x64xf32>
      %c0_i32 = arith.constant 0 : i32
      tile.acquire %5[%c0_i32] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
      %10 = arith.subi %c72_2, %c0 : index
      %11 = arith.minsi %10, %c128_15 : index
      tile.copy %1[%8, %c0, %c0] bounds[%c64_14, %11] tma[%c64_8, %c72_9] to %5[%c0_i32] {dims = array<i64: 2, 1>, l2_promotion = 128 : i64, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x64x128xf16, #gpu.address_space<workgroup>>
      tile.acquire %4[%c0_i32] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %12 = arith.subi %c72_2, %c0 : index
      %13 = arith.minsi %12, %c128_15 : index
      tile.copy %0[%8, %c0, %c0] bounds[%13, %c64_14] tma[%c72_10, %c64_12] to %4[%c0_i32] {dims = array<i64: 1, 2>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %c0_i32_19 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %14:5 = scf.for %arg4 = %c0 to %c72_13 step %c128_15 iter_args(%arg5 = %cst_16, %arg6 = %cst_17, %arg7 = %cst_18, %arg8 = %c0_i32_19, %arg9 = %c1_i32) -> (vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32) {
        %c1_i32_21 = arith.constant 1 : i32
        %21 = arith.addi %arg8, %c1_i32_21 : i32
        %c1_i32_22 = arith.constant 1 : i32
        %22 = arith.andi %21, %c1_i32_22 : i32
        %c1_i32_23 = arith.constant 1 : i32
        %23 = arith.xori %arg8, %c1_i32_23 : i32
        tile.wait %5[%arg8] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
        tile.wait %4[%arg8] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        %24 = arith.addi %arg4, %c128_15 : index
        %25 = arith.cmpi slt, %24, %c72_13 : index
        scf.if %25 {
          tile.acquire %5[%23] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
          %61 = arith.subi %c72_2, %24 : index
          %62 = arith.minsi %61, %c128_15 : index
          tile.copy %1[%8, %24, %c0] bounds[%c64_14, %62] tma[%c64_8, %c72_9] to %5[%23] {dims = array<i64: 2, 1>, l2_promotion = 128 : i64, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x64x128xf16, #gpu.address_space<workgroup>>
        }
        %26 = arith.cmpi slt, %24, %c72_13 : index
        scf.if %26 {
          tile.acquire %4[%23] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
          %61 = arith.subi %c72_2, %24 : index
          %62 = arith.minsi %61, %c128_15 : index
          tile.copy %0[%8, %24, %c0] bounds[%62, %c64_14] tma[%c72_10, %c64_12] to %4[%23] {dims = array<i64: 1, 2>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>>
        }
        %27 = arith.subi %c72_2, %arg4 : index
        %28 = arith.minsi %27, %c128_15 : index
        %cst_24 = arith.constant dense<0.000000e+00> : vector<128x128xf32>
        %29 = tile.wgmma "m64k16.f16.f16.f32" %9, %5[%arg8], %cst_24 warpgroups [2, 1] : vector<128x64xf16>, memref<2x64x128xf16, #gpu.address_space<workgroup>> into vector<128x128xf32>
        tile.release %5[%arg8] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
        %30 = tile.coordinate 0 : vector<128x128xindex>
        %cst_25 = arith.constant dense<0> : vector<128x128xindex>
        %31 = arith.addi %30, %cst_25 : vector<128x128xindex>
        %32 = tile.coordinate 1 : vector<128x128xindex>
        %33 = vector.broadcast %arg4 : index to vector<128x128xindex>
        %34 = arith.addi %32, %33 : vector<128x128xindex>
        %35 = arith.cmpi sgt, %34, %31 : vector<128x128xindex>
        %cst_26 = arith.constant dense<0xFF800000> : vector<128x128xf32>
        %36 = arith.index_cast %32 : vector<128x128xindex> to vector<128x128xi32>
        %37 = arith.index_cast %28 : index to i32
        %38 = vector.broadcast %37 : i32 to vector<128x128xi32>
        %39 = arith.cmpi slt, %36, %38 : vector<128x128xi32>
        %40 = arith.select %35, %cst_26, %29 : vector<128x128xi1>, vector<128x128xf32>
        %41 = arith.select %39, %40, %cst_26 : vector<128x128xi1>, vector<128x128xf32>
        %42 = tile.reduce %41 {maximum} : vector<128x128xf32> to vector<128x1xf32>
        %cst_27 = arith.constant dense<0.180336878> : vector<128x1xf32>
        %43 = math.absf %42 : vector<128x1xf32>
        %cst_28 = arith.constant dense<0x4CB17218> : vector<128x1xf32>
        %44 = arith.cmpf olt, %43, %cst_28 : vector<128x1xf32>
        %cst_29 = arith.constant dense<2.500000e-01> : vector<128x1xf32>
        %45 = arith.select %44, %cst_27, %cst_29 : vector<128x1xi1>, vector<128x1xf32>
        %46 = arith.mulf %42, %45 : vector<128x1xf32>
        %47 = arith.maxnumf %arg5, %46 : vector<128x1xf32>
        %48 = vector.broadcast %45 : vector<128x1xf32> to vector<128x128xf32>
        %49 = arith.negf %47 : vector<128x1xf32>
        %50 = vector.broadcast %49 : vector<128x1xf32> to vector<128x128xf32>
        %51 = math.fma %41, %48, %50 : vector<128x128xf32>
        %52 = math.exp2 %51 fastmath<afn> : vector<128x128xf32>
        %53 = arith.subf %arg5, %47 : vector<128x1xf32>
        %54 = math.exp2 %53 fastmath<afn> : vector<128x1xf32>
        %55 = tile.reduce %52 : vector<128x128xf32> to vector<128x1xf32>
        %56 = math.fma %arg6, %54, %55 : vector<128x1xf32>
        %57 = arith.truncf %52 : vector<128x128xf32> to vector<128x128xf16>
        %58 = vector.broadcast %54 : vector<128x1xf32> to vector<128x64xf32>
        %59 = arith.mulf %arg7, %58 : vector<128x64xf32>
        %60 = tile.wgmma "m64k16.f16.f16.f32" %57, %4[%arg8], %59 warpgroups [2, 1] : vector<128x128xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>> into vector<128x64xf32>
        tile.release %4[%arg8] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        scf.yield %47, %56, %60, %22, %arg8 : vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32
      }
      %cst_20 = arith.constant dense<1.000000e+00> : vector<128x1xf32>
      %15 = arith.divf %cst_20, %14#1 : vector<128x1xf32>
      %16 = vector.broadcast %15 : vector<128x1xf32> to vector<128x64xf32>
      %17 = arith.mulf %14#2, %16 : vector<128x64xf32>
      %18 = arith.addf %cst_18, %17 : vector<128x64xf32>
      %19 = arith.truncf %18 : vector<128x64xf32> to vector<128x64xf16>
      %20 = tile.exchange %19 {minor_dim = 1 : i64, width = 8 : i64} : vector<128x64xf16>
      tile.store %20, %alloc[%8, %c0, %c0] bounds[%c72_13, %c64_14] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x72x64xf16> to tensor<2x72x64xf16>
    return %3 : tensor<2x72x64xf16>
  }
}
