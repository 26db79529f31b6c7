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
import references
import torch
from cases import Case, read_cases
from problems import EXPONENTS, SCALE, Convolution, Matmul, Problem, Tensor
from references import DTYPES, FP8_NAMES, Call

KIT = Path(__file__).resolve().parent
# Several times any card's L2 cache, so that no call finds its operands there.
ROTATED_BYTES = 400e6
WARM_UPS, SAMPLES = 3, 11
# The poisoned elements on each side of a checked operand.
MARGIN = 1 << 16

# The arguments, and the output.
Operands = tuple[list[torch.Tensor], torch.Tensor]


def draw(tensor: Tensor) -> torch.Tensor:
    element, shape, deviation = tensor
    if "f" not in element:
        low = 0 if element == "u8" else -128
        return torch.randint(low, low + 256, shape, device="cuda").to(DTYPES[element])
    wide = torch.float64 if element == "f64" else torch.float32
    dtype = getattr(torch, FP8_NAMES[element]) if element in FP8_NAMES else DTYPES[element]
    if element == SCALE:
        exponents = torch.randint(EXPONENTS.start, EXPONENTS.stop, shape, device="cuda")
        return exponents.float().exp2_().to(dtype)
    return torch.randn(shape, dtype=wide, device="cuda").mul_(deviation).to(dtype)


def make_operands(problem: Problem) -> Operands:
    """Random arguments, and a poisoned output."""
    poison = math.nan if "f" in problem.result else -(2**31)
    out = torch.full(problem.output.shape, poison, dtype=DTYPES[problem.result], device="cuda")
    return [draw(argument) for argument in problem.arguments], out


def judge(
    case: Case, actual: torch.Tensor, expected: torch.Tensor, slack: float = 1
) -> dict[str, Any]:
    errors = (actual.double() - expected).abs_().div_(expected.abs().add_(case.problem.magnitude))
    error = errors.nan_to_num_(sys.float_info.max).max().item()
    if error <= case.tolerance * slack:
        return {"error": error}
    wrong = int((errors > case.tolerance * slack).sum())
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
    elements = {argument.element for argument in case.problem.arguments}
    if not all(hasattr(torch, FP8_NAMES[element]) for element in elements & FP8_NAMES.keys()):
        return {"skipped": "this PyTorch lacks an fp8 type"}
    bundle = heddle_runtime.Bundle(KIT / "bundles" / case.bundle)
    inputs, out = make_operands(case.problem)
    expected = references.compute(case.problem, inputs)
    # An allocator's pool would hide a stray access from the hardware.
    inputs = [surround(tensor)[0] for tensor in inputs]
    out, whole = surround(out)
    bundle(*inputs, out=[out])
    torch.cuda.synchronize()
    if (get_margins(whole) != 77).any():
        return {"problem": "the kernel writes outside the output"}
    return judge(case, out, expected)


def capture(calls: list[Call]) -> tuple[Any, torch.Tensor]:
    """A graph of the calls, which keeps Python's cost out, and the first one's result."""
    result = calls[0]()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        # Held to the end, so that calls which allocate their results do not share one.
        results = [call() for call in calls]
    del results
    return graph, result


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


def tune_triton(problem: Matmul, rotation: list[Operands]) -> tuple[str, list[Call]]:
    """Time each of Triton's configurations, and return the fastest."""
    import triton_matmul

    def call(config: triton_matmul.Config, inputs: list[torch.Tensor], out: Any) -> Any:
        a, b = inputs
        triton_matmul.matmul(config, a, references.as_k_by_n(problem, b), out)
        return out

    def bind(config: triton_matmul.Config) -> list[Call]:
        return [partial(call, config, *operands) for operands in rotation]

    graphs = {}
    for config in triton_matmul.get_configs(problem.m):
        with contextlib.suppress(triton_matmul.OutOfResources):
            graphs[config], _ = capture(bind(config))
    times = measure(list(graphs.values()), len(rotation))
    _, best = min(zip((time["ms"] for time in times), graphs, strict=True))
    return str(best), bind(best)


def make_rotation(problem: Problem, most: int) -> list[Operands]:
    inputs, out = first = make_operands(problem)
    size = sum(tensor.numel() * tensor.element_size() for tensor in (*inputs, out))
    count = min(max(math.ceil(ROTATED_BYTES / size), 2), most)
    return [first, *(make_operands(problem) for _ in range(count - 1))]


def time_shape(cases: list[Case], max_rotation: int) -> dict[str, Any]:
    case, problem = cases[0], cases[0].problem
    # The same arithmetic as ours: f16 in and out, and every sum in f32.
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cudnn.benchmark = True
    rotation = make_rotation(problem, max_rotation)
    inputs, out = rotation[0]
    expected = references.compute(problem, inputs)
    contenders: list[tuple[dict[str, Any], Any]] = []

    def enter(calls: list[Call], slack: float = 1) -> dict[str, Any]:
        """Return a contender's record, which gets times only if its result is right."""
        out.fill_(math.nan)
        graph, actual = capture(calls)
        record = judge(case, actual, expected, slack)
        if "problem" not in record:
            contenders.append((record, graph))
        return record

    def time_all() -> None:
        times = measure([graph for _, graph in contenders], len(rotation))
        for (record, _), time in zip(contenders, times, strict=True):
            record.update(time)

    def call(bundle: heddle_runtime.Bundle, inputs: list[torch.Tensor], out: Any) -> Any:
        bundle(*inputs, out=[out])
        return out

    # A graph does not keep alive the bundles, or the copies of operands, that it uses.
    bundles = {ours.name: heddle_runtime.Bundle(KIT / "bundles" / ours.bundle) for ours in cases}
    theirs = [references.bind_pytorch(problem, *operands) for operands in rotation]
    result: dict[str, Any] = {"flop": problem.flop}
    # The library may choose Winograd's algorithm, which rounds more.
    result["vendor"] = enter(theirs, slack=10 if isinstance(problem, Convolution) else 1)
    result["heddle"] = {
        name: enter([partial(call, bundle, *operands) for operands in rotation])
        for name, bundle in bundles.items()
    }
    time_all()
    if not isinstance(problem, Matmul):
        return result
    # Whatever stops Triton must not lose these figures.
    print(json.dumps(result), flush=True)

    config, best = tune_triton(problem, rotation)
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
