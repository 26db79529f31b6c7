// RUN: %interpret %s | FileCheck %s

// The signature keeps its tensors, and C is copied rather than overwritten.
// CHECK-LABEL: func @keeps_tensors
// CHECK-SAME:  -> tensor<8x8xf32> attributes {returned}
// CHECK:       %[[C:.*]] = bufferization.to_buffer %arg1 read_only
// CHECK:       linalg.copy ins(%[[C]] {{.*}} outs(%[[SUMS:.*]] : memref
// CHECK-NEXT:  linalg.matmul {{.*}} outs(%[[SUMS]] :
// CHECK-NEXT:  bufferization.to_tensor %[[SUMS]] restrict
func.func @keeps_tensors(%a: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %d : tensor<8x8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %buffers = transform.heddle.bufferize %func : (!op) -> !op
    transform.annotate %buffers "returned" : !op
    transform.yield
  }
}

// -----

// A transpose is folded into its user.
// CHECK-LABEL: func @transposed
// CHECK-NOT:   linalg.transpose
// CHECK:       linalg.generic {{.*}} : memref<8x16xf32>, memref<4x16xf32>)
func.func @transposed(%a: tensor<8x16xf32>, %bt: tensor<4x16xf32>, %c: tensor<8x4xf32>)
    -> tensor<8x4xf32> {
  %empty = tensor.empty() : tensor<16x4xf32>
  %b = linalg.transpose ins(%bt : tensor<4x16xf32>)
      outs(%empty : tensor<16x4xf32>) permutation = [1, 0]
  %d = linalg.matmul ins(%a, %b : tensor<8x16xf32>, tensor<16x4xf32>)
      outs(%c : tensor<8x4xf32>) -> tensor<8x4xf32>
  return %d : tensor<8x4xf32>
}

// Each product gets a fill of its own, which can be fused, and a temporary is freed.
// CHECK-LABEL: func @shared_fill
// CHECK:       linalg.fill {{.*}} outs(%[[FIRST:.*]] : memref
// CHECK-NEXT:  linalg.matmul {{.*}} outs(%[[FIRST]] :
// CHECK:       linalg.fill {{.*}} outs(%[[SECOND:.*]] : memref
// CHECK-NEXT:  linalg.matmul {{.*}} outs(%[[SECOND]] :
// CHECK:       memref.dealloc %[[FIRST]] :
// CHECK-NEXT:  return
func.func @shared_fill(%a: tensor<8x8xf32>, %zero: f32) -> tensor<8x8xf32> {
  %empty = tensor.empty() : tensor<8x8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  %square = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  %cube = linalg.matmul ins(%a, %square : tensor<8x8xf32>, tensor<8x8xf32>)
      outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %cube : tensor<8x8xf32>
}

// A result that is an argument, or another result, gets a buffer of its own.
// CHECK-LABEL: func @shared_results
// CHECK:       linalg.exp
// CHECK-COUNT-2: linalg.copy
// CHECK-NOT:   linalg.copy
// CHECK:       return
func.func @shared_results(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
  %empty = tensor.empty() : tensor<8xf32>
  %y = linalg.exp ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  return %x, %y, %y : tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
}

// A pad becomes a fill and a copy, which flatten_loops can take over.
// CHECK-LABEL: func @pad
// CHECK:       linalg.fill {{.*}} memref<11xf32>
// CHECK:       %[[INSIDE:.*]] = memref.subview %{{.*}}[1] [8] [1]
// CHECK-NEXT:  linalg.copy {{.*}} outs(%[[INSIDE]]
func.func @pad(%x: tensor<8xf32>, %zero: f32) -> tensor<11xf32> {
  %y = tensor.pad %x low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<8xf32> to tensor<11xf32>
  return %y : tensor<11xf32>
}

// A function without tensors is left alone: even its dead constant stays.
// CHECK-LABEL: func @on_buffers
// CHECK-NEXT:  arith.constant
// CHECK-NEXT:  linalg.matmul
func.func @on_buffers(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  %unused = arith.constant 0 : index
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.bufferize %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Constants of one type in two functions become globals with different names.
// CHECK:       memref.global {{.*}} @[[ONE:.*]] : memref<2xi32> = dense<[1, 2]>
// CHECK:       memref.get_global @[[ONE]] :
// CHECK:       memref.global {{.*}} @[[TWO:.*]] : memref<2xi32> = dense<[3, 4]>
// CHECK:       memref.get_global @[[TWO]] :
func.func @one(%x: tensor<2xi32>) -> tensor<2xi32> {
  %table = arith.constant dense<[1, 2]> : tensor<2xi32>
  %y = arith.addi %x, %table : tensor<2xi32>
  return %y : tensor<2xi32>
}
func.func @two(%x: tensor<2xi32>) -> tensor<2xi32> {
  %table = arith.constant dense<[3, 4]> : tensor<2xi32>
  %y = arith.addi %x, %table : tensor<2xi32>
  return %y : tensor<2xi32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.bufferize %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Upstream's failure is passed on, and the function before it is not bufferized either.
func.func @fine(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = math.exp %x : tensor<8xf32>
  return %y : tensor<8xf32>
}
// expected-error @below {{cannot bufferize this function: 'bufferization.to_tensor' op to_tensor ops without `restrict`}}
func.func @may_alias(%buffer: memref<8xf32>) -> tensor<8xf32> {
  %x = bufferization.to_tensor %buffer : memref<8xf32> to tensor<8xf32>
  %y = math.exp %x : tensor<8xf32>
  return %y : tensor<8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.bufferize}}
    transform.heddle.bufferize %root : (!op) -> ()
    transform.yield
  }
}

// -----

// The target is an op on tensors inside a function.
func.func @f(%a: tensor<8x8xf32>, %c: tensor<8x8xf32>) {
  // expected-error @below {{this step takes whole functions, and this op is inside one}}
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>)
      -> tensor<8x8xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.bufferize}}
    transform.heddle.bufferize %op : (!op) -> ()
    transform.yield
  }
}
