// Attention in which each query sees only the 128 keys up to its own, as one
// kernel. The mask is an ordinary select, so to_tiles can tell which tiles of
// keys it hides, and each block loops over 3 of the 8 at most.
//
//   heddle verify examples/sliding-window.mlir --target sm_80
#all = affine_map<(h, q, k) -> (h, q, k)>
!heads = tensor<2x512x64xf16>
!scores = tensor<2x512x512xf32>

func.func @attend(%q: !heads, %k: tensor<2x64x512xf16>, %v: !heads) -> tensor<2x512x64xf32> {
  %scale = arith.constant 0.125 : f32
  %hidden = arith.constant 0xFF800000 : f32
  %window = arith.constant 128 : index
  %zeros = arith.constant dense<0.0> : !scores
  %empty = tensor.empty() : !scores
  %dots = linalg.batch_matmul ins(%q, %k : !heads, tensor<2x64x512xf16>) outs(%zeros : !scores) -> !scores
  %scores = linalg.generic {indexing_maps = [#all, #all],
                            iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%dots : !scores) outs(%empty : !scores) {
  ^bb0(%dot: f32, %old: f32):
    %query = linalg.index 1 : index
    %key = linalg.index 2 : index
    %age = arith.subi %query, %key : index
    %isPast = arith.cmpi sle, %key, %query : index
    %isRecent = arith.cmpi slt, %age, %window : index
    %isSeen = arith.andi %isPast, %isRecent : i1
    %scaled = arith.mulf %dot, %scale : f32
    %score = arith.select %isSeen, %scaled, %hidden : f32
    linalg.yield %score : f32
  } -> !scores
  %weights = linalg.softmax dimension(2) ins(%scores : !scores) outs(%empty : !scores) -> !scores
  %start = arith.constant dense<0.0> : tensor<2x512x64xf32>
  %result = linalg.batch_matmul ins(%weights, %v : !scores, !heads)
                                outs(%start : tensor<2x512x64xf32>) -> tensor<2x512x64xf32>
  return %result : tensor<2x512x64xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %func = transform.heddle.bufferize %root
    %products = transform.heddle.match_contraction %func
    %scores, %values = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %values [64, 64]
    %loop = transform.heddle.tile_reduction %grid [64]
    transform.heddle.make_softmax_online %loop {split_weights}
    transform.heddle.fuse %scores into %loop
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.heddle.stage_in_shared %kernel {only_rhs}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel
    transform.heddle.create_async_groups %kernel
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 2
    transform.heddle.peel_masks %kernel
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
