module attributes {heddle.target = "sm_80"} {
  func.func @attention(%arg0: tensor<2x72x64xf16>, %arg1: tensor<2x72x64xf16>, %arg2: tensor<2x72x64xf16>) -> tensor<2x72x64xf16> attributes {heddle.schedule = {knobs = {narrow_weights = "false", stages = "2", tile_m = "64", tile_n = "8", warps = "2"}, name = "attention_plain"}} {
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
    %c64 = arith.constant 64 : index
    %c2_4 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c64_5 = arith.constant 64 : index
    %c64_6 = arith.constant 64 : index
    %c1_7 = arith.constant 1 : index
    %c4_8 = arith.constant 4 : index
    tile.kernel "attention_kernel" blocks(%c4_8) warps(2) {
    ^bb0(%arg3: index):
      %4 = tile.ring "B" {minor_dim = 1 : i64, swizzle = array<i32>} : memref<1x8x64xf16, #gpu.address_space<workgroup>>
      %5 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32>} : memref<1x64x8xf16, #gpu.address_space<workgroup>>
      %c3 = arith.constant 3 : index
      %6 = arith.subi %c3, %arg3 : index
      %c2_i32 = arith.constant 2 : i32
      %7 = arith.index_castui %6 : index to i32
      %8 = arith.divui %7, %c2_i32 : i32
      %9 = arith.remui %7, %c2_i32 : i32
      %10 = arith.remui %8, %c2_i32 : i32
      %11 = arith.index_castui %10 : i32 to index
      %12 = arith.index_castui %9 : i32 to index
      %c64_9 = arith.constant 64 : index
      %13 = arith.muli %12, %c64_9 : index
      %c-1 = arith.constant -1 : index
      %14 = arith.muli %13, %c-1 overflow<nsw> : index
      %c72_10 = arith.constant 72 : index
      %15 = arith.addi %14, %c72_10 : index
      %16 = arith.minsi %15, %c64_9 : index
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %cst_11 = arith.constant dense<0.000000e+00> : vector<64x64xf32>
      %cst_12 = arith.constant dense<-3.40282347E+38> : vector<64x1xf32>
      %cst_13 = arith.constant dense<0.000000e+00> : vector<64x1xf32>
      %17 = tile.load %2[%11, %13, %c0] bounds[%16, %c64_9] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
      %18 = arith.extf %17 : vector<64x64xf16> to vector<64x64xf32>
      %c1_14 = arith.constant 1 : index
      %19 = arith.addi %13, %c1_14 : index
      %20 = arith.addi %13, %c64_9 : index
      %21 = arith.minsi %20, %c72_10 : index
      %c7 = arith.constant 7 : index
      %22 = arith.subi %19, %c7 : index
      %23 = arith.cmpi sgt, %21, %c0 : index
      %24 = tile.load %1[%11, %c0, %c0] bounds[%c64_9, %c8] if %23 {dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x8xf16>
      %25 = arith.cmpi sgt, %21, %c0 : index
      %26 = tile.load %0[%11, %c0, %c0] bounds[%c8, %c64_9] if %25 {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<8x64xf16>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_15 = arith.constant 0 : i32
      %27:7 = scf.for %arg4 = %c0 to %21 step %c8 iter_args(%arg5 = %cst_12, %arg6 = %cst_13, %arg7 = %cst_11, %arg8 = %c0_i32, %arg9 = %c0_i32_15, %arg10 = %24, %arg11 = %26) -> (vector<64x1xf32>, vector<64x1xf32>, vector<64x64xf32>, i32, i32, vector<64x8xf16>, vector<8x64xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %34 = arith.addi %arg8, %c1_i32 : i32
        %c0_i32_17 = arith.constant 0 : i32
        %35 = arith.andi %34, %c0_i32_17 : i32
        tile.acquire %5[%arg9] : memref<1x64x8xf16, #gpu.address_space<workgroup>>
        tile.write %arg10, %5[%arg9] : memref<1x64x8xf16, #gpu.address_space<workgroup>>, vector<64x8xf16>
        tile.acquire %4[%arg9] : memref<1x8x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg11, %4[%arg9] : memref<1x8x64xf16, #gpu.address_space<workgroup>>, vector<8x64xf16>
        tile.wait %5, %4 : memref<1x64x8xf16, #gpu.address_space<workgroup>>, memref<1x8x64xf16, #gpu.address_space<workgroup>>
        %36 = arith.addi %arg4, %c8 : index
        %37 = arith.cmpi slt, %36, %21 : index
        %38 = tile.load %1[%11, %36, %c0] bounds[%c64_9, %c8] if %37 {dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x8xf16>
        %39 = arith.cmpi slt, %36, %21 : index
        %40 = tile.load %0[%11, %36, %c0] bounds[%c8, %c64_9] if %39 {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<8x64xf16>
        %41 = arith.cmpi slt, %arg4, %22 : index
        %cst_18 = arith.constant dense<0.000000e+00> : vector<64x8xf32>
        %42 = tile.read %5[%arg8] at [0, 0] : memref<1x64x8xf16, #gpu.address_space<workgroup>>, vector<64x8xf16>
        %43 = arith.extf %42 : vector<64x8xf16> to vector<64x8xf32>
        %44 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %18, %43, %cst_18 : vector<64x64xf32>, vector<64x8xf32> into vector<64x8xf32>
        tile.release %5[%arg8] : memref<1x64x8xf16, #gpu.address_space<workgroup>>
        %45 = tile.coordinate 0 : vector<64x8xindex>
        %46 = vector.broadcast %13 : index to vector<64x8xindex>
        %47 = arith.addi %46, %45 : vector<64x8xindex>
        %48 = tile.coordinate 1 : vector<64x8xindex>
        %49 = vector.broadcast %arg4 : index to vector<64x8xindex>
        %50 = arith.addi %49, %48 : vector<64x8xindex>
        %51 = arith.cmpi sgt, %50, %47 : vector<64x8xindex>
        %cst_19 = arith.constant dense<false> : vector<64x8xi1>
        %52 = arith.select %41, %cst_19, %51 : vector<64x8xi1>
        %cst_20 = arith.constant dense<0xFF800000> : vector<64x8xf32>
        %53 = arith.select %52, %cst_20, %44 : vector<64x8xi1>, vector<64x8xf32>
        %54 = tile.reduce %53 along 1 : vector<64x8xf32> to vector<64x1xf32> {
        ^bb0(%arg12: f32, %arg13: f32):
          %76 = arith.maxnumf %arg12, %arg13 : f32
          tile.yield %76 : f32
        }
        %cst_21 = arith.constant dense<0.180336878> : vector<64x1xf32>
        %55 = math.absf %54 : vector<64x1xf32>
        %cst_22 = arith.constant dense<0x4CB17218> : vector<64x1xf32>
        %56 = arith.cmpf olt, %55, %cst_22 : vector<64x1xf32>
        %cst_23 = arith.constant dense<2.500000e-01> : vector<64x1xf32>
        %57 = arith.select %56, %cst_21, %cst_23 : vector<64x1xi1>, vector<64x1xf32>
        %58 = arith.mulf %54, %57 : vector<64x1xf32>
        %59 = arith.maxnumf %arg5, %58 : vector<64x1xf32>
        %60 = vector.broadcast %57 : vector<64x1xf32> to vector<64x8xf32>
        %61 = arith.negf %59 : vector<64x1xf32>
        %62 = vector.broadcast %61 : vector<64x1xf32> to vector<64x8xf32>
        %63 = math.fma %53, %60, %62 : vector<64x8xf32>
        %64 = math.exp2 %63 fastmath<afn> : vector<64x8xf32>
        %65 = arith.subf %arg5, %59 : vector<64x1xf32>
        %66 = math.exp2 %65 fastmath<afn> : vector<64x1xf32>
        %67 = tile.reduce %64 along 1 : vector<64x8xf32> to vector<64x1xf32> {
        ^bb0(%arg12: f32, %arg13: f32):
          %76 = arith.addf %arg12, %arg13 : f32
          tile.yield %76 : f32
        }
        %68 = math.fma %arg6, %66, %67 : vector<64x1xf32>
        %69 = arith.truncf %64 : vector<64x8xf32> to vector<64x8xf16>
        %70 = arith.extf %69 : vector<64x8xf16> to vector<64x8xf32>
        %71 = vector.broadcast %66 : vector<64x1xf32> to vector<64x64xf32>
        %72 = arith.mulf %arg7, %71 : vector<64x64xf32>
        %73 = tile.read %4[%arg8] at [0, 0] : memref<1x8x64xf16, #gpu.address_space<workgroup>>, vector<8x64xf16>
        %74 = arith.extf %73 : vector<8x64xf16> to vector<8x64xf32>
        %75 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %70, %74, %72 : vector<64x8xf32>, vector<8x64xf32> into vector<64x64xf32>
        tile.release %4[%arg8] : memref<1x8x64xf16, #gpu.address_space<workgroup>>
        scf.yield %59, %68, %75, %35, %arg8, %38, %40 : vector<64x1xf32>, vector<64x1xf32>, vector<64x64xf32>, i32, i32, vector<64x8xf16>, vector<8x64xf16>
      }
      %cst_16 = arith.constant dense<1.000000e+00> : vector<64x1xf32>
      %28 = arith.divf %cst_16, %27#1 : vector<64x1xf32>
      %29 = vector.broadcast %28 : vector<64x1xf32> to vector<64x64xf32>
      %30 = arith.mulf %27#2, %29 : vector<64x64xf32>
      %31 = arith.addf %cst_11, %30 : vector<64x64xf32>
      %32 = arith.truncf %31 : vector<64x64xf32> to vector<64x64xf16>
      %33 = tile.exchange %32 {minor_dim = 1 : i64, width = 8 : i64} : vector<64x64xf16>
      tile.store %33, %alloc[%11, %13, %c0] bounds[%16, %c64_9] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x72x64xf16> to tensor<2x72x64xf16>
    return %3 : tensor<2x72x64xf16>
  }
}
