"""Count the matmul's main loop: beside the peers', and on ragged and dynamic sizes."""

import importlib.metadata
import json
import statistics
import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import iree_gemm
import kernel_stats
from common import HEDDLE, ROOT, Command, Failure, cpu_seconds, print_table, run, write_matmul
from configs import PIPELINE_CHECKS, Config

# The most that each figure may be, as a multiple of its yardstick.
COMPILE_TIME_OVER_TRITON = 0.35
OVERHEAD_OVER_ALIGNED = Fraction("1.15")

# Both keep rows on 16 bytes. 4000 is a multiple of a tile_k of 32, and 4008 of no tile_k.
SIZES = {"4000": 4000, "4008": 4008, "dynamic": None}
Counts = dict[str, Any]


@dataclass(frozen=True)
class Options:
    folder: Path
    has_peers: bool
    # The runs to take a compile time's median of, or 0 to time nothing.
    repeats: int

    def make_folder(self, label: str, name: str) -> Path:
        folder = self.folder / label.replace("/", "-") / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def count(binary: Path, kernel: str | None, folder: Path) -> Counts:
    name, code = kernel_stats.read_kernel(binary, kernel)
    counts = kernel_stats.count(name, code)
    kernel_stats.write_listings(code, folder)
    return counts


def compile_and_count(command: Command, folder: Path, repeats: int) -> Counts:
    binary = folder / "kernel.bin"
    seconds = cpu_seconds([*command, "-o", binary], max(repeats, 1))
    return count(binary, None, folder) | ({"seconds": seconds} if repeats else {})


def time_triton_compile(command: Command, folder: Path, repeats: int) -> float:
    """The CPU seconds of triton.compile alone, without starting Python and importing Triton."""
    reports = (json.loads(run([*command, "-o", folder / "kernel.bin"])) for _ in range(repeats))
    return statistics.median(float(report["compile_cpu_s"]) for report in reports)


def get_exact_overhead(counts: Counts) -> Fraction:
    """The printed one is rounded, which could turn a miss into a hit."""
    others = counts["loop_instructions"] - counts["matrix_instructions"]
    others += counts["producer_instructions"]
    return Fraction(others * 2**16, counts["macs_per_warp"])


def divide_overheads(counts: Counts, yardstick: Counts) -> Fraction:
    return get_exact_overhead(counts) / get_exact_overhead(yardstick)


def to_cells(counts: Counts, triton: Counts | None, conflicts: object) -> dict[str, object]:
    cells: dict[str, object] = {"overhead": kernel_stats.format_overhead(counts)}
    if triton:
        cells["over Triton"] = f"{float(divide_overheads(counts, triton)):.3f}"
    cells |= {key: counts[key] for key in ("registers", "stack_bytes", "barriers")}
    cells["bank_conflicts"] = conflicts
    if "seconds" in counts:
        cells["process CPU s"] = f"{counts['seconds']:.2f}"
        if triton:
            cells["over Triton's process"] = f"{counts['seconds'] / triton['seconds']:.3f}"
            cells["over triton.compile"] = f"{counts['seconds'] / triton['compile_seconds']:.3f}"
    if "compile_seconds" in counts:
        cells["triton.compile CPU s"] = f"{counts['compile_seconds']:.2f}"
    return cells


def check_against_triton(ours: Counts, triton: Counts) -> dict[str, bool]:
    targets = {}
    if "seconds" in ours:
        name = f"at most {COMPILE_TIME_OVER_TRITON} of the time of Triton's process"
        targets[name] = ours["seconds"] <= COMPILE_TIME_OVER_TRITON * triton["seconds"]
    return targets


def find_misses(label: str, targets: dict[str, bool]) -> list[str]:
    return [f"{label}: {name}" for name, is_met in targets.items() if not is_met]


class PeerTable:
    """The aligned problem, with a row for each of Heddle's kernels and each of its peers'."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.rows: list[tuple[str, str, dict[str, object]]] = []
        self.triton: dict[tuple[str, ...], Counts] = {}

    def add_triton(self, config: Config) -> Counts:
        """Rows that differ only in their schedule share one."""
        if (arguments := config.triton_arguments()) not in self.triton:
            folder = self.options.make_folder(f"{config.target}/triton/{config.tile}", "4096")
            command: Command = [sys.executable, ROOT / "bench/triton_gemm.py", *arguments]
            counts = compile_and_count(command, folder, self.options.repeats)
            if repeats := self.options.repeats:
                counts["compile_seconds"] = time_triton_compile(command, folder, repeats)
            self.triton[arguments] = counts
            self.rows.append((str(config), "Triton", to_cells(counts, None, "not counted")))
        return self.triton[arguments]

    def add_iree(self, name: str, tag: str, flags: list[str], triton: Counts | None = None) -> None:
        script = ROOT / "bench/iree_gemm.py"
        folder = self.options.make_folder(f"{iree_gemm.TARGET}/iree/{tag}", "4096")
        binary = folder / "kernel.bin"
        choices = json.loads(run([sys.executable, script, *flags, "-o", binary]))
        tiling = f"{iree_gemm.TARGET}, {choices['tile']}, {choices['warps']}, {choices['stages']}"
        cells = to_cells(count(binary, None, folder), triton, "not counted")
        self.rows.append((tiling, f"IREE, {name}", cells))

    def add_heddle(self, config: Config, triton: Counts | None) -> tuple[Counts, list[str]]:
        """Return its counts, and the targets that it misses."""
        folder = self.options.make_folder(config.label, "4096")
        payload = write_matmul(folder, 4096)
        command: Command = [HEDDLE, "apply", payload, *config.flags()]
        ours = compile_and_count([*command, "--emit=bin"], folder, self.options.repeats)
        assembly = run([*command, "--emit=asm"])
        (folder / "asm.txt").write_text(assembly)
        report = json.loads(run([HEDDLE, "verify", payload, *config.flags(), "--json"]))
        cells = to_cells(ours, triton, report["bank_conflicts"])
        self.rows.append((str(config), f"Heddle, {config.schedule}", cells))
        targets = PIPELINE_CHECKS[config.target](config, ours, assembly) | {
            "no stack bytes": ours["stack_bytes"] == 0,
            "no bank conflicts": report["bank_conflicts"] == 0,
        }
        if triton:
            targets |= check_against_triton(ours, triton)
        return ours, find_misses(config.label, targets)

    def print(self) -> None:
        peers = "no peers, so no target beside Triton is checked"
        if self.options.has_peers:
            version = importlib.metadata.version
            peers = f"Triton {version('triton')}, IREE {version('iree-base-compiler')}"
            peers += "\nTriton is not tuned: it has the tile, warps and stages of Heddle's row"
        print(f"Static instruction counts for 4096^3, f16 into f32; {peers}\n")
        widest_first = sorted((cells for _, _, cells in self.rows), key=len, reverse=True)
        columns = list(dict.fromkeys(key for cells in widest_first for key in cells))
        print_table(
            ["chip, tile, warps, stages", "", *columns],
            [[*names, *(cells.get(key, "") for key in columns)] for *names, cells in self.rows],
        )


def compare_peers(
    configs: list[Config], options: Options
) -> tuple[dict[Config, Counts], list[str]]:
    """Return the counts of each of our rows, and the targets that they miss."""
    table, counts, misses = PeerTable(options), {}, []
    with_iree = [c for c in configs if options.has_peers and c.target == iree_gemm.TARGET]
    for config in configs:
        triton = table.add_triton(config) if options.has_peers else None
        if config in with_iree:
            # Starting from C, IREE stages its tile in LDS, where one of ours does not fit.
            flags = [*config.tiling_flags(), "--read-c=last"]
            table.add_iree("our tile, C last", config.tile, flags, triton)
        counts[config], missed = table.add_heddle(config, triton)
        misses += missed
        if [config] == with_iree[-1:]:
            table.add_iree("its defaults", "default", [])
            table.add_iree("its defaults, C last", "default-c-last", ["--read-c=last"])
    table.print()
    return counts, misses


def count_aligned_variant(config: Config, size: int | None, folder: Path) -> Counts:
    bundle = folder / "bundle"
    payload = write_matmul(folder, size)
    run([HEDDLE, "apply", payload, *config.flags(), "--emit=bundle", "-o", bundle])
    manifest = json.loads((bundle / "manifest.json").read_text())
    (function,) = manifest["functions"]
    if len(function["launches"]) != 1:
        raise ValueError(f"it has {len(function['launches'])} launches, not 1")
    # The host tries the variant that assumes the most first.
    kernel = function["launches"][0]["variants"][0]["kernel"]
    return count(bundle / manifest["binary"]["file"], kernel, folder)


def compare_sizes(aligned: dict[Config, Counts], options: Options) -> list[str]:
    rows: list[list[object]] = []
    misses = []
    for config, yardstick in aligned.items():
        for name, size in SIZES.items():
            label, names = f"{config.label}, {name}", [config, config.schedule, name]
            try:
                counts = count_aligned_variant(
                    config, size, options.make_folder(config.label, name)
                )
            except (Failure, ValueError) as problem:
                rows.append([*names, "not measured", "", "", ""])
                misses.append(f"{label}: {problem}")
                continue
            ratio, limit = divide_overheads(counts, yardstick), OVERHEAD_OVER_ALIGNED
            resources = counts["registers"], counts["stack_bytes"]
            overhead = kernel_stats.format_overhead(counts)
            rows.append([*names, overhead, f"{float(ratio):.3f}", *resources])
            targets = {
                f"overhead at most {float(limit)} times that of 4096^3": ratio <= limit,
                "no stack bytes": counts["stack_bytes"] == 0,
            }
            misses += find_misses(label, targets)
    print("Ragged sizes, and the aligned variant of dynamic ones\n")
    header = ["chip, tile, warps, stages", "schedule", "M, N and K", "overhead", "over 4096^3"]
    print_table([*header, "registers", "stack_bytes"], rows)
    return misses
