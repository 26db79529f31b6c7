module attributes {gpu.container_module} {
  func.func private @heddle_gemm_f16_f32(index, index, index, index, index, index, index, index, index, index, index, index, index, index, index)
  func.func @matmul(%arg0: tensor<?x?xf16>, %arg1: tensor<?x?xf16>, %arg2: tensor<?x?xf32>) -> tensor<?x?xf32> attributes {heddle.schedule = {knobs = {}, name = "matmul_library"}} {
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %0 = bufferization.to_buffer %arg2 read_only : tensor<?x?xf32> to memref<?x?xf32>
    %1 = bufferization.to_buffer %arg1 read_only : tensor<?x?xf16> to memref<?x?xf16>
    %2 = bufferization.to_buffer %arg0 read_only : tensor<?x?xf16> to memref<?x?xf16>
    %dim = memref.dim %2, %c0 : memref<?x?xf16>
    %dim_0 = memref.dim %1, %c1 : memref<?x?xf16>
    %memref = gpu.alloc  host_shared (%dim, %dim_0) : memref<?x?xf32>
    %c0_1 = arith.constant 0 : index
    %dim_2 = memref.dim %2, %c0_1 : memref<?x?xf16>
    %c1_3 = arith.constant 1 : index
    %dim_4 = memref.dim %2, %c1_3 : memref<?x?xf16>
    %c1_5 = arith.constant 1 : index
    %dim_6 = memref.dim %1, %c1_5 : memref<?x?xf16>
    %c0_7 = arith.constant 0 : index
    %dim_8 = memref.dim %1, %c0_7 : memref<?x?xf16>
    %3 = arith.cmpi eq, %dim_4, %dim_8 : index
    cf.assert %3, "dimension 0 of operand 1 of linalg.matmul disagrees with the other operands"
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %1 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
    %intptr = memref.extract_aligned_pointer_as_index %1 : memref<?x?xf16> -> index
    %c0_9 = arith.constant 0 : index
    %c1_10 = arith.constant 1 : index
    %4 = arith.maxsi %strides#0, %c1_10 : index
    %base_buffer_11, %offset_12, %sizes_13:2, %strides_14:2 = memref.extract_strided_metadata %2 : memref<?x?xf16> -> memref<f16>, index, index, index, index, index
    %intptr_15 = memref.extract_aligned_pointer_as_index %2 : memref<?x?xf16> -> index
    %c0_16 = arith.constant 0 : index
    %c1_17 = arith.constant 1 : index
    %5 = arith.maxsi %strides_14#0, %c1_17 : index
    %base_buffer_18, %offset_19, %sizes_20:2, %strides_21:2 = memref.extract_strided_metadata %memref : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %intptr_22 = memref.extract_aligned_pointer_as_index %memref : memref<?x?xf32> -> index
    %c0_23 = arith.constant 0 : index
    %c1_24 = arith.constant 1 : index
    %6 = arith.maxsi %strides_21#0, %c1_24 : index
    %c0_25 = arith.constant 0 : index
    %c0_26 = arith.constant 0 : index
    %c0_27 = arith.constant 0 : index
    call @heddle_gemm_f16_f32(%intptr, %c0_9, %4, %intptr_15, %c0_16, %5, %intptr_22, %c0_23, %6, %dim_6, %dim_2, %dim_4, %c0_25, %c0_26, %c0_27) : (index, index, index, index, index, index, index, index, index, index, index, index, index, index, index) -> ()
    %memref_28 = gpu.alloc  (%dim, %dim_0) : memref<?x?xf32>
    %c0_29 = arith.constant 0 : index
    %dim_30 = memref.dim %memref, %c0_29 : memref<?x?xf32>
    %c1_31 = arith.constant 1 : index
    %dim_32 = memref.dim %memref, %c1_31 : memref<?x?xf32>
    %c0_33 = arith.constant 0 : index
    %dim_34 = memref.dim %0, %c0_33 : memref<?x?xf32>
    %7 = arith.cmpi eq, %dim_30, %dim_34 : index
    cf.assert %7, "dimension 0 of operand 1 of linalg.add disagrees with the other operands"
    %c1_35 = arith.constant 1 : index
    %dim_36 = memref.dim %0, %c1_35 : memref<?x?xf32>
    %8 = arith.cmpi eq, %dim_32, %dim_36 : index
    cf.assert %8, "dimension 1 of operand 1 of linalg.add disagrees with the other operands"
    %9 = arith.cmpi eq, %dim_30, %dim : index
    cf.assert %9, "dimension 0 of operand 2 of linalg.add disagrees with the other operands"
    %10 = arith.cmpi eq, %dim_32, %dim_0 : index
    cf.assert %10, "dimension 1 of operand 2 of linalg.add disagrees with the other operands"
    %c16 = arith.constant 16 : index
    %11 = arith.ceildivui %dim_30, %c16 : index
    %c64 = arith.constant 64 : index
    %12 = arith.ceildivui %dim_32, %c64 : index
    %13 = arith.muli %11, %12 : index
    %base_buffer_37, %offset_38, %sizes_39:2, %strides_40:2 = memref.extract_strided_metadata %0 : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %base_buffer_41, %offset_42, %sizes_43:2, %strides_44:2 = memref.extract_strided_metadata %memref : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %base_buffer_45, %offset_46, %sizes_47:2, %strides_48:2 = memref.extract_strided_metadata %memref_28 : memref<?x?xf32> -> memref<f32>, index, index, index, index, index
    %c1_49 = arith.constant 1 : index
    %14 = arith.cmpi sge, %13, %c1_49 : index
    scf.if %14 {
      %c128 = arith.constant 128 : index
      gpu.launch_func  @heddle_kernels::@matmul_kernel blocks in (%13, %c1_49, %c1_49) threads in (%c128, %c1_49, %c1_49)  args(%base_buffer_37 : memref<f32>, %sizes_39#0 : index, %sizes_39#1 : index, %strides_40#0 : index, %base_buffer_41 : memref<f32>, %sizes_43#0 : index, %sizes_43#1 : index, %strides_44#0 : index, %base_buffer_45 : memref<f32>, %sizes_47#0 : index, %sizes_47#1 : index, %strides_48#0 : index, %11 : index, %12 : index, %dim_30 : index, %dim_32 : index)
    }
    %15 = bufferization.to_tensor %memref_28 restrict : memref<?x?xf32> to tensor<?x?xf32>
    gpu.dealloc  %memref : memref<?x?xf32>
    return %15 : tensor<?x?xf32>
  }
  gpu.module @heddle_kernels {
    gpu.func @matmul_kernel(%arg0: memref<f32>, %arg1: index, %arg2: index, %arg3: index, %arg4: memref<f32>, %arg5: index, %arg6: index, %arg7: index, %arg8: memref<f32>, %arg9: index, %arg10: index, %arg11: index, %arg12: index, %arg13: index, %arg14: index, %arg15: index) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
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
      %c1_3 = arith.constant 1 : index
      %11 = arith.subi %arg9, %c1 : index
      %12 = arith.muli %11, %arg11 : index
      %13 = arith.addi %12, %c1_3 : index
      %14 = arith.subi %arg10, %c1 : index
      %15 = arith.addi %13, %14 : index
      %reinterpret_cast_4 = memref.reinterpret_cast %arg8 to offset: [0], sizes: [%15], strides: [1] : memref<f32> to memref<?xf32>
      %block_id_x = gpu.block_id  x
      %16 = arith.andi %0, %c64_i32 : i32
      %17 = arith.shrui %16, %c6_i32 : i32
      %18 = arith.andi %0, %c63_i32 : i32
      %19 = arith.index_castui %17 : i32 to index
      %20 = arith.muli %19, %arg7 : index
      %21 = arith.index_castui %18 : i32 to index
      %22 = arith.addi %20, %21 : index
      %23 = arith.index_castui %17 : i32 to index
      %24 = arith.muli %23, %arg3 : index
      %25 = arith.index_castui %18 : i32 to index
      %26 = arith.addi %24, %25 : index
      %27 = arith.index_castui %17 : i32 to index
      %28 = arith.muli %27, %arg11 : index
      %29 = arith.index_castui %18 : i32 to index
      %30 = arith.addi %28, %29 : index
      %31 = arith.index_castui %arg12 : index to i32
      %32 = arith.index_castui %arg13 : index to i32
      %33 = arith.index_castui %block_id_x : index to i32
      %c1_i32 = arith.constant 1 : i32
      %34 = arith.minui %31, %c1_i32 : i32
      %35 = arith.muli %34, %32 : i32
      %36 = arith.divui %33, %35 : i32
      %37 = arith.remui %33, %35 : i32
      %38 = arith.muli %36, %34 : i32
      %39 = arith.subi %31, %38 : i32
      %40 = arith.minui %39, %34 : i32
      %41 = arith.divui %37, %40 : i32
      %42 = arith.remui %37, %40 : i32
      %43 = arith.addi %38, %42 : i32
      %44 = arith.index_castui %43 : i32 to index
      %45 = arith.index_castui %41 : i32 to index
      %c16 = arith.constant 16 : index
      %46 = arith.muli %44, %c16 : index
      %c-1 = arith.constant -1 : index
      %47 = arith.muli %46, %c-1 overflow<nsw> : index
      %48 = arith.addi %47, %arg14 : index
      %49 = arith.minsi %48, %c16 : index
      %c64 = arith.constant 64 : index
      %50 = arith.muli %45, %c64 : index
      %51 = arith.muli %50, %c-1 overflow<nsw> : index
      %52 = arith.addi %51, %arg15 : index
      %53 = arith.minsi %52, %c64 : index
      %54 = arith.muli %46, %arg7 : index
      %55 = arith.addi %54, %50 : index
      %56 = arith.addi %55, %22 : index
      %57 = arith.index_cast %49 : index to i32
      %58 = arith.subi %57, %17 : i32
      %59 = arith.cmpi sgt, %58, %c0_i32 : i32
      %60 = arith.index_cast %53 : index to i32
      %61 = arith.subi %60, %18 : i32
      %62 = arith.cmpi sgt, %61, %c0_i32 : i32
      %63 = arith.andi %59, %62 : i1
      %64 = scf.if %63 -> (f32) {
        %178 = memref.load %reinterpret_cast_2[%56] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %65 = arith.cmpi sgt, %58, %c2_i32 : i32
      %66 = arith.andi %65, %62 : i1
      %67 = arith.muli %arg7, %c2 : index
      %68 = arith.addi %56, %67 : index
      %69 = scf.if %66 -> (f32) {
        %178 = memref.load %reinterpret_cast_2[%68] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %70 = arith.cmpi sgt, %58, %c4_i32 : i32
      %71 = arith.andi %70, %62 : i1
      %72 = arith.muli %arg7, %c4 : index
      %73 = arith.addi %56, %72 : index
      %74 = scf.if %71 -> (f32) {
        %178 = memref.load %reinterpret_cast_2[%73] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %75 = arith.cmpi sgt, %58, %c6_i32 : i32
      %76 = arith.andi %75, %62 : i1
      %77 = arith.muli %arg7, %c6 : index
      %78 = arith.addi %56, %77 : index
      %79 = scf.if %76 -> (f32) {
        %178 = memref.load %reinterpret_cast_2[%78] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %80 = arith.cmpi sgt, %58, %c8_i32 : i32
      %81 = arith.andi %80, %62 : i1
      %82 = arith.muli %arg7, %c8 : index
      %83 = arith.addi %56, %82 : index
      %84 = scf.if %81 -> (f32) {
        %178 = memref.load %reinterpret_cast_2[%83] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %85 = arith.cmpi sgt, %58, %c10_i32 : i32
      %86 = arith.andi %85, %62 : i1
      %87 = arith.muli %arg7, %c10 : index
      %88 = arith.addi %56, %87 : index
      %89 = scf.if %86 -> (f32) {
        %178 = memref.load %reinterpret_cast_2[%88] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %90 = arith.cmpi sgt, %58, %c12_i32 : i32
      %91 = arith.andi %90, %62 : i1
      %92 = arith.muli %arg7, %c12 : index
      %93 = arith.addi %56, %92 : index
      %94 = scf.if %91 -> (f32) {
        %178 = memref.load %reinterpret_cast_2[%93] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %95 = arith.cmpi sgt, %58, %c14_i32 : i32
      %96 = arith.andi %95, %62 : i1
      %97 = arith.muli %arg7, %c14 : index
      %98 = arith.addi %56, %97 : index
      %99 = scf.if %96 -> (f32) {
        %178 = memref.load %reinterpret_cast_2[%98] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %100 = arith.muli %46, %arg3 : index
      %101 = arith.addi %100, %50 : index
      %102 = arith.addi %101, %26 : index
      %103 = arith.index_cast %49 : index to i32
      %104 = arith.subi %103, %17 : i32
      %105 = arith.cmpi sgt, %104, %c0_i32 : i32
      %106 = arith.index_cast %53 : index to i32
      %107 = arith.subi %106, %18 : i32
      %108 = arith.cmpi sgt, %107, %c0_i32 : i32
      %109 = arith.andi %105, %108 : i1
      %110 = scf.if %109 -> (f32) {
        %178 = memref.load %reinterpret_cast[%102] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %111 = arith.cmpi sgt, %104, %c2_i32 : i32
      %112 = arith.andi %111, %108 : i1
      %113 = arith.muli %arg3, %c2 : index
      %114 = arith.addi %102, %113 : index
      %115 = scf.if %112 -> (f32) {
        %178 = memref.load %reinterpret_cast[%114] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %116 = arith.cmpi sgt, %104, %c4_i32 : i32
      %117 = arith.andi %116, %108 : i1
      %118 = arith.muli %arg3, %c4 : index
      %119 = arith.addi %102, %118 : index
      %120 = scf.if %117 -> (f32) {
        %178 = memref.load %reinterpret_cast[%119] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %121 = arith.cmpi sgt, %104, %c6_i32 : i32
      %122 = arith.andi %121, %108 : i1
      %123 = arith.muli %arg3, %c6 : index
      %124 = arith.addi %102, %123 : index
      %125 = scf.if %122 -> (f32) {
        %178 = memref.load %reinterpret_cast[%124] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %126 = arith.cmpi sgt, %104, %c8_i32 : i32
      %127 = arith.andi %126, %108 : i1
      %128 = arith.muli %arg3, %c8 : index
      %129 = arith.addi %102, %128 : index
      %130 = scf.if %127 -> (f32) {
        %178 = memref.load %reinterpret_cast[%129] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %131 = arith.cmpi sgt, %104, %c10_i32 : i32
      %132 = arith.andi %131, %108 : i1
      %133 = arith.muli %arg3, %c10 : index
      %134 = arith.addi %102, %133 : index
      %135 = scf.if %132 -> (f32) {
        %178 = memref.load %reinterpret_cast[%134] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %136 = arith.cmpi sgt, %104, %c12_i32 : i32
      %137 = arith.andi %136, %108 : i1
      %138 = arith.muli %arg3, %c12 : index
      %139 = arith.addi %102, %138 : index
      %140 = scf.if %137 -> (f32) {
        %178 = memref.load %reinterpret_cast[%139] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %141 = arith.cmpi sgt, %104, %c14_i32 : i32
      %142 = arith.andi %141, %108 : i1
      %143 = arith.muli %arg3, %c14 : index
      %144 = arith.addi %102, %143 : index
      %145 = scf.if %142 -> (f32) {
        %178 = memref.load %reinterpret_cast[%144] : memref<?xf32>
        scf.yield %178 : f32
      } else {
        scf.yield %cst : f32
      }
      %146 = arith.addf %64, %110 : f32
      %147 = arith.addf %69, %115 : f32
      %148 = arith.addf %74, %120 : f32
      %149 = arith.addf %79, %125 : f32
      %150 = arith.addf %84, %130 : f32
      %151 = arith.addf %89, %135 : f32
      %152 = arith.addf %94, %140 : f32
      %153 = arith.addf %99, %145 : f32
      %154 = arith.muli %46, %arg11 : index
      %155 = arith.addi %154, %50 : index
      %156 = arith.addi %155, %30 : index
      %157 = arith.index_cast %49 : index to i32
      %158 = arith.subi %157, %17 : i32
      %159 = arith.cmpi sgt, %158, %c0_i32 : i32
      %160 = arith.index_cast %53 : index to i32
      %161 = arith.subi %160, %18 : i32
      %162 = arith.cmpi sgt, %161, %c0_i32 : i32
      %163 = arith.andi %159, %162 : i1
      scf.if %163 {
        memref.store %146, %reinterpret_cast_4[%156] : memref<?xf32>
      }
      %164 = arith.cmpi sgt, %158, %c2_i32 : i32
      %165 = arith.andi %164, %162 : i1
      scf.if %165 {
        %178 = arith.muli %arg11, %c2 : index
        %179 = arith.addi %156, %178 : index
        memref.store %147, %reinterpret_cast_4[%179] : memref<?xf32>
      }
      %166 = arith.cmpi sgt, %158, %c4_i32 : i32
      %167 = arith.andi %166, %162 : i1
      scf.if %167 {
        %178 = arith.muli %arg11, %c4 : index
        %179 = arith.addi %156, %178 : index
        memref.store %148, %reinterpret_cast_4[%179] : memref<?xf32>
      }
      %168 = arith.cmpi sgt, %158, %c6_i32 : i32
      %169 = arith.andi %168, %162 : i1
      scf.if %169 {
        %178 = arith.muli %arg11, %c6 : index
        %179 = arith.addi %156, %178 : index
        memref.store %149, %reinterpret_cast_4[%179] : memref<?xf32>
      }
      %170 = arith.cmpi sgt, %158, %c8_i32 : i32
      %171 = arith.andi %170, %162 : i1
      scf.if %171 {
        %178 = arith.muli %arg11, %c8 : index
        %179 = arith.addi %156, %178 : index
        memref.store %150, %reinterpret_cast_4[%179] : memref<?xf32>
      }
      %172 = arith.cmpi sgt, %158, %c10_i32 : i32
      %173 = arith.andi %172, %162 : i1
      scf.if %173 {
        %178 = arith.muli %arg11, %c10 : index
        %179 = arith.addi %156, %178 : index
        memref.store %151, %reinterpret_cast_4[%179] : memref<?xf32>
      }
      %174 = arith.cmpi sgt, %158, %c12_i32 : i32
      %175 = arith.andi %174, %162 : i1
      scf.if %175 {
        %178 = arith.muli %arg11, %c12 : index
        %179 = arith.addi %156, %178 : index
        memref.store %152, %reinterpret_cast_4[%179] : memref<?xf32>
      }
      %176 = arith.cmpi sgt, %158, %c14_i32 : i32
      %177 = arith.andi %176, %162 : i1
      scf.if %177 {
        %178 = arith.muli %arg11, %c14 : index
        %179 = arith.addi %156, %178 : index
        memref.store %153, %reinterpret_cast_4[%179] : memref<?xf32>
      }
      gpu.return
    }
  }
}
