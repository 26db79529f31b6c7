// Two products in one kernel: relu(X W) V. A block has 64 rows of the result. For
// each 64 columns of W it computes a tile of relu(X W), and at once multiplies
// that by V, so the hidden layer never leaves the registers.
//
//   heddle verify examples/back-to-back.mlir --target sm_80
#all = affine_map<(m, n) -> (m, n)>

func.func @mlp(%x: tensor<200x64xf16>, %w: tensor<64x256xf16>, %v: tensor<256x64xf16>)
    -> tensor<200x64xf32> {
  %zero = arith.constant 0.0 : f32
  %wide = arith.constant dense<0.0> : tensor<200x256xf32>
  %sums = linalg.matmul ins(%x, %w : tensor<200x64xf16>, tensor<64x256xf16>)
                        outs(%wide : tensor<200x256xf32>) -> tensor<200x256xf32>
  %empty = tensor.empty() : tensor<200x256xf16>
  %hidden = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sums : tensor<200x256xf32>) outs(%empty : tensor<200x256xf16>) {
  ^bb0(%sum: f32, %old: f16):
    %positive = arith.maximumf %sum, %zero : f32
    %half = arith.truncf %positive : f32 to f16
    linalg.yield %half : f16
  } -> tensor<200x256xf16>
  %narrow = arith.constant dense<0.0> : tensor<200x64xf32>
  %result = linalg.matmul ins(%hidden, %v : tensor<200x256xf16>, tensor<256x64xf16>)
                          outs(%narrow : tensor<200x64xf32>) -> tensor<200x64xf32>
  return %result : tensor<200x64xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %func = transform.heddle.bufferize %root
    %products = transform.heddle.match_contraction %func
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %second [64, 64]
    %loop = transform.heddle.tile_reduction %grid [64]
    transform.heddle.fuse %first into %loop
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.heddle.stage_in_shared %kernel {only_rhs}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel
    transform.heddle.create_async_groups %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 2
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
