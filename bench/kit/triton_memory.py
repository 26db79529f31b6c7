"""The memory-bound Triton kernels that the kit times. They work in f32.

As in our kernels, sizes are compile-time constants. Offsets have 32 bits.
"""

# Without Triton installed, its decorator has no type.
# mypy: disallow-untyped-decorators=False

from typing import TYPE_CHECKING, Any, NamedTuple

import triton
import triton.language as tl
from problems import (
    EPSILON,
    ColumnGemv,
    ColumnSum,
    Gemv,
    LayerNorm,
    OnMatrix,
    ResidualNorm,
    RmsNorm,
    Softmax,
    Transpose,
)
from triton_matmul import get_platform

if TYPE_CHECKING:
    from torch import Tensor

EPS = tl.constexpr(EPSILON)


class Config(NamedTuple):
    # Of the tile of the matrix that a block loads at once.
    rows: int
    columns: int
    warps: int


def choose_configs(p: OnMatrix, lanes: int) -> list[Config]:
    """For warps of that many lanes. The most promising come first."""
    if isinstance(p, Transpose):
        return [Config(64, 64, 4), Config(128, 64, 8), Config(32, 64, 4)]
    if isinstance(p, ColumnGemv | ColumnSum):
        return [Config(256, 32, 8), Config(512, 16, 8), Config(128, 64, 8)]
    if isinstance(p, Gemv):
        return [Config(8, 1024, 4), Config(16, 512, 4), Config(2, 2048, 4)]
    # A block has one whole row, and each thread this many of its elements.
    columns = triton.next_power_of_2(p.columns)
    warps = (min(max(columns // (each * lanes), 1), 1024 // lanes) for each in (16, 32, 8))
    return [Config(1, columns, count) for count in dict.fromkeys(warps)]


def list_configs(problem: OnMatrix) -> list[Config]:
    platform = get_platform()
    configs = choose_configs(problem, 64 if platform == "rocm" else 32)
    return configs[:1] if platform == "interpreter" else configs


@triton.jit
def load_row(
    row: tl.tensor, N: tl.constexpr, BN: tl.constexpr, other: tl.constexpr = 0.0
) -> tl.tensor:
    at = tl.arange(0, BN)
    return tl.load(row + at) if N == BN else tl.load(row + at, mask=at < N, other=other)


@triton.jit
def store_row(row: tl.tensor, values: tl.tensor, N: tl.constexpr, BN: tl.constexpr) -> None:
    at = tl.arange(0, BN)
    tl.store(row + at, values.to(row.dtype.element_ty), mask=None if N == BN else at < N)


@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, N: tl.constexpr, BN: tl.constexpr) -> None:
    start = tl.program_id(0) * N
    row = load_row(x + start, N, BN, float("-inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    store_row(out + start, powers / tl.sum(powers), N, BN)


@triton.jit
def rms_norm(
    x: tl.tensor, weight: tl.tensor, out: tl.tensor, N: tl.constexpr, BN: tl.constexpr
) -> None:
    start = tl.program_id(0) * N
    row = load_row(x + start, N, BN).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row) / N + EPS)
    store_row(out + start, row * scale * load_row(weight, N, BN), N, BN)


@triton.jit
def normalize(
    row: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    N: tl.constexpr,
    BN: tl.constexpr,
    F64: tl.constexpr,
) -> tl.tensor:
    """If F64, the variance is in f64 and has a mean of its own, as in our payload."""
    row = row.to(tl.float32)
    centred = row - tl.sum(row) / N
    if F64:
        double = row.to(tl.float64)
        deviations = double - tl.sum(double) / N
    else:
        deviations = centred
    if N != BN:
        deviations = tl.where(tl.arange(0, BN) < N, deviations, 0.0)
    variance = (tl.sum(deviations * deviations) / N).to(tl.float32)
    return centred * tl.rsqrt(variance + EPS) * load_row(weight, N, BN) + load_row(bias, N, BN)


@triton.jit
def layer_norm(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    N: tl.constexpr,
    BN: tl.constexpr,
    F64: tl.constexpr,
) -> None:
    start = tl.program_id(0) * N
    store_row(out + start, normalize(load_row(x + start, N, BN), weight, bias, N, BN, F64), N, BN)


@triton.jit
def residual_norm(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    residual: tl.tensor,
    out: tl.tensor,
    N: tl.constexpr,
    BN: tl.constexpr,
    F64: tl.constexpr,
) -> None:
    start = tl.program_id(0) * N
    row = load_row(x + start, N, BN) + load_row(residual + start, N, BN)
    store_row(out + start, normalize(row, weight, bias, N, BN, F64), N, BN)


@triton.jit
def load_tile(
    x: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
) -> tl.tensor:
    tile = x + rows[:, None] * N + columns[None, :]
    if M % BM == 0 and N % BN == 0:
        values = tl.load(tile)
    else:
        values = tl.load(tile, mask=(rows < M)[:, None] & (columns < N)[None, :], other=0.0)
    return values


@triton.jit
def transpose(
    x: tl.tensor,
    out: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
) -> None:
    rows = tl.program_id(1) * BM + tl.arange(0, BM)
    columns = tl.program_id(0) * BN + tl.arange(0, BN)
    inside = (rows < M)[:, None] & (columns < N)[None, :]
    tile = load_tile(x, rows, columns, M, N, BM, BN)
    tl.store(out + rows[:, None] + columns[None, :] * M, tile, mask=inside)


@triton.jit
def gemv(
    x: tl.tensor,
    vector: tl.tensor,
    out: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    sums = tl.zeros((BM, BN), tl.float32)
    for start in range(0, N, BN):
        columns = start + tl.arange(0, BN)
        factors = load_tile(vector, tl.arange(0, 1), columns, 1, N, 1, BN)
        sums += load_tile(x, rows, columns, M, N, BM, BN).to(tl.float32) * factors.to(tl.float32)
    tl.store(out + rows, tl.sum(sums, 1).to(out.dtype.element_ty), mask=rows < M)


@triton.jit
def sum_columns(
    x: tl.tensor,
    vector: tl.tensor | None,
    out: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
) -> None:
    """With a vector, this is the GEMV with weights of K by N."""
    columns = tl.program_id(0) * BN + tl.arange(0, BN)
    sums = tl.zeros((BM, BN), tl.float32)
    for start in range(0, M, BM):
        rows = start + tl.arange(0, BM)
        tile = load_tile(x, rows, columns, M, N, BM, BN).to(tl.float32)
        if vector is not None:
            tile *= load_tile(vector, rows, tl.arange(0, 1), M, 1, BM, 1).to(tl.float32)
        sums += tile
    tl.store(out + columns, tl.sum(sums, 0).to(out.dtype.element_ty), mask=columns < N)


@triton.jit
def column_sum(
    x: tl.tensor,
    out: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
) -> None:
    sum_columns(x, None, out, M, N, BM, BN)


KERNELS: dict[type[OnMatrix], Any] = {
    Softmax: softmax,
    RmsNorm: rms_norm,
    LayerNorm: layer_norm,
    ResidualNorm: residual_norm,
    Transpose: transpose,
    Gemv: gemv,
    ColumnGemv: sum_columns,
    ColumnSum: column_sum,
}


def get_constants(config: Config, p: OnMatrix, f64_variance: bool) -> dict[str, Any]:
    known = {"M": p.rows, "N": p.columns, "BM": config.rows, "BN": config.columns}
    known["F64"] = f64_variance
    return {name: value for name, value in known.items() if name in KERNELS[type(p)].arg_names}


def get_grid(config: Config, p: OnMatrix) -> tuple[int, ...]:
    down, across = triton.cdiv(p.rows, config.rows), triton.cdiv(p.columns, config.columns)
    if isinstance(p, Transpose):
        return across, down
    return (across,) if isinstance(p, ColumnGemv | ColumnSum) else (down,)


def run(config: Config, problem: OnMatrix, inputs: "list[Tensor]", out: "Tensor") -> None:
    """LayerNorm's variance is in f32, as a user of Triton would write it."""
    constants = get_constants(config, problem, f64_variance=False)
    kernel = KERNELS[type(problem)][get_grid(config, problem)]
    kernel(*inputs, out, **constants, num_warps=config.warps)
