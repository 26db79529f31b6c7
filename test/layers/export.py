"""Exports small PyTorch layers to linalg on tensors, each with its inputs and PyTorch's output."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_mlir import fx

HEAD_SIZE = 64


def linear_gelu() -> nn.Module:
    return nn.Sequential(nn.Linear(72, 56), nn.GELU())


def strided_conv() -> nn.Module:
    return nn.Conv2d(16, 24, kernel_size=3, stride=2, padding=2, dilation=2)


def conv_bn_relu() -> nn.Module:
    norm = nn.BatchNorm2d(24)
    nn.init.uniform_(norm.weight, 0.5, 1.5)
    nn.init.normal_(norm.bias, std=0.5)
    nn.init.normal_(norm.running_mean, std=0.5)
    nn.init.uniform_(norm.running_var, 0.25, 2.0)
    return nn.Sequential(nn.Conv2d(16, 24, kernel_size=3, padding=1, bias=False), norm, nn.ReLU())


def layer_norm_linear() -> nn.Module:
    norm = nn.LayerNorm(72)
    nn.init.uniform_(norm.weight, 0.5, 1.5)
    nn.init.normal_(norm.bias, std=0.5)
    return nn.Sequential(norm, nn.Linear(72, 56))


class GatedMlp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gate = nn.Linear(40, 88, bias=False)
        self.up = nn.Linear(40, 88, bias=False)
        self.down = nn.Linear(88, 40, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.down(functional.silu(self.gate(x)) * self.up(x))


class Attention(nn.Module):
    def __init__(self, causal: bool = False) -> None:
        super().__init__()
        self.causal = causal

    def forward(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        scores = q @ k.transpose(-2, -1) * HEAD_SIZE**-0.5
        if self.causal:
            future = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1)
            scores = scores.masked_fill(future, float("-inf"))
        return scores.softmax(-1) @ v


class ScaledDotProduct(nn.Module):
    def forward(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return functional.scaled_dot_product_attention(q, k, v)


class SelfAttention(nn.Module):
    def __init__(self, width: int = 48, heads: int = 2) -> None:
        super().__init__()
        self.query = nn.Linear(width, heads * HEAD_SIZE)
        self.key = nn.Linear(width, heads * HEAD_SIZE)
        self.value = nn.Linear(width, heads * HEAD_SIZE)
        self.attention = Attention()
        self.output = nn.Linear(heads * HEAD_SIZE, width)
        # The default weights give an almost uniform softmax, which would hide wrong scores.
        nn.init.normal_(self.query.weight, std=width**-0.5)
        nn.init.normal_(self.key.weight, std=width**-0.5)

    def forward(self, x: Tensor) -> Tensor:
        batch, length, _ = x.shape
        q, k, v = (
            project(x).view(batch, length, -1, HEAD_SIZE).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        return self.output(self.attention(q, k, v).transpose(1, 2).reshape(batch, length, -1))


@dataclass(frozen=True)
class Layer:
    build: Callable[[], nn.Module]
    input_shapes: list[tuple[int, ...]]
    dtype: torch.dtype = torch.float16


def qkv_shapes(batch: int, heads: int, queries: int, keys: int) -> list[tuple[int, ...]]:
    return [(batch, heads, length, HEAD_SIZE) for length in (queries, keys, keys)]


LAYERS = {
    "linear_gelu": Layer(linear_gelu, [(2, 43, 72)]),
    "linear_gelu_f32": Layer(linear_gelu, [(2, 43, 72)], torch.float32),
    "gated_mlp": Layer(GatedMlp, [(2, 45, 40)]),
    "conv_bn_relu": Layer(conv_bn_relu, [(2, 16, 11, 13)]),
    "conv_bn_relu_f32": Layer(conv_bn_relu, [(2, 16, 11, 13)], torch.float32),
    "strided_conv": Layer(strided_conv, [(2, 16, 17, 20)]),
    "attention": Layer(Attention, qkv_shapes(2, 2, 41, 72)),
    "causal_attention": Layer(partial(Attention, causal=True), qkv_shapes(1, 2, 75, 75)),
    "sdpa": Layer(ScaledDotProduct, qkv_shapes(1, 2, 56, 56)),
    "self_attention": Layer(SelfAttention, [(2, 50, 48)]),
    "layer_norm_linear": Layer(layer_norm_linear, [(2, 43, 72)]),
}


def export(name: str, layer: Layer, folder: Path) -> None:
    torch.manual_seed(0)
    module = layer.build().to(layer.dtype).eval()
    inputs = [torch.randn(shape).to(layer.dtype) for shape in layer.input_shapes]
    with torch.no_grad():
        expected = module(*inputs)
    payload = fx.export_and_import(module, *inputs, output_type="linalg-on-tensors", func_name=name)

    folder.mkdir(exist_ok=True)
    (folder / "payload.mlir").write_text(str(payload))
    for index, value in enumerate(inputs):
        np.save(folder / f"input{index}.npy", value.numpy())
    np.save(folder / "expected.npy", expected.contiguous().numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="layers to export (default: all)")
    names = parser.parse_args().names or list(LAYERS)
    if unknown := [name for name in names if name not in LAYERS]:
        parser.error(f"no layer named {', '.join(unknown)}; choose from {', '.join(LAYERS)}")
    torch.set_num_threads(1)
    for name in names:
        export(name, LAYERS[name], Path(__file__).parent / name)


if __name__ == "__main__":
    main()
