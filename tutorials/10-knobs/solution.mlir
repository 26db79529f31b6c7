!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %side = transform.tune.knob<"side"> = 128 from options = [32, 64, 128] -> !n
    %rows = transform.heddle.problem_info %root "m"
    %slabs = transform.heddle.compute "ceildiv" [%rows, 16]
    %padded = transform.heddle.compute "mul" [%slabs, 16]
    %m = transform.heddle.compute "min" [%padded, %side]
    %k = transform.param.constant 32 -> !n
    %warps = transform.param.constant 4 -> !n
    %kernel = transform.include @tile_matmuls failures(propagate)
        (%root, %m, %side, %k, %warps) : (!op, !n, !n, !n, !n) -> !op
    transform.include @main_loop failures(propagate) (%kernel) : (!op) -> ()
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @main_loop(%kernel: !op {transform.readonly}) {
    %stages = transform.tune.knob<"stages"> = 3 from options = [2, 3, 4] -> !n
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_mma_sync %kernel
    transform.heddle.create_async_groups %kernel {bypass_l1}
    transform.heddle.pipeline_shared_memory_copies %kernel stages = %stages
    transform.heddle.prefetch_fragments %kernel
    transform.yield
  }
}
