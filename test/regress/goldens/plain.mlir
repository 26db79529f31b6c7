module attributes {gpu.container_module, heddle.target = "sm_80"} {
  func.func @row_sums(%arg0: memref<37x72xf32>, %arg1: memref<37xf32>) attributes {heddle.schedule = {knobs = {}, name = "plain"}} {
    %c37 = arith.constant 37 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch_func  @heddle_kernels::@row_sums_kernel blocks in (%c37, %c1, %c1) threads in (%c32, %c1, %c1)  args(%arg0 : memref<37x72xf32>, %arg1 : memref<37xf32>)
    return
  }
  gpu.module @heddle_kernels {
    gpu.func @row_sums_kernel(%arg0: memref<37x72xf32>, %arg1: memref<37xf32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %true = arith.constant true
      %cst = arith.constant 0.000000e+00 : f32
      %c72_i32 = arith.constant 72 : i32
      %c3 = arith.constant 3 : index
      %c2 = arith.constant 2 : index
      %cst_0 = arith.constant dense<0.000000e+00> : vector<4xf32>
      %c2_i32 = arith.constant 2 : i32
      %c31_i32 = arith.constant 31 : i32
      %c0_i32 = arith.constant 0 : i32
      %c1 = arith.constant 1 : index
      %thread_id_x = gpu.thread_id  x upper_bound 32
      %0 = arith.index_castui %thread_id_x : index to i32
      %c72 = arith.constant 72 : index
      %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2664], strides: [1] : memref<37x72xf32> to memref<2664xf32>
      %reinterpret_cast_1 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [37], strides: [1] : memref<37xf32> to memref<37xf32>
      %block_id_x = gpu.block_id  x
      %1 = arith.andi %0, %c31_i32 : i32
      %2 = arith.shli %1, %c2_i32 : i32
      %3 = arith.index_castui %2 : i32 to index
      %4 = arith.andi %0, %c31_i32 : i32
      %5 = arith.cmpi ne, %4, %c0_i32 : i32
      %6 = arith.xori %5, %true : i1
      %7 = arith.index_castui %block_id_x : index to i32
      %c37_i32 = arith.constant 37 : i32
      %8 = arith.remui %7, %c37_i32 : i32
      %9 = arith.index_castui %8 : i32 to index
      %10 = arith.muli %9, %c72 : index
      %11 = arith.addi %10, %3 : index
      %c72_i32_2 = arith.constant 72 : i32
      %12 = arith.subi %c72_i32_2, %2 : i32
      %13 = arith.cmpi sgt, %12, %c0_i32 : i32
      %14 = scf.if %13 -> (vector<4xf32>) {
        %42 = vector.load %reinterpret_cast[%11] {alignment = 16 : i64} : memref<2664xf32>, vector<4xf32>
        scf.yield %42 : vector<4xf32>
      } else {
        scf.yield %cst_0 : vector<4xf32>
      }
      %15:4 = vector.to_elements %14 : vector<4xf32>
      %16 = memref.load %reinterpret_cast_1[%9] : memref<37xf32>
      %17 = arith.index_castui %2 : i32 to index
      %18 = arith.addi %17, %c1 : index
      %19 = arith.addi %17, %c2 : index
      %20 = arith.addi %17, %c3 : index
      %21 = arith.index_cast %17 : index to i32
      %22 = arith.index_cast %18 : index to i32
      %23 = arith.index_cast %19 : index to i32
      %24 = arith.index_cast %20 : index to i32
      %25 = arith.cmpi slt, %21, %c72_i32 : i32
      %26 = arith.cmpi slt, %22, %c72_i32 : i32
      %27 = arith.cmpi slt, %23, %c72_i32 : i32
      %28 = arith.cmpi slt, %24, %c72_i32 : i32
      %29 = arith.select %25, %15#0, %cst : f32
      %30 = arith.select %26, %15#1, %cst : f32
      %31 = arith.select %27, %15#2, %cst : f32
      %32 = arith.select %28, %15#3, %cst : f32
      %33 = arith.addf %29, %30 : f32
      %34 = arith.addf %33, %31 : f32
      %35 = arith.addf %34, %32 : f32
      %c1_i32 = arith.constant 1 : i32
      %c32_i32 = arith.constant 32 : i32
      %shuffleResult, %valid = gpu.shuffle  xor %35, %c1_i32, %c32_i32 : f32
      %36 = arith.addf %35, %shuffleResult : f32
      %c2_i32_3 = arith.constant 2 : i32
      %c32_i32_4 = arith.constant 32 : i32
      %shuffleResult_5, %valid_6 = gpu.shuffle  xor %36, %c2_i32_3, %c32_i32_4 : f32
      %37 = arith.addf %36, %shuffleResult_5 : f32
      %c4_i32 = arith.constant 4 : i32
      %c32_i32_7 = arith.constant 32 : i32
      %shuffleResult_8, %valid_9 = gpu.shuffle  xor %37, %c4_i32, %c32_i32_7 : f32
      %38 = arith.addf %37, %shuffleResult_8 : f32
      %c8_i32 = arith.constant 8 : i32
      %c32_i32_10 = arith.constant 32 : i32
      %shuffleResult_11, %valid_12 = gpu.shuffle  xor %38, %c8_i32, %c32_i32_10 : f32
      %39 = arith.addf %38, %shuffleResult_11 : f32
      %c16_i32 = arith.constant 16 : i32
      %c32_i32_13 = arith.constant 32 : i32
      %shuffleResult_14, %valid_15 = gpu.shuffle  xor %39, %c16_i32, %c32_i32_13 : f32
      %40 = arith.addf %39, %shuffleResult_14 : f32
      %41 = arith.addf %16, %40 : f32
      gpu.barrier
      scf.if %6 {
        memref.store %41, %reinterpret_cast_1[%9] : memref<37xf32>
      }
      gpu.return
    }
  }
}
