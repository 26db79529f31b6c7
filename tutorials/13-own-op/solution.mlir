!op = !transform.any_op
!n = !transform.any_param

module attributes {transform.with_named_sequence} {
  transform.named_sequence @tile_matmuls(
      %root: !op {transform.consumed}, %m: !n {transform.readonly},
      %n: !n {transform.readonly}, %k: !n {transform.readonly},
      %warps: !n {transform.readonly}) -> !op {
    %module = transform.heddle.bufferize %root
    %matmul = transform.heddle.match_contraction %module
    %grid = transform.heddle.tile_to_blocks %matmul [%m, %n]
    transform.lesson.reverse_blocks %grid : !op
    transform.heddle.tile_reduction %grid [%k]
    %kernel = transform.heddle.to_tiles %grid warps = %warps
    transform.yield %kernel : !op
  }
}
