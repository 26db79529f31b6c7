module attributes {gpu.container_module, heddle.target = "sm_80"} {
  func.func @row_sums(%arg0: memref<37x72xf32>, %arg1: memref<37xf32>) attributes {heddle.schedule = {knobs = {}, name = "plain"}} {
    %c1 = arith.constant 1 : index
    %c1_0 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    gpu.launch_func  @heddle_kernels::@row_sums_kernel blocks in (%c1, %c1_0, %c1_0) threads in (%c128, %c1_0, %c1_0)  args(%arg0 : memref<37x72xf32>, %arg1 : memref<37xf32>)
    return
  }
  gpu.module @heddle_kernels {
    gpu.func @row_sums_kernel(%arg0: memref<37x72xf32>, %arg1: memref<37xf32>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %cst = arith.constant 0.000000e+00 : f32
      %c63_i32 = arith.constant 63 : i32
      %c6_i32 = arith.constant 6 : i32
      %c64_i32 = arith.constant 64 : i32
      %c0_i32 = arith.constant 0 : i32
      %thread_id_x = gpu.thread_id  x upper_bound 128
      %0 = arith.index_castui %thread_id_x : index to i32
      %c72 = arith.constant 72 : index
      %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2664], strides: [1] : memref<37x72xf32> to memref<2664xf32>
      %reinterpret_cast_0 = memref.reinterpret_cast %arg1 to offset: [0], sizes: [37], strides: [1] : memref<37xf32> to memref<37xf32>
      %1 = arith.andi %0, %c64_i32 : i32
      %2 = arith.shrui %1, %c6_i32 : i32
      %3 = arith.andi %0, %c63_i32 : i32
      %4 = arith.index_castui %3 : i32 to index
      %5 = arith.index_castui %3 : i32 to index
      %6 = arith.muli %5, %c72 : index
      %7 = arith.index_castui %3 : i32 to index
      %c1_i32 = arith.constant 1 : i32
      %8 = arith.subi %c1_i32, %2 : i32
      %9 = arith.cmpi sgt, %8, %c0_i32 : i32
      %c37_i32 = arith.constant 37 : i32
      %10 = arith.subi %c37_i32, %3 : i32
      %11 = arith.cmpi sgt, %10, %c0_i32 : i32
      %12 = arith.andi %9, %11 : i1
      %13 = scf.if %12 -> (f32) {
        %20 = memref.load %reinterpret_cast_0[%4] : memref<37xf32>
        scf.yield %20 : f32
      } else {
        scf.yield %cst : f32
      }
      %c0_i32_1 = arith.constant 0 : i32
      %c72_i32 = arith.constant 72 : i32
      %c1_i32_2 = arith.constant 1 : i32
      %14:8 = scf.for %arg2 = %c0_i32_1 to %c72_i32 step %c1_i32_2 iter_args(%arg3 = %13, %arg4 = %cst, %arg5 = %cst, %arg6 = %cst, %arg7 = %cst, %arg8 = %cst, %arg9 = %cst, %arg10 = %cst) -> (f32, f32, f32, f32, f32, f32, f32, f32)  : i32 {
        %20 = arith.index_castui %arg2 : i32 to index
        %21 = arith.addi %20, %6 : index
        %c1_i32_5 = arith.constant 1 : i32
        %22 = arith.subi %c1_i32_5, %2 : i32
        %23 = arith.cmpi sgt, %22, %c0_i32 : i32
        %c37_i32_6 = arith.constant 37 : i32
        %24 = arith.subi %c37_i32_6, %3 : i32
        %25 = arith.cmpi sgt, %24, %c0_i32 : i32
        %26 = arith.andi %23, %25 : i1
        %27 = scf.if %26 -> (f32) {
          %36 = memref.load %reinterpret_cast[%21] : memref<2664xf32>
          scf.yield %36 : f32
        } else {
          scf.yield %cst : f32
        }
        %28 = arith.addf %arg3, %27 : f32
        %29 = arith.addf %arg4, %cst : f32
        %30 = arith.addf %arg5, %cst : f32
        %31 = arith.addf %arg6, %cst : f32
        %32 = arith.addf %arg7, %cst : f32
        %33 = arith.addf %arg8, %cst : f32
        %34 = arith.addf %arg9, %cst : f32
        %35 = arith.addf %arg10, %cst : f32
        scf.yield %28, %29, %30, %31, %32, %33, %34, %35 : f32, f32, f32, f32, f32, f32, f32, f32
      }
      gpu.barrier
      %c1_i32_3 = arith.constant 1 : i32
      %15 = arith.subi %c1_i32_3, %2 : i32
      %16 = arith.cmpi sgt, %15, %c0_i32 : i32
      %c37_i32_4 = arith.constant 37 : i32
      %17 = arith.subi %c37_i32_4, %3 : i32
      %18 = arith.cmpi sgt, %17, %c0_i32 : i32
      %19 = arith.andi %16, %18 : i1
      scf.if %19 {
        memref.store %14#0, %reinterpret_cast_0[%7] : memref<37xf32>
      }
      gpu.return
    }
  }
}
