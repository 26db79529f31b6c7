"""Times our kernels for one problem beside PyTorch's and Triton's."""

import contextlib
import importlib
import itertools
import math
import random
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import heddle_runtime
import references
import torch
from cases import KIT, Case
from checks import Operands, judge, make_operands, poison
from problems import (
    Attention,
    ColumnSum,
    Convolution,
    Gated,
    Gemv,
    LayerNorm,
    Matmul,
    MemoryBound,
    Problem,
    RmsNorm,
    Softmax,
    Transpose,
)
from processes import Result
from references import Call

# Several times any card's L2 cache, so that no call finds its operands there.
ROTATED_BYTES = 400e6
WARM_UPS, SAMPLES = 3, 11
TRITON_MODULES: dict[type[Problem], str] = {
    Matmul: "triton_matmul",
    Attention: "triton_attention",
    Convolution: "triton_convolution",
    **dict.fromkeys((Softmax, RmsNorm, LayerNorm, Transpose, Gemv, ColumnSum), "triton_memory"),
}


class Race:
    """Contenders whose results were right, each as a graph, which keeps Python's cost out."""

    def __init__(self) -> None:
        self.entries: list[tuple[Result, Any, list[Call]]] = []

    def enter(self, calls: list[Call], judge_first: Callable[[torch.Tensor], Result]) -> Result:
        """A contender's record, which `run` adds its times to."""
        record = judge_first(calls[0]())
        if "problem" in record:
            return record
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            # Held to the end, so that calls which allocate their results do not share one.
            results = [call() for call in calls]
        del results
        # A graph does not keep alive the bundles, or the copies of operands, that it uses.
        self.entries.append((record, graph, calls))
        return record

    def run(self) -> None:
        """They take turns in changing order, since the clock follows the power just drawn."""
        rng, count = random.Random(0), len(self.entries)
        turns = [i for _ in range(WARM_UPS + SAMPLES) for i in rng.sample(range(count), count)]
        events = [torch.cuda.Event(enable_timing=True) for _ in range(len(turns) + 1)]
        events[0].record()
        for turn, event in zip(turns, events[1:], strict=True):
            self.entries[turn][1].replay()
            event.record()
        torch.cuda.synchronize()
        times = [start.elapsed_time(end) for start, end in itertools.pairwise(events)]
        for index, (record, _, calls) in enumerate(self.entries):
            own = [ms / len(calls) for turn, ms in zip(turns, times, strict=True) if turn == index]
            own = own[WARM_UPS:]
            record.update(ms=statistics.median(own), least_ms=min(own), most_ms=max(own))


def make_rotation(problem: Problem, most: int) -> list[Operands]:
    inputs, out = first = make_operands(problem)
    size = sum(tensor.numel() * tensor.element_size() for tensor in (*inputs, out))
    count = min(max(math.ceil(ROTATED_BYTES / size), 2), most)
    return [first, *(make_operands(problem) for _ in range(count - 1))]


def call_bundle(bundle: heddle_runtime.Bundle, inputs: list[torch.Tensor], out: Any) -> Any:
    bundle(*inputs, out=[out])
    return out


def bind_triton(problem: Problem, rotation: list[Operands]) -> dict[str, list[Call]]:
    """Compiles each of Triton's configurations, and keeps those that fit the card."""
    name = next((name for kind, name in TRITON_MODULES.items() if isinstance(problem, kind)), None)
    if name is None or problem.inputs in references.FP8_NAMES:
        return {}
    from triton.runtime.errors import OutOfResources

    module = importlib.import_module(name)

    def call(config: Any, inputs: list[torch.Tensor], out: Any) -> Any:
        module.run(config, problem, inputs, out)
        return out

    fitting: dict[str, list[Call]] = {}
    for config in module.list_configs(problem):
        with contextlib.suppress(OutOfResources):
            call(config, *rotation[0])
            fitting[str(config)] = [partial(call, config, *operands) for operands in rotation]
    return fitting


def bind_copies(problem: MemoryBound, count: int) -> list[Call]:
    """Each reads half of the problem's bytes, and writes as many."""
    size = problem.least_bytes // 2
    buffers = (torch.zeros(size, dtype=torch.uint8, device="cuda") for _ in range(count))
    return [partial(torch.empty_like(source).copy_, source) for source in buffers]


def compile_triton(problem: Problem) -> Iterator[Result]:
    """Fills Triton's cache, which several workers can do at once."""
    yield {"configurations": len(bind_triton(problem, [make_operands(problem)]))}


def time_problem(cases: list[Case], max_rotation: int, with_triton: bool) -> Iterator[Result]:
    problem = cases[0].problem
    rotation = make_rotation(problem, max_rotation)
    inputs, out = rotation[0]
    expected = references.compute(problem, inputs)
    race = Race()

    def enter(calls: list[Call], case: Case = cases[0], slack: float = 1) -> Result:
        poison(out)
        return race.enter(calls, lambda actual: judge(case, actual, expected, slack))

    result: Result = {"heddle": {}, "pytorch": {}}
    if isinstance(problem, MemoryBound):
        result["bytes"] = problem.least_bytes
        result["copy"] = race.enter(bind_copies(problem, len(rotation)), lambda _: {})
    else:
        result["flop"] = problem.flop
    torch.backends.cudnn.benchmark = True
    theirs = [references.bind_pytorch(problem, *operands) for operands in rotation]
    # The library may choose Winograd's algorithm, round before the gate, or sum fp8 in few bits.
    slack = 10 if isinstance(problem, Convolution | Gated) or problem.inputs.startswith("f8") else 1
    for name in theirs[0]:
        result["pytorch"][name] = enter([calls[name] for calls in theirs], slack=slack)
    for case in cases:
        bundle = heddle_runtime.Bundle(KIT / "bundles" / case.bundle)
        calls: list[Call] = [partial(call_bundle, bundle, *operands) for operands in rotation]
        result["heddle"][case.name] = enter(calls, case)
    race.run()
    yield result

    if with_triton and (configs := bind_triton(problem, rotation)):
        result["triton"] = {name: enter(calls) for name, calls in configs.items()}
        race.run()
        yield result
