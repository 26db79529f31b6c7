// RUN: heddle apply %s --schedule auto --target sm_80 -o %t.mlir
// RUN: mlir-opt %t.mlir | FileCheck %s --check-prefix=IR --implicit-check-not=tile. --implicit-check-not=linalg.
// RUN: heddle apply %t.mlir --emit asm | FileCheck %s --implicit-check-not=.local --implicit-check-not=st.global.b

// IR: gpu.launch_func {{.*}} dynamic_shared_memory_size %c65536_i32

// CHECK:          .extern .shared .align 1024
// CHECK:          $L__BB0_1:
// CHECK-NOT:      {{ld\.|st\.|bar\.sync|ldmatrix|mma}}
// CHECK-COUNT-8:  cp.async.cg.shared.global {{.*}}, 16,
// CHECK:          cp.async.commit_group
// CHECK-COUNT-8:  ldmatrix.sync.aligned.m8n8.x4
// CHECK-COUNT-32: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// CHECK-NOT:      {{ld\.|st\.|bar\.sync}}
// CHECK:          cp.async.wait_group 2;
// CHECK-NEXT:     bar.sync
// CHECK-COUNT-8:  ldmatrix.sync.aligned.m8n8.x4
// CHECK-COUNT-32: mma.sync
// CHECK-NOT:      {{ld\.|st\.|bar\.sync}}
// CHECK:          bra $L__BB0_1
// CHECK-COUNT-32: st.global.v4
func.func @matmul(%a: memref<4096x4096xf16>, %b: memref<4096x4096xf16>, %c: memref<4096x4096xf32>) {
  linalg.matmul ins(%a, %b : memref<4096x4096xf16>, memref<4096x4096xf16>) outs(%c : memref<4096x4096xf32>)
  return
}
