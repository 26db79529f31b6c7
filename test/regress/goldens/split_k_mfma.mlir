module attributes {gpu.container_module, heddle.target = "gfx942"} {
  func.func @matmul(%arg0: tensor<13x1096xf16>, %arg1: tensor<1096x72xf16>) -> tensor<13x72xf32> attributes {heddle.schedule = {knobs = {atomic = "false", mfma_size = "0", parts = "0", stages = "2", tf32 = "false", tile_k = "64", tile_m = "16", tile_n = "128", warps = "4"}, name = "split_k_mfma"}} {
    %0 = bufferization.to_buffer %arg1 read_only : tensor<1096x72xf16> to memref<1096x72xf16>
    %1 = bufferization.to_buffer %arg0 read_only : tensor<13x1096xf16> to memref<13x1096xf16>
    %memref = gpu.alloc  () : memref<13x72xf32>
    %memref_0 = gpu.alloc  () : memref<18x13x72xf32>
    %c64 = arith.constant 64 : index
    %c1096 = arith.constant 1096 : index
    %c1 = arith.constant 1 : index
    %c1096_1 = arith.constant 1096 : index
    %c0 = arith.constant 0 : index
    %c18 = arith.constant 18 : index
    %c13 = arith.constant 13 : index
    %c64_2 = arith.constant 64 : index
    %2 = tile.unfold %1 at %c0 extents[%c18, %c13, %c64_2] strides[%c64, %c1096, %c1] limits[%c1096_1] {digits = array<i64: 1, 1, 1>, guard = affine_map<(d0, d1, d2) -> (d0 * 64 + d2)>} : memref<13x1096xf16> to memref<18x13x64xf16>
    %c4608 = arith.constant 4608 : index
    %c1_3 = arith.constant 1 : index
    %c72 = arith.constant 72 : index
    %c1096_4 = arith.constant 1096 : index
    %c0_5 = arith.constant 0 : index
    %c18_6 = arith.constant 18 : index
    %c72_7 = arith.constant 72 : index
    %c64_8 = arith.constant 64 : index
    %3 = tile.unfold %0 at %c0_5 extents[%c18_6, %c72_7, %c64_8] strides[%c4608, %c1_3, %c72] limits[%c1096_4] {digits = array<i64: 1, 1, 1>, guard = affine_map<(d0, d1, d2) -> (d0 * 64 + d2)>} : memref<1096x72xf16> to memref<18x72x64xf16>
    %c18_9 = arith.constant 18 : index
    tile.kernel "matmul_kernel" blocks(%c18_9) warps(4) attributes {interleaved} {
    ^bb0(%arg2: index):
      %c8_i32 = arith.constant 8 : i32
      %5 = arith.index_castui %arg2 : index to i32
      %c18_i32 = arith.constant 18 : i32
      %6 = arith.remui %5, %c8_i32 : i32
      %c2_i32 = arith.constant 2 : i32
      %7 = arith.muli %6, %c2_i32 : i32
      %c2_i32_11 = arith.constant 2 : i32
      %8 = arith.minui %6, %c2_i32_11 : i32
      %9 = arith.addi %7, %8 : i32
      %10 = arith.divui %5, %c8_i32 : i32
      %11 = arith.addi %9, %10 : i32
      %12 = arith.index_castui %11 : i32 to index
      %13 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 16, 32>} : memref<1x16x64xf16, #gpu.address_space<workgroup>>
      %14 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 16, 32, 0, 8, 16, 32>} : memref<1x64x128xf16, #gpu.address_space<workgroup>>
      %15 = arith.index_castui %12 : index to i32
      %c18_i32_12 = arith.constant 18 : i32
      %16 = arith.remui %15, %c18_i32_12 : i32
      %17 = arith.index_castui %16 : i32 to index
      %cst = arith.constant dense<0.000000e+00> : vector<16x128xf32>
      %c0_13 = arith.constant 0 : index
      %c64_14 = arith.constant 64 : index
      %c13_15 = arith.constant 13 : index
      %18 = tile.load %2[%17, %c0_13, %c0_13] bounds[%c13_15, %c64_14] {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<18x13x64xf16>, vector<16x64xf16>
      %c72_16 = arith.constant 72 : index
      %19 = tile.load %3[%17, %c0_13, %c0_13] bounds[%c64_14, %c72_16] {buffer, dims = array<i64: 2, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<18x72x64xf16>, vector<64x128xf16>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_17 = arith.constant 0 : i32
      %20:5 = scf.for %arg3 = %c0_13 to %c64_14 step %c64_14 iter_args(%arg4 = %cst, %arg5 = %c0_i32, %arg6 = %c0_i32_17, %arg7 = %18, %arg8 = %19) -> (vector<16x128xf32>, i32, i32, vector<16x64xf16>, vector<64x128xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %22 = arith.addi %arg5, %c1_i32 : i32
        %c0_i32_20 = arith.constant 0 : i32
        %23 = arith.andi %22, %c0_i32_20 : i32
        tile.acquire %13[%arg6] : memref<1x16x64xf16, #gpu.address_space<workgroup>>
        tile.write %arg7, %13[%arg6] : memref<1x16x64xf16, #gpu.address_space<workgroup>>, vector<16x64xf16>
        tile.acquire %14[%arg6] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        tile.write %arg8, %14[%arg6] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        tile.wait %13, %14 : memref<1x16x64xf16, #gpu.address_space<workgroup>>, memref<1x64x128xf16, #gpu.address_space<workgroup>>
        %24 = arith.addi %arg3, %c64_14 : index
        %c13_21 = arith.constant 13 : index
        %c-64 = arith.constant -64 : index
        %25 = arith.addi %24, %c-64 : index
        %c0_22 = arith.constant 0 : index
        %26 = arith.cmpi ne, %25, %c0_22 : index
        %27 = tile.load %2[%17, %c0_13, %24] bounds[%c13_21, %c64_14] if %26 {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 8 : i64} : memref<18x13x64xf16>, vector<16x64xf16>
        %c72_23 = arith.constant 72 : index
        %c-64_24 = arith.constant -64 : index
        %28 = arith.addi %24, %c-64_24 : index
        %c0_25 = arith.constant 0 : index
        %29 = arith.cmpi ne, %28, %c0_25 : index
        %30 = tile.load %3[%17, %c0_13, %24] bounds[%c64_14, %c72_23] if %29 {buffer, dims = array<i64: 2, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<18x72x64xf16>, vector<64x128xf16>
        %31 = tile.read %13[%arg5] at [0, 0] : memref<1x16x64xf16, #gpu.address_space<workgroup>>, vector<16x64xf16>
        %32 = tile.read %14[%arg5] at [0, 0] : memref<1x64x128xf16, #gpu.address_space<workgroup>>, vector<64x128xf16>
        %33 = tile.mma "mfma.m16n16k16x2.f16.f16.f32.swapped" %31, %32, %arg4 warps [1, 4] : vector<16x64xf16>, vector<64x128xf16> into vector<16x128xf32>
        tile.release %13[%arg5] : memref<1x16x64xf16, #gpu.address_space<workgroup>>
        tile.release %14[%arg5] : memref<1x64x128xf16, #gpu.address_space<workgroup>>
        scf.yield %33, %23, %arg5, %27, %30 : vector<16x128xf32>, i32, i32, vector<16x64xf16>, vector<64x128xf16>
      }
      %c13_18 = arith.constant 13 : index
      %c72_19 = arith.constant 72 : index
      %21 = tile.exchange %20#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<16x128xf32>
      tile.store %21, %memref_0[%17, %c0_13, %c0_13] bounds[%c13_18, %c72_19] {buffer, dims = array<i64: 1, 2>, minor_dim = 1 : i64, width = 4 : i64} : memref<18x13x72xf32>, vector<16x128xf32>
    }
    %c2 = arith.constant 2 : index
    %c1_10 = arith.constant 1 : index
    %c256 = arith.constant 256 : index
    gpu.launch_func  @heddle_kernels::@matmul_kernel blocks in (%c2, %c1_10, %c1_10) threads in (%c256, %c1_10, %c1_10)  args(%memref_0 : memref<18x13x72xf32>, %memref : memref<13x72xf32>)
    %4 = bufferization.to_tensor %memref restrict : memref<13x72xf32> to tensor<13x72xf32>
    gpu.dealloc  %memref_0 : memref<18x13x72xf32>
    return %4 : tensor<13x72xf32>
  }
  gpu.module @heddle_kernels {
    gpu.func @matmul_kernel(%arg0: memref<18x13x72xf32>, %arg1: memref<13x72xf32>) kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
      %cst = arith.constant dense<0.000000e+00> : vector<4xf32>
      %c2_i32 = arith.constant 2 : i32
      %c15_i32 = arith.constant 15 : i32
      %c4_i32 = arith.constant 4 : i32
      %c240_i32 = arith.constant 240 : i32
      %c0_i32 = arith.constant 0 : i32
      %cst_0 = arith.constant 0.000000e+00 : f32
      %thread_id_x = gpu.thread_id  x upper_bound 256
      %0 = arith.index_castui %thread_id_x : index to i32
      %c936 = arith.constant 936 : index
      %c72 = arith.constant 72 : index
      %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [16848], strides: [1] : memref<18x13x72xf32> to memref<16848xf32>
      %c72_1 = arith.constant 72 : index
      %reinterpret_cast_2 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [936], strides: [1] : memref<13x72xf32> to memref<936xf32>
      %block_id_x = gpu.block_id  x
      %1 = arith.andi %0, %c240_i32 : i32
      %2 = arith.shrui %1, %c4_i32 : i32
      %3 = arith.andi %0, %c15_i32 : i32
      %4 = arith.shli %3, %c2_i32 : i32
      %5 = arith.index_castui %2 : i32 to index
      %6 = arith.muli %5, %c72 : index
      %7 = arith.index_castui %4 : i32 to index
      %8 = arith.addi %6, %7 : index
      %9 = arith.index_castui %2 : i32 to index
      %10 = arith.muli %9, %c72_1 : index
      %11 = arith.index_castui %4 : i32 to index
      %12 = arith.addi %10, %11 : index
      %13 = arith.index_castui %block_id_x : index to i32
      %c2_i32_3 = arith.constant 2 : i32
      %14 = arith.remui %13, %c2_i32_3 : i32
      %15 = arith.index_castui %14 : i32 to index
      %c64 = arith.constant 64 : index
      %16 = arith.muli %15, %c64 : index
      %c-1 = arith.constant -1 : index
      %17 = arith.muli %16, %c-1 overflow<nsw> : index
      %c72_4 = arith.constant 72 : index
      %18 = arith.addi %17, %c72_4 : index
      %19 = arith.minsi %18, %c64 : index
      %c0_i32_5 = arith.constant 0 : i32
      %c18_i32 = arith.constant 18 : i32
      %c1_i32 = arith.constant 1 : i32
      %20:4 = scf.for %arg2 = %c0_i32_5 to %c18_i32 step %c1_i32 iter_args(%arg3 = %cst_0, %arg4 = %cst_0, %arg5 = %cst_0, %arg6 = %cst_0) -> (f32, f32, f32, f32)  : i32 {
        %28 = arith.index_castui %arg2 : i32 to index
        %29 = arith.muli %28, %c936 : index
        %30 = arith.addi %29, %16 : index
        %31 = arith.addi %30, %8 : index
        %c13_i32_6 = arith.constant 13 : i32
        %32 = arith.subi %c13_i32_6, %2 : i32
        %33 = arith.cmpi sgt, %32, %c0_i32 : i32
        %34 = arith.index_cast %19 : index to i32
        %35 = arith.subi %34, %4 : i32
        %36 = arith.cmpi sgt, %35, %c0_i32 : i32
        %37 = arith.andi %33, %36 : i1
        %38 = scf.if %37 -> (vector<4xf32>) {
          %44 = vector.load %reinterpret_cast[%31] {alignment = 16 : i64} : memref<16848xf32>, vector<4xf32>
          scf.yield %44 : vector<4xf32>
        } else {
          scf.yield %cst : vector<4xf32>
        }
        %39:4 = vector.to_elements %38 : vector<4xf32>
        %40 = arith.addf %39#0, %arg3 : f32
        %41 = arith.addf %39#1, %arg4 : f32
        %42 = arith.addf %39#2, %arg5 : f32
        %43 = arith.addf %39#3, %arg6 : f32
        scf.yield %40, %41, %42, %43 : f32, f32, f32, f32
      }
      %21 = arith.addi %16, %12 : index
      %c13_i32 = arith.constant 13 : i32
      %22 = arith.subi %c13_i32, %2 : i32
      %23 = arith.cmpi sgt, %22, %c0_i32 : i32
      %24 = arith.index_cast %19 : index to i32
      %25 = arith.subi %24, %4 : i32
      %26 = arith.cmpi sgt, %25, %c0_i32 : i32
      %27 = arith.andi %23, %26 : i1
      scf.if %27 {
        %28 = vector.from_elements %20#0, %20#1, %20#2, %20#3 : vector<4xf32>
        vector.store %28, %reinterpret_cast_2[%21] {alignment = 16 : i64} : memref<936xf32>, vector<4xf32>
      }
      gpu.return
    }
  }
}
