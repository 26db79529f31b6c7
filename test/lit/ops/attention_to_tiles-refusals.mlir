// RUN: %interpret %s
// RUN: sed 's/STEP/attention_to_tiles %root [8, %n] : (!op, !n) -> ()/' %S/Inputs/bad-param.mlir | %interpret
// RUN: sed 's/STEP/attention_to_tiles %func [8, 8] : (!op) -> ()/' %S/Inputs/bad-target.mlir | %interpret

// Too many tile sizes.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error @below {{3 tile sizes were given; this step takes 2}}
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A target with no softmax.
// expected-error @below {{this 'func.func' holds no linalg.softmax; fuse_layers finds one that is spelled out}}
func.func @nothing() {
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %func [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A softmax on tensors.
func.func @on_tensors(%x: tensor<8x8xf32>) {
  // expected-error @below {{this op works on tensors}}
  // expected-note @below {{apply transform.heddle.bufferize first}}
  %y = linalg.softmax dimension(1) ins(%x : tensor<8x8xf32>)
      outs(%x : tensor<8x8xf32>) -> tensor<8x8xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// No product before the softmax.
func.func @no_scores(%scores: memref<8x8xf32>, %weights: memref<8x8xf32>) {
  // expected-error @below {{no contraction computes this softmax's input}}
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A softmax along the batch, so that neither factor is the queries.
func.func @along_the_batch(%x: memref<2x8x8xf32>, %scores: memref<2x8x8xf32>,
                           %weights: memref<2x8x8xf32>) {
  // expected-error @below {{both factors of the scores vary along the softmax}}
  linalg.batch_matmul ins(%x, %x : memref<2x8x8xf32>, memref<2x8x8xf32>)
      outs(%scores : memref<2x8x8xf32>)
  linalg.softmax dimension(0) ins(%scores : memref<2x8x8xf32>) outs(%weights : memref<2x8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A second product that sums along the other dimension.
func.func @along_the_queries(%x: memref<8x8xf32>, %scores: memref<8x8xf32>,
                             %weights: memref<8x8xf32>, %out: memref<8x8xf32>) {
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  // expected-error @below {{no contraction sums this softmax's result, times values, along its rows}}
  // expected-note @below {{only casts between floats may come between the two}}
  linalg.softmax dimension(0) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// Weights that the caller sees.
// expected-error @below {{the scores or the weights are kept in this buffer, which is no temporary}}
func.func @weights_kept(%x: memref<8x8xf32>, %weights: memref<8x8xf32>, %out: memref<8x8xf32>) {
  %scores = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// The first product's epilogue writes the scores only after the softmax.
func.func @scores_again(%x: memref<8x8xf32>, %out: memref<8x8xf32>, %sums: memref<8x8xf32>) {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%sums : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  // expected-error @below {{this op must run between the ops that were to be fused}}
  linalg.exp ins(%sums : memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// Weights that are also returned.
func.func @weights_returned(%x: memref<8x8xf32>, %out: memref<8x8xf32>) -> memref<8x8xf32> {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  // expected-error @below {{the scores or the weights are also used here}}
  return %weights : memref<8x8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A result that overwrites the keys, which other blocks still read.
func.func @overwrites_the_keys(%x: memref<8x8xf32>, %keys: memref<8x8xf32>) {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %keys : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  // expected-error @below {{this op may overwrite what another block still has to read}}
  // expected-note @below {{it is read at}}
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%keys : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// The keys change between the two products.
func.func @between(%x: memref<8x8xf32>, %keys: memref<8x8xf32>, %out: memref<8x8xf32>) {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %keys : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  // expected-error @below {{this op must run between the ops that were to be fused}}
  memref.copy %x, %keys : memref<8x8xf32> to memref<8x8xf32>
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// No queries.
func.func @empty(%q: memref<0x8xf32>, %x: memref<8x8xf32>, %out: memref<0x8xf32>) {
  %scores = memref.alloc() : memref<0x8xf32>
  %weights = memref.alloc() : memref<0x8xf32>
  linalg.matmul ins(%q, %x : memref<0x8xf32>, memref<8x8xf32>) outs(%scores : memref<0x8xf32>)
  // expected-error @below {{this op has a static size of 0, so nothing to tile}}
  linalg.softmax dimension(1) ins(%scores : memref<0x8xf32>) outs(%weights : memref<0x8xf32>)
  linalg.matmul ins(%weights, %x : memref<0x8xf32>, memref<8x8xf32>) outs(%out : memref<0x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A head of keys that is too wide.
func.func @wide_head(%q: memref<8x257xf32>, %kt: memref<257x8xf32>, %v: memref<8x8xf32>,
                     %out: memref<8x8xf32>) {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%q, %kt : memref<8x257xf32>, memref<257x8xf32>) outs(%scores : memref<8x8xf32>)
  // expected-error @below {{a block holds whole heads, so their size must be static, and 1 to 256}}
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  linalg.matmul ins(%weights, %v : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// A head of values whose size is dynamic.
func.func @dynamic_head(%x: memref<8x8xf32>, %v: memref<8x?xf32>, %out: memref<8x?xf32>) {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  // expected-error @below {{a block holds whole heads, so their size must be static, and 1 to 256}}
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  linalg.matmul ins(%weights, %v : memref<8x8xf32>, memref<8x?xf32>) outs(%out : memref<8x?xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// Warps that are no power of two.
func.func @warps(%x: memref<8x8xf32>, %out: memref<8x8xf32>) {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  // expected-error @below {{a block cannot have 3 warps; sm_80 takes a power of two up to 32}}
  // expected-note @below {{2 warps would work}}
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] warps = 3 : (!op) -> ()
    transform.yield
  }
}

// -----

// A tile with no queries.
func.func @empty_tile(%x: memref<8x8xf32>, %out: memref<8x8xf32>) {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  // expected-error @below {{a tile cannot be 0x32; it has sides of 1 to 16384, and at most 131072 elements}}
  // expected-note @below {{256x256 or less would work}}
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [0, 32] : (!op) -> ()
    transform.yield
  }
}

// -----

// A caller that passes one buffer for the inputs and the result.
func.func @attend(%x: memref<8x8xf32>, %out: memref<8x8xf32>) {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  return
}
func.func @caller(%x: memref<8x8xf32>) {
  // expected-error @below {{this call passes buffers that may overlap, so kernels of @attend would race}}
  // expected-note @below {{inline the call first}}
  call @attend(%x, %x) : (memref<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// Upstream's verifier lets a softmax of integers pass.
func.func @f(%a: memref<8x8xi32>, %c: memref<8x8xi32>) {
  // expected-error @below {{a softmax needs floats}}
  linalg.softmax dimension(1) ins(%a : memref<8x8xi32>) outs(%c : memref<8x8xi32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}

// -----

// There is no function to hold the kernel.
%x = memref.alloc() : memref<8x8xf32>
%scores = memref.alloc() : memref<8x8xf32>
%weights = memref.alloc() : memref<8x8xf32>
%out = memref.alloc() : memref<8x8xf32>
linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
// expected-error @below {{this attention is in no function}}
linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.attention_to_tiles}}
    transform.heddle.attention_to_tiles %root [8, 8] : (!op) -> ()
    transform.yield
  }
}
