"""One job of run.py, on the GPU. The last line of JSON that it prints is its result.

worker.py describe | check CASE | time ROTATION CASE...
"""

import contextlib
import importlib.metadata
import itertools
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
FP8_NAMES = {"f8E4M3FN": "float8_e4m3fn", "f8E5M2": "float8_e5m2"}
FP8_NAMES |= {"f8E4M3FNUZ": "float8_e4m3fnuz", "f8E5M2FNUZ": "float8_e5m2fnuz"}
# Several times any card's L2 cache, so that no call finds its operands there.
ROTATED_BYTES = 400e6
WARM_UPS, SAMPLES = 3, 11
# The poisoned elements on each side of a checked operand.
MARGIN = 1 << 16

Operands = tuple[torch.Tensor, torch.Tensor, torch.Tensor]
Matmul = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], object]


def draw(element: str, *shape: int) -> torch.Tensor:
    if element in FP8_NAMES:
        return torch.randn(shape, device="cuda").to(getattr(torch, FP8_NAMES[element]))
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


def surround(tensor: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A copy of `tensor` between poisoned margins, and the buffer that holds all three."""
    poison = math.nan if tensor.is_floating_point() else 77
    # PyTorch converts to fp8, but may not fill it.
    whole = torch.full([tensor.numel() + 2 * MARGIN], poison, device="cuda").to(tensor.dtype)
    return whole[MARGIN:-MARGIN].view(tensor.shape).copy_(tensor), whole


def get_margins(whole: torch.Tensor) -> torch.Tensor:
    return torch.cat([whole[:MARGIN], whole[-MARGIN:]]).double().nan_to_num(77)


def check(case: Case) -> dict[str, Any]:
    if case.inputs in FP8_NAMES and not hasattr(torch, FP8_NAMES[case.inputs]):
        return {"skipped": "this PyTorch has no fp8"}
    bundle = heddle_runtime.Bundle(KIT / "bundles" / case.bundle)
    a, b, out = make_operands(case)
    addends = [] if case.kind == "speed" else [draw(case.accumulator, case.m, case.n)]
    expected = sum(addends, a.double() @ as_k_by_n(case, b).double())
    # An allocator's pool would hide a stray access from the hardware.
    inputs = [surround(tensor)[0] for tensor in (a, b, *addends)]
    out, whole = surround(out)
    bundle(*inputs, out=[out])
    torch.cuda.synchronize()
    if (get_margins(whole) != 77).any():
        return {"problem": "the kernel writes outside the output"}
    return judge(case, out, expected)


def capture(matmul: Matmul, rotation: list[Operands]) -> Any:
    """A graph of one call on each set of operands, which keeps Python's cost out."""
    matmul(*rotation[0])
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for operands in rotation:
            matmul(*operands)
    return graph


def measure(graphs: list[Any], calls: int) -> list[dict[str, float]]:
    """The milliseconds of a call. The graphs take turns, so that clock drift hits all alike."""
    turns = graphs * (WARM_UPS + SAMPLES)
    events = [torch.cuda.Event(enable_timing=True) for _ in range(len(turns) + 1)]
    events[0].record()
    for graph, event in zip(turns, events[1:], strict=True):
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    times = [start.elapsed_time(end) / calls for start, end in itertools.pairwise(events)]
    samples = (times[first :: len(graphs)][WARM_UPS:] for first in range(len(graphs)))
    return [{"ms": statistics.median(s), "least_ms": min(s), "most_ms": max(s)} for s in samples]


def tune_triton(case: Case, rotation: list[Operands]) -> tuple[str, Matmul]:
    """Time each of Triton's configurations, and return the fastest."""
    import triton_matmul

    def call(config: triton_matmul.Config, a: Any, b: Any, out: Any) -> None:
        triton_matmul.matmul(config, a, as_k_by_n(case, b), out)

    graphs = {}
    for config in triton_matmul.get_configs(case.m):
        with contextlib.suppress(triton_matmul.OutOfResources):
            graphs[config] = capture(partial(call, config), rotation)
    times = measure(list(graphs.values()), len(rotation))
    _, best = min(zip((time["ms"] for time in times), graphs, strict=True))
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
    contenders: list[tuple[dict[str, Any], Any]] = []

    def enter(matmul: Matmul) -> dict[str, Any]:
        """Return a contender's record, which gets times only if its result is right."""
        out.fill_(math.nan)
        graph = capture(matmul, rotation)
        record = judge(case, out, expected)
        if "problem" not in record:
            contenders.append((record, graph))
        return record

    def time_all() -> None:
        times = measure([graph for _, graph in contenders], count)
        for (record, _), time in zip(contenders, times, strict=True):
            record.update(time)

    def call(bundle: heddle_runtime.Bundle, a: Any, b: Any, out: Any) -> None:
        bundle(a, b, out=[out])

    bundles = {ours.name: heddle_runtime.Bundle(KIT / "bundles" / ours.bundle) for ours in cases}
    result: dict[str, Any] = {"flop": 2 * case.m * case.n * case.k}
    result["vendor"] = enter(lambda a, b, out: torch.matmul(a, as_k_by_n(case, b), out=out))
    result["heddle"] = {name: enter(partial(call, bundle)) for name, bundle in bundles.items()}
    # Whatever stops Triton must not lose these figures.
    time_all()
    print(json.dumps(result), flush=True)

    config, best = tune_triton(case, rotation)
    result["triton"] = enter(best)
    result["triton"]["config"] = config
    time_all()
    return result


def describe() -> dict[str, Any]:
    return {
        "device": torch.cuda.get_device_name(),
        "memory_bytes": torch.cuda.get_device_properties(0).total_memory,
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
