module attributes {heddle.target = "sm_80"} {
  func.func @attention(%arg0: tensor<2x72x64xf16>, %arg1: tensor<2x72x64xf16>, %arg2: tensor<2x72x64xf16>) -> tensor<2x72x64xf16> attributes {heddle.schedule = {knobs = {narrow_weights = "false", stages = "2", tile_m = "128", tile_n = "64", warps = "4"}, name = "attention_mma_sync"}} {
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
      %4 = tile.ring "B" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<2x64x64xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 32>} : memref<2x64x64xf16, #gpu.address_space<workgroup>>
      %6 = arith.index_castui %arg3 : index to i32
      %c0 = arith.constant 0 : index
      %c72_7 = arith.constant 72 : index
      %c2_i32 = arith.constant 2 : i32
      %7 = arith.remui %6, %c2_i32 : i32
      %8 = arith.index_castui %7 : i32 to index
      %c64_8 = arith.constant 64 : index
      %9 = tile.load %2[%8, %c0, %c0] bounds[%c72_7, %c64_8] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
      %cst_9 = arith.constant dense<-3.40282347E+38> : vector<128x1xf32>
      %cst_10 = arith.constant dense<0.000000e+00> : vector<128x1xf32>
      %cst_11 = arith.constant dense<0.000000e+00> : vector<128x64xf32>
      %c0_i32 = arith.constant 0 : i32
      %10 = arith.subi %c72_2, %c0 : index
      %11 = arith.minsi %10, %c64_8 : index
      tile.acquire %5[%c0_i32] : memref<2x64x64xf16, #gpu.address_space<workgroup>>
      tile.copy %1[%8, %c0, %c0] bounds[%c64_8, %11] to %5[%c0_i32] {async, bypass_l1, dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x64x64xf16, #gpu.address_space<workgroup>>
      %12 = arith.subi %c72_2, %c0 : index
      %13 = arith.minsi %12, %c64_8 : index
      tile.acquire %4[%c0_i32] : memref<2x64x64xf16, #gpu.address_space<workgroup>>
      tile.copy %0[%8, %c0, %c0] bounds[%13, %c64_8] to %4[%c0_i32] {async, bypass_l1, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x64x64xf16, #gpu.address_space<workgroup>>
      tile.commit
      %c0_i32_12 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %14:5 = scf.for %arg4 = %c0 to %c72_7 step %c64_8 iter_args(%arg5 = %cst_9, %arg6 = %cst_10, %arg7 = %cst_11, %arg8 = %c0_i32_12, %arg9 = %c1_i32) -> (vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32) {
        %c1_i32_14 = arith.constant 1 : i32
        %21 = arith.addi %arg8, %c1_i32_14 : i32
        %c1_i32_15 = arith.constant 1 : i32
        %22 = arith.andi %21, %c1_i32_15 : i32
        %c1_i32_16 = arith.constant 1 : i32
        %23 = arith.xori %arg8, %c1_i32_16 : i32
        tile.wait %5, %4 pending(0) : memref<2x64x64xf16, #gpu.address_space<workgroup>>, memref<2x64x64xf16, #gpu.address_space<workgroup>>
        %24 = arith.addi %arg4, %c64_8 : index
        %25 = arith.subi %c72_2, %24 : index
        %26 = arith.minsi %25, %c64_8 : index
        %27 = arith.cmpi slt, %24, %c72_7 : index
        tile.acquire %5[%23] : memref<2x64x64xf16, #gpu.address_space<workgroup>>
        tile.copy %1[%8, %24, %c0] bounds[%c64_8, %26] if %27 to %5[%23] {async, bypass_l1, dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x64x64xf16, #gpu.address_space<workgroup>>
        %28 = arith.subi %c72_2, %24 : index
        %29 = arith.minsi %28, %c64_8 : index
        %30 = arith.cmpi slt, %24, %c72_7 : index
        tile.acquire %4[%23] : memref<2x64x64xf16, #gpu.address_space<workgroup>>
        tile.copy %0[%8, %24, %c0] bounds[%29, %c64_8] if %30 to %4[%23] {async, bypass_l1, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, memref<2x64x64xf16, #gpu.address_space<workgroup>>
        tile.commit
        %31 = arith.subi %c72_2, %arg4 : index
        %32 = arith.minsi %31, %c64_8 : index
        %33 = tile.read %5[%arg8] at [0, 0] : memref<2x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        %34 = tile.mma "m16n8k16.f16.f16.f32" %9, %33, %cst_11 warps [4, 1] : vector<128x64xf16>, vector<64x64xf16> into vector<128x64xf32>
        tile.release %5[%arg8] : memref<2x64x64xf16, #gpu.address_space<workgroup>>
        %35 = tile.coordinate 0 : vector<128x64xindex>
        %cst_17 = arith.constant dense<0> : vector<128x64xindex>
        %36 = arith.addi %35, %cst_17 : vector<128x64xindex>
        %37 = tile.coordinate 1 : vector<128x64xindex>
        %38 = vector.broadcast %arg4 : index to vector<128x64xindex>
        %39 = arith.addi %37, %38 : vector<128x64xindex>
        %40 = arith.cmpi sgt, %39, %36 : vector<128x64xindex>
        %cst_18 = arith.constant dense<0xFF800000> : vector<128x64xf32>
        %41 = arith.index_cast %37 : vector<128x64xindex> to vector<128x64xi32>
        %42 = arith.index_cast %32 : index to i32
        %43 = vector.broadcast %42 : i32 to vector<128x64xi32>
        %44 = arith.cmpi slt, %41, %43 : vector<128x64xi32>
        %45 = arith.select %40, %cst_18, %34 : vector<128x64xi1>, vector<128x64xf32>
        %46 = arith.select %44, %45, %cst_18 : vector<128x64xi1>, vector<128x64xf32>
        %47 = tile.reduce %46 {maximum} : vector<128x64xf32> to vector<128x1xf32>
        %cst_19 = arith.constant dense<0.180336878> : vector<128x1xf32>
        %48 = math.absf %47 : vector<128x1xf32>
        %cst_20 = arith.constant dense<0x4CB17218> : vector<128x1xf32>
        %49 = arith.cmpf olt, %48, %cst_20 : vector<128x1xf32>
        %cst_21 = arith.constant dense<2.500000e-01> : vector<128x1xf32>
        %50 = arith.select %49, %cst_19, %cst_21 : vector<128x1xi1>, vector<128x1xf32>
        %51 = arith.mulf %47, %50 : vector<128x1xf32>
        %52 = arith.maxnumf %arg5, %51 : vector<128x1xf32>
        %53 = vector.broadcast %50 : vector<128x1xf32> to vector<128x64xf32>
        %54 = arith.negf %52 : vector<128x1xf32>
        %55 = vector.broadcast %54 : vector<128x1xf32> to vector<128x64xf32>
        %56 = math.fma %46, %53, %55 : vector<128x64xf32>
        %57 = math.exp2 %56 fastmath<afn> : vector<128x64xf32>
        %58 = arith.subf %arg5, %52 : vector<128x1xf32>
        %59 = math.exp2 %58 fastmath<afn> : vector<128x1xf32>
        %60 = tile.reduce %57 : vector<128x64xf32> to vector<128x1xf32>
        %61 = math.fma %arg6, %59, %60 : vector<128x1xf32>
        %62 = arith.truncf %57 : vector<128x64xf32> to vector<128x64xf16>
        %63 = tile.read %4[%arg8] at [0, 0] : memref<2x64x64xf16, #gpu.address_space<workgroup>>, vector<64x64xf16>
        %64 = vector.broadcast %59 : vector<128x1xf32> to vector<128x64xf32>
        %65 = arith.mulf %arg7, %64 : vector<128x64xf32>
        %66 = tile.mma "m16n8k16.f16.f16.f32" %62, %63, %65 warps [4, 1] : vector<128x64xf16>, vector<64x64xf16> into vector<128x64xf32>
        tile.release %4[%arg8] : memref<2x64x64xf16, #gpu.address_space<workgroup>>
        scf.yield %52, %61, %66, %22, %arg8 : vector<128x1xf32>, vector<128x1xf32>, vector<128x64xf32>, i32, i32
      }
      tile.wait %5, %4 pending(0) : memref<2x64x64xf16, #gpu.address_space<workgroup>>, memref<2x64x64xf16, #gpu.address_space<workgroup>>
      %cst_13 = arith.constant dense<1.000000e+00> : vector<128x1xf32>
      %15 = arith.divf %cst_13, %14#1 : vector<128x1xf32>
      %16 = vector.broadcast %15 : vector<128x1xf32> to vector<128x64xf32>
      %17 = arith.mulf %14#2, %16 : vector<128x64xf32>
      %18 = arith.addf %cst_11, %17 : vector<128x64xf32>
      %19 = arith.truncf %18 : vector<128x64xf32> to vector<128x64xf16>
      %20 = tile.exchange %19 {minor_dim = 1 : i64, width = 8 : i64} : vector<128x64xf16>
      tile.store %20, %alloc[%8, %c0, %c0] bounds[%c72_7, %c64_8] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<128x64xf16>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x72x64xf16> to tensor<2x72x64xf16>
    return %3 : tensor<2x72x64xf16>
  }
}
