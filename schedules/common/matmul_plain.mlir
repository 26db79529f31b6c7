// A matmul in scalar arithmetic. Each thread multiplies a small patch, from
// tiles that reach shared memory through registers.
!op = !transform.any_op
!n = !transform.any_param
#sides = [1, 2, 4, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.tune.knob<"tile_m"> = 64 from options = #sides -> !n
    %n = transform.tune.knob<"tile_n"> = 64 from options = #sides -> !n
    %k = transform.tune.knob<"tile_k"> = 16 from options = [1, 2, 4, 8, 16, 24, 32, 48, 64, 128] -> !n
    %warps = transform.tune.knob<"warps"> = 8 from options = [1, 2, 4, 8, 16, 32] -> !n
    %kernel = transform.include @tile_matmuls failures(propagate) (%root, %m, %n, %k, %warps)
        : (!op, !n, !n, !n, !n) -> !op
    transform.include @matmul_plain_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_plain_copies failures(propagate) (%kernel) : (!op) -> ()
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @matmul_plain_products(%kernel: !op {transform.readonly}) {
    transform.heddle.stage_in_shared %kernel
    transform.yield
  }

  transform.named_sequence @matmul_plain_copies(%kernel: !op {transform.readonly}) {
    %stages = transform.tune.knob<"stages"> = 3 from options = {min = 1, max = 8} -> !n
    transform.heddle.pipeline_shared_memory_copies %kernel stages = %stages
    transform.yield
  }
}
