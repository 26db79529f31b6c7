// RUN: %interpret %s | FileCheck %s

// See also rewrite_copy_as_tma-hand-written-refusals.mlir.

// Two loads share one wait. The launch is outlined, and its handle follows to the kernel.
// CHECK-LABEL:   func @loads
// CHECK-COUNT-2: call @heddle_tensor_map_2d
// CHECK:         gpu.launch_func @loads_kernel::@loads_kernel
// CHECK:         gpu.func @loads_kernel({{.*}} returned
// CHECK:           nvvm.mbarrier.init
// CHECK:           gpu.barrier
// CHECK:           scf.if
// CHECK:             nvvm.mbarrier.arrive.expect_tx %{{.*}}, %c4096_i32
// CHECK-COUNT-2:     nvvm.cp.async.bulk.tensor.shared.cluster.global
// CHECK:           nvvm.mbarrier.try_wait
// CHECK-NOT:       nvvm.mbarrier.try_wait
// CHECK:           gpu.return
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @loads(%a: !global, %b: !global) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1)
               workgroup(%first: !shared, %second: !shared) {
      memref.copy %a, %first : !global to !shared
      linalg.copy ins(%b : !global) outs(%second : !shared)
      gpu.terminator
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %launch = transform.structured.match ops{["gpu.launch"]} in %root : (!op) -> !op
    %result = transform.heddle.rewrite_copy_as_tma %launch : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// A store is fenced, issued by one thread and awaited, and needs no mbarrier.
// CHECK-LABEL: func @store
// CHECK-NOT:   mbarrier
// CHECK:       nvvm.fence.proxy
// CHECK-NEXT:  gpu.barrier
// CHECK:       scf.if
// CHECK:         nvvm.cp.async.bulk.tensor.global.shared.cta
// CHECK-NEXT:    nvvm.cp.async.bulk.commit.group
// CHECK-NEXT:    nvvm.cp.async.bulk.wait_group 0
// CHECK:       gpu.barrier
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @store(%out: !global) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1)
               workgroup(%tile: !shared) {
      memref.copy %tile, %out : !shared to !global
      gpu.terminator
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A tile of 320 rows moves in boxes of 256 and 64 rows, whose maps have the l2_promotion.
// CHECK-LABEL:   func @tall
// CHECK:         call @heddle_tensor_map_2d({{.*}}, %c256{{(_[0-9]+)?}}, %c4{{.*}}, %c256{{(_[0-9]+)?}})
// CHECK:         call @heddle_tensor_map_2d({{.*}}, %c256{{(_[0-9]+)?}}, %c4{{.*}}, %c64{{(_[0-9]+)?}})
// CHECK-COUNT-2: nvvm.cp.async.bulk.tensor.shared.cluster.global
!op = !transform.any_op
!global = memref<320x4xf32>
!shared = memref<320x4xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @tall(%in: !global) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1)
               workgroup(%tile: !shared) {
      memref.copy %in, %tile : !global to !shared
      gpu.terminator
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_copy_as_tma %root l2_promotion = 256 : (!op) -> ()
    transform.yield
  }
}

// -----

// A gpu.func gets the map as a new argument, which each launch passes.
// CHECK-LABEL: func @outlined
// CHECK-SAME:  !llvm.ptr {{.*}}llvm.byval
// CHECK:       %[[MAP:.*]] = call @heddle_tensor_map_2d
// CHECK-NEXT:  gpu.launch_func {{.*}}, %[[MAP]] : !llvm.ptr)
!op = !transform.any_op
!global = memref<32x16xf32>
!shared = memref<32x16xf32, 3>
module attributes {gpu.container_module, heddle.target = "sm_90a", transform.with_named_sequence} {
  gpu.module @kernels {
    gpu.func @outlined(%in: !global) workgroup(%tile: !shared) kernel {
      memref.copy %in, %tile : !global to !shared
      gpu.return
    }
  }
  func.func @host(%in: !global, %n: index) {
    gpu.launch_func @kernels::@outlined blocks in (%n, %n, %n) threads in (%n, %n, %n)
        args(%in : !global)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_copy_as_tma %root : (!op) -> ()
    transform.yield
  }
}

// -----

// With failures(suppress), a copy that TMA cannot make stays as it is.
// CHECK-LABEL: func @suppressed
// CHECK:       gpu.launch blocks
// CHECK:         memref.copy
!op = !transform.any_op
!global = memref<32x5xf32>
!shared = memref<32x5xf32, 3>
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @suppressed(%in: !global) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%nx = %c32, %ny = %c1, %nz = %c1)
               workgroup(%tile: !shared) {
      // expected-remark @below {{left as it is: this copy's rows are known to be aligned to only 4 bytes in global memory, and TMA needs 16}}
      memref.copy %in, %tile : !global to !shared
      gpu.terminator
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.rewrite_copy_as_tma failures(suppress) %root : (!op) -> ()
    transform.yield
  }
}
