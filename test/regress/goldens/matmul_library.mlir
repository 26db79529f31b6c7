module attributes {heddle.target = "sm_80"} {
  func.func private @heddle_gemm_f16_f32(index, index, index, index, index, index, index, index, index, index, index, index, index, index, index)
  func.func @matmul(%arg0: memref<136x72xf16>, %arg1: memref<72x136xf16>, %arg2: memref<136x136xf32>) attributes {heddle.schedule = {knobs = {}, name = "matmul_library"}} {
    %intptr = memref.extract_aligned_pointer_as_index %arg1 : memref<72x136xf16> -> index
    %c0 = arith.constant 0 : index
    %c136 = arith.constant 136 : index
    %intptr_0 = memref.extract_aligned_pointer_as_index %arg0 : memref<136x72xf16> -> index
    %c0_1 = arith.constant 0 : index
    %c72 = arith.constant 72 : index
    %intptr_2 = memref.extract_aligned_pointer_as_index %arg2 : memref<136x136xf32> -> index
    %c0_3 = arith.constant 0 : index
    %c136_4 = arith.constant 136 : index
    %c136_5 = arith.constant 136 : index
    %c136_6 = arith.constant 136 : index
    %c72_7 = arith.constant 72 : index
    %c0_8 = arith.constant 0 : index
    %c0_9 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    call @heddle_gemm_f16_f32(%intptr, %c0, %c136, %intptr_0, %c0_1, %c72, %intptr_2, %c0_3, %c136_4, %c136_5, %c136_6, %c72_7, %c0_8, %c0_9, %c1) : (index, index, index, index, index, index, index, index, index, index, index, index, index, index, index) -> ()
    return
  }
}
