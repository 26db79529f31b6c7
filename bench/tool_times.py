"""Time `heddle verify` beside plain loops, and `heddle apply` on ever more kernels."""

import os
from pathlib import Path

from common import (
    HEDDLE,
    ROOT,
    cpu_seconds,
    find_llvm_tool,
    measure_once,
    print_table,
    run,
    write_matmul,
)
from configs import CONFIGS


def compare_verify(folder: Path, repeats: int) -> list[str]:
    lowered = folder / "loops.mlir"
    passes = ["--convert-linalg-to-loops", "--convert-scf-to-cf", "--convert-to-llvm"]
    passes.append("--reconcile-unrealized-casts")
    run([find_llvm_tool("mlir-opt"), ROOT / "bench/plain_loops.mlir", *passes, "-o", lowered])
    loops = cpu_seconds([find_llvm_tool("mlir-runner"), "-O3", lowered], repeats)
    payload = write_matmul(folder, 1024)
    verify = cpu_seconds([HEDDLE, "verify", payload, *CONFIGS[0].flags()], repeats)
    print_table(
        ["1024^3", "CPU s"],
        [["heddle verify", f"{verify:.2f}"], ["plain loops, mlir-runner -O3", f"{loops:.2f}"]],
    )
    return ["verify in at most 1.5 times the plain loops' time"] if verify > 1.5 * loops else []


def compare_scale(folder: Path) -> list[str]:
    """Many kernels in one module, from linalg to PTX. Each size runs once."""
    function, usages = (ROOT / "examples/matmul.mlir").read_text(), {}
    for kernels in (100, 1000):
        path = folder / f"kernels{kernels}.mlir"
        path.write_text("".join(function.replace("@matmul", f"@f{n}") for n in range(kernels)))
        flags = ["--schedule=auto", "--emit=asm", "-o", os.devnull]
        usages[kernels] = measure_once([HEDDLE, "apply", path, *flags])
    rows: list[list[object]] = [[n, f"{s:.1f}", f"{gb:.2f}"] for n, (s, gb) in usages.items()]
    print_table(["kernels", "CPU s", "peak GB"], rows)
    targets = {
        "1000 kernels in at most 12 times the time of 100": usages[1000][0] <= 12 * usages[100][0],
        "1000 kernels in under 2 GB": usages[1000][1] < 2,
    }
    return [name for name, met in targets.items() if not met]
