// For the steps that ask which chip they are for. Each payload holds work for all of them.

// A chip that is not in the table.
func.func @unknown(%x: memref<8x8xf32>, %out: memref<8x8xf32>, %one: index)
    attributes {heddle.target = "sm_81"} {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j floordiv 2)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<8x8xf32>) outs(%out : memref<8x8xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  }
  scf.forall (%block) in (1) {}
  tile.kernel "k" blocks(%one) warps(1) { ^bb0(%block: index): }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{unknown target 'sm_81'; the targets are sm_75, sm_80, sm_86}}
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}

// -----

// A target that is no name.
// expected-error @below {{heddle.target must be a string, such as "sm_80"}}
func.func @number(%x: memref<8x8xf32>, %out: memref<8x8xf32>, %one: index)
    attributes {heddle.target = 80} {
  %scores = memref.alloc() : memref<8x8xf32>
  %weights = memref.alloc() : memref<8x8xf32>
  linalg.matmul ins(%x, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%scores : memref<8x8xf32>)
  linalg.softmax dimension(1) ins(%scores : memref<8x8xf32>) outs(%weights : memref<8x8xf32>)
  linalg.matmul ins(%weights, %x : memref<8x8xf32>, memref<8x8xf32>) outs(%out : memref<8x8xf32>)
  linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j floordiv 2)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<8x8xf32>) outs(%out : memref<8x8xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  }
  scf.forall (%block) in (1) {}
  tile.kernel "k" blocks(%one) warps(1) { ^bb0(%block: index): }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %func = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-note @below {{refused by}}
    transform.heddle.STEP
    transform.yield
  }
}
