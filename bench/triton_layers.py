"""Triton's attention and convolution, compiled ahead of time; no GPU is needed.

As in triton_gemm.py, sizes are compile-time constants, and tensors are dense and
16-byte aligned. Inputs and outputs are f16, and sums are f32.
"""

# Triton's decorator has no type.
# mypy: disallow-untyped-decorators=False

import math
import tempfile
from typing import Any, NamedTuple

import triton
import triton.language as tl
from problems import Attention, Convolution
from triton.compiler import ASTSource
from triton_gemm import TARGETS


@triton.jit
def attend_to_keys(
    queries: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    rows: tl.tensor,
    first: tl.tensor,
    last: tl.tensor,
    peak: tl.tensor,
    weight: tl.tensor,
    total: tl.tensor,
    HEAD: tl.constexpr,
    SCALE: tl.constexpr,
    BN: tl.constexpr,
    MASKED: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """Fold some keys into each row's greatest score, sum of weights and weighted values."""
    keys = tl.arange(0, BN)
    tile = keys[:, None] * HEAD + tl.arange(0, HEAD)[None, :]
    for key in range(first, last, BN):
        scores = tl.dot(queries, tl.trans(tl.load(k + key * HEAD + tile)))
        if MASKED:
            scores = tl.where(key + keys[None, :] > rows[:, None], float("-inf"), scores)
        higher = tl.maximum(peak, tl.max(scores, 1) * SCALE)
        shares = tl.exp2(scores * SCALE - higher[:, None])
        decay = tl.exp2(peak - higher)
        peak, weight = higher, weight * decay + tl.sum(shares, 1)
        values = tl.load(v + key * HEAD + tile)
        total = tl.dot(shares.to(tl.float16), values, total * decay[:, None])
    return peak, weight, total


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    LENGTH: tl.constexpr,
    HEAD: tl.constexpr,
    SCALE: tl.constexpr,
    CAUSAL: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
) -> None:
    """SCALE includes log2(e). Only the keys on a block's diagonal pay for a causal mask."""
    row, start = tl.program_id(0) * BM, tl.program_id(1) * (LENGTH * HEAD)
    rows = row + tl.arange(0, BM)
    tile = start + rows[:, None] * HEAD + tl.arange(0, HEAD)[None, :]
    queries, k, v = tl.load(q + tile), k + start, v + start
    peak, weight = tl.full((BM,), float("-inf"), tl.float32), tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, HEAD), tl.float32)
    seen = row // BN * BN if CAUSAL else LENGTH
    peak, weight, total = attend_to_keys(
        queries, k, v, rows, 0, seen, peak, weight, total, HEAD, SCALE, BN, False
    )
    if CAUSAL:
        peak, weight, total = attend_to_keys(
            queries, k, v, rows, seen, row + BM, peak, weight, total, HEAD, SCALE, BN, True
        )
    tl.store(out + tile, (total / weight[:, None]).to(tl.float16))


@triton.jit
def convolution(
    image: tl.tensor,
    filters: tl.tensor,
    out: tl.tensor,
    H: tl.constexpr,
    W: tl.constexpr,
    C: tl.constexpr,
    F: tl.constexpr,
    WINDOW: tl.constexpr,
    NHWC: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    """An implicit matmul of pixels by filters. A step takes BK channels at one tap."""
    pixels = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    channels = tl.arange(0, BK)
    batch, place = pixels // (H * W), pixels % (H * W)
    y, x = place // W, place % W
    if NHWC:
        a = image + pixels[:, None] * C + channels[None, :]
        b = filters + channels[:, None] * F + columns[None, :]
        c = out + pixels[:, None] * F + columns[None, :]
    else:
        a = image + (batch * (C * H * W) + place)[:, None] + channels[None, :] * (H * W)
        b = filters + (channels[:, None] + columns[None, :] * C) * (WINDOW * WINDOW)
        c = out + (batch * (F * H * W) + place)[:, None] + columns[None, :] * (H * W)
    total = tl.zeros((BM, BN), tl.float32)
    for step in range(WINDOW * WINDOW * (C // BK)):
        tl.assume(step >= 0)
        tap, channel = step // (C // BK), step % (C // BK) * BK
        dy, dx = tap // WINDOW - WINDOW // 2, tap % WINDOW - WINDOW // 2
        # Unsigned, one comparison tests both edges.
        inside = ((y + dy).to(tl.uint32) < H) & ((x + dx).to(tl.uint32) < W)
        if NHWC:
            a_step, b_step = (dy * W + dx) * C + channel, (tap * C + channel) * F
        else:
            a_step, b_step = dy * W + dx + channel * (H * W), channel * (WINDOW * WINDOW) + tap
        lhs = tl.load(a + a_step, mask=inside[:, None], other=0.0)
        total = tl.dot(lhs, tl.load(b + b_step), total)
    tl.store(c, total.to(tl.float16))


class Launch(NamedTuple):
    kernel: Any
    grid: tuple[int, int]
    constants: dict[str, object]


def divide(size: int, tile: int) -> int:
    if size % tile:
        raise ValueError(f"Triton's kernel needs tiles that divide the sizes, not {tile} of {size}")
    return size // tile


def plan(p: Attention | Convolution, knobs: dict[str, Any]) -> Launch:
    """The launch that has the tile of Heddle's `knobs`."""
    bm, bn = knobs["tile_m"], knobs["tile_n"]
    constants: dict[str, object] = {"BM": bm, "BN": bn}
    if isinstance(p, Attention):
        if p.queries != p.keys:
            raise ValueError("Triton's attention needs as many queries as keys")
        divide(p.keys, bn)
        scale = math.log2(math.e) / math.sqrt(p.head)
        constants.update(LENGTH=p.keys, HEAD=p.head, SCALE=scale, CAUSAL=p.causal)
        return Launch(attention, (divide(p.queries, bm), p.heads), constants)
    if (p.stride, p.dilation) != (1, 1):
        raise ValueError("Triton's convolution has no strides or dilation")
    divide(p.channels, knobs["tile_k"])
    constants.update(H=p.height, W=p.width, C=p.channels, F=p.filters, WINDOW=p.window)
    constants.update(NHWC=p.layout == "NHWC", BK=knobs["tile_k"])
    grid = divide(p.batch * p.height * p.width, bm), divide(p.filters, bn)
    return Launch(convolution, grid, constants)


def compile_kernel(problem: Attention | Convolution, target: str, knobs: dict[str, Any]) -> bytes:
    """A .cubin or .hsaco with the tile, warps and stages of Heddle's `knobs`."""
    kernel, _, constants = plan(problem, knobs)
    signature = {name: "constexpr" if name in constants else "*fp16" for name in kernel.arg_names}
    hints = [["tt.divisibility", 16]]
    if target.startswith("gfx"):
        hints.append(["tt.pointer_range", 32])  # As the JIT does; enables buffer loads.
    attributes = {(i,): hints for i, kind in enumerate(signature.values()) if kind[0] == "*"}
    source = ASTSource(kernel, signature, constants, attributes)
    options = {"num_warps": knobs["warps"], "num_stages": knobs["stages"]}
    with tempfile.TemporaryDirectory() as cache:
        triton.knobs.cache.dir = cache
        return bytes(triton.compile(source, target=TARGETS[target], options=options).kernel)
