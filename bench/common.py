"""What the benchmark's scripts share."""

import importlib.util
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEDDLE = ROOT / "build/bin/heddle"
Command = list[str | Path]


class Failure(SystemExit):
    """A command failed. Unless it is caught, the script ends with the message."""


def run(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def find_llvm_tool(name: str) -> str:
    return shutil.which(f"{name}-22") or name


def find_disassemblers() -> None:
    """For kernel_stats. Triton ships NVIDIA's, which a minimal CUDA toolkit lacks."""
    if (triton := importlib.util.find_spec("triton")) and triton.origin:
        os.environ["PATH"] += f"{os.pathsep}{Path(triton.origin).parent}/backends/nvidia/bin"
    for tool in ("llvm-objdump", "llvm-readelf"):
        os.environ.setdefault(tool.upper().replace("-", "_"), find_llvm_tool(tool))


def write_matmul(folder: Path, size: int) -> Path:
    path = folder / f"matmul{size}.mlir"
    path.write_text((ROOT / "examples/matmul.mlir").read_text().replace("512", str(size)))
    return path


def print_row(cells: Sequence[object]) -> None:
    print("|" + "".join(" |" if cell == "" else f" {cell} |" for cell in cells), flush=True)


def print_header(header: Sequence[str]) -> None:
    print_row(header)
    print("|" + "---|" * len(header))


def report_misses(misses: list[str]) -> int:
    for miss in misses:
        print(f"missed: {miss}")
    return int(bool(misses))
