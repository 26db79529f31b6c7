"""erf and tanh are Heddle's own expansions, and are held to a few units of the last place."""

import math

import numpy as np
import pytest
from graph import Graph
from harness import heddle

EXACT = {"erf": np.vectorize(math.erf), "tanh": np.tanh}
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e30, -1e30, 0.625, 1, 4, 10]


@pytest.mark.parametrize("chip", ["sm_80", "gfx942"])
@pytest.mark.parametrize("element", ["f32", "f16"])
@pytest.mark.parametrize("function", EXACT)
def test_accuracy(function, element, chip, tmp_path):
    numbers = np.concatenate([np.linspace(-11, 11, 20001), np.logspace(-30, 0, 500), SPECIAL])
    g = Graph(n=len(numbers))
    with np.errstate(over="ignore"):
        x = g.input("n", element, numbers)
    body = [f"%y = math.{function} %x0 : {element}"]
    exact = EXACT[function](x.array.astype("f8"))
    g.returning(g.generic([x], g.empty("n", element), body, exact))
    np.save(tmp_path / "x.npy", x.array)
    flags = [f"--target={chip}", f"--input={tmp_path}/x.npy", f"--output-dir={tmp_path}"]
    heddle("run", "-", "--schedule=auto", *flags, stdin=str(g))

    y, is_number = np.load(tmp_path / "result0.npy"), ~np.isnan(exact)
    assert np.array_equal(np.isnan(y), ~is_number)
    y, exact = y[is_number], exact[is_number]
    assert np.array_equal(np.signbit(y), np.signbit(exact))
    assert np.max(np.abs(y - exact) / np.spacing(np.abs(exact).astype(y.dtype))) <= 2
