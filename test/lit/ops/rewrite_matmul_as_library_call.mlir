// RUN: %interpret %s | FileCheck %s
// RUN: sed 's/STEP/rewrite_matmul_as_library_call %op : (!op) -> ()/' %S/Inputs/no-product.mlir | %interpret
// RUN: sed 's/STEP/rewrite_matmul_as_library_call %op : (!op) -> ()/' %S/Inputs/no-tile-form.mlir | %interpret
// RUN: sed 's/STEP/rewrite_matmul_as_library_call %op : (!op) -> ()/' %S/Inputs/not-flat.mlir | %interpret

// The library is column-major, so a row-major product passes B before A. Beta is 1.
// CHECK-LABEL: func @adds
// CHECK:       %[[B:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK:       %[[A:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK:       call @heddle_gemm_f16_f32(%[[B]], {{.*}}, %[[A]], {{.*}}, %c1{{(_[0-9]+)?}}) :
// CHECK-NEXT:  return
func.func @adds(%a: memref<8x24xf16>, %b: memref<24x16xf16>, %c: memref<8x16xf32>) {
  linalg.matmul ins(%a, %b : memref<8x24xf16>, memref<24x16xf16>) outs(%c : memref<8x16xf32>)
  return
}

// A column-major C keeps their order.
// CHECK-LABEL: func @column_major
// CHECK:       %[[A:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK:       %[[B:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK:       call @heddle_gemm_bf16_f32(%[[A]], {{.*}}, %[[B]],
func.func @column_major(%a: memref<8x24xbf16>, %b: memref<24x16xbf16>,
                        %c: memref<8x16xf32, strided<[1, 8]>>) {
  linalg.matmul ins(%a, %b : memref<8x24xbf16>, memref<24x16xbf16>)
      outs(%c : memref<8x16xf32, strided<[1, 8]>>)
  return
}

// A fill of zeros becomes a beta of 0.
// CHECK-LABEL: func @zeroed
// CHECK-NOT:   linalg.fill
// CHECK:       call @heddle_gemm_f32_f32({{.*}}, %c0{{(_[0-9]+)?}}) :
func.func @zeroed(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

// Any other fill stays, even one of -0.
// CHECK-LABEL: func @filled
// CHECK:       linalg.fill
// CHECK:       call @heddle_gemm_f64_f64({{.*}}, %c1{{(_[0-9]+)?}}) :
func.func @filled(%a: memref<8x8xf64>, %c: memref<8x8xf64>) {
  %zero = arith.constant -0.0 : f64
  linalg.fill ins(%zero : f64) outs(%c : memref<8x8xf64>)
  linalg.matmul ins(%a, %a : memref<8x8xf64>, memref<8x8xf64>) outs(%c : memref<8x8xf64>)
  return
}

// Dynamic sizes that must agree are tested, and a temporary moves to the device.
// CHECK-LABEL: func @temporary
// CHECK:       gpu.alloc
// CHECK:       cf.assert
// CHECK:       call @heddle_gemm_f32_f32
func.func @temporary(%a: memref<8x?xf32>, %b: memref<?x8xf32>) {
  %c = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%a, %b : memref<8x?xf32>, memref<?x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_matmul_as_library_call %root : (!op) -> ()
    transform.yield
  }
}
