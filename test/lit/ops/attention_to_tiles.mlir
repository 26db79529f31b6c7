// RUN: %interpret %s | FileCheck %s

// One kernel goes through the keys with a running maximum and sum, and stores only the result.
// CHECK-LABEL: func @plain
// CHECK-NOT:   memref.alloc
// CHECK:       tile.kernel "plain_kernel" blocks(%c2{{.*}}) warps(4) attributes {returned}
// CHECK:       scf.for %{{.*}} = %c0 to %c128{{.*}} step %c32
// CHECK:         vector.contract {{.*}} into vector<64x32xf32>
// CHECK:         tile.reduce {{.*}} along 1
// CHECK:           arith.max
// CHECK:         tile.reduce {{.*}} along 1
// CHECK:           arith.addf
// CHECK:         vector.contract
// CHECK-NOT:   tile.store
// CHECK:       scf.yield
// CHECK:       tile.store {{.*}}, %arg3
// CHECK-NOT:   linalg
// CHECK:       return
func.func @plain(%q: memref<128x32xf32>, %kt: memref<32x128xf32>, %v: memref<128x32xf32>,
                 %out: memref<128x32xf32>) {
  %zero = arith.constant 0.0 : f32
  %scores = memref.alloc() : memref<128x128xf32>
  %weights = memref.alloc() : memref<128x128xf32>
  linalg.fill ins(%zero : f32) outs(%scores : memref<128x128xf32>)
  linalg.matmul ins(%q, %kt : memref<128x32xf32>, memref<32x128xf32>)
      outs(%scores : memref<128x128xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<128x128xf32>)
      outs(%weights : memref<128x128xf32>)
  linalg.matmul ins(%weights, %v : memref<128x128xf32>, memref<128x32xf32>)
      outs(%out : memref<128x32xf32>)
  return
}

// Elementwise ops on the scores and on the result are fused.
// CHECK-LABEL: func @fused
// CHECK:       scf.for
// CHECK:         math.tanh
// CHECK:       scf.yield
// CHECK:       math.sqrt
// CHECK-NOT:   linalg
// CHECK:       return
func.func @fused(%x: memref<32x32xf32>, %out: memref<32x32xf32>) {
  %scores = memref.alloc() : memref<32x32xf32>
  %weights = memref.alloc() : memref<32x32xf32>
  linalg.matmul ins(%x, %x : memref<32x32xf32>, memref<32x32xf32>) outs(%scores : memref<32x32xf32>)
  linalg.tanh ins(%scores : memref<32x32xf32>) outs(%scores : memref<32x32xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<32x32xf32>) outs(%weights : memref<32x32xf32>)
  linalg.matmul ins(%weights, %x : memref<32x32xf32>, memref<32x32xf32>)
      outs(%out : memref<32x32xf32>)
  linalg.sqrt ins(%out : memref<32x32xf32>) outs(%out : memref<32x32xf32>)
  return
}

// Under a causal mask, a block stops at the last key that its queries see.
// CHECK-LABEL: func @causal
// CHECK:       %[[END:.*]] = arith.minsi
// CHECK:       scf.for %{{.*}} = %c0 to %[[END]] step %c32
func.func @causal(%q: memref<128x32xf32>, %kt: memref<32x128xf32>, %out: memref<128x32xf32>) {
  %hidden = arith.constant 0xFF800000 : f32
  %scores = memref.alloc() : memref<128x128xf32>
  %weights = memref.alloc() : memref<128x128xf32>
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%scores : memref<128x128xf32>)
  linalg.matmul ins(%q, %kt : memref<128x32xf32>, memref<32x128xf32>)
      outs(%scores : memref<128x128xf32>)
  linalg.generic {
      indexing_maps = [affine_map<(q, k) -> (q, k)>],
      iterator_types = ["parallel", "parallel"]}
      outs(%scores : memref<128x128xf32>) {
  ^bb0(%score: f32):
    %query = linalg.index 0 : index
    %key = linalg.index 1 : index
    %is_ahead = arith.cmpi sgt, %key, %query : index
    %masked = arith.select %is_ahead, %hidden, %score : f32
    linalg.yield %masked : f32
  }
  linalg.softmax dimension(1) ins(%scores : memref<128x128xf32>)
      outs(%weights : memref<128x128xf32>)
  linalg.matmul ins(%weights, %q : memref<128x128xf32>, memref<128x32xf32>)
      outs(%out : memref<128x32xf32>)
  return
}

// Attention with a part that is left for a later schedule stays, as does a softmax alone.
// CHECK-LABEL: func @later
// CHECK-NOT:   tile.kernel
// CHECK-COUNT-2: linalg.softmax
func.func @later(%x: memref<32x32xf32>, %out: memref<32x32xf32>) {
  %scores = memref.alloc() : memref<32x32xf32>
  %weights = memref.alloc() : memref<32x32xf32>
  linalg.matmul ins(%x, %x : memref<32x32xf32>, memref<32x32xf32>) outs(%scores : memref<32x32xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<32x32xf32>) outs(%weights : memref<32x32xf32>)
  linalg.matmul {heddle.later} ins(%weights, %x : memref<32x32xf32>, memref<32x32xf32>)
      outs(%out : memref<32x32xf32>)
  linalg.softmax dimension(1) ins(%x : memref<32x32xf32>) outs(%out : memref<32x32xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %kernels = transform.heddle.attention_to_tiles %root [64, 32] : (!op) -> !op
    transform.annotate %kernels "returned" : !op
    transform.yield
  }
}

// -----

// By default, weights of f32 meet values of f16 as they are.
// CHECK-LABEL: func @wide
// CHECK:       tile.kernel {{.*}} warps(2)
// CHECK-NOT:   arith.truncf
// CHECK-COUNT-2: vector.contract
// CHECK-NOT:   {{vector.contract|arith.truncf}}
// CHECK:       return
func.func @wide(%x: memref<32x32xf16>, %out: memref<32x32xf32>) {
  %scores = memref.alloc() : memref<32x32xf32>
  %weights = memref.alloc() : memref<32x32xf32>
  linalg.matmul ins(%x, %x : memref<32x32xf16>, memref<32x32xf16>) outs(%scores : memref<32x32xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<32x32xf32>) outs(%weights : memref<32x32xf32>)
  linalg.matmul ins(%weights, %x : memref<32x32xf32>, memref<32x32xf16>)
      outs(%out : memref<32x32xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.attention_to_tiles %root [32, 32] warps = 2 : (!op) -> ()
    transform.yield
  }
}

// -----

// With `split_weights`, a high and a low part of f16 take a product each.
// CHECK-LABEL: func @split
// CHECK:       vector.contract
// CHECK-COUNT-2: arith.truncf {{.*}} to vector<32x32xf16>
// CHECK-COUNT-2: vector.contract
func.func @split(%x: memref<32x32xf16>, %out: memref<32x32xf32>) {
  %scores = memref.alloc() : memref<32x32xf32>
  %weights = memref.alloc() : memref<32x32xf32>
  linalg.matmul ins(%x, %x : memref<32x32xf16>, memref<32x32xf16>) outs(%scores : memref<32x32xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<32x32xf32>) outs(%weights : memref<32x32xf32>)
  linalg.matmul ins(%weights, %x : memref<32x32xf32>, memref<32x32xf16>)
      outs(%out : memref<32x32xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.attention_to_tiles %root [32, 32] {split_weights} : (!op) -> ()
    transform.yield
  }
}

// -----

// `narrow_weights` overrides that: they are rounded, take one product, and the function says so.
// CHECK-LABEL: func @narrow
// CHECK-SAME:  heddle.narrow_weights = f16
// CHECK:       vector.contract
// CHECK:       arith.truncf {{.*}} to vector<32x32xf16>
// CHECK:       vector.contract
// CHECK-NOT:   vector.contract
// CHECK:       return
func.func @narrow(%x: memref<32x32xf16>, %out: memref<32x32xf32>) {
  %scores = memref.alloc() : memref<32x32xf32>
  %weights = memref.alloc() : memref<32x32xf32>
  linalg.matmul ins(%x, %x : memref<32x32xf16>, memref<32x32xf16>) outs(%scores : memref<32x32xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<32x32xf32>) outs(%weights : memref<32x32xf32>)
  linalg.matmul ins(%weights, %x : memref<32x32xf32>, memref<32x32xf16>)
      outs(%out : memref<32x32xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.heddle.attention_to_tiles %root [32, 32] narrow_weights = 1 {split_weights} : (!op) -> ()
    transform.yield
  }
}
