module attributes {gpu.container_module} {
  func.func @matmul(%arg0: tensor<?x?xf16>, %arg1: tensor<?x?xf16>, %arg2: tensor<?x?xf32>) -> tensor<?x?xf32> attributes {heddle.schedule = {knobs = {stages = "2", tf32 = "false", tile_k = "16", tile_m = "16", tile_n = "8", warps = "1"}, name = "matmul_mma_sync"}} {
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %0 = bufferization.to_buffer %arg1 read_only : tensor<?x?xf16> to memref<?x?xf16>
    %1 = bufferization.to_buffer %arg0 read_only : tensor<?x?xf16> to memref<?x?xf16>
    %2 = bufferization.to_buffer %arg2 read_only : tensor<?x?xf32> to memref<?x?xf32>
    %dim = memref.dim %2, %c0 : memref<?x?xf32>
    %dim_0 = memref.dim %2, %c1 : memref<?x?xf32>
    %memref = gpu.alloc  (%dim, %dim_0) : memref<?x?xf32>
    %c0_1 = arith.constant 0 : index
    %dim_2 = memref.dim %1, %c0_1 : memref<?x?xf16>
    %c1_3 = arith.constant 1 : index
    %dim_4 = memref.dim %1, %c1_3 : memref<?x?xf16>
    %c1_5 = arith.constant 1 : index
    %dim_6 = memref.dim %0, %c1_5 : memref<?x?xf16>
    %c0_7 = arith.constant 0 : index
    %dim_8 = memref.dim %2, %c0_7 : memref<?x?xf32>
    %3 = arith.cmpi eq, %dim_2, %dim_8 : index
    cf.assert %3, "dimension 0 of operand 0 of linalg.copy disagrees with the other operands"
    %c1_9 = arith.constant 1 : index
    %dim_10 = memref.dim %2, %c1_9 : memref<?x?xf32>
    %4 = arith.cmpi eq, %dim_6, %dim_10 : index
    cf.assert %4, "dimension 1 of operand 0 of linalg.copy disagrees with the other operands"
    %5 = arith.cmpi eq, %dim_2, %dim : index
    cf.assert %5, "dimension 0 of operand 1 of linalg.copy disagrees with the other operands"
    %6 = arith.cmpi eq, %dim_6, %dim_0 : index
    cf.assert %6, "dimension 1 of operand 1 of linalg.copy disagrees with the other operands"
    %c0_11 = arith.constant 0 : index
    %dim_12 = memref.dim %0, %c0_11 : memref<?x?xf16>
    %7 = arith.cmpi eq, %dim_4, %dim_12 : index
    cf.assert %7, "dimension 0 of operand 1 of linalg.matmul disagrees with the other operands"
    %8 = arith.cmpi eq, %dim_2, %dim : index
    cf.assert %8, "dimension 0 of operand 2 of linalg.matmul disagrees with the other operands"
    %9 = arith.cmpi eq, %dim_6, %dim_0 : index
    cf.assert %9, "dimension 1 of operand 2 of linalg.matmul disagrees with the other operands"
    %c16 = arith.constant 16 : index
    %10 = arith.ceildivui %dim_2, %c16 : index
    %c8 = arith.constant 8 : index
    %11 = arith.ceildivui %dim_6, %c8 : index
    %12 = arith.muli %10, %11 : index
    %c4 = arith.constant 4 : index
    %13 = arith.remui %dim_6, %c4 : index
    %c0_13 = arith.constant 0 : index
    %14 = arith.cmpi eq, %13, %c0_13 : index
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %2 : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %c4_14 = arith.constant 4 : index
    %15 = arith.remui %strides#0, %c4_14 : index
    %c0_15 = arith.constant 0 : index
    %16 = arith.cmpi eq, %15, %c0_15 : index
    %17 = arith.andi %16, %14 : i1
    %c8_16 = arith.constant 8 : index
    %18 = arith.remui %dim_4, %c8_16 : index
    %c0_17 = arith.constant 0 : index
    %19 = arith.cmpi eq, %18, %c0_17 : index
    %20 = arith.andi %19, %17 : i1
    %base_buffer_18, %offset_19, %sizes_20:2, %strides_21:2 = memref.extract_strided_metadata %1 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
    %c8_22 = arith.constant 8 : index
    %21 = arith.remui %strides_21#0, %c8_22 : index
    %c0_23 = arith.constant 0 : index
    %22 = arith.cmpi eq, %21, %c0_23 : index
    %23 = arith.andi %22, %20 : i1
    %c8_24 = arith.constant 8 : index
    %24 = arith.remui %dim_6, %c8_24 : index
    %c0_25 = arith.constant 0 : index
    %25 = arith.cmpi eq, %24, %c0_25 : index
    %26 = arith.andi %25, %23 : i1
    %base_buffer_26, %offset_27, %sizes_28:2, %strides_29:2 = memref.extract_strided_metadata %0 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
    %c8_30 = arith.constant 8 : index
    %27 = arith.remui %strides_29#0, %c8_30 : index
    %c0_31 = arith.constant 0 : index
    %28 = arith.cmpi eq, %27, %c0_31 : index
    %29 = arith.andi %28, %26 : i1
    %base_buffer_32, %offset_33, %sizes_34:2, %strides_35:2 = memref.extract_strided_metadata %memref : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %c4_36 = arith.constant 4 : index
    %30 = arith.remui %strides_35#0, %c4_36 : index
    %c0_37 = arith.constant 0 : index
    %31 = arith.cmpi eq, %30, %c0_37 : index
    %32 = arith.andi %31, %29 : i1
    scf.if %32 {
      %base_buffer_38, %offset_39, %sizes_40:2, %strides_41:2 = memref.extract_strided_metadata %1 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
      %base_buffer_42, %offset_43, %sizes_44:2, %strides_45:2 = memref.extract_strided_metadata %0 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
      %base_buffer_46, %offset_47, %sizes_48:2, %strides_49:2 = memref.extract_strided_metadata %2 : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
      %base_buffer_50, %offset_51, %sizes_52:2, %strides_53:2 = memref.extract_strided_metadata %memref : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
      %c1_54 = arith.constant 1 : index
      %34 = arith.cmpi sge, %12, %c1_54 : index
      scf.if %34 {
        %c32 = arith.constant 32 : index
        %c1536_i32 = arith.constant 1536 : i32
        gpu.launch_func  @heddle_kernels::@matmul_kernel blocks in (%12, %c1_54, %c1_54) threads in (%c32, %c1_54, %c1_54)  dynamic_shared_memory_size %c1536_i32 args(%base_buffer_38 : memref<f16>, %sizes_40#0 : index, %sizes_40#1 : index, %strides_41#0 : index, %base_buffer_42 : memref<f16>, %sizes_44#0 : index, %sizes_44#1 : index, %strides_45#0 : index, %base_buffer_46 : memref<f32>, %sizes_48#0 : index, %sizes_48#1 : index, %strides_49#0 : index, %base_buffer_50 : memref<f32>, %sizes_52#0 : index, %sizes_52#1 : index, %strides_53#0 : index, %10 : index, %11 : index, %dim_2 : index, %dim_6 : index, %dim_4 : index)
      }
    } else {
      %base_buffer_38, %offset_39, %sizes_40:2, %strides_41:2 = memref.extract_strided_metadata %1 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
      %base_buffer_42, %offset_43, %sizes_44:2, %strides_45:2 = memref.extract_strided_metadata %0 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
      %base_buffer_46, %offset_47, %sizes_48:2, %strides_49:2 = memref.extract_strided_metadata %2 : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
      %base_buffer_50, %offset_51, %sizes_52:2, %strides_53:2 = memref.extract_strided_metadata %memref : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
      %c1_54 = arith.constant 1 : index
      %34 = arith.cmpi sge, %12, %c1_54 : index
      scf.if %34 {
        %c32 = arith.constant 32 : index
        %c768_i32 = arith.constant 768 : i32
        gpu.launch_func  @heddle_kernels::@matmul_kernel_general blocks in (%12, %c1_54, %c1_54) threads in (%c32, %c1_54, %c1_54)  dynamic_shared_memory_size %c768_i32 args(%base_buffer_38 : memref<f16>, %sizes_40#0 : index, %sizes_40#1 : index, %strides_41#0 : index, %base_buffer_42 : memref<f16>, %sizes_44#0 : index, %sizes_44#1 : index, %strides_45#0 : index, %base_buffer_46 : memref<f32>, %sizes_48#0 : index, %sizes_48#1 : index, %strides_49#0 : index, %base_buffer_50 : memref<f32>, %sizes_52#0 : index, %sizes_52#1 : index, %strides_53#0 : index, %10 : index, %11 : index, %dim_2 : index, %dim_6 : index, %dim_4 : index)
      }
    }
    %33 = bufferization.to_tensor %memref restrict : memref<?x?xf32> to tensor<?x?xf32>
    return %33 : tensor<?x?xf32>
  }
  gpu.module @heddle_kernels {
    memref.global @heddle_shared : memref<0xi8, #gpu.address_space<workgroup>> {alignment = 1024 : i64}
    gpu.func @matmul_kernel(%arg0: memref<f16>, %arg1: index, %arg2: index, %arg3: index, %arg4: memref<f16>, %arg5: index, %arg6: index, %arg7: index, %arg8: memref<f32>, %arg9: index, %arg10: index, %arg11: index, %arg12: memref<f32>, %arg13: index, %arg14: index, %arg15: index, %arg16: index, %arg17: index, %arg18: index, %arg19: index, %arg20: index) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %c64 = arith.constant 64 : index
      %cst = arith.constant dense<0.000000e+00> : vector<2x2xf32>
      %cst_0 = arith.constant dense<0.000000e+00> : vector<2x2xf16>
      %cst_1 = arith.constant dense<0.000000e+00> : vector<4x2xf16>
      %c4_i32 = arith.constant 4 : i32
      %c16_i32 = arith.constant 16 : i32
      %c128_i32 = arith.constant 128 : i32
      %c15_i32 = arith.constant 15 : i32
      %c31_i32 = arith.constant 31 : i32
      %c256_i32 = arith.constant 256 : i32
      %c30_i32 = arith.constant 30 : i32
      %c8 = arith.constant 8 : index
      %c8_i32 = arith.constant 8 : i32
      %cst_2 = arith.constant dense<0.000000e+00> : vector<2xf32>
      %c1_i32 = arith.constant 1 : i32
      %c3_i32 = arith.constant 3 : i32
      %c2_i32 = arith.constant 2 : i32
      %c28_i32 = arith.constant 28 : i32
      %c0_i32 = arith.constant 0 : i32
      %c1024 = arith.constant 1024 : index
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %thread_id_x = gpu.thread_id  x upper_bound 32
      %0 = arith.index_castui %thread_id_x : index to i32
      %c1_3 = arith.constant 1 : index
      %1 = arith.subi %arg1, %c1 : index
      %2 = arith.muli %1, %arg3 : index
      %3 = arith.addi %2, %c1_3 : index
      %4 = arith.subi %arg2, %c1 : index
      %5 = arith.addi %3, %4 : index
      %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%5], strides: [1] : memref<f16> to memref<?xf16>
      %c1_4 = arith.constant 1 : index
      %6 = arith.subi %arg5, %c1 : index
      %7 = arith.muli %6, %arg7 : index
      %8 = arith.addi %7, %c1_4 : index
      %9 = arith.subi %arg6, %c1 : index
      %10 = arith.addi %8, %9 : index
      %reinterpret_cast_5 = memref.reinterpret_cast %arg4 to offset: [0], sizes: [%10], strides: [1] : memref<f16> to memref<?xf16>
      %c1_6 = arith.constant 1 : index
      %11 = arith.subi %arg9, %c1 : index
      %12 = arith.muli %11, %arg11 : index
      %13 = arith.addi %12, %c1_6 : index
      %14 = arith.subi %arg10, %c1 : index
      %15 = arith.addi %13, %14 : index
      %reinterpret_cast_7 = memref.reinterpret_cast %arg8 to offset: [0], sizes: [%15], strides: [1] : memref<f32> to memref<?xf32>
      %c1_8 = arith.constant 1 : index
      %16 = arith.subi %arg13, %c1 : index
      %17 = arith.muli %16, %arg15 : index
      %18 = arith.addi %17, %c1_8 : index
      %19 = arith.subi %arg14, %c1 : index
      %20 = arith.addi %18, %19 : index
      %reinterpret_cast_9 = memref.reinterpret_cast %arg12 to offset: [0], sizes: [%20], strides: [1] : memref<f32> to memref<?xf32>
      %block_id_x = gpu.block_id  x
      %21 = memref.get_global @heddle_shared : memref<0xi8, #gpu.address_space<workgroup>>
      %view = memref.view %21[%c0][] : memref<0xi8, #gpu.address_space<workgroup>> to memref<512xf16, #gpu.address_space<workgroup>>
      %22 = memref.get_global @heddle_shared : memref<0xi8, #gpu.address_space<workgroup>>
      %view_10 = memref.view %22[%c1024][] : memref<0xi8, #gpu.address_space<workgroup>> to memref<256xf16, #gpu.address_space<workgroup>>
      %23 = arith.andi %0, %c28_i32 : i32
      %24 = arith.shrui %23, %c2_i32 : i32
      %25 = arith.andi %0, %c3_i32 : i32
      %26 = arith.shli %25, %c1_i32 : i32
      %27 = arith.index_castui %24 : i32 to index
      %28 = arith.muli %27, %arg11 : index
      %29 = arith.index_castui %26 : i32 to index
      %30 = arith.addi %28, %29 : index
      %31 = arith.andi %0, %c30_i32 : i32
      %32 = arith.shrui %31, %c1_i32 : i32
      %33 = arith.andi %0, %c1_i32 : i32
      %34 = arith.shli %33, %c3_i32 : i32
      %35 = arith.index_castui %32 : i32 to index
      %36 = arith.muli %35, %arg3 : index
      %37 = arith.index_castui %34 : i32 to index
      %38 = arith.addi %36, %37 : index
      %39 = arith.andi %0, %c8_i32 : i32
      %40 = arith.andi %0, %c31_i32 : i32
      %41 = arith.shli %40, %c3_i32 : i32
      %42 = arith.xori %41, %39 : i32
      %43 = arith.andi %0, %c15_i32 : i32
      %44 = arith.index_castui %43 : i32 to index
      %45 = arith.muli %44, %arg7 : index
      %46 = arith.andi %0, %c16_i32 : i32
      %47 = arith.cmpi eq, %46, %c0_i32 : i32
      %48 = arith.andi %0, %c15_i32 : i32
      %49 = arith.shli %48, %c3_i32 : i32
      %50 = arith.andi %0, %c16_i32 : i32
      %51 = arith.shrui %50, %c1_i32 : i32
      %52 = arith.andi %0, %c4_i32 : i32
      %53 = arith.shli %52, %c1_i32 : i32
      %54 = arith.xori %53, %51 : i32
      %55 = arith.andi %0, %c15_i32 : i32
      %56 = arith.shli %55, %c4_i32 : i32
      %57 = arith.xori %56, %54 : i32
      %58 = arith.index_castui %32 : i32 to index
      %59 = arith.muli %58, %arg3 : index
      %60 = arith.index_castui %34 : i32 to index
      %61 = arith.addi %59, %60 : index
      %62 = arith.index_castui %43 : i32 to index
      %63 = arith.muli %62, %arg7 : index
      %64 = arith.andi %0, %c16_i32 : i32
      %65 = arith.cmpi eq, %64, %c0_i32 : i32
      %66 = memref.get_global @heddle_shared : memref<0xi8, #gpu.address_space<workgroup>>
      %view_11 = memref.view %66[%c0][] : memref<0xi8, #gpu.address_space<workgroup>> to memref<128xf32, #gpu.address_space<workgroup>>
      %67 = arith.andi %0, %c31_i32 : i32
      %68 = arith.shli %67, %c1_i32 : i32
      %69 = arith.andi %0, %c31_i32 : i32
      %70 = arith.shli %69, %c2_i32 : i32
      %71 = arith.andi %0, %c1_i32 : i32
      %72 = arith.shli %71, %c2_i32 : i32
      %73 = arith.index_castui %32 : i32 to index
      %74 = arith.muli %73, %arg15 : index
      %75 = arith.index_castui %72 : i32 to index
      %76 = arith.addi %74, %75 : index
      %77 = arith.index_castui %arg16 : index to i32
      %78 = arith.index_castui %arg17 : index to i32
      %79 = arith.index_castui %block_id_x : index to i32
      %c8_i32_12 = arith.constant 8 : i32
      %80 = arith.minui %77, %c8_i32_12 : i32
      %81 = arith.muli %80, %78 : i32
      %82 = arith.divui %79, %81 : i32
      %83 = arith.remui %79, %81 : i32
      %84 = arith.muli %82, %80 : i32
      %85 = arith.subi %77, %84 : i32
      %86 = arith.minui %85, %80 : i32
      %87 = arith.divui %83, %86 : i32
      %88 = arith.remui %83, %86 : i32
      %89 = arith.addi %84, %88 : i32
      %90 = arith.index_castui %89 : i32 to index
      %91 = arith.index_castui %87 : i32 to index
      %c16 = arith.constant 16 : index
      %92 = arith.muli %90, %c16 : index
      %c-1 = arith.constant -1 : index
      %93 = arith.muli %92, %c-1 overflow<nsw> : index
      %94 = arith.addi %93, %arg18 : index
      %95 = arith.minsi %94, %c16 : index
      %c8_13 = arith.constant 8 : index
      %96 = arith.muli %91, %c8_13 : index
      %97 = arith.muli %96, %c-1 overflow<nsw> : index
      %98 = arith.addi %97, %arg19 : index
      %99 = arith.minsi %98, %c8_13 : index
      %100 = arith.muli %92, %arg11 : index
      %101 = arith.addi %100, %96 : index
      %102 = arith.addi %101, %30 : index
      %103 = arith.index_cast %95 : index to i32
      %104 = arith.subi %103, %24 : i32
      %105 = arith.cmpi sgt, %104, %c0_i32 : i32
      %106 = arith.index_cast %99 : index to i32
      %107 = arith.subi %106, %26 : i32
      %108 = arith.cmpi sgt, %107, %c0_i32 : i32
      %109 = arith.andi %105, %108 : i1
      %110 = scf.if %109 -> (vector<2xf32>) {
        %168 = vector.load %reinterpret_cast_7[%102] {alignment = 8 : i64} : memref<?xf32>, vector<2xf32>
        scf.yield %168 : vector<2xf32>
      } else {
        scf.yield %cst_2 : vector<2xf32>
      }
      %111:2 = vector.to_elements %110 : vector<2xf32>
      %112 = arith.cmpi sgt, %104, %c8_i32 : i32
      %113 = arith.andi %112, %108 : i1
      %114 = arith.muli %arg11, %c8 : index
      %115 = arith.addi %102, %114 : index
      %116 = scf.if %113 -> (vector<2xf32>) {
        %168 = vector.load %reinterpret_cast_7[%115] {alignment = 8 : i64} : memref<?xf32>, vector<2xf32>
        scf.yield %168 : vector<2xf32>
      } else {
        scf.yield %cst_2 : vector<2xf32>
      }
      %117:2 = vector.to_elements %116 : vector<2xf32>
      %c0_14 = arith.constant 0 : index
      %118 = arith.muli %c0_14, %c-1 overflow<nsw> : index
      %119 = arith.addi %118, %arg20 : index
      %120 = arith.minsi %119, %c16 : index
      %121 = arith.cmpi sgt, %arg20, %c0_14 : index
      %122 = arith.muli %92, %arg3 : index
      %123 = arith.addi %122, %38 : index
      %124 = arith.index_cast %95 : index to i32
      %125 = arith.subi %124, %32 : i32
      %126 = arith.cmpi sgt, %125, %c0_i32 : i32
      %127 = arith.index_cast %120 : index to i32
      %128 = arith.subi %127, %34 : i32
      %129 = arith.cmpi sgt, %128, %c0_i32 : i32
      %130 = arith.andi %121, %126 : i1
      %131 = arith.andi %130, %129 : i1
      %132 = arith.select %131, %c8, %c0 : index
      %133 = arith.index_castui %42 : i32 to index
      %134 = nvgpu.device_async_copy %reinterpret_cast[%123], %view[%133], 8, %132 {bypassL1} : memref<?xf16> to memref<512xf16, #gpu.address_space<workgroup>>
      %135 = arith.muli %c0_14, %c-1 overflow<nsw> : index
      %136 = arith.addi %135, %arg20 : index
      %137 = arith.minsi %136, %c16 : index
      %138 = arith.cmpi sgt, %arg20, %c0_14 : index
      %139 = arith.addi %96, %45 : index
      scf.if %47 {
        %168 = arith.index_cast %137 : index to i32
        %169 = arith.subi %168, %43 : i32
        %170 = arith.cmpi sgt, %169, %c0_i32 : i32
        %171 = arith.index_cast %99 : index to i32
        %172 = arith.cmpi sgt, %171, %c0_i32 : i32
        %173 = arith.andi %138, %170 : i1
        %174 = arith.andi %173, %172 : i1
        %175 = arith.select %174, %c8, %c0 : index
        %176 = arith.index_castui %49 : i32 to index
        %177 = nvgpu.device_async_copy %reinterpret_cast_5[%139], %view_10[%176], 8, %175 {bypassL1} : memref<?xf16> to memref<256xf16, #gpu.address_space<workgroup>>
      }
      %140 = nvgpu.device_async_create_group %134
      %c0_i32_15 = arith.constant 0 : i32
      %c1_i32_16 = arith.constant 1 : i32
      nvgpu.device_async_wait %140 {numGroups = 0 : i32}
      gpu.barrier
      %141 = arith.index_castui %57 : i32 to index
      %142 = nvgpu.ldmatrix %view[%141] {numTiles = 4 : i32, transpose = false} : memref<512xf16, #gpu.address_space<workgroup>> -> vector<4x2xf16>
      %143 = vector.extract %142[0] : vector<2xf16> from vector<4x2xf16>
      %144 = vector.extract %142[1] : vector<2xf16> from vector<4x2xf16>
      %145 = vector.extract %142[2] : vector<2xf16> from vector<4x2xf16>
      %146 = vector.extract %142[3] : vector<2xf16> from vector<4x2xf16>
      %147 = arith.index_castui %49 : i32 to index
      %148 = nvgpu.ldmatrix %view_10[%147] {numTiles = 2 : i32, transpose = true} : memref<256xf16, #gpu.address_space<workgroup>> -> vector<2x2xf16>
      %149 = vector.extract %148[0] : vector<2xf16> from vector<2x2xf16>
      %150 = vector.extract %148[1] : vector<2xf16> from vector<2x2xf16>
      %151:12 = scf.for %arg21 = %c0_14 to %arg20 step %c16 iter_args(%arg22 = %111#0, %arg23 = %111#1, %arg24 = %117#0, %arg25 = %117#1, %arg26 = %c0_i32_15, %arg27 = %c1_i32_16, %arg28 = %143, %arg29 = %144, %arg30 = %145, %arg31 = %146, %arg32 = %149, %arg33 = %150) -> (f32, f32, f32, f32, i32, i32, vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xf16>) {
        %c1_i32_17 = arith.constant 1 : i32
        %168 = arith.cmpi eq, %arg26, %c1_i32_17 : i32
        %c1_i32_18 = arith.constant 1 : i32
        %169 = arith.addi %arg26, %c1_i32_18 : i32
        %c0_i32_19 = arith.constant 0 : i32
        %170 = arith.select %168, %c0_i32_19, %169 : i32
        %171 = arith.addi %arg21, %c16 : index
        %172 = arith.muli %171, %c-1 overflow<nsw> : index
        %173 = arith.addi %172, %arg20 : index
        %174 = arith.minsi %173, %c16 : index
        %175 = arith.cmpi slt, %171, %arg20 : index
        %176 = arith.muli %92, %arg3 : index
        %177 = arith.addi %176, %171 : index
        %178 = arith.addi %177, %61 : index
        %179 = arith.muli %arg27, %c256_i32 : i32
        %180 = arith.index_cast %95 : index to i32
        %181 = arith.subi %180, %32 : i32
        %182 = arith.cmpi sgt, %181, %c0_i32 : i32
        %183 = arith.index_cast %174 : index to i32
        %184 = arith.subi %183, %34 : i32
        %185 = arith.cmpi sgt, %184, %c0_i32 : i32
        %186 = arith.andi %175, %182 : i1
        %187 = arith.andi %186, %185 : i1
        %188 = arith.select %187, %c8, %c0 : index
        %189 = arith.addi %42, %179 : i32
        %190 = arith.index_castui %189 : i32 to index
        %191 = nvgpu.device_async_copy %reinterpret_cast[%178], %view[%190], 8, %188 {bypassL1} : memref<?xf16> to memref<512xf16, #gpu.address_space<workgroup>>
        %192 = arith.muli %171, %c-1 overflow<nsw> : index
        %193 = arith.addi %192, %arg20 : index
        %194 = arith.minsi %193, %c16 : index
        %195 = arith.cmpi slt, %171, %arg20 : index
        %196 = arith.muli %171, %arg7 : index
        %197 = arith.addi %196, %96 : index
        %198 = arith.addi %197, %63 : index
        %199 = arith.muli %arg27, %c128_i32 : i32
        scf.if %65 {
          %230 = arith.index_cast %194 : index to i32
          %231 = arith.subi %230, %43 : i32
          %232 = arith.cmpi sgt, %231, %c0_i32 : i32
          %233 = arith.index_cast %99 : index to i32
          %234 = arith.cmpi sgt, %233, %c0_i32 : i32
          %235 = arith.andi %195, %232 : i1
          %236 = arith.andi %235, %234 : i1
          %237 = arith.select %236, %c8, %c0 : index
          %238 = arith.addi %49, %199 : i32
          %239 = arith.index_castui %238 : i32 to index
          %240 = nvgpu.device_async_copy %reinterpret_cast_5[%198], %view_10[%239], 8, %237 {bypassL1} : memref<?xf16> to memref<256xf16, #gpu.address_space<workgroup>>
        }
        %200 = nvgpu.device_async_create_group %191
        nvgpu.device_async_wait %200 {numGroups = 0 : i32}
        gpu.barrier
        %201 = arith.muli %170, %c256_i32 : i32
        %202 = arith.addi %57, %201 : i32
        %203 = arith.index_castui %202 : i32 to index
        %204 = nvgpu.ldmatrix %view[%203] {numTiles = 4 : i32, transpose = false} : memref<512xf16, #gpu.address_space<workgroup>> -> vector<4x2xf16>
        %205 = vector.extract %204[0] : vector<2xf16> from vector<4x2xf16>
        %206 = vector.extract %204[1] : vector<2xf16> from vector<4x2xf16>
        %207 = vector.extract %204[2] : vector<2xf16> from vector<4x2xf16>
        %208 = vector.extract %204[3] : vector<2xf16> from vector<4x2xf16>
        %209 = arith.muli %170, %c128_i32 : i32
        %210 = arith.addi %49, %209 : i32
        %211 = arith.index_castui %210 : i32 to index
        %212 = nvgpu.ldmatrix %view_10[%211] {numTiles = 2 : i32, transpose = true} : memref<256xf16, #gpu.address_space<workgroup>> -> vector<2x2xf16>
        %213 = vector.extract %212[0] : vector<2xf16> from vector<2x2xf16>
        %214 = vector.extract %212[1] : vector<2xf16> from vector<2x2xf16>
        %215 = vector.insert %arg28, %cst_1 [0] : vector<2xf16> into vector<4x2xf16>
        %216 = vector.insert %arg29, %215 [1] : vector<2xf16> into vector<4x2xf16>
        %217 = vector.insert %arg30, %216 [2] : vector<2xf16> into vector<4x2xf16>
        %218 = vector.insert %arg31, %217 [3] : vector<2xf16> into vector<4x2xf16>
        %219 = vector.insert %arg32, %cst_0 [0] : vector<2xf16> into vector<2x2xf16>
        %220 = vector.insert %arg33, %219 [1] : vector<2xf16> into vector<2x2xf16>
        %221 = vector.from_elements %arg22, %arg23 : vector<2xf32>
        %222 = vector.from_elements %arg24, %arg25 : vector<2xf32>
        %223 = vector.insert %221, %cst [0] : vector<2xf32> into vector<2x2xf32>
        %224 = vector.insert %222, %223 [1] : vector<2xf32> into vector<2x2xf32>
        %225 = nvgpu.mma.sync(%218, %220, %224) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
        %226 = vector.extract %225[0] : vector<2xf32> from vector<2x2xf32>
        %227:2 = vector.to_elements %226 : vector<2xf32>
        %228 = vector.extract %225[1] : vector<2xf32> from vector<2x2xf32>
        %229:2 = vector.to_elements %228 : vector<2xf32>
        scf.yield %227#0, %227#1, %229#0, %229#1, %170, %arg26, %205, %206, %207, %208, %213, %214 : f32, f32, f32, f32, i32, i32, vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xf16>
      }
      nvgpu.device_async_wait %140 {numGroups = 0 : i32}
      gpu.barrier
      %152 = vector.from_elements %151#0, %151#1 : vector<2xf32>
      %153 = arith.index_castui %68 : i32 to index
      vector.store %152, %view_11[%153] {alignment = 8 : i64} : memref<128xf32, #gpu.address_space<workgroup>>, vector<2xf32>
      %154 = vector.from_elements %151#2, %151#3 : vector<2xf32>
      %155 = arith.addi %153, %c64 : index
      vector.store %154, %view_11[%155] {alignment = 8 : i64} : memref<128xf32, #gpu.address_space<workgroup>>, vector<2xf32>
      gpu.barrier
      %156 = arith.index_castui %70 : i32 to index
      %157 = vector.load %view_11[%156] {alignment = 16 : i64} : memref<128xf32, #gpu.address_space<workgroup>>, vector<4xf32>
      %158 = arith.muli %92, %arg15 : index
      %159 = arith.addi %158, %96 : index
      %160 = arith.addi %159, %76 : index
      %161 = arith.index_cast %95 : index to i32
      %162 = arith.subi %161, %32 : i32
      %163 = arith.cmpi sgt, %162, %c0_i32 : i32
      %164 = arith.index_cast %99 : index to i32
      %165 = arith.subi %164, %72 : i32
      %166 = arith.cmpi sgt, %165, %c0_i32 : i32
      %167 = arith.andi %163, %166 : i1
      scf.if %167 {
        vector.store %157, %reinterpret_cast_9[%160] {alignment = 16 : i64} : memref<?xf32>, vector<4xf32>
      }
      gpu.return
    }
    gpu.func @matmul_kernel_general(%arg0: memref<f16>, %arg1: index, %arg2: index, %arg3: index, %arg4: memref<f16>, %arg5: index, %arg6: index, %arg7: index, %arg8: memref<f32>, %arg9: index, %arg10: index, %arg11: index, %arg12: memref<f32>, %arg13: index, %arg14: index, %arg15: index, %arg16: index, %arg17: index, %arg18: index, %arg19: index, %arg20: index) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %cst = arith.constant dense<0.000000e+00> : vector<2x2xf32>
      %c128_i32 = arith.constant 128 : i32
      %c224 = arith.constant 224 : index
      %c192 = arith.constant 192 : index
      %c160 = arith.constant 160 : index
      %c128 = arith.constant 128 : index
      %c96 = arith.constant 96 : index
      %c64 = arith.constant 64 : index
      %c32 = arith.constant 32 : index
      %c31_i32 = arith.constant 31 : i32
      %c256_i32 = arith.constant 256 : i32
      %c7_i32 = arith.constant 7 : i32
      %c24_i32 = arith.constant 24 : i32
      %c14 = arith.constant 14 : index
      %c14_i32 = arith.constant 14 : i32
      %c12 = arith.constant 12 : index
      %c12_i32 = arith.constant 12 : i32
      %c10 = arith.constant 10 : index
      %c10_i32 = arith.constant 10 : i32
      %c6 = arith.constant 6 : index
      %c6_i32 = arith.constant 6 : i32
      %c4 = arith.constant 4 : index
      %c2 = arith.constant 2 : index
      %cst_0 = arith.constant 0.000000e+00 : f16
      %c15_i32 = arith.constant 15 : i32
      %c4_i32 = arith.constant 4 : i32
      %c16_i32 = arith.constant 16 : i32
      %c8 = arith.constant 8 : index
      %c8_i32 = arith.constant 8 : i32
      %cst_1 = arith.constant 0.000000e+00 : f32
      %c1_i32 = arith.constant 1 : i32
      %c3_i32 = arith.constant 3 : i32
      %c2_i32 = arith.constant 2 : i32
      %c28_i32 = arith.constant 28 : i32
      %c0_i32 = arith.constant 0 : i32
      %c512 = arith.constant 512 : index
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %thread_id_x = gpu.thread_id  x upper_bound 32
      %0 = arith.index_castui %thread_id_x : index to i32
      %c1_2 = arith.constant 1 : index
      %1 = arith.subi %arg1, %c1 : index
      %2 = arith.muli %1, %arg3 : index
      %3 = arith.addi %2, %c1_2 : index
      %4 = arith.subi %arg2, %c1 : index
      %5 = arith.addi %3, %4 : index
      %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%5], strides: [1] : memref<f16> to memref<?xf16>
      %c1_3 = arith.constant 1 : index
      %6 = arith.subi %arg5, %c1 : index
      %7 = arith.muli %6, %arg7 : index
      %8 = arith.addi %7, %c1_3 : index
      %9 = arith.subi %arg6, %c1 : index
      %10 = arith.addi %8, %9 : index
      %reinterpret_cast_4 = memref.reinterpret_cast %arg4 to offset: [0], sizes: [%10], strides: [1] : memref<f16> to memref<?xf16>
      %c1_5 = arith.constant 1 : index
      %11 = arith.subi %arg9, %c1 : index
      %12 = arith.muli %11, %arg11 : index
      %13 = arith.addi %12, %c1_5 : index
      %14 = arith.subi %arg10, %c1 : index
      %15 = arith.addi %13, %14 : index
      %reinterpret_cast_6 = memref.reinterpret_cast %arg8 to offset: [0], sizes: [%15], strides: [1] : memref<f32> to memref<?xf32>
      %c1_7 = arith.constant 1 : index
      %16 = arith.subi %arg13, %c1 : index
      %17 = arith.muli %16, %arg15 : index
      %18 = arith.addi %17, %c1_7 : index
      %19 = arith.subi %arg14, %c1 : index
      %20 = arith.addi %18, %19 : index
      %reinterpret_cast_8 = memref.reinterpret_cast %arg12 to offset: [0], sizes: [%20], strides: [1] : memref<f32> to memref<?xf32>
      %block_id_x = gpu.block_id  x
      %21 = memref.get_global @heddle_shared : memref<0xi8, #gpu.address_space<workgroup>>
      %view = memref.view %21[%c0][] : memref<0xi8, #gpu.address_space<workgroup>> to memref<256xf16, #gpu.address_space<workgroup>>
      %22 = memref.get_global @heddle_shared : memref<0xi8, #gpu.address_space<workgroup>>
      %view_9 = memref.view %22[%c512][] : memref<0xi8, #gpu.address_space<workgroup>> to memref<128xf16, #gpu.address_space<workgroup>>
      %23 = arith.andi %0, %c28_i32 : i32
      %24 = arith.shrui %23, %c2_i32 : i32
      %25 = arith.andi %0, %c3_i32 : i32
      %26 = arith.shli %25, %c1_i32 : i32
      %27 = arith.index_castui %24 : i32 to index
      %28 = arith.muli %27, %arg11 : index
      %29 = arith.index_castui %26 : i32 to index
      %30 = arith.addi %28, %29 : index
      %31 = arith.andi %0, %c16_i32 : i32
      %32 = arith.shrui %31, %c4_i32 : i32
      %33 = arith.andi %0, %c15_i32 : i32
      %34 = arith.index_castui %32 : i32 to index
      %35 = arith.muli %34, %arg3 : index
      %36 = arith.index_castui %33 : i32 to index
      %37 = arith.addi %35, %36 : index
      %38 = arith.andi %0, %c24_i32 : i32
      %39 = arith.shrui %38, %c3_i32 : i32
      %40 = arith.andi %0, %c7_i32 : i32
      %41 = arith.index_castui %39 : i32 to index
      %42 = arith.muli %41, %arg7 : index
      %43 = arith.index_castui %40 : i32 to index
      %44 = arith.addi %42, %43 : index
      %45 = arith.andi %0, %c31_i32 : i32
      %46 = arith.xori %45, %c8_i32 : i32
      %47 = arith.index_castui %32 : i32 to index
      %48 = arith.muli %47, %arg3 : index
      %49 = arith.index_castui %33 : i32 to index
      %50 = arith.addi %48, %49 : index
      %51 = arith.index_castui %39 : i32 to index
      %52 = arith.muli %51, %arg7 : index
      %53 = arith.index_castui %40 : i32 to index
      %54 = arith.addi %52, %53 : index
      %55 = arith.andi %0, %c16_i32 : i32
      %56 = arith.shrui %55, %c1_i32 : i32
      %57 = arith.andi %0, %c4_i32 : i32
      %58 = arith.shli %57, %c1_i32 : i32
      %59 = arith.xori %58, %56 : i32
      %60 = arith.andi %0, %c15_i32 : i32
      %61 = arith.shli %60, %c4_i32 : i32
      %62 = arith.xori %61, %59 : i32
      %63 = arith.andi %0, %c15_i32 : i32
      %64 = arith.shli %63, %c3_i32 : i32
      %65 = memref.get_global @heddle_shared : memref<0xi8, #gpu.address_space<workgroup>>
      %view_10 = memref.view %65[%c0][] : memref<0xi8, #gpu.address_space<workgroup>> to memref<128xf32, #gpu.address_space<workgroup>>
      %66 = arith.andi %0, %c31_i32 : i32
      %67 = arith.shli %66, %c1_i32 : i32
      %68 = arith.index_castui %39 : i32 to index
      %69 = arith.muli %68, %arg15 : index
      %70 = arith.index_castui %40 : i32 to index
      %71 = arith.addi %69, %70 : index
      %72 = arith.index_castui %arg16 : index to i32
      %73 = arith.index_castui %arg17 : index to i32
      %74 = arith.index_castui %block_id_x : index to i32
      %c8_i32_11 = arith.constant 8 : i32
      %75 = arith.minui %72, %c8_i32_11 : i32
      %76 = arith.muli %75, %73 : i32
      %77 = arith.divui %74, %76 : i32
      %78 = arith.remui %74, %76 : i32
      %79 = arith.muli %77, %75 : i32
      %80 = arith.subi %72, %79 : i32
      %81 = arith.minui %80, %75 : i32
      %82 = arith.divui %78, %81 : i32
      %83 = arith.remui %78, %81 : i32
      %84 = arith.addi %79, %83 : i32
      %85 = arith.index_castui %84 : i32 to index
      %86 = arith.index_castui %82 : i32 to index
      %c16 = arith.constant 16 : index
      %87 = arith.muli %85, %c16 : index
      %c-1 = arith.constant -1 : index
      %88 = arith.muli %87, %c-1 overflow<nsw> : index
      %89 = arith.addi %88, %arg18 : index
      %90 = arith.minsi %89, %c16 : index
      %c8_12 = arith.constant 8 : index
      %91 = arith.muli %86, %c8_12 : index
      %92 = arith.muli %91, %c-1 overflow<nsw> : index
      %93 = arith.addi %92, %arg19 : index
      %94 = arith.minsi %93, %c8_12 : index
      %95 = arith.muli %87, %arg11 : index
      %96 = arith.addi %95, %91 : index
      %97 = arith.addi %96, %30 : index
      %98 = arith.index_cast %90 : index to i32
      %99 = arith.subi %98, %24 : i32
      %100 = arith.cmpi sgt, %99, %c0_i32 : i32
      %101 = arith.index_cast %94 : index to i32
      %102 = arith.subi %101, %26 : i32
      %103 = arith.cmpi sgt, %102, %c0_i32 : i32
      %104 = arith.andi %100, %103 : i1
      %105 = scf.if %104 -> (f32) {
        %238 = memref.load %reinterpret_cast_6[%97] : memref<?xf32>
        scf.yield %238 : f32
      } else {
        scf.yield %cst_1 : f32
      }
      %106 = arith.cmpi sgt, %102, %c1_i32 : i32
      %107 = arith.andi %100, %106 : i1
      %108 = arith.addi %97, %c1 : index
      %109 = scf.if %107 -> (f32) {
        %238 = memref.load %reinterpret_cast_6[%108] : memref<?xf32>
        scf.yield %238 : f32
      } else {
        scf.yield %cst_1 : f32
      }
      %110 = arith.cmpi sgt, %99, %c8_i32 : i32
      %111 = arith.andi %110, %103 : i1
      %112 = arith.muli %arg11, %c8 : index
      %113 = arith.addi %97, %112 : index
      %114 = scf.if %111 -> (f32) {
        %238 = memref.load %reinterpret_cast_6[%113] : memref<?xf32>
        scf.yield %238 : f32
      } else {
        scf.yield %cst_1 : f32
      }
      %115 = arith.andi %110, %106 : i1
      %116 = arith.muli %arg11, %c8 : index
      %117 = arith.addi %97, %116 : index
      %118 = arith.addi %117, %c1 : index
      %119 = scf.if %115 -> (f32) {
        %238 = memref.load %reinterpret_cast_6[%118] : memref<?xf32>
        scf.yield %238 : f32
      } else {
        scf.yield %cst_1 : f32
      }
      %c0_13 = arith.constant 0 : index
      %120 = arith.muli %c0_13, %c-1 overflow<nsw> : index
      %121 = arith.addi %120, %arg20 : index
      %122 = arith.minsi %121, %c16 : index
      %123 = arith.cmpi sgt, %arg20, %c0_13 : index
      %124 = arith.muli %87, %arg3 : index
      %125 = arith.addi %124, %37 : index
      %126 = arith.index_cast %90 : index to i32
      %127 = arith.subi %126, %32 : i32
      %128 = arith.cmpi sgt, %127, %c0_i32 : i32
      %129 = arith.index_cast %122 : index to i32
      %130 = arith.subi %129, %33 : i32
      %131 = arith.cmpi sgt, %130, %c0_i32 : i32
      %132 = arith.andi %123, %128 : i1
      %133 = arith.andi %132, %131 : i1
      %134 = scf.if %133 -> (f16) {
        %238 = memref.load %reinterpret_cast[%125] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %135 = arith.cmpi sgt, %127, %c2_i32 : i32
      %136 = arith.andi %123, %135 : i1
      %137 = arith.andi %136, %131 : i1
      %138 = arith.muli %arg3, %c2 : index
      %139 = arith.addi %125, %138 : index
      %140 = scf.if %137 -> (f16) {
        %238 = memref.load %reinterpret_cast[%139] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %141 = arith.cmpi sgt, %127, %c4_i32 : i32
      %142 = arith.andi %123, %141 : i1
      %143 = arith.andi %142, %131 : i1
      %144 = arith.muli %arg3, %c4 : index
      %145 = arith.addi %125, %144 : index
      %146 = scf.if %143 -> (f16) {
        %238 = memref.load %reinterpret_cast[%145] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %147 = arith.cmpi sgt, %127, %c6_i32 : i32
      %148 = arith.andi %123, %147 : i1
      %149 = arith.andi %148, %131 : i1
      %150 = arith.muli %arg3, %c6 : index
      %151 = arith.addi %125, %150 : index
      %152 = scf.if %149 -> (f16) {
        %238 = memref.load %reinterpret_cast[%151] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %153 = arith.cmpi sgt, %127, %c8_i32 : i32
      %154 = arith.andi %123, %153 : i1
      %155 = arith.andi %154, %131 : i1
      %156 = arith.muli %arg3, %c8 : index
      %157 = arith.addi %125, %156 : index
      %158 = scf.if %155 -> (f16) {
        %238 = memref.load %reinterpret_cast[%157] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %159 = arith.cmpi sgt, %127, %c10_i32 : i32
      %160 = arith.andi %123, %159 : i1
      %161 = arith.andi %160, %131 : i1
      %162 = arith.muli %arg3, %c10 : index
      %163 = arith.addi %125, %162 : index
      %164 = scf.if %161 -> (f16) {
        %238 = memref.load %reinterpret_cast[%163] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %165 = arith.cmpi sgt, %127, %c12_i32 : i32
      %166 = arith.andi %123, %165 : i1
      %167 = arith.andi %166, %131 : i1
      %168 = arith.muli %arg3, %c12 : index
      %169 = arith.addi %125, %168 : index
      %170 = scf.if %167 -> (f16) {
        %238 = memref.load %reinterpret_cast[%169] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %171 = arith.cmpi sgt, %127, %c14_i32 : i32
      %172 = arith.andi %123, %171 : i1
      %173 = arith.andi %172, %131 : i1
      %174 = arith.muli %arg3, %c14 : index
      %175 = arith.addi %125, %174 : index
      %176 = scf.if %173 -> (f16) {
        %238 = memref.load %reinterpret_cast[%175] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %177 = arith.muli %c0_13, %c-1 overflow<nsw> : index
      %178 = arith.addi %177, %arg20 : index
      %179 = arith.minsi %178, %c16 : index
      %180 = arith.cmpi sgt, %arg20, %c0_13 : index
      %181 = arith.addi %91, %44 : index
      %182 = arith.index_cast %179 : index to i32
      %183 = arith.subi %182, %39 : i32
      %184 = arith.cmpi sgt, %183, %c0_i32 : i32
      %185 = arith.index_cast %94 : index to i32
      %186 = arith.subi %185, %40 : i32
      %187 = arith.cmpi sgt, %186, %c0_i32 : i32
      %188 = arith.andi %180, %184 : i1
      %189 = arith.andi %188, %187 : i1
      %190 = scf.if %189 -> (f16) {
        %238 = memref.load %reinterpret_cast_4[%181] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %191 = arith.cmpi sgt, %183, %c4_i32 : i32
      %192 = arith.andi %180, %191 : i1
      %193 = arith.andi %192, %187 : i1
      %194 = arith.muli %arg7, %c4 : index
      %195 = arith.addi %181, %194 : index
      %196 = scf.if %193 -> (f16) {
        %238 = memref.load %reinterpret_cast_4[%195] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %197 = arith.cmpi sgt, %183, %c8_i32 : i32
      %198 = arith.andi %180, %197 : i1
      %199 = arith.andi %198, %187 : i1
      %200 = arith.muli %arg7, %c8 : index
      %201 = arith.addi %181, %200 : index
      %202 = scf.if %199 -> (f16) {
        %238 = memref.load %reinterpret_cast_4[%201] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %203 = arith.cmpi sgt, %183, %c12_i32 : i32
      %204 = arith.andi %180, %203 : i1
      %205 = arith.andi %204, %187 : i1
      %206 = arith.muli %arg7, %c12 : index
      %207 = arith.addi %181, %206 : index
      %208 = scf.if %205 -> (f16) {
        %238 = memref.load %reinterpret_cast_4[%207] : memref<?xf16>
        scf.yield %238 : f16
      } else {
        scf.yield %cst_0 : f16
      }
      %c0_i32_14 = arith.constant 0 : i32
      %c0_i32_15 = arith.constant 0 : i32
      %209:18 = scf.for %arg21 = %c0_13 to %arg20 step %c16 iter_args(%arg22 = %105, %arg23 = %109, %arg24 = %114, %arg25 = %119, %arg26 = %c0_i32_14, %arg27 = %c0_i32_15, %arg28 = %134, %arg29 = %140, %arg30 = %146, %arg31 = %152, %arg32 = %158, %arg33 = %164, %arg34 = %170, %arg35 = %176, %arg36 = %190, %arg37 = %196, %arg38 = %202, %arg39 = %208) -> (f32, f32, f32, f32, i32, i32, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16) {
        %c0_i32_16 = arith.constant 0 : i32
        %238 = arith.cmpi eq, %arg26, %c0_i32_16 : i32
        %c1_i32_17 = arith.constant 1 : i32
        %239 = arith.addi %arg26, %c1_i32_17 : i32
        %c0_i32_18 = arith.constant 0 : i32
        %240 = arith.select %238, %c0_i32_18, %239 : i32
        gpu.barrier
        %241 = arith.muli %arg27, %c256_i32 : i32
        %242 = arith.addi %45, %241 : i32
        %243 = arith.index_castui %242 : i32 to index
        memref.store %arg28, %view[%243] : memref<256xf16, #gpu.address_space<workgroup>>
        %244 = arith.addi %243, %c32 : index
        memref.store %arg29, %view[%244] : memref<256xf16, #gpu.address_space<workgroup>>
        %245 = arith.addi %46, %241 : i32
        %246 = arith.index_castui %245 : i32 to index
        %247 = arith.addi %246, %c64 : index
        memref.store %arg30, %view[%247] : memref<256xf16, #gpu.address_space<workgroup>>
        %248 = arith.addi %246, %c96 : index
        memref.store %arg31, %view[%248] : memref<256xf16, #gpu.address_space<workgroup>>
        %249 = arith.addi %243, %c128 : index
        memref.store %arg32, %view[%249] : memref<256xf16, #gpu.address_space<workgroup>>
        %250 = arith.addi %243, %c160 : index
        memref.store %arg33, %view[%250] : memref<256xf16, #gpu.address_space<workgroup>>
        %251 = arith.addi %246, %c192 : index
        memref.store %arg34, %view[%251] : memref<256xf16, #gpu.address_space<workgroup>>
        %252 = arith.addi %246, %c224 : index
        memref.store %arg35, %view[%252] : memref<256xf16, #gpu.address_space<workgroup>>
        %253 = arith.muli %arg27, %c128_i32 : i32
        %254 = arith.addi %45, %253 : i32
        %255 = arith.index_castui %254 : i32 to index
        memref.store %arg36, %view_9[%255] : memref<128xf16, #gpu.address_space<workgroup>>
        %256 = arith.addi %255, %c32 : index
        memref.store %arg37, %view_9[%256] : memref<128xf16, #gpu.address_space<workgroup>>
        %257 = arith.addi %255, %c64 : index
        memref.store %arg38, %view_9[%257] : memref<128xf16, #gpu.address_space<workgroup>>
        %258 = arith.addi %255, %c96 : index
        memref.store %arg39, %view_9[%258] : memref<128xf16, #gpu.address_space<workgroup>>
        %259 = arith.addi %arg21, %c16 : index
        %260 = arith.muli %259, %c-1 overflow<nsw> : index
        %261 = arith.addi %260, %arg20 : index
        %262 = arith.minsi %261, %c16 : index
        %263 = arith.cmpi slt, %259, %arg20 : index
        %264 = arith.muli %87, %arg3 : index
        %265 = arith.addi %264, %259 : index
        %266 = arith.addi %265, %50 : index
        %267 = arith.index_cast %90 : index to i32
        %268 = arith.subi %267, %32 : i32
        %269 = arith.cmpi sgt, %268, %c0_i32 : i32
        %270 = arith.index_cast %262 : index to i32
        %271 = arith.subi %270, %33 : i32
        %272 = arith.cmpi sgt, %271, %c0_i32 : i32
        %273 = arith.andi %263, %269 : i1
        %274 = arith.andi %273, %272 : i1
        %275 = scf.if %274 -> (f16) {
          %369 = memref.load %reinterpret_cast[%266] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %276 = arith.cmpi sgt, %268, %c2_i32 : i32
        %277 = arith.andi %263, %276 : i1
        %278 = arith.andi %277, %272 : i1
        %279 = arith.muli %arg3, %c2 : index
        %280 = arith.addi %266, %279 : index
        %281 = scf.if %278 -> (f16) {
          %369 = memref.load %reinterpret_cast[%280] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %282 = arith.cmpi sgt, %268, %c4_i32 : i32
        %283 = arith.andi %263, %282 : i1
        %284 = arith.andi %283, %272 : i1
        %285 = arith.muli %arg3, %c4 : index
        %286 = arith.addi %266, %285 : index
        %287 = scf.if %284 -> (f16) {
          %369 = memref.load %reinterpret_cast[%286] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %288 = arith.cmpi sgt, %268, %c6_i32 : i32
        %289 = arith.andi %263, %288 : i1
        %290 = arith.andi %289, %272 : i1
        %291 = arith.muli %arg3, %c6 : index
        %292 = arith.addi %266, %291 : index
        %293 = scf.if %290 -> (f16) {
          %369 = memref.load %reinterpret_cast[%292] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %294 = arith.cmpi sgt, %268, %c8_i32 : i32
        %295 = arith.andi %263, %294 : i1
        %296 = arith.andi %295, %272 : i1
        %297 = arith.muli %arg3, %c8 : index
        %298 = arith.addi %266, %297 : index
        %299 = scf.if %296 -> (f16) {
          %369 = memref.load %reinterpret_cast[%298] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %300 = arith.cmpi sgt, %268, %c10_i32 : i32
        %301 = arith.andi %263, %300 : i1
        %302 = arith.andi %301, %272 : i1
        %303 = arith.muli %arg3, %c10 : index
        %304 = arith.addi %266, %303 : index
        %305 = scf.if %302 -> (f16) {
          %369 = memref.load %reinterpret_cast[%304] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %306 = arith.cmpi sgt, %268, %c12_i32 : i32
        %307 = arith.andi %263, %306 : i1
        %308 = arith.andi %307, %272 : i1
        %309 = arith.muli %arg3, %c12 : index
        %310 = arith.addi %266, %309 : index
        %311 = scf.if %308 -> (f16) {
          %369 = memref.load %reinterpret_cast[%310] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %312 = arith.cmpi sgt, %268, %c14_i32 : i32
        %313 = arith.andi %263, %312 : i1
        %314 = arith.andi %313, %272 : i1
        %315 = arith.muli %arg3, %c14 : index
        %316 = arith.addi %266, %315 : index
        %317 = scf.if %314 -> (f16) {
          %369 = memref.load %reinterpret_cast[%316] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %318 = arith.muli %259, %c-1 overflow<nsw> : index
        %319 = arith.addi %318, %arg20 : index
        %320 = arith.minsi %319, %c16 : index
        %321 = arith.cmpi slt, %259, %arg20 : index
        %322 = arith.muli %259, %arg7 : index
        %323 = arith.addi %322, %91 : index
        %324 = arith.addi %323, %54 : index
        %325 = arith.index_cast %320 : index to i32
        %326 = arith.subi %325, %39 : i32
        %327 = arith.cmpi sgt, %326, %c0_i32 : i32
        %328 = arith.index_cast %94 : index to i32
        %329 = arith.subi %328, %40 : i32
        %330 = arith.cmpi sgt, %329, %c0_i32 : i32
        %331 = arith.andi %321, %327 : i1
        %332 = arith.andi %331, %330 : i1
        %333 = scf.if %332 -> (f16) {
          %369 = memref.load %reinterpret_cast_4[%324] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %334 = arith.cmpi sgt, %326, %c4_i32 : i32
        %335 = arith.andi %321, %334 : i1
        %336 = arith.andi %335, %330 : i1
        %337 = arith.muli %arg7, %c4 : index
        %338 = arith.addi %324, %337 : index
        %339 = scf.if %336 -> (f16) {
          %369 = memref.load %reinterpret_cast_4[%338] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %340 = arith.cmpi sgt, %326, %c8_i32 : i32
        %341 = arith.andi %321, %340 : i1
        %342 = arith.andi %341, %330 : i1
        %343 = arith.muli %arg7, %c8 : index
        %344 = arith.addi %324, %343 : index
        %345 = scf.if %342 -> (f16) {
          %369 = memref.load %reinterpret_cast_4[%344] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        %346 = arith.cmpi sgt, %326, %c12_i32 : i32
        %347 = arith.andi %321, %346 : i1
        %348 = arith.andi %347, %330 : i1
        %349 = arith.muli %arg7, %c12 : index
        %350 = arith.addi %324, %349 : index
        %351 = scf.if %348 -> (f16) {
          %369 = memref.load %reinterpret_cast_4[%350] : memref<?xf16>
          scf.yield %369 : f16
        } else {
          scf.yield %cst_0 : f16
        }
        gpu.barrier
        %352 = arith.muli %arg26, %c256_i32 : i32
        %353 = arith.addi %62, %352 : i32
        %354 = arith.index_castui %353 : i32 to index
        %355 = nvgpu.ldmatrix %view[%354] {numTiles = 4 : i32, transpose = false} : memref<256xf16, #gpu.address_space<workgroup>> -> vector<4x2xf16>
        %356 = arith.muli %arg26, %c128_i32 : i32
        %357 = arith.addi %64, %356 : i32
        %358 = arith.index_castui %357 : i32 to index
        %359 = nvgpu.ldmatrix %view_9[%358] {numTiles = 2 : i32, transpose = true} : memref<128xf16, #gpu.address_space<workgroup>> -> vector<2x2xf16>
        %360 = vector.from_elements %arg22, %arg23 : vector<2xf32>
        %361 = vector.from_elements %arg24, %arg25 : vector<2xf32>
        %362 = vector.insert %360, %cst [0] : vector<2xf32> into vector<2x2xf32>
        %363 = vector.insert %361, %362 [1] : vector<2xf32> into vector<2x2xf32>
        %364 = nvgpu.mma.sync(%355, %359, %363) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
        %365 = vector.extract %364[0] : vector<2xf32> from vector<2x2xf32>
        %366:2 = vector.to_elements %365 : vector<2xf32>
        %367 = vector.extract %364[1] : vector<2xf32> from vector<2x2xf32>
        %368:2 = vector.to_elements %367 : vector<2xf32>
        scf.yield %366#0, %366#1, %368#0, %368#1, %240, %arg26, %275, %281, %287, %293, %299, %305, %311, %317, %333, %339, %345, %351 : f32, f32, f32, f32, i32, i32, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16
      }
      gpu.barrier
      %210 = vector.from_elements %209#0, %209#1 : vector<2xf32>
      %211 = arith.index_castui %67 : i32 to index
      vector.store %210, %view_10[%211] {alignment = 8 : i64} : memref<128xf32, #gpu.address_space<workgroup>>, vector<2xf32>
      %212 = vector.from_elements %209#2, %209#3 : vector<2xf32>
      %213 = arith.addi %211, %c64 : index
      vector.store %212, %view_10[%213] {alignment = 8 : i64} : memref<128xf32, #gpu.address_space<workgroup>>, vector<2xf32>
      gpu.barrier
      %214 = arith.index_castui %45 : i32 to index
      %215 = memref.load %view_10[%214] : memref<128xf32, #gpu.address_space<workgroup>>
      %216 = arith.addi %214, %c32 : index
      %217 = memref.load %view_10[%216] : memref<128xf32, #gpu.address_space<workgroup>>
      %218 = arith.addi %214, %c64 : index
      %219 = memref.load %view_10[%218] : memref<128xf32, #gpu.address_space<workgroup>>
      %220 = arith.addi %214, %c96 : index
      %221 = memref.load %view_10[%220] : memref<128xf32, #gpu.address_space<workgroup>>
      %222 = arith.muli %87, %arg15 : index
      %223 = arith.addi %222, %91 : index
      %224 = arith.addi %223, %71 : index
      %225 = arith.index_cast %90 : index to i32
      %226 = arith.subi %225, %39 : i32
      %227 = arith.cmpi sgt, %226, %c0_i32 : i32
      %228 = arith.index_cast %94 : index to i32
      %229 = arith.subi %228, %40 : i32
      %230 = arith.cmpi sgt, %229, %c0_i32 : i32
      %231 = arith.andi %227, %230 : i1
      scf.if %231 {
        memref.store %215, %reinterpret_cast_8[%224] : memref<?xf32>
      }
      %232 = arith.cmpi sgt, %226, %c4_i32 : i32
      %233 = arith.andi %232, %230 : i1
      scf.if %233 {
        %238 = arith.muli %arg15, %c4 : index
        %239 = arith.addi %224, %238 : index
        memref.store %217, %reinterpret_cast_8[%239] : memref<?xf32>
      }
      %234 = arith.cmpi sgt, %226, %c8_i32 : i32
      %235 = arith.andi %234, %230 : i1
      scf.if %235 {
        %238 = arith.muli %arg15, %c8 : index
        %239 = arith.addi %224, %238 : index
        memref.store %219, %reinterpret_cast_8[%239] : memref<?xf32>
      }
      %236 = arith.cmpi sgt, %226, %c12_i32 : i32
      %237 = arith.andi %236, %230 : i1
      scf.if %237 {
        %238 = arith.muli %arg15, %c12 : index
        %239 = arith.addi %224, %238 : index
        memref.store %221, %reinterpret_cast_8[%239] : memref<?xf32>
      }
      gpu.return
    }
  }
}
