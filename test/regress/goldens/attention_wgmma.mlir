module attributes {heddle.target = "sm_90a"} {
  func.func @attention(%arg0: tensor<2x72x64xf16>, %arg1: tensor<2x72x64xf16>, %arg2: tensor<2x72x64xf16>) -> tensor<2x72x64xf16> attributes {heddle.schedule = {knobs = {narrow_weights = "false", stages = "2", tile_m = "128", tile_n = "128", warps = "8"}, name = "attention_wgmma"}} {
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
    %c2_8 = arith.constant 2 : index
    %c64_9 = arith.constant 64 : index
    %c72_10 = arith.constant 72 : index
    %c72_11 = arith.constant 72 : index
    %c2_12 = arith.constant 2 : index
    %c64_13 = arith.constant 64 : index
    tile.kernel "attention_kernel" blocks(%c2_7) warps(8) attributes {producer_registers = 40 : i64} {
    ^bb0(%arg3: index):
      %4 = tile.ring "B" {minor_dim = 1 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 0 : i64, panel = 64 : i64, swizzle = array<i32>} : memref<2x64x128xf16, #gpu.address_space<workgroup>>
      %6 = arith.index_castui %arg3 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %7 = arith.remui %6, %c2_i32 : i32
      %8 = arith.index_castui %7 : i32 to index
      %c0 = arith.constant 0 : index
      %c128_14 = arith.constant 128 : index
      %cst_15 = arith.constant dense<0.000000e+00> : vector<128x64xf32>
      %cst_16 = arith.constant dense<-3.40282347E+38> : vector<128x1xf32>
      %cst_17 = arith.constant dense<0.000000e+00> : vector<128x1xf32>
      %c72_18 = arith.constant 72 : index
      %c64_19 = arith.constant 64 : index
      %9 = tile.load %2[%8, %c0, %c0] bounds[%c72_18, %c64_19] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
      %c0_i32 = arith.constant 0 : i32
      tile.acquire %5[%c0_i32] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
      %c-1 = arith.constant -1 : index
      %10 = arith.muli %c0, %c-1 overflow<nsw> : index
      %11 = arith.addi %10, %c72_18 : index
      %12 = arith.minsi %11, %c128_14 : index
      tile.copy %1[%8, %c0, %c0] bounds[%c64_19, %12] tma[%c64_9, %c72_10] to %5[%c0_i32] {dims = array<i64: 2, 1>, l2_promotion = 128 : i64, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x64x128xf16, #gpu.address_space<workgroup>>
      tile.acquire %4[%c0_i32] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %c-1_20 = arith.constant -1 : index
      %13 = arith.muli %c0, %c-1_20 overflow<nsw> : index
      %14 = arith.addi %13, %c72_18 : index
      %15 = arith.minsi %14, %c128_14 : index
      tile.copy %0[%8, %c0, %c0] bounds[%15, %c64_19] tma[%c72_11, %c64_13] to %4[%c0_i32] {dims = array<i64: 1, 2>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>>
      %c0_i32_21 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %16:5 = scf.for %arg4 = %c0 to %c72_18 step %c128_14 iter_args(%arg5 = %cst_16, %arg6 = %cst_17, %arg7 = %cst_15, %arg8 = %c0_i32_21, %arg9 = %c1_i32) -> (vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32) {
        %c1_i32_23 = arith.constant 1 : i32
        %23 = arith.addi %arg8, %c1_i32_23 : i32
        %c1_i32_24 = arith.constant 1 : i32
        %24 = arith.andi %23, %c1_i32_24 : i32
        %c1_i32_25 = arith.constant 1 : i32
        %25 = arith.xori %arg8, %c1_i32_25 : i32
        tile.wait %5[%arg8] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
        tile.wait %4[%arg8] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        %26 = arith.addi %arg4, %c128_14 : index
        %27 = arith.cmpi slt, %26, %c72_18 : index
        scf.if %27 {
          tile.acquire %5[%25] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
          %c-1_34 = arith.constant -1 : index
          %61 = arith.muli %26, %c-1_34 overflow<nsw> : index
          %62 = arith.addi %61, %c72_18 : index
          %63 = arith.minsi %62, %c128_14 : index
          tile.copy %1[%8, %26, %c0] bounds[%c64_19, %63] tma[%c64_9, %c72_10] to %5[%25] {dims = array<i64: 2, 1>, l2_promotion = 128 : i64, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x64x128xf16, #gpu.address_space<workgroup>>
        }
        %28 = arith.cmpi slt, %26, %c72_18 : index
        scf.if %28 {
          tile.acquire %4[%25] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
          %c-1_34 = arith.constant -1 : index
          %61 = arith.muli %26, %c-1_34 overflow<nsw> : index
          %62 = arith.addi %61, %c72_18 : index
          %63 = arith.minsi %62, %c128_14 : index
          tile.copy %0[%8, %26, %c0] bounds[%63, %c64_19] tma[%c72_11, %c64_13] to %4[%25] {dims = array<i64: 1, 2>, l2_promotion = 128 : i64, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>>
        }
        %c-1_26 = arith.constant -1 : index
        %29 = arith.muli %arg4, %c-1_26 overflow<nsw> : index
        %30 = arith.addi %29, %c72_18 : index
        %31 = arith.minsi %30, %c128_14 : index
        %cst_27 = arith.constant dense<0.000000e+00> : vector<128x128xf32>
        %result, %token = tile.wgmma "m64k16.f16.f16.f32" %9, %5[%arg8], %cst_27 warpgroups [2, 1] : vector<128x64xf16>, memref<2x64x128xf16, #gpu.address_space<workgroup>> into vector<128x128xf32>
        tile.release %5[%arg8] : memref<2x64x128xf16, #gpu.address_space<workgroup>>
        %32 = tile.coordinate 0 : vector<128x128xindex>
        %33 = tile.coordinate 1 : vector<128x128xindex>
        %34 = vector.broadcast %arg4 : index to vector<128x128xindex>
        %35 = arith.addi %34, %33 : vector<128x128xindex>
        %36 = arith.cmpi sgt, %35, %32 : vector<128x128xindex>
        %cst_28 = arith.constant dense<0xFF800000> : vector<128x128xf32>
        %37 = arith.index_cast %33 : vector<128x128xindex> to vector<128x128xi32>
        %38 = arith.index_cast %31 : index to i32
        %39 = vector.broadcast %38 : i32 to vector<128x128xi32>
        %40 = arith.cmpi slt, %37, %39 : vector<128x128xi32>
        %41 = arith.select %36, %cst_28, %result : vector<128x128xi1>, vector<128x128xf32>
        %42 = arith.select %40, %41, %cst_28 : vector<128x128xi1>, vector<128x128xf32>
        %43 = tile.reduce %42 along 1 : vector<128x128xf32> to vector<128x1xf32> {
        ^bb0(%arg10: f32, %arg11: f32):
          %61 = arith.maxnumf %arg10, %arg11 : f32
          tile.yield %61 : f32
        }
        %cst_29 = arith.constant dense<0.180336878> : vector<128x1xf32>
        %44 = math.absf %43 : vector<128x1xf32>
        %cst_30 = arith.constant dense<0x4CB17218> : vector<128x1xf32>
        %45 = arith.cmpf olt, %44, %cst_30 : vector<128x1xf32>
        %cst_31 = arith.constant dense<2.500000e-01> : vector<128x1xf32>
        %46 = arith.select %45, %cst_29, %cst_31 : vector<128x1xi1>, vector<128x1xf32>
        %47 = arith.mulf %43, %46 : vector<128x1xf32>
        %48 = arith.maxnumf %arg5, %47 : vector<128x1xf32>
        %49 = vector.broadcast %46 : vector<128x1xf32> to vector<128x128xf32>
        %50 = arith.negf %48 : vector<128x1xf32>
        %51 = vector.broadcast %50 : vector<128x1xf32> to vector<128x128xf32>
        %52 = math.fma %42, %49, %51 : vector<128x128xf32>
        %53 = math.exp2 %52 fastmath<afn> : vector<128x128xf32>
        %54 = arith.subf %arg5, %48 : vector<128x1xf32>
        %55 = math.exp2 %54 fastmath<afn> : vector<128x1xf32>
        %56 = tile.reduce %53 along 1 : vector<128x128xf32> to vector<128x1xf32> {
        ^bb0(%arg10: f32, %arg11: f32):
          %61 = arith.addf %arg10, %arg11 : f32
          tile.yield %61 : f32
        }
        %57 = math.fma %arg6, %55, %56 : vector<128x1xf32>
        %58 = arith.truncf %53 : vector<128x128xf32> to vector<128x128xf16>
        %59 = vector.broadcast %55 : vector<128x1xf32> to vector<128x64xf32>
        %60 = arith.mulf %arg7, %59 : vector<128x64xf32>
        %result_32, %token_33 = tile.wgmma "m64k16.f16.f16.f32" %58, %4[%arg8], %60 warpgroups [2, 1] : vector<128x128xf16>, memref<2x128x64xf16, #gpu.address_space<workgroup>> into vector<128x64xf32>
        tile.release %4[%arg8] : memref<2x128x64xf16, #gpu.address_space<workgroup>>
        scf.yield %48, %57, %result_32, %24, %arg8 : vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32
      }
      %cst_22 = arith.constant dense<1.000000e+00> : vector<128x1xf32>
      %17 = arith.divf %cst_22, %16#1 : vector<128x1xf32>
      %18 = vector.broadcast %17 : vector<128x1xf32> to vector<128x64xf32>
      %19 = arith.mulf %16#2, %18 : vector<128x64xf32>
      %20 = arith.addf %cst_15, %19 : vector<128x64xf32>
      %21 = arith.truncf %20 : vector<128x64xf32> to vector<128x64xf16>
      %22 = tile.exchange %21 {minor_dim = 1 : i64, width = 8 : i64} : vector<128x64xf16>
      tile.store %22, %alloc[%8, %c0, %c0] bounds[%c72_18, %c64_19] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x72x64xf16> to tensor<2x72x64xf16>
    return %3 : tensor<2x72x64xf16>
  }
}
