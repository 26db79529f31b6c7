// Reductions down columns. A block has at least a sector of each row, and its
// threads share the terms of each. It holds up to 16384, and loops over more.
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
    %terms = transform.heddle.problem_info %sums "terms" {if_dynamic = 2048}
    %fit = transform.heddle.compute "div" [%size, %terms]
    %wide = transform.heddle.compute "max" [%fit, 64]
    %shared = transform.include @share_outputs failures(propagate) (%sums, %wide) : (!op, !n) -> !n
    %sector = transform.include @least_columns failures(propagate) (%sums) : (!op) -> !n
    %columns = transform.heddle.compute "max" [%shared, %sector]
    %most = transform.heddle.compute "div" [8192, %columns]
    %fits = transform.heddle.compute "div" [16384, %terms, %columns]
    %held = transform.heddle.compute "mul" [%fits, %terms]
    %bound = transform.heddle.compute "max" [%most, %held]
    %step = transform.heddle.compute "min" [%terms, %bound]
    %all = transform.heddle.compute "mul" [%columns, %step]
    %tile = transform.heddle.compute "min" [%all, 4096]
    %warps = transform.include @count_warps failures(propagate) (%sums, %tile) : (!op, !n) -> !n
    %grid = transform.heddle.tile_rows %sums [%columns]
    transform.heddle.tile_reduction %grid [%step]
    %kernel = transform.heddle.to_tiles %grid warps = %warps
    transform.yield %kernel : !op
  }
}
