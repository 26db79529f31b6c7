// RUN: %interpret %s
// RUN: sed 's/STEP/launch_per_element %func : (!op) -> ()/' %S/Inputs/bad-target.mlir | %interpret

// An op outside any function.
%x = memref.alloc() : memref<4xf32>
%out = memref.alloc() : memref<8xf32>
// expected-error @below {{this op is in no function of a module}}
linalg.generic {
    indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>],
    iterator_types = ["parallel"]}
    ins(%x : memref<4xf32>) outs(%out : memref<8xf32>) {
^bb0(%new: f32, %old: f32):
  linalg.yield %new : f32
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.launch_per_element}}
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An op on tensors.
func.func @on_tensors(%x: tensor<4xf32>, %out: tensor<8xf32>) {
  // expected-error @below {{this op writes no buffer}}
  // expected-note @below {{on tensors, apply transform.heddle.bufferize first}}
  %y = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%out : tensor<8xf32>) {
  ^bb0(%new: f32, %old: f32):
    linalg.yield %new : f32
  } -> tensor<8xf32>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.launch_per_element}}
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// Complex elements.
func.func @complex(%x: memref<8xcomplex<f32>>, %out: memref<8xcomplex<f32>>) {
  // expected-error @below {{a kernel cannot take memref<8xcomplex<f32>>}}
  // expected-note @below {{it takes floats and signless integers, alone or in strided buffers}}
  linalg.copy ins(%x : memref<8xcomplex<f32>>) outs(%out : memref<8xcomplex<f32>>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.launch_per_element}}
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An output of which two threads would write one element.
func.func @collides(%x: memref<8xf32>, %out: memref<4xf32>) {
  // expected-error @below {{the output is indexed by (d0) -> (d0 floordiv 2)}}
  // expected-note @below {{its indices must be the parallel loops, each once and alone}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i floordiv 2)>],
      iterator_types = ["parallel"]}
      ins(%x : memref<8xf32>) outs(%out : memref<4xf32>) {
  ^bb0(%new: f32, %old: f32):
    linalg.yield %new : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.launch_per_element}}
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A look-up in the op's own output.
func.func @in_place(%places: memref<8xindex>, %out: memref<8xf32>) {
  // expected-error @below {{this op's output may overlap something else that it uses, so its threads would race}}
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%places : memref<8xindex>) outs(%out : memref<8xf32>) {
  ^bb0(%at: index, %old: f32):
    %found = memref.load %out[%at] : memref<8xf32>
    linalg.yield %found : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.launch_per_element}}
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A caller that passes one buffer for the input and the output.
func.func @repeat(%x: memref<8xf32>, %out: memref<8xf32>) {
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%x : memref<8xf32>) outs(%out : memref<8xf32>) {
  ^bb0(%new: f32, %old: f32):
    linalg.yield %new : f32
  }
  return
}
func.func @caller(%x: memref<8xf32>) {
  // expected-error @below {{this call passes buffers that may overlap, so kernels of @repeat would race}}
  // expected-note @below {{inline the call first}}
  call @repeat(%x, %x) : (memref<8xf32>, memref<8xf32>) -> ()
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.launch_per_element}}
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A body that prints.
func.func @prints(%out: memref<8xf32>) {
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%out : memref<8xf32>) {
  ^bb0(%old: f32):
    // expected-error @below {{no kernel can run 'vector.print'}}
    // expected-note @below {{a body may use arith, math, indices, loads, assertions, scf.if and scf.for}}
    vector.print %old : f32
    linalg.yield %old : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.launch_per_element}}
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// A store, in an op that has an output.
func.func @stores(%out: memref<8xf32>, %other: memref<f32>) {
  linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      outs(%out : memref<8xf32>) {
  ^bb0(%old: f32):
    // expected-error @below {{no kernel can run 'memref.store'}}
    // expected-note @below {{a body may use arith, math, indices, loads, assertions, scf.if and scf.for}}
    memref.store %old, %other[] : memref<f32>
    linalg.yield %old : f32
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-note @below {{refused by heddle.launch_per_element}}
    transform.heddle.launch_per_element %root : (!op) -> ()
    transform.yield
  }
}

// -----

// An op in a parallel loop that is no grid gets a warning.
func.func @f(%a: memref<8x8xf32>, %c: memref<8x8xf32>, %d: memref<8x8xf32>) {
  scf.forall (%block) in (1) {
    // expected-warning @below {{this op is left on the host}}
    linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.heddle.launch_per_element %root
    transform.yield
  }
}

// -----

// So does one whose loop is mapped to blocks, or is inside another loop.
func.func @f(%a: memref<8x8xf32>, %c: memref<8x8xf32>, %n: index) {
  scf.forall (%block) in (1) {
    // expected-warning @below {{this op is left on the host}}
    linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  } {mapping = [#gpu.block<x>]}
  scf.for %i = %n to %n step %n {
    scf.forall (%block) in (1) {
      // expected-warning @below {{this op is left on the host}}
      linalg.exp ins(%a : memref<8x8xf32>) outs(%c : memref<8x8xf32>)
    }
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.heddle.launch_per_element %root
    transform.yield
  }
}
