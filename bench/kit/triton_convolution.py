"""The Triton convolution that the kit times: f16 in and out, sums in f32."""

# Without Triton installed, its decorator has no type.
# mypy: disallow-untyped-decorators=False

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import triton
import triton.language as tl
from problems import Convolution
from triton_matmul import Platform, get_platform

if TYPE_CHECKING:
    from torch import Tensor


class Config(NamedTuple):
    # Pixels, filters and channels.
    tile_m: int
    tile_n: int
    tile_k: int
    warps: int
    stages: int
    # Whether NCHW operands are first copied with their channels last, as ours are.
    copies: bool = False


def list_configs(problem: Convolution, platform: Platform | None = None) -> list[Config]:
    """The most promising come first."""
    platform = platform or get_platform()
    tiles = [(128, 128, 64, 4, 3), (128, 128, 64, 8, 3), (64, 128, 64, 4, 3), (256, 128, 64, 8, 4)]
    tiles += [(128, 256, 64, 8, 4), (64, 256, 64, 4, 2)] if problem.filters > 128 else []
    tiles += [(128, 128, 32, 4, 5), (128, 64, 64, 4, 3), (64, 128, 32, 4, 5), (256, 128, 64, 8, 3)]
    tiles += [(128, 128, 128, 8, 3), (64, 64, 64, 4, 4)]
    if platform == "interpreter":
        tiles = [(64, 32, 32, 4, 2)]
    deepest = max(triton.next_power_of_2(problem.channels), 16)
    configs = [
        Config(m, n, min(k, deepest), warps, 2 if platform == "rocm" else stages)
        for m, n, k, warps, stages in tiles
    ]
    configs = list(dict.fromkeys(configs))
    if problem.layout == "NHWC":
        return configs[:10]
    # A gather needs an address for each element, so only a shallow tile fits the registers.
    gathers = [config for config in configs if config.tile_k <= 32]
    return [config._replace(copies=True) for config in configs[:8]] + gathers[:2]


@triton.jit
def move_channels_last(
    source: tl.tensor,
    target: tl.tensor,
    C: tl.constexpr,
    AREA: tl.constexpr,
    BC: tl.constexpr,
    BA: tl.constexpr,
) -> None:
    start = tl.program_id(0) * (C * AREA)
    channels = tl.program_id(1) * BC + tl.arange(0, BC)[:, None]
    places = tl.program_id(2) * BA + tl.arange(0, BA)[None, :]
    inside = (channels < C) & (places < AREA)
    tile = tl.load(source + start + channels * AREA + places, mask=inside)
    tl.store(target + start + places * C + channels, tile, mask=inside)


@triton.jit
def convolution(
    image: tl.tensor,
    filters: tl.tensor,
    out: tl.tensor,
    PIXELS: tl.constexpr,
    H: tl.constexpr,
    W: tl.constexpr,
    C: tl.constexpr,
    F: tl.constexpr,
    WINDOW: tl.constexpr,
    STRIDE: tl.constexpr,
    DILATION: tl.constexpr,
    NHWC: tl.constexpr,
    COPIED: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    """An implicit matmul of pixels by filters. A step takes BK channels at one tap.

    If COPIED, the image is NHWC and the filters are FHWC, but the output is still NCHW.
    """
    OH: tl.constexpr = (H - 1) // STRIDE + 1
    OW: tl.constexpr = (W - 1) // STRIDE + 1
    STEPS: tl.constexpr = (C + BK - 1) // BK
    pixels = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    channels = tl.arange(0, BK)
    stored = None
    if PIXELS % BM != 0 or F % BN != 0:
        # Past the edge they wrap round, so that their loads need no mask.
        stored = (pixels < PIXELS)[:, None] & (columns < F)[None, :]
        pixels, columns = pixels % PIXELS, columns % F
    batch, place = pixels // (OH * OW), pixels % (OH * OW)
    y, x = place // OW * STRIDE, place % OW * STRIDE
    centre = place if STRIDE == 1 else y * W + x
    if NHWC or COPIED:
        centres = pixels if STRIDE == 1 else batch * (H * W) + centre
        a = image + centres[:, None] * C + channels[None, :]
    else:
        a = image + (batch * (C * H * W) + centre)[:, None] + channels[None, :] * (H * W)
    if NHWC:
        b = filters + channels[:, None] * F + columns[None, :]
        c = out + pixels[:, None] * F + columns[None, :]
    else:
        if COPIED:
            b = filters + channels[:, None] + columns[None, :] * (WINDOW * WINDOW * C)
        else:
            b = filters + (channels[:, None] + columns[None, :] * C) * (WINDOW * WINDOW)
        c = out + (batch * (F * OH * OW) + place)[:, None] + columns[None, :] * (OH * OW)
    total = tl.zeros((BM, BN), tl.float32)
    for step in range(WINDOW * WINDOW * STEPS):
        tl.assume(step >= 0)
        tap, channel = step // STEPS, step % STEPS * BK
        dy, dx = (tap // WINDOW - WINDOW // 2) * DILATION, (tap % WINDOW - WINDOW // 2) * DILATION
        # Unsigned, one comparison tests both edges.
        inside = (((y + dy).to(tl.uint32) < H) & ((x + dx).to(tl.uint32) < W))[:, None]
        if NHWC or COPIED:
            a_step = (dy * W + dx) * C + channel
            b_step = (tap * C + channel) * (F if NHWC else 1)
        else:
            a_step, b_step = dy * W + dx + channel * (H * W), channel * (WINDOW * WINDOW) + tap
        if C % BK:
            exists = channels < C - channel
            lhs = tl.load(a + a_step, mask=inside & exists[None, :], other=0.0)
            rhs = tl.load(b + b_step, mask=exists[:, None], other=0.0)
        else:
            lhs, rhs = tl.load(a + a_step, mask=inside, other=0.0), tl.load(b + b_step)
        total = tl.dot(lhs, rhs, total)
    tl.store(c, total.to(tl.float16), mask=stored)


def get_constants(config: Config, p: Convolution) -> dict[str, Any]:
    return {
        "PIXELS": math.prod(p.output.shape) // p.filters,
        "H": p.height,
        "W": p.width,
        "C": p.channels,
        "F": p.filters,
        "WINDOW": p.window,
        "STRIDE": p.stride,
        "DILATION": p.dilation,
        "NHWC": p.layout == "NHWC",
        "COPIED": config.copies,
        "BM": config.tile_m,
        "BN": config.tile_n,
        "BK": config.tile_k,
    }


def get_grid(config: Config, p: Convolution) -> tuple[int, ...]:
    pixels = get_constants(config, p)["PIXELS"]
    return triton.cdiv(pixels, config.tile_m), triton.cdiv(p.filters, config.tile_n)


def copy_channels_last(tensor: "Tensor") -> "Tensor":
    count, channels, height, width = tensor.shape
    copy, area = tensor.new_empty((count, height, width, channels)), height * width
    across = min(triton.next_power_of_2(area), 64)
    grid = count, triton.cdiv(channels, 64), triton.cdiv(area, across)
    move_channels_last[grid](tensor, copy, channels, area, 64, across)
    return copy


def run(config: Config, problem: Convolution, inputs: "list[Tensor]", out: "Tensor") -> None:
    if config.copies:
        inputs = [copy_channels_last(tensor) for tensor in inputs]
    constants, grid = get_constants(config, problem), get_grid(config, problem)
    convolution[grid](*inputs, out, **constants, num_warps=config.warps, num_stages=config.stages)
