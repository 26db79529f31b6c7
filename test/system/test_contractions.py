"""Batched and general contractions are one kernel, on the matrix units."""

import pytest
from graph import Graph
from harness import knobs, verify
from layers import CHIPS, check, contraction, count_products, rotate, schedule

SIZES = dict(a=2, b=3, m=21, i=3, n=40, j=2, k=24, l=3)
SMALL = knobs(tile_m=64, tile_n=64)
FORMULAS = {
    "batch": "bmk,bkn->bmn",
    "two_batches": "abmk,abnk->abmn",
    "inner_batch": "mbk,kbn->mbn",
    "last_batch": "mkb,knb->mnb",
    "shared_rhs": "bmk,kn->bmn",
    "shared_lhs": "mk,bkn->bmn",
    "crossed_batches": "amk,bkn->abmn",
    "rows_apart": "mki,kn->imn",
    "rows_swapped": "imk,kn->min",
    "columns": "mk,kjn->mjn",
    "columns_apart": "mk,jkn->jmn",
    "depths": "mlk,lkn->mn",
    "depths_apart": "lmk,nlk->mn",
    "depths_swapped": "mkl,lkn->mn",
    "everything": "bilmk,jbkln->bmjin",
    "depth_of_one_side": "mlk,kn->mn",
    "matrix_vector": "bmk,bk->bm",
    "dot": "lk,lk->",
}


@pytest.mark.parametrize(("name", "chip"), rotate(FORMULAS, CHIPS[1:] + CHIPS[:1]))
def test_formulas(name, chip):
    check(contraction(FORMULAS[name], **SIZES), chip, *SMALL)


@pytest.mark.parametrize(("name", "chip"), rotate(list(FORMULAS)[:-1]))
def test_an_epilogue_on_memrefs_is_fused(name, chip):
    graph = contraction(FORMULAS[name], epilogue=True, container="memref", **SIZES)
    check(graph, chip, *SMALL)
    program = schedule(graph, chip, *SMALL)
    assert (program.launches, program.allocations) == (1, [])


@pytest.mark.parametrize(("name", "chip"), rotate(list(FORMULAS)[:-1], CHIPS[2:] + CHIPS[:2]))
def test_dynamic_sizes(name, chip):
    check(contraction(FORMULAS[name], epilogue=True, dynamic="".join(SIZES), **SIZES), chip, *SMALL)


@pytest.mark.parametrize("empty", "bmlk")
def test_empty_sizes(empty):
    graph = contraction("bmlk,klbn->mbn", dynamic="bmlk", **SIZES | {empty: 0})
    check(graph, "sm_80", *SMALL)


@pytest.mark.parametrize("ones", ["b", "m", "l", "k", "lk", "im", "bimjnlk"])
def test_sizes_of_one(ones):
    sizes = SIZES | dict.fromkeys(ones, 1)
    check(contraction(FORMULAS["everything"], epilogue=True, **sizes), "sm_80", *SMALL)


NAMED = {"batch_matmul": "bmk,bkn->bmn", "batch_reduce_matmul": "bmk,bkn->mn"}


@pytest.mark.parametrize(
    ("named", "chip"),
    [
        *((named, chip) for named in NAMED for chip in CHIPS),
        ("batch_matmul", "sm_75"),
        ("batch_reduce_matmul", "gfx950"),
        ("batch_matmul", "gfx1100"),
    ],
)
def test_named_ops_use_the_matrix_units(named, chip):
    graph = contraction(NAMED[named], named=named, **SIZES)
    assert count_products(verify(graph, "--schedule=auto", f"--target={chip}")) > 0


@pytest.mark.parametrize(
    ("inputs", "acc", "chip"),
    [
        ("bf16", "f32", "sm_90a"),
        ("i8", "i32", "sm_80"),
        ("f32", "f32", "gfx942"),
        ("f64", "f64", "sm_80"),
    ],
)
def test_types(inputs, acc, chip):
    check(contraction(FORMULAS["everything"], inputs, acc, **SIZES), chip)


@pytest.mark.parametrize("chip", CHIPS)
def test_transposes_broadcasts_and_reshapes_fold(chip):
    g = Graph(**SIZES)
    a = g.reshape(g.arrange(g.input("ambk"), "abmk"), "ab", "m", "k", dims="cmk")
    b = g.reshape(g.arrange(g.input("nk"), "abkn"), "ab", "k", "n", dims="ckn")
    sums = g.reshape(g.contract(a, b, "cmn", named="batch_matmul"), "ab", "m", "n", dims="abmn")
    g.returning(g.arrange(g.bias_relu(sums, "b"), "ambn"))
    check(g, chip)
    assert schedule(g, chip).launches == 1


def test_an_epilogue_sees_the_indices_of_merged_loops():
    g = Graph(**SIZES)
    sums = g.contract(g.input("imk"), g.input("kjn"), "mijn")
    for dim in "imjn":
        sums = g.apply("arith.subf", g.apply("arith.mulf", sums, 2), g.cast(g.index(dim), "f32"))
    check(g.returning(sums), "sm_80")


def test_sums_that_are_also_returned_are_stored():
    g = Graph(**SIZES)
    sums = g.contract(g.input("imk"), g.input("kn"), "min", start=g.input("min", "f32"))
    check(g.returning(sums, g.arrange(g.bias_relu(sums, "i"), "nim")), "gfx942")


def test_one_tensor_as_both_factors():
    g = Graph(**SIZES | {"n": 21})
    x = g.input("lmk")
    check(g.returning(g.contract(x, x.named("lnk"), "mn")), "sm_80")


@pytest.mark.parametrize(("lhs", "rhs"), [("m", "kn"), ("k", "kn"), ("m", "n")])
def test_a_broadcast_factor(lhs, rhs):
    g = Graph(m=9, n=5, k=17)
    a, b = g.arrange(g.input(lhs), "mk"), g.arrange(g.input(rhs), "kn")
    check(g.returning(g.contract(a, b, "mn")), "sm_80", *SMALL)


def test_two_products_share_an_epilogue():
    g = Graph(**SIZES)
    x = g.input("imk")
    gate, up = (g.contract(x, g.input("nk"), dims) for dims in ("min", "imn"))
    check(g.returning(g.apply("arith.mulf", g.apply("math.tanh", gate), up)), "sm_80")


def test_a_product_adds_to_another():
    g = Graph(**SIZES)
    first = g.contract(g.input("imk"), g.input("nk"), "min")
    check(g.returning(g.contract(g.input("mlik"), g.input("nlk"), "min", start=first)), "sm_80")
