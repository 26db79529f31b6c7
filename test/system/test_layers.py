"""Exported and mixed layers, from the payload to a bundle."""

import json
import re
import shutil

import numpy as np
import pytest
from graph import Graph
from harness import ROOT, Matmul, execute, heddle, knobs, make_bundle
from layers import (
    CHIPS,
    assert_close,
    attention,
    causal,
    check,
    contraction,
    convolution,
    get_schedules,
    rotate,
    schedule,
)
from test_launcher import launch

EXPORTS = ROOT / "test/layers"
LAUNCHES = {
    "linear_gelu": 1,
    "linear_gelu_f32": 1,
    "gated_mlp": 3,
    "conv_bn_relu": 1,
    "conv_bn_relu_f32": 1,
    "strided_conv": 1,
    "attention": 1,
    "causal_attention": 1,
    "sdpa": 1,
    "self_attention": 3,
    "layer_norm_linear": 2,
}


def read_export(name):
    inputs = [f"--input={path}" for path in sorted((EXPORTS / name).glob("input*.npy"))]
    return (EXPORTS / name / "payload.mlir").read_text(), inputs


def assert_as_pytorch(name, folder):
    expected = np.load(EXPORTS / name / "expected.npy")
    assert_close(np.load(folder / "result0.npy"), expected, 1e-5 if "f32" in name else 4e-3)


def test_every_export_is_listed():
    assert {path.parent.name for path in EXPORTS.glob("*/payload.mlir")} == set(LAUNCHES)


BUNDLED = rotate(LAUNCHES)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("name", LAUNCHES)
def test_exports(name, chip, tmp_path):
    """The stand-in driver simulates too, so one chip of each export runs only as a bundle."""
    payload, inputs = read_export(name)
    program = schedule(payload, chip)
    assert 0 < program.launches <= LAUNCHES[name] and "warning" not in program.said
    assert "plain kernel" not in program.said
    if (name, chip) in BUNDLED:
        bundle = make_bundle(payload, tmp_path / "bundle", f"--target={chip}")
        (function,) = json.loads((bundle / "manifest.json").read_text())["functions"]
        assert len(function["launches"]) <= LAUNCHES[name]
        launch(bundle, *inputs, "--output-dir", tmp_path, bundles=tmp_path, chip=chip)
    else:
        heddle("run", "-", *inputs, "--output-dir", tmp_path, stdin=program.text)
    assert_as_pytorch(name, tmp_path)


def mixed():
    """A convolution's pixels attend to some keys, and a deep product follows."""
    g = convolution("conv_1d_nwc_wcf", pad=(1, 1), epilogue=True, n=1, w=33, f=32)
    g.sizes |= dict(k=20, e=32, j=8)
    scores = g.apply("arith.mulf", g.contract(g.results[0], g.input("kf"), "nqk"), 1 / 64)
    weights = g.cast(g.softmax(scores, "k"), "f16")
    values = g.cast(g.contract(weights, g.input("ke"), "nqe"), "f16")
    return g.returning(g.contract(values, g.input("qej"), "nj"))


@pytest.mark.parametrize("chip", CHIPS)
def test_each_layer_gets_its_own_schedule(chip):
    names = get_schedules(check(mixed(), chip))
    assert sorted(name.split("_")[0] for name in names) == ["conv", "decode", "gemv"]


def test_a_knob_goes_to_the_schedules_that_have_it():
    said = check(mixed(), "sm_80", *knobs(stages=3, parts=2, tile_k=32))
    assert [said.count(x) for x in ("stages=3", "parts=2", "tile_k=32")] == [3, 1, 2]
    done = heddle("apply", "-", "--schedule=auto", "--set=part=2", stdin=str(mixed()), status=1)
    assert "no knob 'part'" in done.stderr


REDUCTIONS = {"rows": "m", "columns": "n", "two_loops": "b", "everything": "", "transposed": "nb"}


@pytest.mark.parametrize("dynamic", ["", "bmn"])
@pytest.mark.parametrize(("case", "chip"), rotate(REDUCTIONS))
def test_other_reductions_are_shared_among_threads(case, chip, dynamic):
    g = Graph(dynamic, b=3, m=19, n=21)
    most = g.reduce("arith.maximumf", g.input("bmn", "f32"), REDUCTIONS[case], -np.inf)
    said = check(g.returning(g.apply("arith.mulf", most, 2)), chip)
    assert "remark" not in said and "_reduction for" in said


@pytest.mark.parametrize("container", ["tensor", "memref"])
def test_a_reduction_between_products(container):
    g = Graph(container=container, m=21, n=40, k=24)
    x = g.contract(g.input("mk"), g.input("kn"), "mn")
    x = g.cast(g.apply("arith.subf", x, g.reduce("arith.addf", x, "m")), "f16")
    assert "plain kernel" not in check(g.returning(g.contract(x, g.input("nk"), "mk")), "sm_80")


SMALL = knobs(tile_m=64, tile_n=32, warps=4)
FEW = dict(b=2, m=9, n=16, l=3, k=8)
KINDS = {
    "contraction": (contraction("bmlk,kln->mbn", epilogue=True, **FEW), SMALL),
    "convolution": (
        convolution("conv_2d_nhwc_hwcf", pad=(1, 1), epilogue=True, n=1, h=3, c=8),
        SMALL,
    ),
    "attention": (attention(mask=causal(), spelled=True, h=1, d=32, e=32), SMALL),
    "split": (
        contraction("mk,kn->mn", epilogue=True, m=5, n=16, k=1030),
        [*SMALL, *knobs(parts=3)],
    ),
    "atomic": (Matmul(5, 16, 1030), [*SMALL, *knobs(parts=3, atomic="true")]),
    "mixed": (mixed(), []),
}


@pytest.mark.parametrize(("kind", "chip"), rotate(list(KINDS)[:-1], ["sm_80", "gfx942"]))
def test_every_step_keeps_the_result(kind, chip):
    payload, flags = KINDS[kind]
    flags = ["--schedule=auto", f"--target={chip}", "--each-step", *flags]
    said = heddle("verify", "-", *flags, stdin=str(payload)).stderr
    notes = re.findall(r"note: (\w+)", said)
    assert len(notes) > 8 and set(notes) == {"ok"}, said


@pytest.mark.parametrize(
    ("kind", "chip"), rotate(KINDS) + rotate(list(KINDS)[:3], CHIPS[1:] + CHIPS[:1])
)
def test_upstream_and_the_assembler_take_the_result(kind, chip, tmp_path):
    payload, flags = KINDS[kind]
    text = schedule(payload, chip, *flags).text
    execute([shutil.which("mlir-opt-22") or "mlir-opt"], stdin=text)
    heddle("apply", "-", "--emit=bin", "-o", tmp_path / "binary", stdin=text)
    assert (tmp_path / "binary").read_bytes().startswith(b"\x7fELF")
