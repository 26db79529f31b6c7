"""Scaled fp8, and narrow weights that are dequantised in registers."""

import re

import numpy as np
import pytest
from graph import Graph
from harness import heddle, knobs, verify
from layers import CHIPS, check, count_products, rotate, schedule
from test_launcher import save

SIZES = dict(m=21, n=40, k=96, g=3, l=32)
SMALL = knobs(tile_m=64, tile_n=64, warps=4)
FP8 = {"sm_80": "f8E4M3FN", "sm_90a": "f8E4M3FN", "gfx942": "f8E4M3FNUZ", "gfx950": "f8E5M2"}


def scaled(g, x, dims, most=1.0):
    scale = g.input(dims, x.element, g.rng.uniform(most / 2, most, g.shape(dims)))
    return g.apply("arith.mulf", x, scale)


def assert_one_matrix_kernel(graph, chip):
    report = verify(graph, "--schedule=auto", f"--target={chip}", *SMALL)
    assert report["max_error"] is not None and count_products(report) > 0
    program = schedule(graph, chip, *SMALL)
    assert program.launches == 1 and len(program.allocations) <= 1
    return report


@pytest.mark.parametrize(
    ("place", "chip"), rotate(["before", "after"] * 3) + [("before", "gfx950")]
)
@pytest.mark.parametrize("scales", [("", ""), ("m", "n")], ids=["per_tensor", "per_row"])
def test_scaled_fp8(place, scales, chip):
    g = Graph(**SIZES)
    factors = [g.input(dims, FP8[chip]) for dims in ("mk", "nk")]
    if place == "before":
        factors = [scaled(g, g.cast(x, "f32"), s) for x, s in zip(factors, scales, strict=True)]
    sums = g.contract(*factors, "mn")
    if place == "after":
        sums = scaled(g, scaled(g, sums, scales[0]), scales[1])
    check(g.returning(sums), chip)
    names = " ".join(assert_one_matrix_kernel(g, chip)["instructions"])
    assert chip == "sm_80" or any(x in names for x in ("e4m3", "fp8", "bf8", "f8f6f4")), names


@pytest.mark.parametrize("dims", ["k", "mk", "m"])
def test_only_a_scale_that_is_constant_along_k_moves(dims):
    g = Graph(**SIZES)
    a = scaled(g, g.cast(g.input("mk", "f8E4M3FN"), "f32"), dims)
    sums = g.contract(a, g.input("nk", "f8E4M3FN"), "mn", start=g.input("mn", "f32"))
    check(g.returning(sums), "sm_90a")


def test_a_scaled_tensor_times_itself():
    g = Graph(**SIZES | {"n": 21})
    a = scaled(g, g.cast(g.input("mk", "f8E4M3FN"), "f32"), "m")
    check(g.returning(g.contract(a, a.named("nk"), "mn"), g.contract(a, a, "m")), "sm_90a")


def weighted(element="i8", dims="nk", scale="n", zero=None, unsigned=False, inputs="f16", **graph):
    """With g in `dims`, K is g groups of l."""
    g = Graph(**SIZES | graph)
    x, weights = g.input("mk", inputs), g.cast(g.input(dims, element), inputs, unsigned)
    if zero is not None:
        weights = g.apply("arith.subf", weights, g.cast(g.input(zero, element), inputs, unsigned))
    if scale is not None:
        weights = scaled(g, weights, scale, 1 / 16)
    if "g" in dims:
        own = dims.replace("gl", "k")
        weights = g.reshape(weights, *(d.replace("k", "gl") for d in own), dims=own)
    return g.returning(g.contract(x, weights, "mn"))


WEIGHTS = {
    "unscaled": dict(scale=None),
    "per_channel": {},
    "zero_points": dict(zero="n", unsigned=True, dims="kn", k=77),
    "per_group": dict(dims="ngl", scale="ng", zero="ng"),
}
MORE_WEIGHTS = {
    "per_tensor": dict(scale="", zero=""),
    "short_groups": dict(dims="gln", scale="gn", g=7, l=12, k=84),
    "long_groups": dict(dims="gln", scale="gn", g=2, l=128, k=256),
    "bf16": dict(inputs="bf16", zero="n"),
    "dynamic": dict(dynamic="mnk", zero="n", k=77),
    "fp8": dict(element="f8E4M3FN"),
    "deep": dict(m=1, k=1100, zero="n"),
}


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("case", WEIGHTS)
def test_i8_weights(case, chip):
    graph = weighted(**WEIGHTS[case])
    check(graph, chip)
    assert_one_matrix_kernel(graph, chip)


@pytest.mark.parametrize(("case", "chip"), rotate(MORE_WEIGHTS))
def test_other_weights(case, chip):
    check(weighted(**MORE_WEIGHTS[case]), chip)


@pytest.mark.parametrize(("case", "chip"), rotate(WEIGHTS))
def test_i4_weights(case, chip):
    assert_one_matrix_kernel(weighted("i4", **WEIGHTS[case]), chip)


@pytest.mark.parametrize("chip", ["gfx950", "gfx1100", "sm_75"])
def test_other_chips(chip):
    check(weighted(zero="n"), chip)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("dims", ["njt", "tjn"], ids=["interleaved", "halves"])
def test_nibbles_packed_in_bytes(dims, chip):
    g = Graph(m=21, n=40, j=48, t=2, k=96)
    x, packed = g.input("mk"), g.input(dims.replace("t", ""), "i8")
    shift = g.apply("arith.muli", g.index("t", "i8"), 4)
    nibbles = g.apply("arith.andi", g.apply("arith.shrsi", packed, shift, dims=dims), 15)
    weights = scaled(g, g.apply("arith.subf", g.cast(nibbles, "f16"), 8), "n")
    groups, own = (("n", "jt"), "nk") if dims == "njt" else (("tj", "n"), "kn")
    g.returning(g.contract(x, g.reshape(weights, *groups, dims=own), "mn"))
    check(g, chip)
    assert_one_matrix_kernel(g, chip)


def test_a_division_past_the_end_of_k_adds_nothing():
    g = Graph(**SIZES | {"k": 45})
    scale = g.input("k", array=np.linspace(20, 40, 45))
    weights = g.apply("arith.divf", g.cast(g.input("nk", "i8"), "f16"), scale)
    check(g.returning(g.contract(g.input("mk"), weights, "mn")), "sm_80")


@pytest.mark.parametrize("chip", CHIPS)
def test_integers_with_zero_points_on_both_sides(chip):
    g = Graph(**SIZES | {"k": 45})
    a, b = (g.apply("arith.subi", g.cast(g.input(d, "i8"), "i32"), 7) for d in ("mk", "kn"))
    check(g.returning(g.contract(a, b, "mn", "i32")), chip)


@pytest.mark.parametrize("chip", ["sm_80", "gfx942"])
@pytest.mark.parametrize("dims", ["kn", "nk"])
@pytest.mark.parametrize("unsigned", [False, True])
def test_every_byte_is_converted_exactly(unsigned, dims, chip):
    g = Graph(m=32, k=32, n=64)
    weights = g.input(dims, "i8", (np.arange(2048) * 7 % 2039).reshape(g.shape(dims)))
    sums = g.contract(g.input("mk", array=np.eye(32)), g.cast(weights, "f16", unsigned), "mn")
    assert len(np.unique(weights.array)) == 256
    g.tolerance = 0
    assert "dequantized_" in check(g.returning(sums), chip)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("activations", ["i4", "f16"])
def test_i4_moves_in_runs_without_bank_conflicts(activations, chip):
    g = Graph(m=64, n=64, k=256)
    weights = g.cast(g.input("nk", "i4"), activations)
    g.returning(
        g.contract(
            g.input("mk", activations), weights, "mn", "i32" if "i" in activations else "f32"
        )
    )
    check(g, chip)
    report = verify(g, "--schedule=auto", f"--target={chip}")
    assert report["bank_conflicts"] == 0
    assert not [name for name in report["instructions"] if re.match(r"ld.(global|buffer).b8", name)]


@pytest.mark.parametrize(("is_fast", "total"), [("false", 2**14 + 896), ("true", 2**14)])
def test_hopper_promotes_its_short_sums_of_fp8(is_fast, total, tmp_path):
    """Beside 2^14, wgmma drops each product of 1. A promoted sum starts afresh every 128."""
    a = np.ones((64, 1024), "f4")
    a[:, 0] = 128
    g = Graph(m=64, n=64, k=1024)
    g.returning(g.contract(g.input("mk", "f8E4M3FN"), g.input("nk", "f8E4M3FN"), "mn"))
    flags = ["--schedule=matmul_wgmma", "--target=sm_90a", *SMALL, f"--set=fast_sums={is_fast}"]
    heddle("run", "-", *flags, *save(tmp_path, [a, a]), "--output-dir", tmp_path, stdin=str(g))
    assert (np.load(tmp_path / "result0.npy") == total).all()
    assert verify(g, *flags)["ok"]
