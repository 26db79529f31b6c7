!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  // From linalg to tile kernels, one per matmul and variant, each with its
  // elementwise neighbours fused in and a loop over K.
  transform.named_sequence @tile_matmuls(
      %root: !op {transform.consumed}, %m: !n {transform.readonly},
      %n: !n {transform.readonly}, %k: !n {transform.readonly},
      %warps: !n {transform.readonly}) -> !op {
    %one = transform.param.constant 1 -> !n
    %kernel = transform.include @tile_matmuls_for_clusters failures(propagate)
        (%root, %m, %n, %k, %warps, %one) : (!op, !n, !n, !n, !n, !n) -> !op
    transform.yield %kernel : !op
  }

  // The same, with the blocks in stacks of `cluster` that read the same B.
  transform.named_sequence @tile_matmuls_for_clusters(
      %root: !op {transform.consumed}, %m: !n {transform.readonly},
      %n: !n {transform.readonly}, %k: !n {transform.readonly},
      %warps: !n {transform.readonly}, %cluster: !n {transform.readonly}) -> !op {
    %func = transform.heddle.bufferize %root : (!op) -> !op
    %matmul = transform.heddle.match_contraction %func : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [%m, %n] group_m = 8 cluster_m = %cluster
        : (!op, !n, !n, !n) -> !op
    transform.heddle.tile_reduction %grid [%k] : (!op, !n) -> ()
    %kernel = transform.heddle.to_tiles %grid [%m, %n, %k] warps = %warps : (!op, !n, !n, !n, !n) -> !op
    %variants = transform.heddle.specialize_alignment %kernel : (!op) -> !op
    transform.include @launch_elementwise failures(propagate) (%func) : (!op) -> ()
    transform.yield %variants : !op
  }

  // Gives each elementwise op that is still on the host a kernel of its own.
  transform.named_sequence @launch_elementwise(%func: !op {transform.readonly}) {
    %ops = transform.structured.match interface{LinalgOp} in %func : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %ops [16, 64] : (!op) -> !op
    %kernel = transform.heddle.to_tiles %grid [16, 64] : (!op) -> !op
    transform.heddle.distribute %kernel : (!op) -> ()
    transform.yield
  }

  // From a tile kernel to threads, once its accesses are all decided.
  transform.named_sequence @finish_kernels(%kernel: !op {transform.consumed}) {
    transform.heddle.swizzle_shared %kernel : (!op) -> ()
    transform.heddle.coalesce_stores %kernel : (!op) -> ()
    transform.heddle.distribute %kernel : (!op) -> ()
    transform.yield
  }
}
