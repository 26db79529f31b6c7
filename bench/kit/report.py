"""The kit's results as JSON, a table and a plot."""

import json
from html import escape
from pathlib import Path
from typing import Any

Results = dict[str, Any]
COLOURS = ["#0072b2", "#999999", "#e69f00"]


def get_best(timing: Results) -> tuple[str, Results]:
    """Our fastest kernel for a shape, by name."""
    timed = {name: ours for name, ours in timing.get("heddle", {}).items() if "ms" in ours}
    return min(timed.items(), key=lambda item: item[1]["ms"], default=("", {}))


def get_rates(timing: Results) -> list[float | None]:
    """TFLOP/s of Heddle, PyTorch and Triton."""
    contenders = [get_best(timing)[1], timing.get("vendor", {}), timing.get("triton", {})]
    return [timing["flop"] / c["ms"] / 1e9 if "ms" in c else None for c in contenders]


def list_problems(results: Results) -> list[str]:
    jobs = dict(results["checks"])
    for shape, timing in results["timings"].items():
        jobs[f"timing {shape}"] = timing
        jobs |= {f"timing {name}": ours for name, ours in timing.get("heddle", {}).items()}
        jobs |= {f"{peer} on {shape}": timing.get(peer, {}) for peer in ("vendor", "triton")}
    return [f"{name}: {job['problem']}" for name, job in jobs.items() if "problem" in job]


def make_table(results: Results) -> str:
    checks = [check for check in results["checks"].values() if "skipped" not in check]
    vendor = results["vendor_library"]
    stored = [check["simulator"] for check in checks if "simulator" in check]
    lines = [
        f"# {results['device']}, {results['target']}",
        "",
        f"PyTorch {results['torch']}, Triton {results['triton']}. "
        f"{sum('problem' not in check for check in checks)} of {len(checks)} checks passed. "
        f"{sum('problem' not in check for check in stored)} of {len(stored)} outputs agree with "
        f"the simulator's, {sum(check.get('identical', False) for check in stored)} bit for bit.",
        "",
        "TFLOP/s, for f16 in and out with f32 sums. A matmul is MxNxK, and T marks a transposed B. "
        "Attention is heads x queries x keys x head size. "
        f"PyTorch's matmul calls {vendor}, on weights that are already f16.",
        "",
        "| Problem | Heddle | PyTorch | Triton | Heddle / PyTorch | Heddle's kernel |",
        "|---|---|---|---|---|---|",
    ]
    for shape, timing in results["timings"].items():
        rates = get_rates(timing)
        share = f"{rates[0] / rates[1]:.0%}" if rates[0] and rates[1] else "-"
        cells = [f"{rate:.4g}" if rate else "-" for rate in rates]
        kernel = get_best(timing)[0].removesuffix(f"-{shape}".replace(" ", "-"))
        lines.append(f"| {' | '.join([shape, *cells, share, kernel])} |")
    problems = [f"- FAILED {' '.join(problem.split())}" for problem in list_problems(results)]
    problems += [
        f"- skipped {name}: {check['skipped']}"
        for name, check in results["checks"].items()
        if "skipped" in check
    ]
    return "\n".join([*lines, "", *problems]).rstrip() + "\n"


def make_plot(results: Results) -> str:
    left, width, bar, top = 250, 520, 13, 60
    rates = {shape: get_rates(timing) for shape, timing in results["timings"].items()}
    most = max((rate or 0 for some in rates.values() for rate in some), default=0) or 1

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    def box(x: float, y: float, length: float, colour: str) -> str:
        return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{bar - 1}" fill="{colour}"/>'

    parts = [text(left, 18, f"TFLOP/s on {results['device']}")]
    for index, name in enumerate(["Heddle", "PyTorch", "Triton"]):
        x = left + 100 * index
        parts += [box(x, 30, bar, COLOURS[index]), text(x + bar + 5, 40, name)]
    for row, (shape, some) in enumerate(rates.items()):
        y = top + 4 * bar * row
        parts.append(text(left - 8, y + 2 * bar - 3, shape, "end"))
        for index, rate in enumerate(some):
            length = width * (rate or 0) / most
            label = f"{rate:.4g}" if rate else "-"
            parts.append(box(left, y + bar * index, length, COLOURS[index]))
            parts.append(text(left + length + 4, y + bar * index + 10, label))
    size = f'width="{left + width + 80}" height="{top + 4 * bar * len(rates)}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def write(results: Results, folder: Path) -> None:
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    (folder / "results.md").write_text(make_table(results))
    (folder / "results.svg").write_text(make_plot(results))
