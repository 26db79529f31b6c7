"""Attention is one kernel, and is checked against NumPy, since verify shares our softmax."""

import functools
import itertools

import numpy as np
import pytest
from graph import Graph
from harness import count, heddle, knobs, verify
from layers import attention, causal, check, count_products, rotate, run, schedule

SMALL = knobs(tile_m=32, tile_n=32, warps=1)
WGMMA = ["--schedule=attention_wgmma", *knobs(tile_m=64, tile_n=32, warps=4)]
# A kernel's code grows with its heads, so they are short where they are not the point.
SHORT = dict(d=32, e=32)


def assert_fused(graph, chip, *flags):
    program = schedule(graph, chip, *flags)
    assert "left on the host" not in program.said, program.said
    run(graph, program.text)
    assert program.launches == 1, program.said
    assert len(program.allocations) <= 1
    return program


def additive(dims):
    return lambda g, scores: g.apply("arith.addf", scores, g.input(dims, "f32"))


def given(hide):
    """A mask that is an input, with minus infinity where `hide` holds of the query and the key."""

    def mask(g, scores):
        array = np.where(hide(*np.indices(g.shape("qk"))), -np.inf, 0)
        return g.apply("arith.addf", scores, g.input("qk", "f32", array))

    return mask


def boolean(g, scores):
    is_seen = g.input("hk", "i1", g.rng.random(g.shape("hk")) < 0.7)
    return g.apply("arith.select", is_seen, scores, -np.inf)


def capped(g, scores):
    return g.apply("arith.mulf", g.apply("math.tanh", scores), 5)


CASES = {
    "spelled_out": dict(spelled=True),
    "head_128": dict(d=128, e=128, mask=causal()),
    "bf16_head_80": dict(inputs="bf16", d=80, e=80),
    "dynamic": dict(dynamic="hqk", mask=causal()),
}
MORE_CASES = {
    "odd_heads": dict(d=13, e=5),
    "unlike_heads": dict(d=128, e=32),
    "more_queries": dict(q=150, k=9, h=1),
    "one_query": dict(q=1),
    "one_key": dict(k=1),
    "one_key_spelled_out": dict(k=1, spelled=True),
    "one_head_spelled_out": dict(h=1, q=1, spelled=True),
    "no_query_loop": dict(formula="hd,hkd,hke->he"),
    "no_heads": dict(formula="qd,kd,ke->qe"),
    "heads_inside": dict(formula="bqhd,bkhd,bkhe->bqhe", mask=causal()),
    "transposed": dict(formula="hdq,hdk,hek->heq"),
    "grouped_query": dict(formula="hgqd,hkd,hke->hgqe", mask=causal()),
    "more_groups_than_queries": dict(formula="gqd,kd,ke->gqe", g=5, q=3, mask=causal(1)),
    "multi_query": dict(formula="hqd,kd,ke->hqe"),
    "f32": dict(inputs="f32", mask=causal(), h=1),
    "f64": dict(inputs="f64", d=16, e=16),
    "memrefs": dict(container="memref", inputs="f32", mask=additive("qk"), h=1),
    "dynamic_spelled_out": dict(dynamic="hqk", spelled=True),
    "no_keys": dict(dynamic="k", k=0),
    "no_queries": dict(dynamic="q", q=0),
    "bias": dict(mask=additive("hqk")),
    "bias_of_keys": dict(mask=additive("k")),
    "transposed_bias": dict(mask=additive("kq")),
    "boolean_mask": dict(mask=boolean),
    "capped_scores": dict(mask=capped),
    "first_tile_hidden": dict(mask=given(lambda q, k: k < 70)),
    "hidden_rows_are_nan": dict(mask=given(lambda q, k: q % 5 == 0)),
    "rows_before_the_first_key_are_nan": dict(mask=causal(-3)),
    "large_scores": dict(mask=lambda g, scores: g.apply("arith.mulf", scores, 100)),
}


# For so few queries, sm_90a takes the schedule of sm_80.
@pytest.mark.parametrize(
    ("case", "chip"), [*itertools.product(CASES, ["sm_80", "gfx942"]), ("spelled_out", "sm_90a")]
)
def test_one_kernel(case, chip):
    assert_fused(attention(**CASES[case]), chip)


@pytest.mark.parametrize(("case", "chip"), rotate(MORE_CASES))
def test_forms(case, chip):
    is_wide = MORE_CASES[case].get("inputs") in ("f32", "f64")
    flags = WGMMA if chip == "sm_90a" and not is_wide else SMALL
    assert_fused(attention(**SHORT | MORE_CASES[case]), chip, *flags)


@pytest.mark.parametrize("case", [*CASES, "odd_heads", "transposed", "bias", "capped_scores"])
def test_hopper_takes_many_queries_to_wgmma(case, tmp_path):
    graph = attention(**dict(q=150, k=270, h=1) | (CASES | MORE_CASES)[case])
    program = assert_fused(graph, "sm_90a")
    assert program.schedules == ["attention_wgmma" + "_pingpong" * (case == "dynamic")]
    assert "wgmma.mma_async" in program.text and "mma.sync" not in program.text
    # This fails if ptxas serialises the products.
    heddle("apply", "-", "--emit=bin", "-o", tmp_path / "bin", stdin=program.text)


def test_wgmma_takes_any_dynamic_sizes():
    report = verify(attention(**SHORT | CASES["dynamic"]), "--target=sm_90a", *WGMMA)
    assert count(report, "wgmma.mma_async") > count(report, "mma.sync") == 0


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("inputs", "size", "scale"),
    [("f16", 2**14, 1), ("f16", 2**14, 100), ("bf16", 2**40, 1), ("bf16", 2**58, 100)],
)
def test_huge_scores_neither_overflow_nor_vanish(inputs, size, scale, sign):
    g = Graph(q=20, k=70, d=1, e=8)
    query = g.input("qd", inputs, size * (1 + np.arange(20)[:, None] / 32))
    key = g.input("kd", inputs, sign * size * (1 + g.rng.permutation(70)[:, None] / 128))
    scores = g.apply("arith.mulf", g.contract(query, key, "qk"), 0.3 * scale)
    weights = g.cast(g.softmax(scores, "k"), inputs)
    assert_fused(g.returning(g.contract(weights, g.input("ke", inputs), "qe")), "sm_80", *SMALL)


def test_a_finite_mask_may_hide_a_whole_row():
    def mask(g, scores):
        array = np.where(np.indices(g.shape("qk"))[0] % 3, 0, np.finfo("f4").min)
        return g.apply("arith.addf", scores, g.input("qk", "f32", array))

    assert_fused(attention(mask=mask, h=1, **SHORT), "sm_80", *SMALL)


@pytest.mark.parametrize(
    ("form", "loops"), [(dict(k=64), 1), (dict(k=75), 2), (dict(k=64, mask=causal()), 2)]
)
def test_only_masked_tiles_get_a_second_loop(form, loops):
    assert schedule(attention(**form), "sm_80", *SMALL).text.count("scf.for ") == loops


@pytest.mark.parametrize("chip", ["gfx950", "gfx1100", "sm_75"])
def test_other_chips(chip):
    assert_fused(attention(mask=causal(), h=1), chip)


def test_the_widest_head():
    assert_fused(attention(d=256, e=256, h=1), "sm_80")


def seen_if_behind(g, scores):
    is_seen = g.apply("sge", g.index("q", "i32"), g.index("k", "i32"))
    return g.apply("arith.select", is_seen, scores, -np.inf)


def triu(g, scores):
    distance = g.apply("arith.subi", g.index("k"), g.index("q"))
    return g.apply("arith.select", g.apply("sge", distance, 1), -np.inf, scores)


def negated(g, scores):
    is_hidden = g.apply("arith.xori", g.apply("sle", g.index("k"), g.index("q")), 1)
    return g.apply("arith.select", is_hidden, -np.inf, scores)


def added(g, scores):
    return g.apply("arith.addf", scores, causal()(g, g.fill("qk", "f32")))


def scaled_after(g, scores):
    return g.apply("arith.mulf", causal()(g, scores), 0.5)


CAUSAL = {
    "greater": causal(),
    "unsigned": causal(predicate="ugt"),
    "at_least_the_next": causal(1, "sge"),
    "seen_if_behind": seen_if_behind,
    "triu": triu,
    "negated": negated,
    "added": added,
    "scaled_after": scaled_after,
}


def three_tiles_square(mask, chip):
    flags = knobs(tile_m=64, tile_n=64, warps=4 if chip == "sm_90a" else 2)
    return attention(h=1, q=192, k=192, mask=mask, **SHORT), flags


@functools.cache
def count_tile_products(mask, chip):
    graph, flags = three_tiles_square(mask, chip)
    return count_products(verify(graph, "--schedule=auto", f"--target={chip}", *flags))


@pytest.mark.parametrize(("spelling", "chip"), rotate(CAUSAL))
def test_a_causal_mask_skips_tiles(spelling, chip):
    graph, flags = three_tiles_square(CAUSAL[spelling], chip)
    check(graph, chip, *flags)
    masked, whole = (count_tile_products(mask, chip) for mask in (CAUSAL[spelling], None))
    assert masked * 9 == whole * 6 > 0


def window(g, scores):
    is_old = g.apply("slt", g.index("k"), g.apply("arith.subi", g.index("q"), 20))
    return g.apply("arith.select", is_old, -np.inf, causal()(g, scores))


def by_head(g, scores):
    is_hidden = g.apply("sgt", g.index("k"), g.apply("arith.addi", g.index("q"), g.index("h")))
    return g.apply("arith.select", is_hidden, -np.inf, scores)


def with_a_prefix(g, scores):
    is_hidden = g.apply("sgt", g.index("k"), g.index("q"))
    is_hidden = g.apply("arith.andi", is_hidden, g.apply("sge", g.index("k"), 50))
    return g.apply("arith.select", is_hidden, -np.inf, scores)


LIKE_CAUSAL = {
    "one_ahead": causal(1),
    "far_ahead": causal(33),
    "far_behind": causal(-40),
    "reversed": causal(predicate="slt"),
    "finite": causal(hidden=-1.0),
    "wraps_unsigned": causal(-3, "ugt"),
    "wraps_in_i8": causal(100, element="i8"),
    "wraps_in_i32": causal(2**31 - 20, "sle", "i32"),
    "window": window,
    "by_head": by_head,
    "with_a_prefix": with_a_prefix,
    "capped_after": lambda g, scores: capped(g, causal()(g, scores)),
    "clamped_after": lambda g, scores: g.apply("arith.maximumf", causal()(g, scores), -1),
}


@pytest.mark.parametrize("mask", LIKE_CAUSAL)
def test_no_tile_that_counts_is_skipped(mask):
    check(attention(q=70, mask=LIKE_CAUSAL[mask], **SHORT), "sm_80", *SMALL)


def almost_softmax(shift="q", total="q", start=0, least=-np.inf, function="math.exp"):
    def weigh(g, x):
        most = g.reduce("arith.maximumf", x, "hq", least).named("h" + shift)
        weights = g.apply(function, g.apply("arith.subf", x, most))
        return g.apply("arith.divf", weights, g.reduce("arith.addf", weights, "h" + total, start))

    return weigh


LIKE_ATTENTION = {
    "sum_starts_at_one": almost_softmax(start=1),
    "maximum_starts_at_zero": almost_softmax(least=0),
    "shifted_by_another_row": almost_softmax(shift="k"),
    "divided_by_columns": almost_softmax(total="k"),
    "another_function": almost_softmax(function="math.tanh"),
    "along_the_queries": lambda g, x: g.softmax(x, "q"),
    "along_the_queries_spelled_out": lambda g, x: g.softmax(x, "q", spelled=True),
    "along_the_heads": lambda g, x: g.softmax(x, "h"),
    "weights_transposed": lambda g, x: g.softmax(x, "k").named("hkq"),
    "dropout": lambda g, x: g.apply("arith.mulf", g.softmax(x, "k"), g.input("hqk", "f32")),
    "twice": lambda g, x: g.softmax(g.softmax(x, "k"), "k"),
}


@pytest.mark.parametrize("case", LIKE_ATTENTION)
def test_look_alikes_keep_their_meaning(case):
    check(attention(weigh=LIKE_ATTENTION[case], q=24, k=24, d=16, e=16), "sm_80")


@pytest.mark.parametrize("kept", ["scores", "weights"])
def test_scores_or_weights_may_be_returned(kept):
    values = {}

    def weigh(g, scores):
        values.update(scores=scores, weights=g.softmax(scores, "k", spelled=True))
        return values["weights"]

    graph = attention(weigh=weigh, **SHORT)
    check(graph.returning(*graph.results, values[kept]), "sm_80")


@pytest.mark.parametrize("form", [dict(d=264, e=16), dict(dynamic="de")], ids=["wide", "dynamic"])
def test_other_heads_get_several_kernels(form):
    assert "this attention is not one kernel" in check(attention(h=1, **form), "sm_80")


def test_a_matmul_schedule_takes_both_products():
    check(attention(h=1), "sm_80", "--schedule=matmul_mma_sync")


def test_an_epilogue_is_fused():
    g = attention(**SHORT)
    assert_fused(g.returning(g.arrange(g.bias_relu(g.results[0], "e"), "qhe")), "sm_80")


def test_one_attention_feeds_another():
    g = attention(**SHORT)
    scores = g.contract(g.results[0], g.input("hke"), "hqk")
    weights = g.cast(g.softmax(scores, "k"), "f16")
    g.returning(g.contract(weights, g.input("hkd"), "hqd"))
    g.tolerance = 2e-2
    check(g, "sm_80")


def test_a_chain_of_softmaxes_shares_its_middle_product():
    g = attention(inputs="f32", h=1, d=16, e=16)
    check(
        g.returning(g.contract(g.softmax(g.results[0], "e"), g.input("hed", "f32"), "hqd")), "sm_80"
    )


def test_weights_times_two_tensors_of_values():
    g = Graph(q=20, k=40, d=16, e=24)
    weights = g.cast(g.softmax(g.contract(g.input("qd"), g.input("kd"), "qk"), "k"), "f16")
    check(g.returning(*(g.contract(weights, g.input("ke"), "qe") for _ in range(2))), "sm_80")


@pytest.mark.parametrize("chip", ["sm_80", "sm_90a"])
def test_quantised_keys_and_values(chip):
    g = Graph(q=70, k=75, d=40, e=24)
    key, value = (
        g.apply("arith.mulf", g.cast(g.input(dims, "i8"), "f16"), g.input("k", array=1 / 128))
        for dims in ("kd", "ke")
    )
    weights = g.cast(g.softmax(g.contract(g.input("qd"), key, "qk"), "k"), "f16")
    assert_fused(g.returning(g.contract(weights, value, "qe")), chip)


@pytest.mark.parametrize("spelled", [False, True])
@pytest.mark.parametrize(("dims", "axis"), [("k", "k"), ("hqk", "k"), ("hqk", "h")])
def test_softmax_alone(dims, axis, spelled):
    g = Graph(h=3, q=17, k=70)
    check(g.returning(g.softmax(g.input(dims, "f32"), axis, spelled)), "gfx942")


@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_a_narrow_softmax_keeps_a_long_sum(element):
    g = Graph(q=2, k=5000)
    x = g.input("qk", element, g.rng.standard_normal(g.shape("qk")) / 10)
    check(g.returning(g.softmax(x, "k")), "sm_80")
