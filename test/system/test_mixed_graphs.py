"""Random mixes of what exporters write compile under `auto`, bundle, and agree with NumPy.

HEDDLE_MIXED_SEEDS=START:STOP picks other seeds. Run as a program with START:STOP, this prints the
shares refused, wrong and crashed; with one seed, it prints that payload.
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from harness import LAUNCH, execute, heddle, stand_in
from layers import CHIPS
from mixed_graphs import draw

# A value's error is an estimate, not a bound. Exact values must still be equal.
MARGIN = 4


def parse_seeds(text):
    return range(*map(int, text.split(":")))


def get_chip(seed):
    return CHIPS[seed % len(CHIPS)]


def judge(seed, folder):
    """Whether the seed is right, refused, wrong or crashed, and why."""
    graph, chip, bundle = draw(seed), get_chip(seed), folder / "bundle"
    flags = ["--schedule=auto", f"--target={chip}", "--emit=bundle", "-o", bundle]
    done = heddle("apply", "-", *flags, stdin=str(graph), status=None)
    if not done.returncode:
        flags = [f"--output-dir={folder}"]
        for index, x in enumerate(graph.inputs):
            np.save(folder / f"input{index}.npy", x.array)
            flags.append(f"--input={folder}/input{index}.npy")
        driver = stand_in(bundles=folder, chip=chip)
        done = execute([LAUNCH, bundle, *flags], status=None, env=driver)
    if done.returncode:
        if "stand-in: broken rule" in done.stderr:
            return "wrong", done.stderr
        # Heddle catches its own faults, and exits as for a refusal.
        has_crashed = done.returncode != 1 or "stopped by a fault" in done.stderr
        return "crashed" if has_crashed else "refused", done.stderr
    for index, x in enumerate(graph.results):
        actual = np.load(folder / f"result{index}.npy")
        if (actual.shape, actual.dtype) != (x.array.shape, x.array.dtype):
            return "wrong", f"result {index} is {actual.dtype}{actual.shape}, not {x.array.shape}"
        error = np.abs(actual.astype("f8") - x.wide).max(initial=0)
        if not error <= MARGIN * x.error:
            return "wrong", f"result {index} is off by {error:.3g}, not {MARGIN * x.error:.3g}"
    return "right", ""


# Seed 466 has a strided window that leaves the end of its input unread.
# 7235 concatenates an empty part, and 7297 has an assertion that is independent of a wgmma kernel.
@pytest.mark.parametrize(
    "seed", [*parse_seeds(os.environ.get("HEDDLE_MIXED_SEEDS", "0:24")), 466, 7235, 7297]
)
def test_a_mixed_graph_is_bundled_and_right(seed, tmp_path):
    verdict, reason = judge(seed, tmp_path)
    assert verdict == "right", f"{get_chip(seed)}: {reason}\n{draw(seed)}"


def survey(seeds):
    verdicts = Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            verdict, reason = judge(seed, Path(folder))
        verdicts[verdict] += 1
        if verdict != "right":
            lines = reason.splitlines() or [""]
            line = next((x for x in lines if "error" in x), lines[-1])
            print(f"{seed} on {get_chip(seed)}: {verdict}: {line[:300]}", flush=True)
    for verdict in ("right", "refused", "wrong", "crashed"):
        print(f"{verdict}: {verdicts[verdict]} ({verdicts[verdict] / len(seeds):.0%})")
    return verdicts["right"] == len(seeds)


if __name__ == "__main__":
    (seeds,) = sys.argv[1:] or ["0:200"]
    if ":" in seeds:
        sys.exit(0 if survey(parse_seeds(seeds)) else 1)
    print(draw(int(seeds)), end="")
