"""Print how a bundle's compile time, memory and scratch space grow with a model's depth.

Each model is compiled once, from linalg to a bundle. Exits with 1 if a figure misses its target.
"""

import argparse
import gzip
import itertools
import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import HEDDLE, ROOT, measure_once, print_header, print_row, report_misses

EXPORTS = {
    "BERT, 1 layer": "depth/bert-1",
    "BERT, 12 layers": "bert",
    "Llama, 1 block": "depth/llama-1",
    "Llama, 32 blocks": "depth/llama-32",
}


class Figures(NamedTuple):
    seconds: float
    gigabytes: float
    scratch_bytes: int


def write_chain(layers: int) -> str:
    """Linear layers with ReLU. No two have the same widths, so none shares a kernel."""

    def tensor(rows: int, columns: int, element: str = "f16") -> str:
        return f"tensor<{rows}x{columns}x{element}>"

    # Each stride goes once round a prime count of widths, so late layers are no larger.
    count = 31
    places = itertools.accumulate((1 + layer // count for layer in range(layers)), initial=0)
    widths = [512 + 8 * (place % count) for place in places]
    arguments, body = [f"%x0: {tensor(512, widths[0])}"], []
    for i in range(layers):
        x, w = tensor(512, widths[i]), tensor(widths[i], widths[i + 1])
        sums, y = tensor(512, widths[i + 1], "f32"), tensor(512, widths[i + 1])
        arguments.append(f"%w{i}: {w}")
        body.append(f"""
  %e{i} = tensor.empty() : {sums}
  %z{i} = linalg.fill ins(%zero : f32) outs(%e{i} : {sums}) -> {sums}
  %s{i} = linalg.matmul ins(%x{i}, %w{i} : {x}, {w}) outs(%z{i} : {sums}) -> {sums}
  %r{i} = arith.maximumf %s{i}, %z{i} : {sums}
  %x{i + 1} = arith.truncf %r{i} : {sums} to {y}""")
    result = tensor(512, widths[-1])
    return f"""func.func @chain({", ".join(arguments)}) -> {result} {{
  %zero = arith.constant 0.0 : f32{"".join(body)}
  return %x{layers} : {result}
}}
"""


def measure(name: str, text: str, target: str) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        payload, bundle = Path(folder, "model.mlir"), Path(folder, "bundle")
        payload.write_text(text)
        flags = ["--schedule=auto", f"--target={target}", "--emit=bundle"]
        seconds, gigabytes = measure_once([HEDDLE, "apply", payload, *flags, "-o", bundle])
        (function,) = json.loads((bundle / "manifest.json").read_text())["functions"]
    launches, scratch = function["launches"], function["scratch_bytes"]
    kernels = {variant["kernel"] for launch in launches for variant in launch["variants"]}
    costs = f"{seconds:.1f}", f"{gigabytes:.2f}", f"{scratch / 1e6:.1f}"
    print_row([name, len(launches), len(kernels), *costs])
    return Figures(seconds, gigabytes, scratch)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="sm_90a")
    target = parser.parse_args().target
    texts = {
        name: gzip.decompress((ROOT / f"bench/models/{file}.mlir.gz").read_bytes()).decode()
        for name, file in EXPORTS.items()
    }
    texts |= {f"{layers} distinct layers": write_chain(layers) for layers in (50, 500)}
    print_header(["Model", "Launches", "Kernels", "CPU s", "Peak GB", "Scratch MB"])
    bert, deep_bert, llama, deep_llama, chain, deep_chain = (
        measure(name, text, target) for name, text in texts.items()
    )
    targets = {
        "12 layers of BERT in at most 1.25 times the scratch space of 1": (
            deep_bert.scratch_bytes <= 1.25 * bert.scratch_bytes
        ),
        "32 blocks of Llama in at most 12 times the time of 1": (
            deep_llama.seconds <= 12 * llama.seconds
        ),
        "500 layers in at most 12 times the time of 50": deep_chain.seconds <= 12 * chain.seconds,
        "500 layers in under 2 GB": deep_chain.gigabytes < 2,
    }
    return report_misses([name for name, met in targets.items() if not met])


if __name__ == "__main__":
    sys.exit(main())
