// RUN: %interpret %s | FileCheck %s

// The iterations below the bound get a loop of their own, and the handle stays on the rest.
// CHECK-LABEL: func @split
// CHECK:       %[[FIRST:.*]] = scf.for %{{.*}} = %c0 to %c48 step %c16
// CHECK-NEXT:    math.exp
// CHECK-NEXT:    scf.yield
// CHECK:       scf.for %{{.*}} = %c48 to %c100 step %c16 iter_args(%{{.*}} = %[[FIRST]])
// CHECK-NEXT:    math.log
// CHECK-NEXT:    scf.yield
// CHECK-NEXT:  } {original}
!op = !transform.any_op
!tile = vector<16x16xf16>
module attributes {transform.with_named_sequence} {
  func.func @split(%a: memref<16x16xf16>, %i: index, %n: index) {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c40 = arith.constant 40 : index
    %c100 = arith.constant 100 : index
    tile.kernel "split" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ones = arith.constant dense<1.0> : !tile
      %last = scf.for %k = %c0 to %c100 step %c16 iter_args(%x = %ones) -> !tile {
        %is_whole = arith.cmpi slt, %k, %c40 : index
        %plain = math.exp %x : !tile
        %masked = math.log %x : !tile
        %y = arith.select %is_whole, %plain, %masked : !tile
        scf.yield %y : !tile
      }
      tile.store %last, %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !tile
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.heddle.peel_masks %root : (!op) -> ()
    transform.annotate %loop "original" : !op
    transform.yield
  }
}

// -----

// enable = 0 turns the step off.
// CHECK-LABEL: func @disabled
// CHECK:       scf.for
// CHECK:         arith.select
// CHECK-NOT:   scf.for
// CHECK:       return
!op = !transform.any_op
!tile = vector<16x16xf16>
module attributes {transform.with_named_sequence} {
  func.func @disabled(%a: memref<16x16xf16>, %i: index, %n: index) {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c40 = arith.constant 40 : index
    %c100 = arith.constant 100 : index
    tile.kernel "disabled" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ones = arith.constant dense<1.0> : !tile
      %last = scf.for %k = %c0 to %c100 step %c16 iter_args(%x = %ones) -> !tile {
        %is_whole = arith.cmpi slt, %k, %c40 : index
        %plain = math.exp %x : !tile
        %masked = math.log %x : !tile
        %y = arith.select %is_whole, %plain, %masked : !tile
        scf.yield %y : !tile
      }
      tile.store %last, %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !tile
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.peel_masks %root enable = 0 : (!op) -> ()
    transform.yield
  }
}

// -----

// A loop with another kind of test is left alone.
// CHECK-LABEL: func @other_test
// CHECK:       scf.for
// CHECK:         arith.select
// CHECK-NOT:   scf.for
// CHECK:       return
!op = !transform.any_op
!tile = vector<16x16xf16>
module attributes {transform.with_named_sequence} {
  func.func @other_test(%a: memref<16x16xf16>, %i: index, %n: index) {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c40 = arith.constant 40 : index
    %c100 = arith.constant 100 : index
    tile.kernel "other_test" blocks(%n) warps(1) {
    ^bb0(%block: index):
      %ones = arith.constant dense<1.0> : !tile
      %last = scf.for %k = %c0 to %c100 step %c16 iter_args(%x = %ones) -> !tile {
        %is_whole = arith.cmpi ne, %k, %c40 : index
        %plain = math.exp %x : !tile
        %masked = math.log %x : !tile
        %y = arith.select %is_whole, %plain, %masked : !tile
        scf.yield %y : !tile
      }
      tile.store %last, %a[%i, %i] bounds[%n, %n]
          {dims = array<i64: 0, 1>, minor_dim = 1, width = 8} : memref<16x16xf16>, !tile
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.peel_masks %root : (!op) -> ()
    transform.yield
  }
}

// -----

// In attention over 100 keys, only the last tile of 32 is masked.
// CHECK-LABEL: func @attention
// CHECK:       scf.for %{{.*}} to %c96
// CHECK-NOT:     tile.coordinate
// CHECK:       scf.for %{{.*}} = %c96
// CHECK:         tile.coordinate
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  func.func @attention(%q: memref<128x32xf16>, %k: memref<32x100xf16>, %v: memref<100x32xf16>,
                       %out: memref<128x32xf32>) {
    %zero = arith.constant 0.0 : f32
    %scores = memref.alloc() : memref<128x100xf32>
    %weights = memref.alloc() : memref<128x100xf32>
    linalg.fill ins(%zero : f32) outs(%scores : memref<128x100xf32>)
    linalg.matmul ins(%q, %k : memref<128x32xf16>, memref<32x100xf16>)
                  outs(%scores : memref<128x100xf32>)
    linalg.softmax dimension(1) ins(%scores : memref<128x100xf32>)
                                outs(%weights : memref<128x100xf32>)
    %halves = memref.alloc() : memref<128x100xf16>
    linalg.copy ins(%weights : memref<128x100xf32>) outs(%halves : memref<128x100xf16>)
    linalg.matmul ins(%halves, %v : memref<128x100xf16>, memref<100x32xf16>)
                  outs(%out : memref<128x32xf32>)
    return
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %kernel = transform.heddle.attention_to_tiles %root [64, 32] warps = 4 : (!op) -> !op
    transform.heddle.peel_masks %kernel enable = 1 : (!op) -> ()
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
    // expected-note @below {{refused by heddle.peel_masks}}
    transform.heddle.peel_masks %root : (!op) -> ()
    transform.yield
  }
}
