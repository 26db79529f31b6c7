// The kernel that docs/architecture.md shows at each level.
//
//   heddle apply examples/levels.mlir --target sm_80 --stop-after STEP

func.func @matmul(%A: memref<64x32xf16>, %B: memref<32x8xf16>, %C: memref<64x8xf32>) {
  linalg.matmul ins(%A, %B : memref<64x32xf16>, memref<32x8xf16>) outs(%C : memref<64x8xf32>)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %matmul = transform.heddle.match_contraction %root

    // Buffers: steps 1 and 2.
    %grid = transform.heddle.tile_to_blocks %matmul [16, 8]
    transform.heddle.tile_reduction %grid [16]

    // Tiles: steps 3 to 6.
    %kernel = transform.heddle.to_tiles %grid warps = 1
    transform.heddle.stage_in_shared %kernel
    transform.heddle.rewrite_matmul_as_mma_sync %kernel
    transform.heddle.create_async_groups %kernel

    // Threads: step 7.
    transform.heddle.distribute %kernel
    transform.yield
  }
}
