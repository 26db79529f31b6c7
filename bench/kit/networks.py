"""Whole networks in plain PyTorch, with random weights. bench/models holds their exports."""

# Without PyTorch installed, nn.Module has no type.
# mypy: allow-subclassing-any

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional


def split_heads(x: Tensor, heads: int) -> Tensor:
    return x.view(*x.shape[:2], heads, -1).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


def feed_forward(width: int, activation: nn.Module) -> nn.Module:
    return nn.Sequential(nn.Linear(width, 4 * width), activation, nn.Linear(4 * width, width))


class BertLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, eps=1e-12)
        self.mlp = feed_forward(width, nn.GELU())
        self.mlp_norm = nn.LayerNorm(width, eps=1e-12)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (split_heads(f(x), self.heads) for f in (self.query, self.key, self.value))
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=False)
        x = self.attention_norm(x + self.output(join_heads(attended)))
        return self.mlp_norm(x + self.mlp(x))


class Bert(nn.Module):
    """BERT-base on sequences without padding, so without a mask."""

    def __init__(self, width: int = 768, depth: int = 12) -> None:
        super().__init__()
        self.tokens = nn.Embedding(30522, width)
        self.segments = nn.Embedding(2, width)
        self.positions = nn.Embedding(512, width)
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.Sequential(*(BertLayer(width, heads=12) for _ in range(depth)))

    def forward(self, tokens: Tensor, segments: Tensor) -> Tensor:
        positions = torch.arange(tokens.shape[1], device=tokens.device)
        # long() lets a reference widen every input to f32, which holds these indices exactly.
        x = self.tokens(tokens.long()) + self.segments(segments.long()) + self.positions(positions)
        return self.layers(self.norm(x))


class GptBlock(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        self.mlp_norm = nn.LayerNorm(width)
        self.mlp = feed_forward(width, nn.GELU(approximate="tanh"))

    def forward(self, x: Tensor) -> Tensor:
        parts = self.qkv(self.attention_norm(x)).split(x.shape[2], dim=2)
        q, k, v = (split_heads(part, self.heads) for part in parts)
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.output(join_heads(attended))
        return x + self.mlp(self.mlp_norm(x))


class Gpt2(nn.Module):
    """GPT-2 small, up to its last hidden states."""

    def __init__(self, width: int = 768) -> None:
        super().__init__()
        self.tokens = nn.Embedding(50257, width)
        self.positions = nn.Embedding(1024, width)
        self.blocks = nn.Sequential(*(GptBlock(width, heads=12) for _ in range(12)))
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        positions = torch.arange(tokens.shape[1], device=tokens.device)
        return self.norm(self.blocks(self.tokens(tokens.long()) + self.positions(positions)))


class RmsNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        wide = x.float()
        wide = wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-5)
        return self.weight * wide.to(x.dtype)


class Rotary(nn.Module):
    def __init__(self, length: int, head_size: int) -> None:
        super().__init__()
        # On the CPU, so that the tables have values even where the weights have none yet.
        rates = 500_000.0 ** (-torch.arange(0, head_size, 2, device="cpu") / head_size)
        angles = torch.outer(torch.arange(length, device="cpu"), rates).repeat(1, 2)
        self.register_buffer("cos", angles.cos())
        self.register_buffer("sin", angles.sin())

    def forward(self, x: Tensor) -> Tensor:
        low, high = x.chunk(2, dim=-1)
        return x * self.cos + torch.cat([-high, low], dim=-1) * self.sin


class LlamaBlock(nn.Module):
    def __init__(self, width: int, hidden: int, heads: int, groups: int) -> None:
        super().__init__()
        self.heads, self.groups = heads, groups
        self.attention_norm = RmsNorm(width)
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width // heads * groups, bias=False)
        self.value = nn.Linear(width, width // heads * groups, bias=False)
        self.output = nn.Linear(width, width, bias=False)
        self.mlp_norm = RmsNorm(width)
        self.gate = nn.Linear(width, hidden, bias=False)
        self.up = nn.Linear(width, hidden, bias=False)
        self.down = nn.Linear(hidden, width, bias=False)

    def forward(self, x: Tensor, rotate: Rotary) -> Tensor:
        y = self.attention_norm(x)
        q = rotate(split_heads(self.query(y), self.heads))
        k = rotate(split_heads(self.key(y), self.groups))
        v = split_heads(self.value(y), self.groups)
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        x = x + self.output(join_heads(attended))
        y = self.mlp_norm(x)
        return x + self.down(functional.silu(self.gate(y)) * self.up(y))


class Llama(nn.Module):
    """Blocks of Llama 3 8B, from hidden states to hidden states."""

    def __init__(self, depth: int = 2) -> None:
        super().__init__()
        self.rotary = Rotary(length=2048, head_size=128)
        blocks = (LlamaBlock(4096, 14336, heads=32, groups=8) for _ in range(depth))
        self.blocks = nn.ModuleList(blocks)

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x, self.rotary)
        return x


def conv_norm(inputs: int, outputs: int, size: int, stride: int) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = conv_norm(inputs, outputs, 3, stride)
        self.second = conv_norm(outputs, outputs, 3, 1)
        self.shortcut = nn.Identity() if stride == 1 else conv_norm(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.second(functional.relu(self.first(x))) + self.shortcut(x))


def resnet18() -> nn.Module:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    return nn.Sequential(
        conv_norm(3, 64, 7, 2),
        nn.ReLU(),
        nn.MaxPool2d(3, stride=2, padding=1),
        *map(ResidualBlock, widths, widths[1:]),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(512, 1000),
    )


@dataclass(frozen=True)
class Network:
    create: Callable[[], nn.Module]
    input_shape: tuple[int, ...]
    # One input of indices below each of these. With none, there is one input of f16.
    vocabularies: tuple[int, ...] = ()


NETWORKS = {
    "bert": Network(Bert, (8, 512), vocabularies=(30522, 2)),
    "gpt2": Network(Gpt2, (1, 1024), vocabularies=(50257,)),
    "llama": Network(Llama, (1, 2048, 4096)),
    "resnet": Network(resnet18, (32, 3, 224, 224)),
    "tiny": Network(partial(GptBlock, width=64, heads=2), (1, 16, 64)),
    # Only compiled, to see how costs grow with depth.
    "depth/bert-1": Network(partial(Bert, depth=1), (8, 512), vocabularies=(30522, 2)),
    "depth/llama-1": Network(partial(Llama, depth=1), (1, 2048, 4096)),
    "depth/llama-32": Network(partial(Llama, depth=32), (1, 2048, 4096)),
}


def name_weights(module: nn.Module) -> dict[str, Tensor]:
    """Parameters, then buffers, less the counts of batches, which only training reads."""
    named = [*module.named_parameters(), *module.named_buffers()]
    return {name: tensor for name, tensor in named if tensor.is_floating_point()}


def draw_weight(layer: nn.Module, path: str, shape: torch.Size, device: str) -> Tensor:
    """Keeps activations of order 1, and leaves no weight at a 0 or 1 that would hide its loss."""
    noise = torch.randn(shape, device=device)
    if path.endswith(("bias", "running_mean")):
        return noise * 0.1
    if len(shape) == 1:  # A norm's gains or variances.
        return (noise * 0.1).exp()
    if isinstance(layer, nn.Embedding):
        return noise
    # Random attention averages over tokens: at full strength, BERT's would all come out the same.
    gain = 0.25 if path.endswith("output.weight") else 1.0
    return noise * gain * shape[1:].numel() ** -0.5


def build(name: str, device: str) -> tuple[nn.Module, list[Tensor]]:
    """The network in f16 and in eval mode, and inputs for it. Reseeds PyTorch."""
    network = NETWORKS[name]
    # PyTorch's own initial weights would take seconds and gigabytes. Before 2.0 they must be made.
    can_skip = hasattr(torch.device, "__enter__")
    with torch.device("meta") if can_skip else contextlib.nullcontext():
        module = network.create()

    torch.manual_seed(0)
    for path, old in module.state_dict(keep_vars=True).items():
        owner, _, key = path.rpartition(".")
        layer = module.get_submodule(owner)
        if old.is_floating_point():
            new = old if isinstance(layer, Rotary) else draw_weight(layer, path, old.shape, device)
            new = new.to(device=device, dtype=torch.float16)
        else:
            new = torch.full(old.shape, 0, device=device)
        setattr(layer, key, nn.Parameter(new) if isinstance(old, nn.Parameter) else new)

    shape = network.input_shape
    inputs = [torch.randint(size, shape, device=device) for size in network.vocabularies]
    inputs = inputs or [torch.randn(shape, device=device, dtype=torch.float16)]
    return module.eval().requires_grad_(False), inputs


def list_arguments(module: nn.Module, inputs: list[Tensor]) -> list[Tensor]:
    """The exported function's arguments, in order."""
    return [*inputs, *name_weights(module).values()]
