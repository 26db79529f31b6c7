"""Skinny products share K among blocks."""

import re

import pytest
from graph import Graph
from harness import Matmul, count, knobs, verify
from layers import CHIPS, check, contraction, convolution, get_schedules, rotate, schedule

MATMUL = "mk,kn->mn"
SKINNY = dict(m=5, n=72, k=1024)


def count_atomics(report):
    return sum(n for name, n in report["instructions"].items() if re.search(r"atom|^red\.", name))


# Both of NVIDIA's chips take one schedule.
@pytest.mark.parametrize(
    ("k", "chip"), [(1024, "sm_80"), (1031, "sm_90a"), (1024, "gfx942"), (1031, "gfx942")]
)
@pytest.mark.parametrize("atomic", ["false", "true"])
def test_atomics_only_on_request(k, atomic, chip):
    flags = ["--schedule=auto", f"--target={chip}", *knobs(atomic=atomic)]
    report = verify(Matmul(5, 72, k), *flags)
    assert report["max_error"] is not None and report["blocks_run"] >= 16
    assert (count_atomics(report) > 0) == (atomic == "true")


CASES = {
    "epilogue": dict(formula=MATMUL, epilogue=True),
    "memrefs": dict(formula=MATMUL, epilogue=True, container="memref"),
    "transposed": dict(formula="km,nk->nm", k=1100),
    "batched": dict(formula="bmk,bkn->bmn", b=2, epilogue=True),
    "two_rows": dict(formula="bmk,kn->bmn", b=2, epilogue=True),
    "two_depths": dict(formula="mlk,lkn->mn", l=3, k=350),
    "i8": dict(formula=MATMUL, inputs="i8", acc="i32", k=1090),
    "f64": dict(formula=MATMUL, inputs="f64", acc="f64"),
    "dot": dict(formula="k,k->", k=1500),
    "matrix_vector": dict(formula="mk,k->m"),
}


@pytest.mark.parametrize("atomic", ["false", "true"])
@pytest.mark.parametrize(("case", "chip"), rotate(CASES, CHIPS[::-1]))
def test_forms(case, chip, atomic):
    check(contraction(**SKINNY | CASES[case]), chip, *knobs(atomic=atomic, parts=3))


def test_auto_takes_depths_that_no_strides_merge():
    check(contraction("lmk,nlk->mn", **SKINNY | dict(l=3, k=350)), "gfx942")


@pytest.mark.parametrize("parts", [1, 2, 6, 64])
def test_parts(parts):
    graph = contraction(MATMUL, epilogue=True, **SKINNY | {"k": 1160})
    check(graph, "sm_80", *knobs(parts=parts))
    assert schedule(graph, "sm_80", *knobs(parts=parts)).launches == min(parts, 2)


@pytest.mark.parametrize("chip", CHIPS)
def test_a_short_k_is_one_kernel(chip):
    program = schedule(contraction(MATMUL, epilogue=True, m=16, n=64, k=1023), chip)
    assert program.launches == 1 and not program.schedules[0].startswith("split_k")


@pytest.mark.parametrize(
    ("chip", "multiprocessors"), [("sm_80", 108), ("sm_90a", 132), ("gfx942", 304)]
)
def test_every_multiprocessor_gets_a_block(chip, multiprocessors):
    assert max(schedule(Matmul(16, 2048, 8192), chip).blocks) >= multiprocessors


def test_a_dynamic_batch_of_rows_is_split_on_request():
    graph = contraction(MATMUL, dynamic="mn", epilogue=True, **SKINNY)
    check(graph, "sm_80", "--schedule=split_k_mma_sync", *knobs(parts=3))


@pytest.mark.parametrize("dynamic", ["m", "k"])
def test_auto_takes_dynamic_sizes(dynamic):
    check(contraction(MATMUL, dynamic=dynamic, **SKINNY), "sm_80")


@pytest.mark.parametrize("taps", [1, 3])
def test_auto_takes_a_deep_convolution(taps):
    form = dict(n=1, h=3, w=3, c=1024 // taps**2 + 7, f=8, r=taps, s=taps, epilogue=True)
    check(convolution("conv_2d_nhwc_hwcf", **form), "sm_80")


@pytest.mark.parametrize("atomic", ["false", "true"])
def test_a_chain_of_split_products(atomic):
    g = Graph(m=3, k=1024, n=1024, f=8)
    hidden = g.cast(g.contract(g.input("mf"), g.input("fk"), "mk"), "f16")
    first = g.contract(hidden, g.input("kf"), "mf")
    g.returning(g.contract(g.input("mn"), g.input("nf"), "mf", start=first))
    said = check(g, "sm_80", *knobs(atomic=atomic, parts=2))
    assert get_schedules(said) == ["matmul_mma_sync", "split_k_mma_sync"]


def test_gfx950():
    report = verify(
        Matmul(16, 40, 1100, fill=True, epilogue="f16"), "--schedule=auto", "--target=gfx950"
    )
    assert count(report, "v_mfma") > 0 and report["blocks_run"] > 2
