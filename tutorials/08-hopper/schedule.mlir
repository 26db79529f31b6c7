!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [128, 128] : (!op) -> !op
    transform.heddle.tile_reduction %grid [64] : (!op) -> ()
    %kernel = transform.heddle.to_tiles %grid [128, 128, 64] warps = 8 : (!op) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_wgmma %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 : (!op) -> ()
    transform.heddle.specialize_warps %kernel : (!op) -> ()
    transform.heddle.overlap_epilogue %kernel : (!op) -> ()
    transform.yield
  }
}
