"""Print Heddle beside Triton: main-loop counts, compile time and verify time.

Nothing here runs on a GPU. The times are CPU times on this machine, of whole
processes and their children. Exits with 1 if a figure misses its target.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kernel_stats
import triton

ROOT = Path(__file__).resolve().parents[1]
HEDDLE = ROOT / "build/bin/heddle"
Command = list[str | Path]


@dataclass(frozen=True)
class Config:
    tile: str
    warps: int
    stages: int

    def __str__(self) -> str:
        return f"{self.tile}, {self.warps}, {self.stages}"

    def flags(self) -> list[str]:
        knobs = dict(zip(("tile_m", "tile_n", "tile_k"), self.tile.split("x"), strict=True))
        knobs.update(warps=str(self.warps), stages=str(self.stages))
        return ["--schedule=auto", "--target=sm_80", *(f"--set={k}={v}" for k, v in knobs.items())]


CONFIGS = [Config("128x128x32", 4, 4), Config("128x256x64", 8, 3)]


def run(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def cpu_seconds(command: Command, repeats: int) -> float:
    def once() -> float:
        before = os.times()
        run(command)
        after = os.times()
        return sum(after[2:4]) - sum(before[2:4])

    return statistics.median(once() for _ in range(repeats))


def write_matmul(folder: Path, size: int) -> Path:
    path = folder / f"matmul{size}.mlir"
    path.write_text((ROOT / "examples/matmul.mlir").read_text().replace("512", str(size)))
    return path


def print_table(header: list[str], rows: list[list[object]]) -> None:
    cells = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
    print()


def find_pipeline_faults(config: Config, stats: dict[str, Any], ptx: str) -> list[str]:
    """Overhead alone would reward removing the pipeline, so check that it is there."""
    loop = ptx[ptx.index("\n$L__BB") : ptx.rindex("bra")]
    expectations = {
        "no stack bytes": stats["stack_bytes"] == 0,
        "one barrier per iteration": stats["barriers"] == 1,
        "only async loads in the loop": stats["async_loads"] == stats["global_loads"] > 0,
        "16-byte copies that bypass L1": "cp.async.ca" not in ptx,
        "only ldmatrix.x4": loop.count("ldmatrix.sync.aligned.m8n8.x4") == stats["shared_loads"],
        "stages-1 copies in flight": bool(re.search(rf"wait_group\s+{config.stages - 2};", loop)),
        "fragments read ahead": loop.rindex("mma.sync")
        > loop.index("bar.sync")
        > loop.index("ldmatrix"),
        "dynamic shared memory": stats["static_shared_bytes"] == 0,
        "vector stores of C": ptx.count("st.global")
        == ptx.count("st.global.v4") + ptx.count("st.global.v2.b64"),
    }
    return [f"{config}: {name}" for name, holds in expectations.items() if not holds]


def compare_kernels(folder: Path, repeats: int) -> list[str]:
    payload, cubin = write_matmul(folder, 4096), folder / "kernel.cubin"
    columns = ["overhead", "registers", "stack_bytes", "barriers"]
    rows: list[list[object]] = []
    misses = []
    for config in CONFIGS:
        ours: Command = [HEDDLE, "apply", payload, *config.flags()]
        theirs: Command = [sys.executable, ROOT / "bench/triton_gemm.py", "sm_80"]
        theirs += [f"--tile={config.tile}", f"--warps={config.warps}", f"--stages={config.stages}"]
        stats: dict[str, dict[str, Any]] = {}
        for name, command in (("Heddle", [*ours, "--emit=bin"]), ("Triton", theirs)):
            seconds = cpu_seconds([*command, "-o", cubin], repeats)
            stats[name] = {**kernel_stats.statistics(cubin, None), "seconds": seconds}
        report = json.loads(run([HEDDLE, "verify", payload, *config.flags(), "--json"]))
        for name, conflicts in (("Heddle", report["bank_conflicts"]), ("Triton", "not counted")):
            figures = [stats[name][column] for column in columns]
            rows.append([config, name, *figures, conflicts, f"{stats[name]['seconds']:.2f}"])

        misses += find_pipeline_faults(config, stats["Heddle"], run([*ours, "--emit=asm"]))
        if report["bank_conflicts"]:
            misses.append(f"{config}: no bank conflicts")
        if stats["Heddle"]["overhead"] > stats["Triton"]["overhead"]:
            misses.append(f"{config}: overhead at most Triton's")
        if stats["Heddle"]["seconds"] > stats["Triton"]["seconds"] / 2:
            misses.append(f"{config}: at most half of Triton's compile time")
    print(f"4096^3, f16 into f32, sm_80; Triton {triton.__version__}\n")
    print_table(["tile, warps, stages", "", *columns, "bank_conflicts", "compile CPU s"], rows)
    return misses


def find_llvm_tool(name: str) -> str:
    return shutil.which(f"{name}-22") or name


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
    return ["verify in at most twice the plain loops' time"] if verify > 2 * loops else []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the median of")
    repeats = parser.parse_args().repeats
    # Triton ships the disassembler, which a minimal CUDA toolkit lacks.
    os.environ["PATH"] += f"{os.pathsep}{Path(triton.__file__).parent}/backends/nvidia/bin"
    with tempfile.TemporaryDirectory() as folder:
        misses = compare_kernels(Path(folder), repeats) + compare_verify(Path(folder), repeats)
    for miss in misses:
        print(f"missed: {miss}")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
