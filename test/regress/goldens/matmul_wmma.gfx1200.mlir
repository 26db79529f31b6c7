module attributes {heddle.target = "gfx1200"} {
  func.func @matmul(%arg0: memref<136x72xf16>, %arg1: memref<72x136xf16>, %arg2: memref<136x136xf32>) attributes {heddle.schedule = {knobs = {stages = "2", tile_k = "32", tile_m = "128", tile_n = "128", warps = "8"}, name = "matmul_wmma"}} {
    %c1 = arith.constant 1 : index
    %c136 = arith.constant 136 : index
    %c128 = arith.constant 128 : index
    %c2 = arith.constant 2 : index
    %c2_0 = arith.constant 2 : index
    %c136_1 = arith.constant 136 : index
    %c128_2 = arith.constant 128 : index
    %c2_3 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c4_4 = arith.constant 4 : index
    tile.kernel "matmul_kernel" blocks(%c4_4) warps(8) attributes {interleaved} {
    ^bb0(%arg3: index):
      %0 = tile.ring "A" {minor_dim = 1 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16>} : memref<1x128x32xf16, #gpu.address_space<workgroup>>
      %1 = tile.ring "B" {minor_dim = 0 : i64, swizzle = array<i32: 0, 0, 0, 0, 0, 0, 8, 16, 8, 16, 32>} : memref<1x32x128xf16, #gpu.address_space<workgroup>>
      %2 = arith.index_castui %arg3 : index to i32
      %c2_i32 = arith.constant 2 : i32
      %c4_i32 = arith.constant 4 : i32
      %3 = arith.divui %2, %c4_i32 : i32
      %4 = arith.remui %2, %c4_i32 : i32
      %5 = arith.muli %3, %c2_i32 : i32
      %6 = arith.divui %4, %c2_i32 : i32
      %7 = arith.remui %4, %c2_i32 : i32
      %8 = arith.addi %5, %7 : i32
      %9 = arith.index_castui %8 : i32 to index
      %10 = arith.index_castui %6 : i32 to index
      %c128_5 = arith.constant 128 : index
      %11 = arith.muli %9, %c128_5 : index
      %c-1 = arith.constant -1 : index
      %12 = arith.muli %11, %c-1 overflow<nsw> : index
      %c136_6 = arith.constant 136 : index
      %13 = arith.addi %12, %c136_6 : index
      %14 = arith.minsi %13, %c128_5 : index
      %15 = arith.muli %10, %c128_5 : index
      %16 = arith.muli %15, %c-1 overflow<nsw> : index
      %17 = arith.addi %16, %c136_6 : index
      %18 = arith.minsi %17, %c128_5 : index
      %c0 = arith.constant 0 : index
      %c72 = arith.constant 72 : index
      %c32 = arith.constant 32 : index
      %19 = tile.load %arg2[%11, %15] bounds[%14, %18] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
      %c64 = arith.constant 64 : index
      %20 = arith.muli %c64, %c-1 overflow<nsw> : index
      %21 = arith.addi %20, %c72 : index
      %22 = arith.minsi %21, %c32 : index
      %23 = tile.load %arg0[%11, %c64] bounds[%14, %22] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, vector<128x32xf16>
      %c64_7 = arith.constant 64 : index
      %24 = arith.muli %c64_7, %c-1 overflow<nsw> : index
      %25 = arith.addi %24, %c72 : index
      %26 = arith.minsi %25, %c32 : index
      %27 = tile.load %arg1[%c64_7, %15] bounds[%26, %18] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<32x128xf16>
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_8 = arith.constant 0 : i32
      %28:5 = scf.for %arg4 = %c0 to %c72 step %c32 iter_args(%arg5 = %19, %arg6 = %c0_i32, %arg7 = %c0_i32_8, %arg8 = %23, %arg9 = %27) -> (vector<128x128xf32>, i32, i32, vector<128x32xf16>, vector<32x128xf16>) {
        %c1_i32 = arith.constant 1 : i32
        %30 = arith.addi %arg6, %c1_i32 : i32
        %c0_i32_9 = arith.constant 0 : i32
        %31 = arith.andi %30, %c0_i32_9 : i32
        tile.acquire %0[%arg7] : memref<1x128x32xf16, #gpu.address_space<workgroup>>
        tile.write %arg8, %0[%arg7] : memref<1x128x32xf16, #gpu.address_space<workgroup>>, vector<128x32xf16>
        tile.acquire %1[%arg7] : memref<1x32x128xf16, #gpu.address_space<workgroup>>
        tile.write %arg9, %1[%arg7] : memref<1x32x128xf16, #gpu.address_space<workgroup>>, vector<32x128xf16>
        tile.wait %0, %1 : memref<1x128x32xf16, #gpu.address_space<workgroup>>, memref<1x32x128xf16, #gpu.address_space<workgroup>>
        %32 = arith.addi %arg4, %c32 : index
        %c-32 = arith.constant -32 : index
        %33 = arith.addi %32, %c-32 : index
        %c-32_10 = arith.constant -32 : index
        %34 = arith.addi %32, %c-32_10 : index
        %c64_11 = arith.constant 64 : index
        %35 = arith.cmpi ne, %34, %c64_11 : index
        %36 = tile.load %arg0[%11, %33] bounds[%14, %c32] if %35 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<136x72xf16>, vector<128x32xf16>
        %c-32_12 = arith.constant -32 : index
        %37 = arith.addi %32, %c-32_12 : index
        %c-32_13 = arith.constant -32 : index
        %38 = arith.addi %32, %c-32_13 : index
        %c64_14 = arith.constant 64 : index
        %39 = arith.cmpi ne, %38, %c64_14 : index
        %40 = tile.load %arg1[%37, %15] bounds[%c32, %18] if %39 {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 8 : i64} : memref<72x136xf16>, vector<32x128xf16>
        %41 = tile.read %0[%arg6] at [0, 0] : memref<1x128x32xf16, #gpu.address_space<workgroup>>, vector<128x32xf16>
        %42 = tile.read %1[%arg6] at [0, 0] : memref<1x32x128xf16, #gpu.address_space<workgroup>>, vector<32x128xf16>
        %43 = tile.mma "wmma4.m16n16k16x1.f16.f16.f32.swapped" %41, %42, %arg5 warps [2, 4] : vector<128x32xf16>, vector<32x128xf16> into vector<128x128xf32>
        tile.release %0[%arg6] : memref<1x128x32xf16, #gpu.address_space<workgroup>>
        tile.release %1[%arg6] : memref<1x32x128xf16, #gpu.address_space<workgroup>>
        scf.yield %43, %31, %arg6, %36, %40 : vector<128x128xf32>, i32, i32, vector<128x32xf16>, vector<32x128xf16>
      }
      %29 = tile.exchange %28#0 {minor_dim = 1 : i64, width = 4 : i64} : vector<128x128xf32>
      tile.store %29, %arg2[%11, %15] bounds[%14, %18] {buffer, dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64} : memref<136x136xf32>, vector<128x128xf32>
    }
    return
  }
}
