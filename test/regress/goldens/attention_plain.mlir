module attributes {heddle.target = "sm_80"} {
  func.func @attention(%arg0: tensor<2x72x64xf16>, %arg1: tensor<2x72x64xf16>, %arg2: tensor<2x72x64xf16>) -> tensor<2x72x64xf16> attributes {heddle.schedule = {knobs = {narrow_weights = "false", stages = "2", tile_m = "64", tile_n = "8", warps = "2"}, name = "attention_plain"}} {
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
    %c64_4 = arith.constant 64 : index
    %c2_5 = arith.constant 2 : index
    %c2_6 = arith.constant 2 : index
    %c1_7 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    tile.kernel "attention_kernel" blocks(%c4) warps(2) {
    ^bb0(%arg3: index):
      %4 = tile.ring "B" {minor_dim = 1 : i64, swizzle = array<i32>} : memref<1x8x64xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32>} : memref<1x64x8xf16, #gpu.address_space<workgroup>>
      %6 = arith.index_castui %arg3 : index to i32
      %c64_8 = arith.constant 64 : index
      %c2_i32 = arith.constant 2 : i32
      %7 = arith.remui %6, %c2_i32 : i32
      %8 = arith.index_castui %7 : i32 to index
      %9 = arith.divui %6, %c2_i32 : i32
      %c1_9 = arith.constant 1 : index
      %10 = arith.subi %c1_9, %8 : index
      %11 = arith.muli %10, %c64_8 : index
      %12 = arith.subi %c72, %11 : index
      %13 = arith.minsi %12, %c64_8 : index
      %14 = arith.remui %9, %c2_i32 : i32
      %15 = arith.index_castui %14 : i32 to index
      %c0 = arith.constant 0 : index
      %16 = tile.load %2[%15, %11, %c0] bounds[%13, %c64_8] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
      %17 = arith.extf %16 : vector<64x64xf16> to vector<64x64xf32>
      %18 = arith.addi %11, %c64_8 : index
      %19 = arith.minsi %18, %c72_2 : index
      %20 = arith.addi %11, %c1_9 : index
      %c7 = arith.constant 7 : index
      %21 = arith.subi %20, %c7 : index
      %c8 = arith.constant 8 : index
      %cst_10 = arith.constant dense<-3.40282347E+38> : vector<64x1xf32>
      %cst_11 = arith.constant dense<0.000000e+00> : vector<64x1xf32>
      %cst_12 = arith.constant dense<0.000000e+00> : vector<64x64xf32>
      %22 = arith.cmpi sgt, %19, %c0 : index
      %23 = tile.load %1[%15, %c0, %c0] bounds[%c64_8, %c8] if %22 {dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x8xf16>
      %24 = arith.cmpi sgt, %19, %c0 : index
      %25 = tile.load %0[%15, %c0, %c0] bounds[%c8, %c64_8] if %24 {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<8x64xf16>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_13 = arith.constant 0 : i32
      %26:7 = scf.for %arg4 = %c0 to %19 step %c8 iter_args(%arg5 = %cst_10, %arg6 = %cst_11, %arg7 = %cst_12, %arg8 = %c0_i32, %arg9 = %c0_i32_13, %arg10 = %23, %arg11 = %25) -> (vector<64x1xf32>, vector<64x1xf32>, vector<64x64xf32>, i32, i32, vector<64x8xf16>, vector<8x64xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %33 = arith.addi %arg8, %c1_i32 : i32
        %c0_i32_15 = arith.constant 0 : i32
        %34 = arith.andi %33, %c0_i32_15 : i32
        tile.acquire %5[%arg9] : memref<1x64x8xf16, #gpu.address_space<workgroup>>
        tile.write %arg10, %5[%arg9] : memref<1x64x8xf16, #gpu.address_space<workgroup>>, vector<64x8xf16>
        tile.acquire %4[%arg9] : memref<1x8x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg11, %4[%arg9] : memref<1x8x64xf16, #gpu.address_space<workgroup>>, vector<8x64xf16>
        tile.wait %5, %4 : memref<1x64x8xf16, #gpu.address_space<workgroup>>, memref<1x8x64xf16, #gpu.address_space<workgroup>>
        %35 = arith.addi %arg4, %c8 : index
        %36 = arith.cmpi slt, %35, %19 : index
        %37 = tile.load %1[%15, %35, %c0] bounds[%c64_8, %c8] if %36 {dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x8xf16>
        %38 = arith.cmpi slt, %35, %19 : index
        %39 = tile.load %0[%15, %35, %c0] bounds[%c8, %c64_8] if %38 {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<8x64xf16>
        %40 = arith.cmpi slt, %arg4, %21 : index
        %cst_16 = arith.constant dense<0.000000e+00> : vector<64x8xf32>
        %41 = tile.read %5[%arg8] at [0, 0] : memref<1x64x8xf16, #gpu.address_space<workgroup>>, vector<64x8xf16>
        %42 = arith.extf %41 : vector<64x8xf16> to vector<64x8xf32>
        %43 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %17, %42, %cst_16 : vector<64x64xf32>, vector<64x8xf32> into vector<64x8xf32>
        tile.release %5[%arg8] : memref<1x64x8xf16, #gpu.address_space<workgroup>>
        %44 = tile.coordinate 0 : vector<64x8xindex>
        %45 = vector.broadcast %11 : index to vector<64x8xindex>
        %46 = arith.addi %44, %45 : vector<64x8xindex>
        %47 = tile.coordinate 1 : vector<64x8xindex>
        %48 = vector.broadcast %arg4 : index to vector<64x8xindex>
        %49 = arith.addi %47, %48 : vector<64x8xindex>
        %50 = arith.cmpi sgt, %49, %46 : vector<64x8xindex>
        %cst_17 = arith.constant dense<0xFF800000> : vector<64x8xf32>
        %cst_18 = arith.constant dense<false> : vector<64x8xi1>
        %51 = arith.select %40, %cst_18, %50 : vector<64x8xi1>
        %52 = arith.select %51, %cst_17, %43 : vector<64x8xi1>, vector<64x8xf32>
        %53 = tile.reduce %52 {maximum} : vector<64x8xf32> to vector<64x1xf32>
        %cst_19 = arith.constant dense<0.180336878> : vector<64x1xf32>
        %54 = math.absf %53 : vector<64x1xf32>
        %cst_20 = arith.constant dense<0x4CB17218> : vector<64x1xf32>
        %55 = arith.cmpf olt, %54, %cst_20 : vector<64x1xf32>
        %cst_21 = arith.constant dense<2.500000e-01> : vector<64x1xf32>
        %56 = arith.select %55, %cst_19, %cst_21 : vector<64x1xi1>, vector<64x1xf32>
        %57 = arith.mulf %53, %56 : vector<64x1xf32>
        %58 = arith.maxnumf %arg5, %57 : vector<64x1xf32>
        %59 = vector.broadcast %56 : vector<64x1xf32> to vector<64x8xf32>
        %60 = arith.negf %58 : vector<64x1xf32>
        %61 = vector.broadcast %60 : vector<64x1xf32> to vector<64x8xf32>
        %62 = math.fma %52, %59, %61 : vector<64x8xf32>
        %63 = math.exp2 %62 fastmath<afn> : vector<64x8xf32>
        %64 = arith.subf %arg5, %58 : vector<64x1xf32>
        %65 = math.exp2 %64 fastmath<afn> : vector<64x1xf32>
        %66 = tile.reduce %63 : vector<64x8xf32> to vector<64x1xf32>
        %67 = math.fma %arg6, %65, %66 : vector<64x1xf32>
        %68 = arith.truncf %63 : vector<64x8xf32> to vector<64x8xf16>
        %69 = arith.extf %68 : vector<64x8xf16> to vector<64x8xf32>
        %70 = tile.read %4[%arg8] at [0, 0] : memref<1x8x64xf16, #gpu.address_space<workgroup>>, vector<8x64xf16>
        %71 = arith.extf %70 : vector<8x64xf16> to vector<8x64xf32>
        %72 = vector.broadcast %65 : vector<64x1xf32> to vector<64x64xf32>
        %73 = arith.mulf %arg7, %72 : vector<64x64xf32>
        %74 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %69, %71, %73 : vector<64x8xf32>, vector<8x64xf32> into vector<64x64xf32>
        tile.release %4[%arg8] : memref<1x8x64xf16, #gpu.address_space<workgroup>>
        scf.yield %58, %67, %74, %34, %arg8, %37, %39 : vector<64x1xf32>, vector<64x1xf32>, vector<64x64xf32>, i32, i32, vector<64x8xf16>, vector<8x64xf16>
      }
      %cst_14 = arith.constant dense<1.000000e+00> : vector<64x1xf32>
      %27 = arith.divf %cst_14, %26#1 : vector<64x1xf32>
      %28 = vector.broadcast %27 : vector<64x1xf32> to vector<64x64xf32>
      %29 = arith.mulf %26#2, %28 : vector<64x64xf32>
      %30 = arith.addf %cst_12, %29 : vector<64x64xf32>
      %31 = arith.truncf %30 : vector<64x64xf32> to vector<64x64xf16>
      %32 = tile.exchange %31 {minor_dim = 1 : i64, width = 8 : i64} : vector<64x64xf16>
      tile.store %32, %alloc[%15, %11, %c0] bounds[%13, %c64_8] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x72x64xf16> to tensor<2x72x64xf16>
    return %3 : tensor<2x72x64xf16>
  }
}
