"""Print Heddle beside Triton: main-loop counts, compile time and verify time; then scale.

Nothing here runs on a GPU. The times are CPU times on this machine, of whole
processes and their children. Exits with 1 if a figure misses its target.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kernel_stats
import triton
from common import (
    HEDDLE,
    ROOT,
    Command,
    find_disassemblers,
    find_llvm_tool,
    report_misses,
    run,
    write_matmul,
)


@dataclass(frozen=True)
class Config:
    tile: str
    warps: int
    stages: int
    target: str = "sm_80"
    schedule: str = "auto"
    # What makes Triton use the same hardware features.
    triton_flags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.target}, {self.tile}, {self.warps}, {self.stages}"

    def flags(self) -> list[str]:
        knobs = dict(zip(("tile_m", "tile_n", "tile_k"), self.tile.split("x"), strict=True))
        knobs.update(warps=str(self.warps), stages=str(self.stages))
        settings = (f"--set={knob}={value}" for knob, value in knobs.items())
        return [f"--schedule={self.schedule}", f"--target={self.target}", *settings]

    def triton_arguments(self) -> tuple[str, ...]:
        knobs = f"--tile={self.tile}", f"--warps={self.warps}", f"--stages={self.stages}"
        return (self.target, *knobs, *self.triton_flags)


CONFIGS = [
    Config("128x128x32", 4, 4),
    Config("128x256x64", 8, 3),
    *(
        Config("128x256x64", 8, 4, "sm_90a", f"matmul_wgmma{variety}", ("--tma",))
        for variety in ("", "_specialized", "_persistent")
    ),
    Config("128x128x64", 4, 2, "gfx942"),
    Config("256x256x64", 8, 2, "gfx942"),
    Config("256x256x64", 8, 2, "gfx950", triton_flags=("--mfma=16", "--async-copy")),
]


def cpu_seconds(command: Command, repeats: int) -> float:
    def once() -> float:
        before = os.times()
        run(command)
        after = os.times()
        return sum(after[2:4]) - sum(before[2:4])

    return statistics.median(once() for _ in range(repeats))


def print_table(header: list[str], rows: list[list[object]]) -> None:
    cells = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
    print()


def check_wgmma(config: Config, stats: dict[str, Any], ptx: str, /) -> dict[str, bool]:
    has_producer = config.schedule != "matmul_wgmma"
    return {
        "only m64n256k16": list(stats["matrix_names"]) == ["HGMMA.64x256x16.F32"],
        "no barrier in the loop": stats["barriers"] == 0,
        "only TMA loads": stats["async_loads"] == stats["global_loads"] and "cp.async.c" not in ptx,
        "a producer does the loads": (stats["global_loads"] == 0) == has_producer,
        "setmaxnreg": ("setmaxnreg.inc" in ptx) == has_producer,
        "one wgmma group in flight": bool(re.search(r"wgmma.wait_group\S*\s+1;", ptx)),
        "a ring of mbarriers": ptx.count("mbarrier.init.shared") == 2 * config.stages,
        "multicast": ("multicast" in ptx) == config.schedule.endswith("persistent"),
        "C leaves by TMA": "st.global" not in ptx,
    }


def check_mma_sync(config: Config, stats: dict[str, Any], ptx: str, /) -> dict[str, bool]:
    loop = ptx[ptx.index("\n$L__BB") : ptx.rindex("bra")]
    return {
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


def count_products_in_flight(assembly: str) -> int:
    """The fewest MFMAs between a global load of the main loop and the wait that ends it."""
    blocks = re.split(r"(?m)^\.LBB", assembly)
    loop = max(blocks, key=lambda block: block.count("v_mfma"))
    products, issued, distances = 0, [], []
    for line in 3 * loop[: loop.index("s_cbranch")].splitlines():
        products += "v_mfma" in line
        if re.search("(buffer|global)_load", line):
            issued.append(products)
        if wait := re.search(r"vmcnt\((\d+)\)", line):
            while len(issued) > int(wait[1]):
                distances.append(products - issued.pop(0))
    return min(distances)


def check_mfma(config: Config, stats: dict[str, Any], assembly: str, /) -> dict[str, bool]:
    is_direct = config.target == "gfx950"
    return {
        "loads overlap most of an iteration's products": count_products_in_flight(assembly)
        > stats["matrix_instructions"] / 2,
        "only 16-byte buffer loads": set(re.findall(r"(?:buffer|global|flat)_load\w+", assembly))
        == {"buffer_load_dwordx4"},
        "straight to LDS": (stats["shared_stores"] == 0) == is_direct,
        "wide reads of LDS": set(re.findall(r"ds_read\w+", assembly))
        <= {"ds_read_b128", "ds_read_b64_tr_b16"},
    }


# Overhead alone would reward removing the pipeline, so these check that it is there.
PIPELINE_CHECKS = {"sm_80": check_mma_sync, "sm_90a": check_wgmma}
PIPELINE_CHECKS |= {"gfx942": check_mfma, "gfx950": check_mfma}


def measure(command: Command, cubin: Path, repeats: int) -> dict[str, Any]:
    seconds = cpu_seconds([*command, "-o", cubin], repeats)
    return {**kernel_stats.statistics(cubin, None), "seconds": seconds}


def compare_kernels(folder: Path, repeats: int) -> list[str]:
    payload, cubin = write_matmul(folder, 4096), folder / "kernel.cubin"
    columns = ["overhead", "registers", "stack_bytes", "barriers"]
    rows: list[list[object]] = []
    misses = []

    def add_row(config: Config, name: str, stats: dict[str, Any], conflicts: object) -> None:
        figures = [stats[column] for column in columns]
        rows.append([config, name, *figures, conflicts, f"{stats['seconds']:.2f}"])

    peers: dict[tuple[str, ...], dict[str, Any]] = {}
    for config in CONFIGS:
        if (arguments := config.triton_arguments()) not in peers:
            script = ROOT / "bench/triton_gemm.py"
            peers[arguments] = measure([sys.executable, script, *arguments], cubin, repeats)
            add_row(config, "Triton", peers[arguments], "not counted")
        command: Command = [HEDDLE, "apply", payload, *config.flags()]
        ours, theirs = measure([*command, "--emit=bin"], cubin, repeats), peers[arguments]
        report = json.loads(run([HEDDLE, "verify", payload, *config.flags(), "--json"]))
        add_row(config, f"Heddle, {config.schedule}", ours, report["bank_conflicts"])

        targets = PIPELINE_CHECKS[config.target](config, ours, run([*command, "--emit=asm"])) | {
            "no stack bytes": ours["stack_bytes"] == 0,
            "no bank conflicts": report["bank_conflicts"] == 0,
            "overhead at most Triton's": ours["overhead"] <= theirs["overhead"],
            "at most half of Triton's compile time": ours["seconds"] <= theirs["seconds"] / 2,
        }
        misses += [
            f"{config}, {config.schedule}: {name}" for name, met in targets.items() if not met
        ]
    print(f"4096^3, f16 into f32; Triton {triton.__version__}\n")
    header = ["chip, tile, warps, stages", "", *columns, "bank_conflicts", "compile CPU s"]
    print_table(header, rows)
    return misses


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


def compare_scale(folder: Path) -> list[str]:
    """Many kernels in one module, from linalg to PTX. Each size runs once."""
    function, usages = (ROOT / "examples/matmul.mlir").read_text(), {}
    for kernels in (100, 1000):
        path = folder / f"kernels{kernels}.mlir"
        path.write_text("".join(function.replace("@matmul", f"@f{n}") for n in range(kernels)))
        command: Command = [
            HEDDLE,
            "apply",
            path,
            "--schedule=auto",
            "--emit=asm",
            "-o",
            os.devnull,
        ]
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{kernels} kernels failed to compile")
        usages[kernels] = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
    rows: list[list[object]] = [[n, f"{s:.1f}", f"{gb:.2f}"] for n, (s, gb) in usages.items()]
    print_table(["kernels", "CPU s", "peak GB"], rows)
    targets = {
        "1000 kernels in at most 12 times the time of 100": usages[1000][0] <= 12 * usages[100][0],
        "1000 kernels in under 2 GB": usages[1000][1] < 2,
    }
    return [name for name, met in targets.items() if not met]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the median of")
    repeats = parser.parse_args().repeats
    find_disassemblers()
    with tempfile.TemporaryDirectory() as folder:
        misses = compare_kernels(Path(folder), repeats) + compare_verify(Path(folder), repeats)
        misses += compare_scale(Path(folder))
    return report_misses(misses)


if __name__ == "__main__":
    sys.exit(main())
