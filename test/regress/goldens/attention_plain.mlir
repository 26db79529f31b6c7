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
      %c2_i32 = arith.constant 2 : i32
      %c4_i32 = arith.constant 4 : i32
      %6 = arith.index_castui %arg3 : index to i32
      %c132_i32 = arith.constant 132 : i32
      %c264_i32 = arith.constant 264 : i32
      %7 = arith.remui %6, %c264_i32 : i32
      %8 = arith.subi %6, %7 : i32
      %9 = arith.subi %c4_i32, %8 : i32
      %10 = arith.divui %9, %c2_i32 : i32
      %11 = arith.minui %c132_i32, %10 : i32
      %12 = arith.remui %7, %11 : i32
      %13 = arith.muli %12, %c2_i32 : i32
      %c1_i32 = arith.constant 1 : i32
      %14 = arith.divui %7, %11 : i32
      %15 = arith.subi %c1_i32, %14 : i32
      %16 = arith.addi %13, %15 : i32
      %17 = arith.addi %8, %16 : i32
      %18 = arith.index_castui %17 : i32 to index
      %19 = arith.index_castui %18 : index to i32
      %20 = arith.divui %19, %c2_i32 : i32
      %21 = arith.remui %19, %c2_i32 : i32
      %22 = arith.remui %20, %c2_i32 : i32
      %23 = arith.index_castui %22 : i32 to index
      %24 = arith.index_castui %21 : i32 to index
      %c64_9 = arith.constant 64 : index
      %25 = arith.muli %24, %c64_9 : index
      %c-1 = arith.constant -1 : index
      %26 = arith.muli %25, %c-1 overflow<nsw> : index
      %c72_10 = arith.constant 72 : index
      %27 = arith.addi %26, %c72_10 : index
      %28 = arith.minsi %27, %c64_9 : index
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %cst_11 = arith.constant dense<0.000000e+00> : vector<64x64xf32>
      %cst_12 = arith.constant dense<-3.40282347E+38> : vector<64x1xf32>
      %cst_13 = arith.constant dense<0.000000e+00> : vector<64x1xf32>
      %29 = tile.load %2[%23, %25, %c0] bounds[%28, %c64_9] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
      %30 = arith.extf %29 : vector<64x64xf16> to vector<64x64xf32>
      %c1_14 = arith.constant 1 : index
      %31 = arith.addi %25, %c1_14 : index
      %32 = arith.addi %25, %c64_9 : index
      %33 = arith.minsi %32, %c72_10 : index
      %c7 = arith.constant 7 : index
      %34 = arith.subi %31, %c7 : index
      %35 = arith.cmpi sgt, %33, %c0 : index
      %36 = tile.load %1[%23, %c0, %c0] bounds[%c64_9, %c8] if %35 {dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x8xf16>
      %37 = arith.cmpi sgt, %33, %c0 : index
      %38 = tile.load %0[%23, %c0, %c0] bounds[%c8, %c64_9] if %37 {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<8x64xf16>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_15 = arith.constant 0 : i32
      %39:7 = scf.for %arg4 = %c0 to %33 step %c8 iter_args(%arg5 = %cst_12, %arg6 = %cst_13, %arg7 = %cst_11, %arg8 = %c0_i32, %arg9 = %c0_i32_15, %arg10 = %36, %arg11 = %38) -> (vector<64x1xf32>, vector<64x1xf32>, vector<64x64xf32>, i32, i32, vector<64x8xf16>, vector<8x64xf16>) {
        %c1_i32_17 = arith.constant 1 : i32
        %46 = arith.addi %arg8, %c1_i32_17 : i32
        %c0_i32_18 = arith.constant 0 : i32
        %47 = arith.andi %46, %c0_i32_18 : i32
        tile.acquire %5[%arg9] : memref<1x64x8xf16, #gpu.address_space<workgroup>>
        tile.write %arg10, %5[%arg9] : memref<1x64x8xf16, #gpu.address_space<workgroup>>, vector<64x8xf16>
        tile.acquire %4[%arg9] : memref<1x8x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg11, %4[%arg9] : memref<1x8x64xf16, #gpu.address_space<workgroup>>, vector<8x64xf16>
        tile.wait %5, %4 : memref<1x64x8xf16, #gpu.address_space<workgroup>>, memref<1x8x64xf16, #gpu.address_space<workgroup>>
        %48 = arith.addi %arg4, %c8 : index
        %49 = arith.cmpi slt, %48, %33 : index
        %50 = tile.load %1[%23, %48, %c0] bounds[%c64_9, %c8] if %49 {dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x8xf16>
        %51 = arith.cmpi slt, %48, %33 : index
        %52 = tile.load %0[%23, %48, %c0] bounds[%c8, %c64_9] if %51 {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<8x64xf16>
        %53 = arith.cmpi slt, %arg4, %34 : index
        %cst_19 = arith.constant dense<0.000000e+00> : vector<64x8xf32>
        %54 = tile.read %5[%arg8] at [0, 0] : memref<1x64x8xf16, #gpu.address_space<workgroup>>, vector<64x8xf16>
        %55 = arith.extf %54 : vector<64x8xf16> to vector<64x8xf32>
        %56 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %30, %55, %cst_19 : vector<64x64xf32>, vector<64x8xf32> into vector<64x8xf32>
        tile.release %5[%arg8] : memref<1x64x8xf16, #gpu.address_space<workgroup>>
        %57 = tile.coordinate 0 : vector<64x8xindex>
        %58 = vector.broadcast %25 : index to vector<64x8xindex>
        %59 = arith.addi %58, %57 : vector<64x8xindex>
        %60 = tile.coordinate 1 : vector<64x8xindex>
        %61 = vector.broadcast %arg4 : index to vector<64x8xindex>
        %62 = arith.addi %61, %60 : vector<64x8xindex>
        %63 = arith.cmpi sgt, %62, %59 : vector<64x8xindex>
        %cst_20 = arith.constant dense<false> : vector<64x8xi1>
        %64 = arith.select %53, %cst_20, %63 : vector<64x8xi1>
        %cst_21 = arith.constant dense<0xFF800000> : vector<64x8xf32>
        %65 = arith.select %64, %cst_21, %56 : vector<64x8xi1>, vector<64x8xf32>
        %66 = tile.reduce %65 along 1 : vector<64x8xf32> to vector<64x1xf32> {
        ^bb0(%arg12: f32, %arg13: f32):
          %88 = arith.maxnumf %arg12, %arg13 : f32
          tile.yield %88 : f32
        }
        %cst_22 = arith.constant dense<0.180336878> : vector<64x1xf32>
        %67 = math.absf %66 : vector<64x1xf32>
        %cst_23 = arith.constant dense<0x4CB17218> : vector<64x1xf32>
        %68 = arith.cmpf olt, %67, %cst_23 : vector<64x1xf32>
        %cst_24 = arith.constant dense<2.500000e-01> : vector<64x1xf32>
        %69 = arith.select %68, %cst_22, %cst_24 : vector<64x1xi1>, vector<64x1xf32>
        %70 = arith.mulf %66, %69 : vector<64x1xf32>
        %71 = arith.maxnumf %arg5, %70 : vector<64x1xf32>
        %72 = vector.broadcast %69 : vector<64x1xf32> to vector<64x8xf32>
        %73 = arith.negf %71 : vector<64x1xf32>
        %74 = vector.broadcast %73 : vector<64x1xf32> to vector<64x8xf32>
        %75 = math.fma %65, %72, %74 : vector<64x8xf32>
        %76 = math.exp2 %75 fastmath<afn> : vector<64x8xf32>
        %77 = arith.subf %arg5, %71 : vector<64x1xf32>
        %78 = math.exp2 %77 fastmath<afn> : vector<64x1xf32>
        %79 = tile.reduce %76 along 1 : vector<64x8xf32> to vector<64x1xf32> {
        ^bb0(%arg12: f32, %arg13: f32):
          %88 = arith.addf %arg12, %arg13 : f32
          tile.yield %88 : f32
        }
        %80 = math.fma %arg6, %78, %79 : vector<64x1xf32>
        %81 = arith.truncf %76 : vector<64x8xf32> to vector<64x8xf16>
        %82 = arith.extf %81 : vector<64x8xf16> to vector<64x8xf32>
        %83 = vector.broadcast %78 : vector<64x1xf32> to vector<64x64xf32>
        %84 = arith.mulf %arg7, %83 : vector<64x64xf32>
        %85 = tile.read %4[%arg8] at [0, 0] : memref<1x8x64xf16, #gpu.address_space<workgroup>>, vector<8x64xf16>
        %86 = arith.extf %85 : vector<8x64xf16> to vector<8x64xf32>
        %87 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %82, %86, %84 : vector<64x8xf32>, vector<8x64xf32> into vector<64x64xf32>
        tile.release %4[%arg8] : memref<1x8x64xf16, #gpu.address_space<workgroup>>
        scf.yield %71, %80, %87, %47, %arg8, %50, %52 : vector<64x1xf32>, vector<64x1xf32>, vector<64x64xf32>, i32, i32, vector<64x8xf16>, vector<8x64xf16>
      }
      %cst_16 = arith.constant dense<1.000000e+00> : vector<64x1xf32>
      %40 = arith.divf %cst_16, %39#1 : vector<64x1xf32>
      %41 = vector.broadcast %40 : vector<64x1xf32> to vector<64x64xf32>
      %42 = arith.mulf %39#2, %41 : vector<64x64xf32>
      %43 = arith.addf %cst_11, %42 : vector<64x64xf32>
      %44 = arith.truncf %43 : vector<64x64xf32> to vector<64x64xf16>
      %45 = tile.exchange %44 {minor_dim = 1 : i64, width = 8 : i64} : vector<64x64xf16>
      tile.store %45, %alloc[%23, %25, %c0] bounds[%28, %c64_9] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x72x64xf16> to tensor<2x72x64xf16>
    return %3 : tensor<2x72x64xf16>
  }
}
