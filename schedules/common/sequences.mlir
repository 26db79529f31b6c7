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
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    %found = transform.heddle.match_contraction %func
    %matmul = transform.heddle.flatten_loops %found
    %kernel = transform.include @tile_products failures(propagate)
        (%matmul, %m, %n, %k, %warps, %cluster) : (!op, !n, !n, !n, !n, !n) -> !op
    transform.include @launch_elementwise failures(propagate) (%func) : (!op) -> ()
    transform.yield %kernel : !op
  }

  // The same, with each K shared among several blocks.
  transform.named_sequence @tile_split_matmuls(
      %root: !op {transform.consumed}, %m: !n {transform.readonly},
      %n: !n {transform.readonly}, %k: !n {transform.readonly},
      %warps: !n {transform.readonly}) -> !op {
    %parts = transform.tune.knob<"parts"> = 0 from options = [0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64] -> !n
    %atomic = transform.tune.knob<"atomic"> = false from options = [false, true] -> !n
    %one = transform.param.constant 1 -> !n
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    %found = transform.heddle.match_contraction %func
    %matmul = transform.heddle.flatten_loops %found
    transform.heddle.split_reduction %matmul [%m, %n, %k] parts = %parts atomic = %atomic
    %kernel = transform.include @tile_products failures(propagate)
        (%matmul, %m, %n, %k, %warps, %one) : (!op, !n, !n, !n, !n, !n) -> !op
    transform.include @launch_elementwise failures(propagate) (%func) : (!op) -> ()
    transform.yield %kernel : !op
  }

  // From linalg to tile kernels, one per attention and variant, each with a
  // loop over the keys, which go through shared memory with the values.
  transform.named_sequence @tile_attention(
      %root: !op {transform.consumed}, %m: !n {transform.readonly},
      %n: !n {transform.readonly}, %warps: !n {transform.readonly}) -> !op {
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    %narrow = transform.tune.knob<"narrow_weights"> = false from options = [false, true] -> !n
    %kernel = transform.heddle.attention_to_tiles %func [%m, %n] warps = %warps narrow_weights = %narrow
        {split_weights}
    %variants = transform.include @stage_keys failures(propagate) (%func, %kernel) : (!op, !op) -> !op
    transform.yield %variants : !op
  }

  transform.named_sequence @stage_keys(
      %func: !op {transform.readonly}, %kernel: !op {transform.consumed}) -> !op {
    %variants = transform.heddle.specialize_alignment %kernel
    transform.heddle.stage_in_shared %variants {only_rhs}
    transform.include @launch_elementwise failures(propagate) (%func) : (!op) -> ()
    transform.yield %variants : !op
  }

  transform.named_sequence @prepare_layers(%root: !op {transform.consumed}) -> !op {
    %fused = transform.heddle.fuse_layers %root
    %moved = transform.heddle.move_channels_last %fused
    %func = transform.heddle.bufferize %moved
    transform.yield %func : !op
  }

  transform.named_sequence @tile_products(
      %matmul: !op {transform.consumed}, %m: !n {transform.readonly},
      %n: !n {transform.readonly}, %k: !n {transform.readonly},
      %warps: !n {transform.readonly}, %cluster: !n {transform.readonly}) -> !op {
    %grid = transform.heddle.tile_to_blocks %matmul [%m, %n] group_m = 8 cluster_m = %cluster
    transform.heddle.tile_reduction %grid [%k]
    %kernel = transform.heddle.to_tiles %grid warps = %warps
    %variants = transform.heddle.specialize_alignment %kernel
    transform.yield %variants : !op
  }

  // Gives each op that is still on the host a plain kernel, in which a thread
  // does the whole reduction, if any, of each of its elements.
  transform.named_sequence @launch_elementwise(%func: !op {transform.readonly}) {
    %found = transform.heddle.match_unscheduled %func {tileable, except_vectors}
    %ops = transform.heddle.flatten_loops %found
    %grid = transform.heddle.tile_to_blocks %ops [16, 64]
    transform.heddle.tile_reduction %grid [1] {if_any}
    %kernel = transform.heddle.to_tiles %grid
    // A vector has one row, and would leave the others' threads idle.
    %rest = transform.heddle.match_unscheduled %func {tileable}
    %vectors = transform.heddle.flatten_loops %rest
    %line = transform.heddle.tile_to_blocks %vectors [1, 1024]
    %flat = transform.heddle.to_tiles %line
    transform.heddle.launch_per_element %func
    transform.heddle.distribute %kernel
    transform.heddle.distribute %flat
    transform.yield
  }

  // From a tile kernel to threads, once its accesses are all decided.
  transform.named_sequence @finish_kernels(%kernel: !op {transform.consumed}) {
    transform.heddle.swizzle_shared %kernel
    transform.heddle.coalesce_stores %kernel
    transform.heddle.distribute %kernel
    transform.yield
  }
}
