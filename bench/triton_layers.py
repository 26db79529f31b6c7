"""The kit's Triton kernels for layers, compiled ahead of time; no GPU is needed.

As in triton_gemm.py, sizes are compile-time constants, and tensors are dense and
16-byte aligned. Inputs and outputs are f16, and sums are f32.
"""

import tempfile
from typing import Any

import triton
import triton_attention
import triton_convolution
import triton_memory
from problems import Attention, Convolution, OnMatrix
from triton.compiler import ASTSource
from triton_gemm import TARGETS

OPTIONS = "warps", "stages"


def plan(
    p: Attention | Convolution, knobs: dict[str, Any], tma: bool
) -> tuple[Any, dict[str, Any]]:
    """The kit's kernel, and the constants that give it the tile of Heddle's `knobs`."""
    if isinstance(p, Attention):
        flash = triton_attention.Config(*(knobs[k] for k in ("tile_m", "tile_n", *OPTIONS)))
        return triton_attention.attention, triton_attention.get_constants(flash, p) | {"TMA": tma}
    gemm = triton_convolution.Config(*(knobs[k] for k in ("tile_m", "tile_n", "tile_k", *OPTIONS)))
    # Heddle's NCHW kernel reads channels-last copies of its operands, so Triton's does too.
    gemm = gemm._replace(copies=p.layout == "NCHW")
    return triton_convolution.convolution, triton_convolution.get_constants(gemm, p)


def compile_kernel(
    problem: Attention | Convolution, target: str, knobs: dict[str, Any], tma: bool
) -> bytes:
    """A .cubin or .hsaco with the tile, warps and stages of `knobs`. `tma` is for attention."""
    kernel, constants = plan(problem, knobs, tma)
    signature = {name: "constexpr" if name in constants else "*fp16" for name in kernel.arg_names}
    if tma:
        for name, rows in {"q": "BM", "k": "BN", "v": "BN", "out": "BM"}.items():
            signature[name] = f"tensordesc<fp16[1, {constants[rows]}, {constants['BD']}]>"
    options = {"num_warps": knobs["warps"], "num_stages": knobs["stages"]}
    return bytes(compile_for(target, kernel, signature, constants, options).kernel)


def compile_memory_bound(problem: OnMatrix, target: str) -> tuple[Any, tuple[int, ...]]:
    """The first of the kit's configurations, with our payload's arithmetic; and its grid."""
    config = triton_memory.choose_configs(problem, TARGETS[target].warp_size)[0]
    kernel = triton_memory.KERNELS[type(problem)]
    constants = triton_memory.get_constants(config, problem, f64_variance=True)
    signature = {name: "constexpr" if name in constants else "*fp16" for name in kernel.arg_names}
    compiled = compile_for(target, kernel, signature, constants, {"num_warps": config.warps})
    return compiled, triton_memory.get_grid(config, problem)


def compile_for(
    target: str,
    kernel: Any,
    signature: dict[str, str],
    constants: dict[str, Any],
    options: dict[str, int],
) -> Any:
    hints = [["tt.divisibility", 16]]
    if target.startswith("gfx"):
        hints.append(["tt.pointer_range", 32])  # As the JIT does; enables buffer loads.
    attributes = {(i,): hints for i, kind in enumerate(signature.values()) if kind[0] == "*"}
    source = ASTSource(kernel, signature, constants, attributes)
    with tempfile.TemporaryDirectory() as cache:
        triton.knobs.cache.dir = cache
        return triton.compile(source, target=TARGETS[target], options=options)
