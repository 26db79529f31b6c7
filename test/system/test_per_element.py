"""Look-ups go on tiles. What no tiles can hold gets a thread for each element."""

import numpy as np
import pytest
from graph import Graph
from harness import ROOT, heddle, verify
from layers import CHIPS, check, check_bundle, run, schedule

REMARK = "no tiles can hold this op"


def embed(g, tokens, table):
    """As torch-mlir writes it, with a test of each token."""
    body = [
        "%row = arith.index_cast %x0 : i64 to index",
        f"%isKnown = arith.cmpi ult, %row, {g.constant(g.sizes['v'], 'index')} : index",
        'cf.assert %isKnown, "no such token"',
        "%column = linalg.index 1 : index",
        f"%y = tensor.extract {table.name}[%row, %column] : {table.type}",
    ]
    rows = table.array.take(tokens.array, 0, mode="clip")
    return g.generic([tokens], g.empty("mk", table.element), body, rows)


def embedding_then_linear(stray=None, **graph):
    g = Graph(**dict(m=37, v=50, k=40, n=24) | graph)
    tokens = g.rng.integers(0, 50, g.shape("m"))
    if stray:
        tokens[5] = stray
    x = embed(g, g.input("m", "i64", tokens), g.input("vk"))
    return g.returning(g.contract(x, g.input("kn"), "mn"))


@pytest.mark.parametrize(
    ("chip", "dynamic"), [("sm_80", ""), ("sm_90a", "m"), ("gfx942", ""), ("gfx942", "m")]
)
def test_an_embedding(chip, dynamic):
    graph = embedding_then_linear(dynamic=dynamic)
    assert REMARK not in check(graph, chip)
    check_bundle(graph, chip)


def test_no_elements():
    check(embedding_then_linear(dynamic="m", m=0), "sm_80")


@pytest.mark.parametrize("chip", ["sm_80", "gfx942"])
def test_an_assertion_still_fails(chip):
    graph = embedding_then_linear(stray=50)
    with pytest.raises(AssertionError, match="fails the assertion: no such token"):
        run(graph, schedule(graph, chip).text)


def test_verify_draws_indices_that_are_in_range():
    done = heddle("verify", "-", "--schedule=auto", stdin=str(embedding_then_linear()))
    assert done.stdout.startswith("ok: largest error")


@pytest.mark.parametrize("chip", CHIPS)
def test_a_product_whose_index_divides(chip):
    """Four heads of queries share each head of keys."""
    g = Graph(h=8, g=2, q=5, k=19, d=12)
    query, key = g.input("hqd", "f32"), g.input("gkd", "f32")
    array = np.einsum("hqd,hkd->hqk", query.array, key.array.repeat(4, 0))
    indices = ["hqd", ["h floordiv 4", "k", "d"], "hqk"]
    body = g.multiply_add(query, key, "f32")
    scores = g.generic([query, key], g.fill("hqk", "f32"), body, array, "hqkd", indices)
    assert REMARK in check(g.returning(g.softmax(scores, "k")), chip)


def test_a_remainder_and_an_index():
    g = Graph(m=6, n=300, p=7)
    x = g.input("mp", "i32")
    body = [
        "%own = linalg.index 1 : index",
        "%at = affine.min affine_map<(i) -> (i, 200)>(%own)",
        "%place = arith.index_cast %at : index to i32",
        "%y = arith.addi %x0, %place : i32",
    ]
    array = x.array[:, np.arange(300) % 7] + np.minimum(np.arange(300), 200)
    indices = [["m", "n mod 7"], "mn"]
    check(g.returning(g.generic([x], g.empty("mn", "i32"), body, array, "mn", indices)), "sm_80")


EMBEDDING = (ROOT / "examples/ops/embedding.mlir").read_text()


def test_on_memrefs():
    assert verify(EMBEDDING, "--schedule=auto", "--target=gfx942")["ok"]
