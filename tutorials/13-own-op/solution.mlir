!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @tile_matmuls(
      %root: !op {transform.consumed}, %m: !n {transform.readonly},
      %n: !n {transform.readonly}, %k: !n {transform.readonly},
      %warps: !n {transform.readonly}) -> !op {
    %module = transform.heddle.bufferize %root : (!op) -> !op
    %matmul = transform.heddle.match_contraction %module : (!op) -> !op
    %grid = transform.heddle.tile_to_blocks %matmul [%m, %n] : (!op, !n, !n) -> !op
    transform.lesson.reverse_blocks %grid : !op
    transform.heddle.tile_reduction %grid [%k] : (!op, !n) -> ()
    %kernel = transform.heddle.to_tiles %grid [%m, %n, %k] warps = %warps
        : (!op, !n, !n, !n, !n) -> !op
    transform.yield %kernel : !op
  }
}
