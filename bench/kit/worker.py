"""One job of run.py, on the GPU. Prints its result as a line of JSON.

worker.py describe | check CASE | time ROTATION CASE...
"""

import importlib.metadata
import json
import math
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import heddle_runtime
import torch
from cases import Case, read_cases

KIT = Path(__file__).resolve().parent
DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i8": torch.int8,
    "u8": torch.uint8,
    "i32": torch.int32,
}
# Several times any card's L2 cache, so that no call finds its operands there.
ROTATED_BYTES = 400e6
WARM_UPS, SAMPLES = 3, 11

Operands = tuple[torch.Tensor, torch.Tensor, torch.Tensor]
Matmul = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], object]


def draw(element: str, *shape: int) -> torch.Tensor:
    if "f" in element:
        wide = torch.float64 if element == "f64" else torch.float32
        return torch.randn(shape, dtype=wide, device="cuda").to(DTYPES[element])
    low = 0 if element == "u8" else -128
    return torch.randint(low, low + 256, shape, device="cuda").to(DTYPES[element])


def make_operands(case: Case) -> Operands:
    """A, B as it is stored, and a poisoned output."""
    b_shape = (case.n, case.k) if case.transposed_b else (case.k, case.n)
    poison = math.nan if "f" in case.result else -(2**31)
    out = torch.full((case.m, case.n), poison, dtype=DTYPES[case.result], device="cuda")
    return draw(case.inputs, case.m, case.k), draw(case.inputs, *b_shape), out


def as_k_by_n(case: Case, b: torch.Tensor) -> torch.Tensor:
    return b.T if case.transposed_b else b


def judge(case: Case, actual: torch.Tensor, expected: torch.Tensor) -> dict[str, Any]:
    errors = (actual.double() - expected).abs_().div_(expected.abs().add_(math.sqrt(case.k)))
    error = errors.nan_to_num_(sys.float_info.max).max().item()
    if error <= case.tolerance:
        return {"error": error}
    wrong = int((errors > case.tolerance).sum())
    return {"error": error, "problem": f"{wrong} of {errors.numel()} elements are wrong"}


def check(case: Case) -> dict[str, Any]:
    bundle = heddle_runtime.Bundle(KIT / "bundles" / case.bundle)
    a, b, out = make_operands(case)
    addends = [] if case.kind == "speed" else [draw(case.accumulator, case.m, case.n)]
    bundle(a, b, *addends, out=[out])
    torch.cuda.synchronize()
    return judge(case, out, sum(addends, a.double() @ as_k_by_n(case, b).double()))


def measure(matmul: Matmul, rotation: list[Operands], samples: int = SAMPLES) -> float:
    """The median milliseconds of a call. A graph keeps Python's cost out of it."""
    matmul(*rotation[0])
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for operands in rotation:
            matmul(*operands)
    events = [torch.cuda.Event(enable_timing=True) for _ in range(samples + 1)]
    for _ in range(WARM_UPS):
        graph.replay()
    events[0].record()
    for event in events[1:]:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    times = [start.elapsed_time(end) for start, end in zip(events, events[1:], strict=False)]
    return float(statistics.median(times)) / len(rotation)


def tune_triton(case: Case, rotation: list[Operands]) -> tuple[str, Matmul]:
    """Time each of Triton's configurations briefly, and return the fastest."""
    import triton_matmul

    def call(config: triton_matmul.Config, a: Any, b: Any, out: Any) -> None:
        triton_matmul.matmul(config, a, as_k_by_n(case, b), out)

    times = {}
    for config in triton_matmul.get_configs(case.m):
        try:
            times[config] = measure(partial(call, config), rotation, samples=3)
        except triton_matmul.OutOfResources:
            continue
    best = min(times, key=times.__getitem__)
    return str(best), partial(call, best)


def time_shape(cases: list[Case], max_rotation: int) -> dict[str, Any]:
    case = cases[0]
    # The same arithmetic as ours: f16 in and out, and every sum in f32.
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    size = 2 * (case.m * case.k + case.k * case.n + case.m * case.n)
    count = min(max(math.ceil(ROTATED_BYTES / size), 2), max_rotation)
    rotation = [make_operands(case) for _ in range(count)]
    a, b, out = rotation[0]
    expected = a.double() @ as_k_by_n(case, b).double()

    def contend(matmul: Matmul) -> dict[str, Any]:
        out.fill_(math.nan)
        milliseconds = measure(matmul, rotation)
        verdict = judge(case, out, expected)
        return verdict if "problem" in verdict else {"ms": milliseconds}

    def call(bundle: heddle_runtime.Bundle, a: Any, b: Any, out: Any) -> None:
        bundle(a, b, out=[out])

    result: dict[str, Any] = {"flop": 2 * case.m * case.n * case.k, "heddle": {}}
    result["vendor"] = contend(lambda a, b, out: torch.matmul(a, as_k_by_n(case, b), out=out))
    for ours in cases:
        bundle = heddle_runtime.Bundle(KIT / "bundles" / ours.bundle)
        result["heddle"][ours.name] = contend(partial(call, bundle))
    # Whatever stops Triton must not lose the figures above.
    try:
        name, best = tune_triton(case, rotation)
        result["triton"] = {"config": name, **contend(best)}
    except Exception as error:
        result["triton"] = {"problem": f"{type(error).__name__}: {error}"[:500]}
    return result


def describe() -> dict[str, Any]:
    return {
        "device": torch.cuda.get_device_name(),
        "vendor_library": "rocBLAS" if torch.version.hip else "cuBLAS",
        "torch": torch.__version__,
        "triton": next((d.version for d in importlib.metadata.distributions(name="triton")), None),
    }


def main() -> None:
    job, *names = sys.argv[1:]
    cases = [case for case in read_cases(KIT)[1] if case.name in names]
    torch.manual_seed(0)
    jobs: dict[str, Callable[[], dict[str, Any]]] = {
        "describe": describe,
        "check": lambda: check(cases[0]),
        "time": lambda: time_shape(cases, int(names[0])),
    }
    print(json.dumps(jobs[job]()))


if __name__ == "__main__":
    main()
