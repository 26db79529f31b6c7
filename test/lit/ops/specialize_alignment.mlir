// RUN: %interpret %s | FileCheck %s

// Dynamic sizes give a variant with wide accesses and a general one, and both are returned.
// CHECK-LABEL: func @dynamic
// CHECK:       arith.remui %{{.*}}, %c8
// CHECK:       scf.if
// CHECK-NEXT:    tile.kernel "dynamic_kernel" {{.*}} {returned, short_loops}
// CHECK:           tile.load %arg0{{.*}} width = 8
// CHECK:           tile.store {{.*}} width = 4
// CHECK:       } else {
// CHECK-NEXT:    tile.kernel "dynamic_kernel_general" {{.*}} {returned}
// CHECK:           tile.load %arg0{{.*}} width = 1
// CHECK:           tile.store {{.*}} width = 1
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @dynamic(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
    linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    %result = transform.heddle.specialize_alignment %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// Static sizes leave nothing to test, even unaligned ones, so the kernel is returned as it is.
// CHECK-LABEL: func @static
// CHECK-NOT:   scf.if
// CHECK:       tile.kernel "static_kernel" {{.*}} {returned}
// CHECK:         tile.load %arg0{{.*}} width = 1
// CHECK-NOT:   tile.kernel
// CHECK:       return
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @static(%a: memref<128x77xf16>, %b: memref<77x128xf16>, %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x77xf16>, memref<77x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    %result = transform.heddle.specialize_alignment %kernel : (!op) -> !op
    transform.annotate %result "returned" : !op
    transform.yield
  }
}

// -----

// On a chip with TMA, an offset is tested for the 128 bytes that a swizzled tensor needs.
// CHECK-LABEL: func @offset
// CHECK:       %{{.*}}, %[[OFFSET:.*]], %{{.*}}:2, %{{.*}}:2 = memref.extract_strided_metadata %arg0
// CHECK-NEXT:  %[[MULTIPLE:.*]] = arith.constant 64 : index
// CHECK-NEXT:  arith.remui %[[OFFSET]], %[[MULTIPLE]]
// CHECK:       scf.if
!op = !transform.any_op
module attributes {heddle.target = "sm_90a", transform.with_named_sequence} {
  func.func @offset(%a: memref<128x128xf16, strided<[128, 1], offset: ?>>, %b: memref<128x128xf16>,
                    %c: memref<128x128xf32>) {
    linalg.matmul ins(%a, %b : memref<128x128xf16, strided<[128, 1], offset: ?>>,
                               memref<128x128xf16>)
                  outs(%c : memref<128x128xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.specialize_alignment %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// On AMD's chips, the fast variant also knows that its tiles are within a buffer's range.
// CHECK-LABEL: func @in_range
// CHECK:       arith.cmpi ule, %strides
// CHECK:       scf.if
// CHECK-NOT:     short_loops
// CHECK:         tile.load %arg0{{.*}} near
// CHECK:       } else {
// CHECK-NOT:     near
// CHECK:       return
!op = !transform.any_op
module attributes {heddle.target = "gfx942", transform.with_named_sequence} {
  func.func @in_range(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
    linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    transform.heddle.specialize_alignment %kernel : (!op) -> ()
    transform.yield
  }
}

// -----

// The target's handle is consumed.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @f(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
    // expected-note @below {{ancestor payload op}}
    // expected-note @below {{nested payload op}}
    linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [64, 64] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    // expected-note @below {{handle to invalidated ops}}
    %kernel = transform.heddle.to_tiles %grid [64, 64, 32] : (!op) -> !op
    // expected-note @below {{invalidated by this transform op that consumes its operand #0 and invalidates all handles to payload IR entities associated with this operand and entities nested in them}}
    transform.heddle.specialize_alignment %kernel : (!op) -> ()
    // expected-error @below {{op uses a handle invalidated by a previously executed transform op}}
    transform.annotate %kernel "stale" : !op
    transform.yield
  }
}

// -----

// The target holds no kernel.
!op = !transform.any_op
// expected-error @below {{this 'builtin.module' holds no tile.kernel; to_tiles makes those from linalg}}
module attributes {transform.with_named_sequence} {
  func.func @f() {
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.specialize_alignment}}
    transform.heddle.specialize_alignment %root : (!op) -> ()
    transform.yield
  }
}
