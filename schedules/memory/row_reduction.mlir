// Reductions along contiguous rows, with all that works on the same rows. A row
// of up to 16384 stays in registers; a longer one is read once for each pass.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %size = transform.tune.knob<"block_elements"> = 4096 from options = [1024, 2048, 4096, 8192, 16384] -> !n
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    transform.include @launch_functions failures(propagate) (%func, %size) : (!op, !n) -> ()
    %lone = transform.include @row_reduction_kernels failures(propagate) (%func, %size) : (!op, !n) -> !op
    transform.include @finish_lone_kernels failures(propagate) (%lone) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @row_reduction_kernels(%func: !op {transform.readonly}, %size: !n {transform.readonly}) -> !op {
    %sums = transform.heddle.match_kind %func "row_reduction"
    %terms = transform.heddle.problem_info %sums "terms" {if_dynamic = 1024}
    %step = transform.heddle.compute "min" [%terms, 16384]
    %fit = transform.heddle.compute "div" [%size, %step]
    %rows = transform.include @share_outputs failures(propagate) (%sums, %fit) : (!op, !n) -> !n
    %tile = transform.heddle.compute "mul" [%rows, %step]
    %warps = transform.include @count_warps failures(propagate) (%sums, %tile) : (!op, !n) -> !n
    %grid = transform.heddle.tile_rows %sums [%rows]
    transform.heddle.tile_reduction %grid [%step]
    %kernel = transform.heddle.to_tiles %grid warps = %warps
    transform.yield %kernel : !op
  }
}
