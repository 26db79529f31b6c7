"""Checks and times a whole model's bundle beside PyTorch, eager and compiled."""

import copy
from collections.abc import Iterator

import heddle_runtime
import networks
import torch
from cases import KIT
from checks import repeat
from processes import Result
from timing import Race

# How much further from the f32 model than PyTorch's own f16 result a contender's may be.
SLACK = 3


def compile_model(name: str) -> Iterator[Result]:
    """Fills torch.compile's cache, which several workers can do at once."""
    module, inputs = networks.build(name, "cuda")
    torch.compile(module)(*inputs)
    yield {}


def check_and_time(name: str, repeats: int) -> Iterator[Result]:
    torch.backends.cudnn.benchmark = True
    module, inputs = networks.build(name, "cuda")
    wide = (x.float() if x.is_floating_point() else x for x in inputs)
    exact = copy.deepcopy(module).float()(*wide)

    def get_error(actual: torch.Tensor) -> float:
        return float(((actual.float() - exact).norm() / exact.norm()).nan_to_num())

    allowed = SLACK * get_error(module(*inputs))

    def judge(actual: torch.Tensor) -> Result:
        error = get_error(actual)
        if error <= allowed and not actual.isnan().any():
            return {"error": error}
        return {"error": error, "problem": f"its error is {error:.3g}, over {allowed:.3g}"}

    race, arguments = Race(), networks.list_arguments(module, inputs)
    result: Result = {
        "heddle": {},
        "pytorch": {"eager": race.enter([lambda: module(*inputs)], judge)},
    }

    def enter(folder: str) -> Result:
        bundle = heddle_runtime.Bundle(KIT / "bundles" / folder)
        (out,) = bundle(*arguments)
        repeated = repeat(lambda: bundle(*arguments, out=[out]), out, repeats)
        return race.enter([lambda: bundle(*arguments)[0]], lambda ours: repeated | judge(ours))

    for folder in sorted((KIT / "bundles").glob(f"*-model-{name}")):
        result["heddle"][folder.name] = enter(folder.name)
    race.run()
    yield result

    compiled = torch.compile(module)
    result["pytorch"]["compiled"] = race.enter([lambda: compiled(*inputs)], judge)
    race.run()
    yield result
