!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %module = transform.heddle.bufferize %root
    %products = transform.heddle.match_contraction %module
    %first, %second = transform.split_handle %products : (!op) -> (!op, !op)
    %grid = transform.heddle.tile_to_blocks %second [128, 64]
    %loop = transform.heddle.tile_reduction %grid [64]
    transform.heddle.make_softmax_online %loop
    transform.heddle.fuse %first into %loop
    %kernel = transform.heddle.to_tiles %grid warps = 4
    transform.heddle.stage_in_shared %kernel {only_rhs}
    transform.heddle.rewrite_matmul_as_mma_sync %kernel
    transform.heddle.create_async_groups %kernel {bypass_l1}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 2
    transform.heddle.swizzle_shared %kernel
    transform.yield
  }
}
