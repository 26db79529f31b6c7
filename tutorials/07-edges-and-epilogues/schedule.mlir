!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %module = transform.heddle.bufferize %root : (!op) -> !op
    %matmul = transform.heddle.match_contraction %module : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 128] : (!op) -> !op
    transform.heddle.tile_reduction %grid [32] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 128, 32] warps = 4 : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.heddle.create_async_groups %kernel {bypass_l1} : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 : (!op) -> ()
    transform.heddle.prefetch_fragments %kernel : (!op) -> ()
    transform.heddle.swizzle_shared %kernel : (!op) -> ()
    transform.heddle.coalesce_stores %kernel : (!op) -> ()
    transform.yield
  }
}
