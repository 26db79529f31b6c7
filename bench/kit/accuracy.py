"""The largest error of each maths function, ours and PyTorch's, in units of the last place."""

import math
from collections.abc import Iterator

import heddle_runtime
import torch
from cases import KIT
from functions import BUNDLE, FUNCTIONS
from processes import Result

CHUNK = 1 << 26
# How many units further off than the vendor's library a function may be.
SLACK = 1
# Within this many, any is fine: a PyTorch may have a better library than the vendor's.
GOOD = 3


def find_error(actual: torch.Tensor, exact: torch.Tensor) -> float:
    """An infinity counts as the first number past the range, and a wrong NaN as endless."""
    limit = 2.0**128
    exact = exact.clamp(-limit, limit)
    unit = exact.abs().clamp_(2.0**-126, limit / 2).log2_().floor_().sub_(23).exp2_()
    errors = actual.double().clamp_(-limit, limit).sub_(exact).abs_().div_(unit)
    errors[actual.isnan() & exact.isnan()] = 0
    return float(errors.nan_to_num_(math.inf).max())


def measure(step: int) -> Iterator[Result]:
    """Takes every `step`th pattern of bits."""
    bundle = heddle_runtime.Bundle(KIT / "bundles" / BUNDLE)
    errors = {name: {"heddle": 0.0, "pytorch": 0.0} for name in FUNCTIONS}
    for first in range(-(2**31), 2**31, CHUNK * step):
        bits = torch.arange(first, min(first + CHUNK * step, 2**31), step, device="cuda")
        x = bits.to(torch.int32).view(torch.float32)
        for (name, (_, function)), ours in zip(FUNCTIONS.items(), bundle(x), strict=True):
            exact = function(x.double())
            for side, actual in (("heddle", ours), ("pytorch", function(x))):
                errors[name][side] = max(errors[name][side], find_error(actual, exact))
    worse = [
        name
        for name, error in errors.items()
        if error["heddle"] > max(error["pytorch"] + SLACK, GOOD)
    ]
    problem = {"problem": f"less accurate than PyTorch: {', '.join(worse)}"} if worse else {}
    yield {"units": errors, **problem}
