"""The Triton matmul that the kit times: f16 in and out, sums in f32."""

from typing import Any, NamedTuple

import triton
import triton.language as tl
from triton.runtime.errors import OutOfResources

__all__ = ["Config", "OutOfResources", "get_configs", "matmul"]


class Config(NamedTuple):
    tile_m: int
    tile_n: int
    tile_k: int
    warps: int
    stages: int


def get_configs(m: int) -> list[Config]:
    if m <= 128:
        tiles = [(16, 32, 256, 4, 4), (16, 64, 128, 4, 4), (64, 32, 128, 4, 4), (64, 64, 64, 4, 4)]
        tiles += [(64, 32, 256, 4, 4), (128, 32, 128, 4, 5), (128, 64, 64, 4, 6)]
    else:
        tiles = [(128, 256, 64, 8, 3), (256, 128, 64, 8, 4), (128, 128, 64, 4, 4)]
        tiles += [(128, 128, 32, 4, 4), (64, 128, 64, 4, 4)]
    return [Config(*tile) for tile in tiles]


# An `int` annotation would keep Triton from specialising on a stride of 1.
@triton.jit
def kernel(
    a: tl.tensor,
    b: tl.tensor,
    out: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    b_row_stride: tl.tensor,
    b_column_stride: tl.tensor,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
    RAGGED_K: tl.constexpr,
) -> None:
    # Blocks go down eight rows of tiles before moving right, as ours do.
    group_size = 8 * tl.cdiv(n, TILE_N)
    first_row = tl.program_id(0) // group_size * 8
    height = tl.minimum(tl.cdiv(m, TILE_M) - first_row, 8)
    place = tl.program_id(0) % group_size
    rows = (first_row + place % height) * TILE_M + tl.arange(0, TILE_M)
    columns = place // height * TILE_N + tl.arange(0, TILE_N)
    depths = tl.arange(0, TILE_K)

    # Rows and columns past the edge wrap round, so that only K needs a mask.
    a_tile = a + (rows % m)[:, None] * k + depths[None, :]
    b_tile = b + depths[:, None] * b_row_stride + (columns % n)[None, :] * b_column_stride
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for done in range(0, k, TILE_K):
        if RAGGED_K:
            lhs = tl.load(a_tile, mask=depths[None, :] < k - done, other=0.0)
            rhs = tl.load(b_tile, mask=depths[:, None] < k - done, other=0.0)
        else:
            lhs = tl.load(a_tile)
            rhs = tl.load(b_tile)
        total = tl.dot(lhs, rhs, total)
        a_tile += TILE_K
        b_tile += TILE_K * b_row_stride
    inside = (rows < m)[:, None] & (columns < n)[None, :]
    tl.store(out + rows[:, None] * n + columns[None, :], total.to(tl.float16), mask=inside)


def matmul(config: Config, a: Any, b: Any, out: Any) -> None:
    """`b` is K by N, with any strides."""
    (m, k), n = a.shape, b.shape[1]
    blocks = triton.cdiv(m, config.tile_m) * triton.cdiv(n, config.tile_n)
    constants = (*config[:3], k % config.tile_k != 0)
    options = {"num_warps": config.warps, "num_stages": config.stages}
    kernel[(blocks,)](a, b, out, m, n, k, *b.stride(), *constants, **options)
