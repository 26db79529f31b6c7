// Reductions down columns. A block has at least 16 columns, which is a sector of
// halves, and its threads share the terms of each.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %size = transform.tune.knob<"block_elements"> = 4096 from options = [1024, 2048, 4096, 8192, 16384] -> !n
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    transform.include @launch_functions failures(propagate) (%func, %size) : (!op, !n) -> ()
    %lone = transform.include @column_reduction_kernels failures(propagate) (%func, %size) : (!op, !n) -> !op
    transform.include @finish_lone_kernels failures(propagate) (%lone) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @column_reduction_kernels(%func: !op {transform.readonly}, %size: !n {transform.readonly}) -> !op {
    %sums = transform.heddle.match_kind %func "column_reduction"
    %terms = transform.heddle.problem_info %sums "terms" {if_dynamic = 1024}
    %fit = transform.heddle.compute "div" [%size, %terms]
    %wide = transform.heddle.compute "max" [%fit, 64]
    %shared = transform.include @share_outputs failures(propagate) (%sums, %wide) : (!op, !n) -> !n
    %columns = transform.heddle.compute "max" [%shared, 16]
    %most = transform.heddle.compute "div" [8192, %columns]
    %step = transform.heddle.compute "min" [%terms, %most]
    %all = transform.heddle.compute "mul" [%columns, %step]
    %tile = transform.heddle.compute "min" [%all, 4096]
    %warps = transform.include @count_warps failures(propagate) (%sums, %tile) : (!op, !n) -> !n
    %grid = transform.heddle.tile_rows %sums [%columns]
    %least = transform.heddle.compute "max" [%step, 1]
    transform.heddle.tile_reduction %grid [%least]
    %kernel = transform.heddle.to_tiles %grid warps = %warps
    transform.yield %kernel : !op
  }
}
