// A matrix times a vector has no use for matrix units. Each thread takes 16 bytes
// of several rows at a time, so that one load of the vector serves them all.
!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %size = transform.tune.knob<"block_elements"> = 4096 from options = [1024, 2048, 4096, 8192, 16384] -> !n
    %func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op
    transform.include @launch_functions failures(propagate) (%func, %size) : (!op, !n) -> ()
    %lone = transform.include @gemv_kernels failures(propagate) (%func, %size) : (!op, !n) -> !op
    transform.include @finish_lone_kernels failures(propagate) (%lone) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence @gemv_kernels(%func: !op {transform.readonly}, %size: !n {transform.readonly}) -> !op {
    %sums = transform.heddle.match_kind %func "row_reduction" {only_products}
    %tall = transform.heddle.match_kind %func "column_reduction" least_terms = 1024 {only_products}
    %most = transform.heddle.compute "div" [%size, 256]
    %rows = transform.include @share_outputs failures(propagate) (%sums, %most) : (!op, !n) -> !n
    %bits = transform.heddle.problem_info %sums "term_bits"
    %byte = transform.heddle.compute "max" [%bits, 8]
    %step = transform.heddle.compute "div" [16384, %byte]
    %lanes = transform.heddle.target_info %func "wave_size"
    %warps = transform.heddle.compute "div" [128, %lanes]
    %grid = transform.heddle.tile_rows %sums [%rows]
    transform.heddle.tile_reduction %grid [%step]
    %by_rows = transform.heddle.to_tiles %grid warps = %warps
    %columns = transform.include @least_columns failures(propagate) (%tall) : (!op) -> !n
    %tall_bits = transform.heddle.problem_info %tall "term_bits"
    %half = transform.heddle.compute "max" [%tall_bits, 16]
    %depth = transform.heddle.compute "div" [131072, %half, %columns]
    %bands = transform.heddle.tile_rows %tall [%columns]
    transform.heddle.tile_reduction %bands [%depth]
    %by_columns = transform.heddle.to_tiles %bands warps = %warps
    %kernel = transform.merge_handles %by_rows, %by_columns : !op
    transform.yield %kernel : !op
  }
}
