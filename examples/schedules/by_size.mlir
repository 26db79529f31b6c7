// heddle verify examples/two_layers.mlir --schedule examples/schedules/by_size.mlir
// Each function gets the action of the first matcher that accepts it.
!op = !transform.any_op
!n = !transform.param<i64>

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %done = transform.foreach_match in %root
        @is_skinny -> @in_flat_tiles,
        @has_product -> @matmul_mma_sync : (!op) -> !op
    transform.yield
  }

  transform.named_sequence @has_product(%function: !op {transform.readonly}) -> !op {
    transform.match.operation_name %function ["func.func"] : !op
    %product = transform.heddle.match_contraction %function
    transform.yield %function : !op
  }

  transform.named_sequence @is_skinny(%function: !op {transform.readonly}) -> !op {
    transform.match.operation_name %function ["func.func"] : !op
    %m = transform.heddle.problem_info %function "m" : (!op) -> !n
    %most = transform.param.constant 32 -> !n
    transform.match.param.cmpi le %m, %most : !n
    transform.yield %function : !op
  }

  // The catalogue's own stages, on a tile as tall as the problem.
  transform.named_sequence @in_flat_tiles(%function: !op {transform.consumed}) {
    %rows = transform.heddle.problem_info %function "m"
    %slabs = transform.heddle.compute "ceildiv" [%rows, 16]
    %m = transform.heddle.compute "mul" [%slabs, 16]
    %n = transform.tune.knob<"flat_n"> = 64 from options = [32, 64, 128] -> !transform.any_param
    %k = transform.heddle.target_info %function "wave_size"
    %warps = transform.param.constant 4 -> !transform.any_param
    %kernel = transform.include @tile_matmuls failures(propagate) (%function, %m, %n, %k, %warps)
        : (!op, !transform.any_param, !transform.any_param, !transform.any_param,
           !transform.any_param) -> !op
    transform.include @matmul_mma_sync_products failures(propagate) (%kernel) : (!op) -> ()
    transform.include @matmul_mma_sync_copies failures(propagate) (%kernel) : (!op) -> ()
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}
