module attributes {gpu.container_module} {
  func.func private @heddle_gemm_f16_f32(index, index, index, index, index, index, index, index, index, index, index, index, index, index, index)
  func.func @matmul(%arg0: tensor<?x?xf16>, %arg1: tensor<?x?xf16>, %arg2: tensor<?x?xf32>) -> tensor<?x?xf32> attributes {heddle.schedule = {knobs = {}, name = "matmul_library"}} {
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %0 = bufferization.to_buffer %arg1 read_only : tensor<?x?xf16> to memref<?x?xf16>
    %1 = bufferization.to_buffer %arg0 read_only : tensor<?x?xf16> to memref<?x?xf16>
    %2 = bufferization.to_buffer %arg2 read_only : tensor<?x?xf32> to memref<?x?xf32>
    %dim = memref.dim %2, %c0 : memref<?x?xf32>
    %dim_0 = memref.dim %2, %c1 : memref<?x?xf32>
    %memref = gpu.alloc  host_shared (%dim, %dim_0) : memref<?x?xf32>
    %c0_1 = arith.constant 0 : index
    %dim_2 = memref.dim %2, %c0_1 : memref<?x?xf32>
    %c1_3 = arith.constant 1 : index
    %dim_4 = memref.dim %2, %c1_3 : memref<?x?xf32>
    %c0_5 = arith.constant 0 : index
    %dim_6 = memref.dim %memref, %c0_5 : memref<?x?xf32>
    %3 = arith.cmpi eq, %dim_2, %dim_6 : index
    cf.assert %3, "dimension 0 of operand 1 of linalg.copy disagrees with the other operands"
    %c1_7 = arith.constant 1 : index
    %dim_8 = memref.dim %memref, %c1_7 : memref<?x?xf32>
    %4 = arith.cmpi eq, %dim_4, %dim_8 : index
    cf.assert %4, "dimension 1 of operand 1 of linalg.copy disagrees with the other operands"
    %c16 = arith.constant 16 : index
    %5 = arith.ceildivui %dim_2, %c16 : index
    %c64 = arith.constant 64 : index
    %6 = arith.ceildivui %dim_4, %c64 : index
    %7 = arith.muli %5, %6 : index
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %2 : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %base_buffer_9, %offset_10, %sizes_11:2, %strides_12:2 = memref.extract_strided_metadata %memref : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %c1_13 = arith.constant 1 : index
    %8 = arith.cmpi sge, %7, %c1_13 : index
    scf.if %8 {
      %c128 = arith.constant 128 : index
      gpu.launch_func  @heddle_kernels::@matmul_kernel blocks in (%7, %c1_13, %c1_13) threads in (%c128, %c1_13, %c1_13)  args(%base_buffer : memref<f32>, %sizes#0 : index, %sizes#1 : index, %strides#0 : index, %base_buffer_9 : memref<f32>, %sizes_11#0 : index, %sizes_11#1 : index, %strides_12#0 : index, %5 : index, %6 : index, %dim_2 : index, %dim_4 : index)
    }
    %c0_14 = arith.constant 0 : index
    %dim_15 = memref.dim %1, %c0_14 : memref<?x?xf16>
    %c1_16 = arith.constant 1 : index
    %dim_17 = memref.dim %1, %c1_16 : memref<?x?xf16>
    %c1_18 = arith.constant 1 : index
    %dim_19 = memref.dim %0, %c1_18 : memref<?x?xf16>
    %c0_20 = arith.constant 0 : index
    %dim_21 = memref.dim %0, %c0_20 : memref<?x?xf16>
    %9 = arith.cmpi eq, %dim_17, %dim_21 : index
    cf.assert %9, "dimension 0 of operand 1 of linalg.matmul disagrees with the other operands"
    %10 = arith.cmpi eq, %dim_15, %dim : index
    cf.assert %10, "dimension 0 of operand 2 of linalg.matmul disagrees with the other operands"
    %11 = arith.cmpi eq, %dim_19, %dim_0 : index
    cf.assert %11, "dimension 1 of operand 2 of linalg.matmul disagrees with the other operands"
    %base_buffer_22, %offset_23, %sizes_24:2, %strides_25:2 = memref.extract_strided_metadata %0 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
    %intptr = memref.extract_aligned_pointer_as_index %0 : memref<?x?xf16> -> index
    %c0_26 = arith.constant 0 : index
    %c1_27 = arith.constant 1 : index
    %12 = arith.maxsi %strides_25#0, %c1_27 : index
    %base_buffer_28, %offset_29, %sizes_30:2, %strides_31:2 = memref.extract_strided_metadata %1 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
    %intptr_32 = memref.extract_aligned_pointer_as_index %1 : memref<?x?xf16> -> index
    %c0_33 = arith.constant 0 : index
    %c1_34 = arith.constant 1 : index
    %13 = arith.maxsi %strides_31#0, %c1_34 : index
    %base_buffer_35, %offset_36, %sizes_37:2, %strides_38:2 = memref.extract_strided_metadata %memref : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %intptr_39 = memref.extract_aligned_pointer_as_index %memref : memref<?x?xf32> -> index
    %c0_40 = arith.constant 0 : index
    %c1_41 = arith.constant 1 : index
    %14 = arith.maxsi %strides_38#0, %c1_41 : index
    %c0_42 = arith.constant 0 : index
    %c0_43 = arith.constant 0 : index
    %c1_44 = arith.constant 1 : index
    call @heddle_gemm_f16_f32(%intptr, %c0_26, %12, %intptr_32, %c0_33, %13, %intptr_39, %c0_40, %14, %dim_19, %dim_15, %dim_17, %c0_42, %c0_43, %c1_44) : (index, index, index, index, index, index, index, index, index, index, index, index, index, index, index) -> ()
    %15 = bufferization.to_tensor %memref restrict : memref<?x?xf32> to tensor<?x?xf32>
    return %15 : tensor<?x?xf32>
  }
  gpu.module @heddle_kernels {
    gpu.func @matmul_kernel(%arg0: memref<f32>, %arg1: index, %arg2: index, %arg3: index, %arg4: memref<f32>, %arg5: index, %arg6: index, %arg7: index, %arg8: index, %arg9: index, %arg10: index, %arg11: index) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %c14 = arith.constant 14 : index
      %c14_i32 = arith.constant 14 : i32
      %c12 = arith.constant 12 : index
      %c12_i32 = arith.constant 12 : i32
      %c10 = arith.constant 10 : index
      %c10_i32 = arith.constant 10 : i32
      %c8 = arith.constant 8 : index
      %c8_i32 = arith.constant 8 : i32
      %c6 = arith.constant 6 : index
      %c4 = arith.constant 4 : index
      %c4_i32 = arith.constant 4 : i32
      %c2 = arith.constant 2 : index
      %c2_i32 = arith.constant 2 : i32
      %cst = arith.constant 0.000000e+00 : f32
      %c63_i32 = arith.constant 63 : i32
      %c6_i32 = arith.constant 6 : i32
      %c64_i32 = arith.constant 64 : i32
      %c0_i32 = arith.constant 0 : i32
      %c1 = arith.constant 1 : index
      %thread_id_x = gpu.thread_id  x upper_bound 128
      %0 = arith.index_castui %thread_id_x : index to i32
      %c1_0 = arith.constant 1 : index
      %1 = arith.subi %arg1, %c1 : index
      %2 = arith.muli %1, %arg3 : index
      %3 = arith.addi %2, %c1_0 : index
      %4 = arith.subi %arg2, %c1 : index
      %5 = arith.addi %3, %4 : index
      %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%5], strides: [1] : memref<f32> to memref<?xf32>
      %c1_1 = arith.constant 1 : index
      %6 = arith.subi %arg5, %c1 : index
      %7 = arith.muli %6, %arg7 : index
      %8 = arith.addi %7, %c1_1 : index
      %9 = arith.subi %arg6, %c1 : index
      %10 = arith.addi %8, %9 : index
      %reinterpret_cast_2 = memref.reinterpret_cast %arg4 to offset: [0], sizes: [%10], strides: [1] : memref<f32> to memref<?xf32>
      %block_id_x = gpu.block_id  x
      %11 = arith.andi %0, %c64_i32 : i32
      %12 = arith.shrui %11, %c6_i32 : i32
      %13 = arith.andi %0, %c63_i32 : i32
      %14 = arith.index_castui %12 : i32 to index
      %15 = arith.muli %14, %arg3 : index
      %16 = arith.index_castui %13 : i32 to index
      %17 = arith.addi %15, %16 : index
      %18 = arith.index_castui %12 : i32 to index
      %19 = arith.muli %18, %arg7 : index
      %20 = arith.index_castui %13 : i32 to index
      %21 = arith.addi %19, %20 : index
      %22 = arith.index_castui %arg8 : index to i32
      %23 = arith.index_castui %arg9 : index to i32
      %24 = arith.index_castui %block_id_x : index to i32
      %c1_i32 = arith.constant 1 : i32
      %25 = arith.minui %22, %c1_i32 : i32
      %26 = arith.muli %25, %23 : i32
      %27 = arith.divui %24, %26 : i32
      %28 = arith.remui %24, %26 : i32
      %29 = arith.muli %27, %25 : i32
      %30 = arith.subi %22, %29 : i32
      %31 = arith.minui %30, %25 : i32
      %32 = arith.divui %28, %31 : i32
      %33 = arith.remui %28, %31 : i32
      %34 = arith.addi %29, %33 : i32
      %35 = arith.index_castui %34 : i32 to index
      %36 = arith.index_castui %32 : i32 to index
      %c16 = arith.constant 16 : index
      %37 = arith.muli %35, %c16 : index
      %c-1 = arith.constant -1 : index
      %38 = arith.muli %37, %c-1 overflow<nsw> : index
      %39 = arith.addi %38, %arg10 : index
      %40 = arith.minsi %39, %c16 : index
      %c64 = arith.constant 64 : index
      %41 = arith.muli %36, %c64 : index
      %42 = arith.muli %41, %c-1 overflow<nsw> : index
      %43 = arith.addi %42, %arg11 : index
      %44 = arith.minsi %43, %c64 : index
      %45 = arith.muli %37, %arg3 : index
      %46 = arith.addi %45, %41 : index
      %47 = arith.addi %46, %17 : index
      %48 = arith.index_cast %40 : index to i32
      %49 = arith.subi %48, %12 : i32
      %50 = arith.cmpi sgt, %49, %c0_i32 : i32
      %51 = arith.index_cast %44 : index to i32
      %52 = arith.subi %51, %13 : i32
      %53 = arith.cmpi sgt, %52, %c0_i32 : i32
      %54 = arith.andi %50, %53 : i1
      %55 = scf.if %54 -> (f32) {
        %115 = memref.load %reinterpret_cast[%47] : memref<?xf32>
        scf.yield %115 : f32
      } else {
        scf.yield %cst : f32
      }
      %56 = arith.cmpi sgt, %49, %c2_i32 : i32
      %57 = arith.andi %56, %53 : i1
      %58 = arith.muli %arg3, %c2 : index
      %59 = arith.addi %47, %58 : index
      %60 = scf.if %57 -> (f32) {
        %115 = memref.load %reinterpret_cast[%59] : memref<?xf32>
        scf.yield %115 : f32
      } else {
        scf.yield %cst : f32
      }
      %61 = arith.cmpi sgt, %49, %c4_i32 : i32
      %62 = arith.andi %61, %53 : i1
      %63 = arith.muli %arg3, %c4 : index
      %64 = arith.addi %47, %63 : index
      %65 = scf.if %62 -> (f32) {
        %115 = memref.load %reinterpret_cast[%64] : memref<?xf32>
        scf.yield %115 : f32
      } else {
        scf.yield %cst : f32
      }
      %66 = arith.cmpi sgt, %49, %c6_i32 : i32
      %67 = arith.andi %66, %53 : i1
      %68 = arith.muli %arg3, %c6 : index
      %69 = arith.addi %47, %68 : index
      %70 = scf.if %67 -> (f32) {
        %115 = memref.load %reinterpret_cast[%69] : memref<?xf32>
        scf.yield %115 : f32
      } else {
        scf.yield %cst : f32
      }
      %71 = arith.cmpi sgt, %49, %c8_i32 : i32
      %72 = arith.andi %71, %53 : i1
      %73 = arith.muli %arg3, %c8 : index
      %74 = arith.addi %47, %73 : index
      %75 = scf.if %72 -> (f32) {
        %115 = memref.load %reinterpret_cast[%74] : memref<?xf32>
        scf.yield %115 : f32
      } else {
        scf.yield %cst : f32
      }
      %76 = arith.cmpi sgt, %49, %c10_i32 : i32
      %77 = arith.andi %76, %53 : i1
      %78 = arith.muli %arg3, %c10 : index
      %79 = arith.addi %47, %78 : index
      %80 = scf.if %77 -> (f32) {
        %115 = memref.load %reinterpret_cast[%79] : memref<?xf32>
        scf.yield %115 : f32
      } else {
        scf.yield %cst : f32
      }
      %81 = arith.cmpi sgt, %49, %c12_i32 : i32
      %82 = arith.andi %81, %53 : i1
      %83 = arith.muli %arg3, %c12 : index
      %84 = arith.addi %47, %83 : index
      %85 = scf.if %82 -> (f32) {
        %115 = memref.load %reinterpret_cast[%84] : memref<?xf32>
        scf.yield %115 : f32
      } else {
        scf.yield %cst : f32
      }
      %86 = arith.cmpi sgt, %49, %c14_i32 : i32
      %87 = arith.andi %86, %53 : i1
      %88 = arith.muli %arg3, %c14 : index
      %89 = arith.addi %47, %88 : index
      %90 = scf.if %87 -> (f32) {
        %115 = memref.load %reinterpret_cast[%89] : memref<?xf32>
        scf.yield %115 : f32
      } else {
        scf.yield %cst : f32
      }
      %91 = arith.muli %37, %arg7 : index
      %92 = arith.addi %91, %41 : index
      %93 = arith.addi %92, %21 : index
      %94 = arith.index_cast %40 : index to i32
      %95 = arith.subi %94, %12 : i32
      %96 = arith.cmpi sgt, %95, %c0_i32 : i32
      %97 = arith.index_cast %44 : index to i32
      %98 = arith.subi %97, %13 : i32
      %99 = arith.cmpi sgt, %98, %c0_i32 : i32
      %100 = arith.andi %96, %99 : i1
      scf.if %100 {
        memref.store %55, %reinterpret_cast_2[%93] : memref<?xf32>
      }
      %101 = arith.cmpi sgt, %95, %c2_i32 : i32
      %102 = arith.andi %101, %99 : i1
      scf.if %102 {
        %115 = arith.muli %arg7, %c2 : index
        %116 = arith.addi %93, %115 : index
        memref.store %60, %reinterpret_cast_2[%116] : memref<?xf32>
      }
      %103 = arith.cmpi sgt, %95, %c4_i32 : i32
      %104 = arith.andi %103, %99 : i1
      scf.if %104 {
        %115 = arith.muli %arg7, %c4 : index
        %116 = arith.addi %93, %115 : index
        memref.store %65, %reinterpret_cast_2[%116] : memref<?xf32>
      }
      %105 = arith.cmpi sgt, %95, %c6_i32 : i32
      %106 = arith.andi %105, %99 : i1
      scf.if %106 {
        %115 = arith.muli %arg7, %c6 : index
        %116 = arith.addi %93, %115 : index
        memref.store %70, %reinterpret_cast_2[%116] : memref<?xf32>
      }
      %107 = arith.cmpi sgt, %95, %c8_i32 : i32
      %108 = arith.andi %107, %99 : i1
      scf.if %108 {
        %115 = arith.muli %arg7, %c8 : index
        %116 = arith.addi %93, %115 : index
        memref.store %75, %reinterpret_cast_2[%116] : memref<?xf32>
      }
      %109 = arith.cmpi sgt, %95, %c10_i32 : i32
      %110 = arith.andi %109, %99 : i1
      scf.if %110 {
        %115 = arith.muli %arg7, %c10 : index
        %116 = arith.addi %93, %115 : index
        memref.store %80, %reinterpret_cast_2[%116] : memref<?xf32>
      }
      %111 = arith.cmpi sgt, %95, %c12_i32 : i32
      %112 = arith.andi %111, %99 : i1
      scf.if %112 {
        %115 = arith.muli %arg7, %c12 : index
        %116 = arith.addi %93, %115 : index
        memref.store %85, %reinterpret_cast_2[%116] : memref<?xf32>
      }
      %113 = arith.cmpi sgt, %95, %c14_i32 : i32
      %114 = arith.andi %113, %99 : i1
      scf.if %114 {
        %115 = arith.muli %arg7, %c14 : index
        %116 = arith.addi %93, %115 : index
        memref.store %90, %reinterpret_cast_2[%116] : memref<?xf32>
      }
      gpu.return
    }
  }
}
