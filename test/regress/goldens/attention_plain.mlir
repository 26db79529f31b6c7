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
      %c8 = arith.constant 8 : index
      %cst_10 = arith.constant dense<-3.40282347E+38> : vector<64x1xf32>
      %cst_11 = arith.constant dense<0.000000e+00> : vector<64x1xf32>
      %cst_12 = arith.constant dense<0.000000e+00> : vector<64x64xf32>
      %20 = arith.cmpi sgt, %19, %c0 : index
      %21 = tile.load %1[%15, %c0, %c0] bounds[%c64_8, %c8] if %20 {dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x8xf16>
      %22 = arith.cmpi sgt, %19, %c0 : index
      %23 = tile.load %0[%15, %c0, %c0] bounds[%c8, %c64_8] if %22 {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<8x64xf16>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_13 = arith.constant 0 : i32
      %24:7 = scf.for %arg4 = %c0 to %19 step %c8 iter_args(%arg5 = %cst_10, %arg6 = %cst_11, %arg7 = %cst_12, %arg8 = %c0_i32, %arg9 = %c0_i32_13, %arg10 = %21, %arg11 = %23) -> (vector<64x1xf32>, vector<64x1xf32>, vector<64x64xf32>, i32, i32, vector<64x8xf16>, vector<8x64xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %31 = arith.addi %arg8, %c1_i32 : i32
        %c0_i32_15 = arith.constant 0 : i32
        %32 = arith.andi %31, %c0_i32_15 : i32
        tile.acquire %5[%arg9] : memref<1x64x8xf16, #gpu.address_space<workgroup>>
        tile.write %arg10, %5[%arg9] : memref<1x64x8xf16, #gpu.address_space<workgroup>>, vector<64x8xf16>
        tile.acquire %4[%arg9] : memref<1x8x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg11, %4[%arg9] : memref<1x8x64xf16, #gpu.address_space<workgroup>>, vector<8x64xf16>
        tile.wait %5, %4 : memref<1x64x8xf16, #gpu.address_space<workgroup>>, memref<1x8x64xf16, #gpu.address_space<workgroup>>
        %33 = arith.addi %arg4, %c8 : index
        %34 = arith.cmpi slt, %33, %19 : index
        %35 = tile.load %1[%15, %33, %c0] bounds[%c64_8, %c8] if %34 {dims = array<i64: 2, 1>, minor_dim = 0 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x8xf16>
        %36 = arith.cmpi slt, %33, %19 : index
        %37 = tile.load %0[%15, %33, %c0] bounds[%c8, %c64_8] if %36 {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<8x64xf16>
        %cst_16 = arith.constant dense<0.000000e+00> : vector<64x8xf32>
        %38 = tile.read %5[%arg8] at [0, 0] : memref<1x64x8xf16, #gpu.address_space<workgroup>>, vector<64x8xf16>
        %39 = arith.extf %38 : vector<64x8xf16> to vector<64x8xf32>
        %40 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %17, %39, %cst_16 : vector<64x64xf32>, vector<64x8xf32> into vector<64x8xf32>
        tile.release %5[%arg8] : memref<1x64x8xf16, #gpu.address_space<workgroup>>
        %cst_17 = arith.constant dense<1.250000e-01> : vector<64x8xf32>
        %41 = arith.mulf %40, %cst_17 : vector<64x8xf32>
        %42 = tile.coordinate 0 : vector<64x8xindex>
        %43 = vector.broadcast %11 : index to vector<64x8xindex>
        %44 = arith.addi %42, %43 : vector<64x8xindex>
        %45 = tile.coordinate 1 : vector<64x8xindex>
        %46 = vector.broadcast %arg4 : index to vector<64x8xindex>
        %47 = arith.addi %45, %46 : vector<64x8xindex>
        %48 = arith.cmpi sgt, %47, %44 : vector<64x8xindex>
        %cst_18 = arith.constant dense<0xFF800000> : vector<64x8xf32>
        %49 = arith.select %48, %cst_18, %41 : vector<64x8xi1>, vector<64x8xf32>
        %50 = tile.reduce %49 {maximum} : vector<64x8xf32> to vector<64x1xf32>
        %51 = arith.maxnumf %arg5, %50 : vector<64x1xf32>
        %52 = vector.broadcast %51 : vector<64x1xf32> to vector<64x8xf32>
        %53 = arith.subf %49, %52 : vector<64x8xf32>
        %cst_19 = arith.constant dense<1.44269502> : vector<64x8xf32>
        %54 = arith.mulf %53, %cst_19 : vector<64x8xf32>
        %55 = math.exp2 %54 fastmath<afn> : vector<64x8xf32>
        %56 = arith.subf %arg5, %51 : vector<64x1xf32>
        %cst_20 = arith.constant dense<1.44269502> : vector<64x1xf32>
        %57 = arith.mulf %56, %cst_20 : vector<64x1xf32>
        %58 = math.exp2 %57 fastmath<afn> : vector<64x1xf32>
        %59 = tile.reduce %55 : vector<64x8xf32> to vector<64x1xf32>
        %60 = math.fma %arg6, %58, %59 : vector<64x1xf32>
        %61 = arith.truncf %55 : vector<64x8xf32> to vector<64x8xf16>
        %62 = arith.extf %61 : vector<64x8xf16> to vector<64x8xf32>
        %63 = tile.read %4[%arg8] at [0, 0] : memref<1x8x64xf16, #gpu.address_space<workgroup>>, vector<8x64xf16>
        %64 = arith.extf %63 : vector<8x64xf16> to vector<8x64xf32>
        %65 = vector.broadcast %58 : vector<64x1xf32> to vector<64x64xf32>
        %66 = arith.mulf %arg7, %65 : vector<64x64xf32>
        %67 = vector.contract {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %62, %64, %66 : vector<64x8xf32>, vector<8x64xf32> into vector<64x64xf32>
        tile.release %4[%arg8] : memref<1x8x64xf16, #gpu.address_space<workgroup>>
        scf.yield %51, %60, %67, %32, %arg8, %35, %37 : vector<64x1xf32>, vector<64x1xf32>, vector<64x64xf32>, i32, i32, vector<64x8xf16>, vector<8x64xf16>
      }
      %cst_14 = arith.constant dense<1.000000e+00> : vector<64x1xf32>
      %25 = arith.divf %cst_14, %24#1 : vector<64x1xf32>
      %26 = vector.broadcast %25 : vector<64x1xf32> to vector<64x64xf32>
      %27 = arith.mulf %24#2, %26 : vector<64x64xf32>
      %28 = arith.addf %cst_12, %27 : vector<64x64xf32>
      %29 = arith.truncf %28 : vector<64x64xf32> to vector<64x64xf16>
      %30 = tile.exchange %29 {minor_dim = 1 : i64, width = 8 : i64} : vector<64x64xf16>
      tile.store %30, %alloc[%15, %11, %c0] bounds[%13, %c64_8] {dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<2x72x64xf16>, vector<64x64xf16>
    }
    %3 = bufferization.to_tensor %alloc restrict : memref<2x72x64xf16> to tensor<2x72x64xf16>
    return %3 : tensor<2x72x64xf16>
  }
}
