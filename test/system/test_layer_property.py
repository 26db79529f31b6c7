"""Random layers agree with NumPy.

HEDDLE_PROPERTY_SEEDS=START:STOP picks other seeds.
"""

import os
import random

import pytest
from graph import Graph
from harness import knobs
from layers import (
    CHIPS,
    CONVOLUTIONS,
    attention,
    causal,
    check,
    check_bundle,
    contraction,
    convolution,
)

SEEDS = range(*map(int, os.environ.get("HEDDLE_PROPERTY_SEEDS", "0:6").split(":")))


def shuffled(rng, letters):
    return "".join(rng.sample(letters, len(letters)))


def some(rng, letters, chance=0.5):
    return "".join(letter for letter in letters if rng.random() < chance)


def draw_contraction(rng):
    batch, rows = some(rng, "ab"), "m" + some(rng, "i")
    columns, depth = "n" + some(rng, "j"), "k" + some(rng, "l")
    sizes = {d: rng.choice([1, 2, 3]) for d in "abijl"}
    sizes |= {d: rng.choice([1, 7, 8, 16, 33, 40]) for d in "mnk"}
    operands = (batch + rows + depth, batch + depth + columns, batch + rows + columns)
    graph = contraction(
        "{},{}->{}".format(*(shuffled(rng, x) for x in operands)),
        rng.choice(["f16", "f16", "bf16", "f32"]),
        epilogue=rng.random() < 0.5,
        container=rng.choice(["tensor", "memref"]),
        dynamic=some(rng, sizes, rng.choice([0, 0.5])),
        **sizes,
    )
    return graph, knobs(tile_m=64, tile_n=64)


def draw_convolution(rng):
    dilation, taps = rng.choice([1, 1, 2]), {d: rng.randint(1, 3) for d in "trs"}
    image = {
        dim: (taps[tap] - 1) * dilation + rng.randint(1, most)
        for dim, tap, most in (("d", "t", 2), ("h", "r", 6), ("w", "s", 12))
    }
    graph = convolution(
        rng.choice(list(CONVOLUTIONS)),
        stride=rng.randint(1, 3),
        dilation=dilation,
        pad=rng.choice([None, (rng.randint(0, 2), rng.randint(0, 2))]),
        inputs=rng.choice(["f16", "f16", "bf16", "f32"]),
        epilogue=rng.random() < 0.5,
        dynamic=some(rng, "nhw", rng.choice([0, 0.5])),
        n=rng.randint(1, 2),
        g=rng.randint(1, 2),
        c=rng.choice([1, 3, 4, 8, 12, 32]),
        f=rng.choice([1, 7, 16, 40]),
        **taps | image,
    )
    return graph, []


def draw_attention(rng, tiles=((16, 1), (32, 1), (32, 2), (64, 2), (64, 4), (96, 2))):
    heads = some(rng, "bh")
    shared = some(rng, heads, 0.7)
    operands = (heads + "qd", shared + "kd", shared + "ke", heads + "qe")
    graph = attention(
        "{},{},{}->{}".format(*(shuffled(rng, x) if rng.random() < 0.3 else x for x in operands)),
        rng.choice(["f16", "bf16"]),
        mask=rng.choice([None, causal(rng.randint(0, 40))]),
        spelled=rng.random() < 0.5,
        dynamic=some(rng, "bhqk", rng.choice([0, 0.5])),
        q=rng.choice([1, 16, 37, 64]),
        k=rng.choice([1, 5, 32, 65, 100]),
        d=rng.choice([8, 20, 64, 80]),
        e=rng.choice([7, 32, 64]),
    )
    tile_m, warps = rng.choice(tiles)
    tile_n, stages = rng.choice([16, 32, 48, 64]), rng.randint(1, 3)
    return graph, knobs(tile_m=tile_m, tile_n=tile_n, warps=warps, stages=stages)


def draw_split(rng):
    sizes = dict(m=rng.choice([1, 16, 19]), n=rng.choice([1, 24, 67]), k=rng.randint(1024, 1300))
    formula = "{},{}->{}".format(*(shuffled(rng, x) for x in ("mk", "kn", "mn")))
    settings = knobs(parts=rng.choice([0, 2, 3, 8]), atomic=rng.choice(["false", "true"]))
    return contraction(formula, epilogue=rng.random() < 0.5, **sizes), settings


def draw_model(rng):
    """A few ops, each on the last value and perhaps on an earlier one."""
    g = Graph(some(rng, "b", 0.3), b=2, m=rng.choice([1, 12]), n=12, k=rng.choice([5, 12]))
    values = [g.input("bmk", "f32")]
    for _ in range(rng.randint(3, 7)):
        x = values[-1] if rng.random() < 0.7 else rng.choice(values)
        dim, (other,) = rng.choice(x.dims.replace("b", "")), set("mnk") - set(x.dims)
        match rng.choice(["product", "product", "transpose", "softmax", "centre", "add", "tanh"]):
            case "product":
                weights = g.input(shuffled(rng, dim + other + some(rng, "b")), "f32")
                x = g.contract(x, weights, x.dims.replace(dim, other))
            case "transpose":
                x = g.arrange(x, shuffled(rng, x.dims))
            case "softmax":
                x = g.softmax(x, dim, spelled=rng.random() < 0.5)
            case "centre":
                x = g.apply("arith.subf", x, g.reduce("arith.maxnumf", x, "b" + dim, 0))
            case "add":
                alike = [y for y in values if set(y.dims) == set(x.dims)]
                x = g.apply("arith.addf", x, rng.choice(alike))
            case "tanh":
                x = g.apply("math.tanh", x)
        values.append(x)
    g.tolerance = 1e-3
    return g.returning(values[-1], *rng.sample(values[1:-1], rng.randint(0, 1))), []


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "draw", [draw_contraction, draw_convolution, draw_attention, draw_split, draw_model]
)
def test_random_layer(draw, seed):
    graph, settings = draw(random.Random(seed))
    chip = CHIPS[seed % len(CHIPS)]
    if draw is draw_attention and chip == "sm_90a":
        settings.append("--schedule=attention_mma_sync")
    check(graph, chip, *settings)
    check_bundle(graph, chip, *settings)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_attention_by_warpgroups(seed):
    graph, settings = draw_attention(random.Random(seed), [(64, 4), (128, 4), (128, 8)])
    check(graph, "sm_90a", "--schedule=attention_wgmma", *settings)
