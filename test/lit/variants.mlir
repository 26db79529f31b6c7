// RUN: heddle apply %s --schedule auto | FileCheck %s

// CHECK:      arith.remui %{{.*}}, %c8
// CHECK:      scf.if
// CHECK:        gpu.launch_func @heddle_kernels::@matmul_kernel blocks
// CHECK:      } else {
// CHECK:        gpu.launch_func @heddle_kernels::@matmul_kernel_general blocks
// CHECK:      gpu.func @matmul_kernel(
// CHECK:        nvgpu.device_async_copy {{.*}}, 8, %{{.*}} {bypassL1}
// CHECK:      gpu.func @matmul_kernel_general(
// CHECK-NOT:    nvgpu.device_async_copy
// CHECK:        nvgpu.mma.sync
func.func @matmul(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
  return
}
