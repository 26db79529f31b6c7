"""The kit's results as JSON, a table and a plot."""

import json
from html import escape
from pathlib import Path
from typing import Any

from cases import AUTO
from functions import BUNDLE

Results = dict[str, Any]
COLUMNS = ["auto", "Heddle's best", "PyTorch", "Triton"]
COLOURS = ["#0072b2", "#56b4e9", "#999999", "#e69f00"]
# The share of a copy's bandwidth that a memory-bound kernel should reach.
BANDWIDTH_TARGET = 0.9


def get_best(records: Results) -> tuple[str, float | None]:
    """The fastest contender's name and microseconds."""
    timed = [(name, record["ms"] * 1000) for name, record in records.items() if "ms" in record]
    return min(timed, key=lambda pair: pair[1], default=("", None))


def get_columns(timing: Results) -> list[tuple[str, float | None]]:
    """The best of each of COLUMNS."""
    ours = timing.get("heddle", {})
    auto = {name: record for name, record in ours.items() if name.startswith(f"{AUTO}-")}
    return [get_best(x) for x in (auto, ours, timing.get("pytorch", {}), timing.get("triton", {}))]


def get_shares(timing: Results) -> list[float | None]:
    """Each column's speed, as a share of PyTorch's."""
    times = [time for _, time in get_columns(timing)]
    pytorch = times[COLUMNS.index("PyTorch")]
    return [pytorch / time if pytorch and time else None for time in times]


def list_problems(results: Results) -> list[str]:
    jobs = dict(results["checks"])
    for label, timing in results["timings"].items():
        jobs[f"timing {label}"] = timing
        for side in ("heddle", "pytorch", "triton"):
            jobs |= {f"{side} {name} on {label}": x for name, x in timing.get(side, {}).items()}
    return [f"{name}: {job['problem']}" for name, job in jobs.items() if "problem" in job]


def make_row(label: str, timing: Results) -> str:
    (_, auto), (kernel, _), (call, _), _ = columns = get_columns(timing)
    share = get_shares(timing)[0]
    cells = [
        label,
        *(f"{time:.1f}" if time else "-" for _, time in columns),
        f"{share:.0%}" if share else "-",
        f"{timing['flop'] / auto / 1e6:.0f}" if auto and "flop" in timing else "-",
        kernel.removesuffix(f"-{label}".replace(",", "").replace(" ", "-")),
        call,
    ]
    return f"| {' | '.join(cells)} |"


def make_bandwidth_row(label: str, timing: Results) -> str:
    copy = timing["copy"]["ms"] * 1000
    shares = [copy / time if time else None for _, time in get_columns(timing)]
    cells = [
        label,
        f"{timing['bytes'] / copy / 1e3:.0f}",
        *(f"{share:.0%}" if share else "-" for share in shares),
        "met" if (shares[0] or 0) >= BANDWIDTH_TARGET else "missed",
    ]
    return f"| {' | '.join(cells)} |"


def make_bandwidth_table(timings: Results) -> list[str]:
    rows = [make_bandwidth_row(*row) for row in timings.items() if "copy" in row[1]]
    headings = ["Problem", "The copy's GB/s", *COLUMNS, f"auto's target of {BANDWIDTH_TARGET:.0%}"]
    lines = [
        "",
        "Shares of the bandwidth of a device copy that moves as many bytes as reading each "
        "argument and writing the output once.",
        "",
        f"| {' | '.join(headings)} |",
        "|---" * len(headings) + "|",
    ]
    return lines + rows if rows else []


def make_table(results: Results) -> str:
    checks = [check for check in results["checks"].values() if "skipped" not in check]
    stored = [check["simulator"] for check in checks if "simulator" in check]
    headings = ["Problem", *COLUMNS, "auto's share of PyTorch's speed", "auto's TFLOP/s"]
    headings += ["Heddle's best kernel", "PyTorch's best call"]
    lines = [
        f"# {results['device']}, {results['target']}",
        "",
        f"PyTorch {results['torch']}, Triton {results['triton']}. "
        f"{sum('problem' not in check for check in checks)} of {len(checks)} checks passed, in "
        f"{sum(check.get('launches', 1) for check in checks)} launches. "
        f"{sum('problem' not in check for check in stored)} of {len(stored)} outputs agree with "
        f"the simulator's, {sum(check.get('identical', False) for check in stored)} bit for bit.",
        "",
        "Microseconds, for f16 in and out with f32 sums. A matmul is MxNxK, and T marks a "
        "transposed B. Attention is heads x queries x keys x head size. "
        f"PyTorch's matmul calls {results['vendor_library']}, on weights that are already f16.",
        "",
        f"| {' | '.join(headings)} |",
        "|---" * len(headings) + "|",
        *(make_row(label, timing) for label, timing in results["timings"].items()),
        *make_bandwidth_table(results["timings"]),
    ]
    if units := results["checks"].get(BUNDLE, {}).get("units"):
        lines += ["", "The largest errors in f32, in units of the last place.", ""]
        lines += ["| Function | Heddle | PyTorch |", "|---|---|---|"]
        lines += [f"| {k} | {x['heddle']:.2f} | {x['pytorch']:.2f} |" for k, x in units.items()]
    problems = [f"- FAILED {' '.join(problem.split())}" for problem in list_problems(results)]
    problems += [
        f"- skipped {name}: {check['skipped']}"
        for name, check in results["checks"].items()
        if "skipped" in check
    ]
    return "\n".join([*lines, "", *problems]).rstrip() + "\n"


def make_plot(results: Results) -> str:
    left, width, bar, top = 250, 520, 13, 60
    shares = {shape: get_shares(timing) for shape, timing in results["timings"].items()}
    most = max((share or 0 for some in shares.values() for share in some), default=0) or 1

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    def box(x: float, y: float, length: float, colour: str) -> str:
        return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{bar - 1}" fill="{colour}"/>'

    parts = [text(left, 18, f"Share of PyTorch's speed on {results['device']}")]
    for index, name in enumerate(COLUMNS):
        x = left + 100 * index
        parts += [box(x, 30, bar, COLOURS[index]), text(x + bar + 5, 40, name)]
    for row, (shape, some) in enumerate(shares.items()):
        y = top + 5 * bar * row
        parts.append(text(left - 8, y + 2 * bar - 3, shape, "end"))
        for index, share in enumerate(some):
            length = width * (share or 0) / most
            label = f"{share:.0%}" if share else "-"
            parts.append(box(left, y + bar * index, length, COLOURS[index]))
            parts.append(text(left + length + 4, y + bar * index + 10, label))
    size = f'width="{left + width + 80}" height="{top + 5 * bar * len(shares)}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def write(results: Results, folder: Path) -> None:
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    (folder / "results.md").write_text(make_table(results))
    (folder / "results.svg").write_text(make_plot(results))
