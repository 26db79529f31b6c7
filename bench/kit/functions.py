"""The maths functions that the kit checks over all of f32's range, and their payload."""

from collections.abc import Callable
from operator import methodcaller
from typing import Any

BUNDLE = "maths"
_NAMES = "exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh"
_NAMES += " atanh erf erfc sqrt rsqrt"
# Each one's op, which takes %x, and the same on a tensor of PyTorch's.
FUNCTIONS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    name: (f"math.{name} %x : f32", methodcaller(name)) for name in _NAMES.split()
}
FUNCTIONS |= {
    "cube": ("math.fpowi %x, %three : f32, i64", lambda x: x.pow(3)),
    "power -7": ("math.fpowi %x, %minus : f32, i64", lambda x: x.pow(-7)),
    "power 2.5": ("math.powf %x, %share : f32", lambda x: x.pow(2.5)),
}


def write_functions() -> str:
    """It takes a vector, and returns one for each function."""
    vector = "tensor<?xf32>"
    lines = [
        "%c0 = arith.constant 0 : index",
        "%three = arith.constant 3 : i64",
        "%minus = arith.constant -7 : i64",
        "%share = arith.constant 2.5 : f32",
        f"%n = tensor.dim %all, %c0 : {vector}",
        f"%empty = tensor.empty(%n) : {vector}",
    ]
    for index, (op, _) in enumerate(FUNCTIONS.values()):
        lines += [
            f"%r{index} = linalg.map ins(%all : {vector}) outs(%empty : {vector})",
            f"    (%x: f32, %old: f32) {{ %y = {op}\n    linalg.yield %y : f32 }}",
        ]
    types = ", ".join([vector] * len(FUNCTIONS))
    lines.append(f"return {', '.join(f'%r{i}' for i in range(len(FUNCTIONS)))} : {types}")
    return "\n  ".join([f"func.func @functions(%all: {vector}) -> ({types}) {{", *lines]) + "\n}\n"
