"""The layers of a model that is being served: few queries, paged caches and packed weights."""

import numpy as np
import pytest
from graph import Graph
from harness import count, knobs, verify
from layers import CHIPS, attention, check, check_bundle, count_products, schedule


@pytest.mark.parametrize("chip", CHIPS)
def test_few_queries_fill_the_card(chip):
    program = schedule(attention(h=8, q=4, k=8192, d=128, e=128), chip)
    assert max(program.blocks) >= 128


@pytest.mark.parametrize("heads", [1, 50, 140])
def test_a_dynamic_batch_gets_its_parts_at_each_launch(heads):
    graph = attention(h=heads, q=2, k=1024, d=16, e=16, dynamic="h")
    report = verify(graph, "--schedule=auto", f"--sizes={heads}")
    # Four parts at most, as long as 108 multiprocessors have room for two each; and the merge.
    assert report["blocks_total"] == heads * (min(max(216 // heads, 1), 4) + 1)
    if heads == 1:
        check_bundle(graph, "sm_80")


def test_heads_that_share_keys_share_a_tile():
    graph = attention("hgqd,hkd,hke->hgqe", h=2, g=4, q=4, k=64)
    assert schedule(graph, "sm_80").blocks == [2]
    check(graph, "sm_80")


def look_up(g, cache, table):
    """`cache[table[b, p], t, ...]`, with the pages of a row laid end to end."""
    width = cache.dims[-1]
    body = [
        "%page = arith.index_cast %x0 : i32 to index",
        "%t = linalg.index 2 : index",
        "%w = linalg.index 3 : index",
        f"%y = tensor.extract {cache.name}[%page, %t, %w] : {cache.type}",
    ]
    pages = g.generic([table], g.empty("bpt" + width, "f16"), body, cache.array[table.array])
    return g.reshape(pages, "b", "pt", width, dims="bk" + width)


@pytest.mark.parametrize(("chip", "tokens"), [("sm_80", 16), ("sm_90a", 5), ("gfx942", 128)])
def test_a_paged_cache_is_read_in_place(chip, tokens):
    g = Graph(b=2, q=4, d=64, e=64, a=9, p=3, t=tokens)
    query, keys, values = g.input("bqd"), g.input("atd"), g.input("ate")
    table = g.input("bp", "i32", np.array([[7, 0, 3], [8, 3, 1]]))
    scores = g.apply("arith.mulf", g.contract(query, look_up(g, keys, table), "bqk"), 0.125)
    weights = g.cast(g.softmax(scores, "k"), "f16")
    g.returning(g.contract(weights, look_up(g, values, table), "bqe"))
    program = schedule(
        g, chip, *knobs(parts=1), "--schedule=decode_" + ("mfma" if "gfx" in chip else "mma_sync")
    )
    assert program.launches == 1
    check(g, chip)


def nibbles(**sizes):
    """Weights of N by K, two to a byte, with a scale for each 32."""
    g = Graph(**sizes, b=16, l=2)
    x, packed, scales = g.input("mgbl"), g.input("ngb", "i8"), g.input("ng")
    body = [
        "%half = linalg.index 3 : index",
        "%which = arith.index_cast %half : index to i8",
        f"%shift = arith.muli %which, {g.constant(4, 'i8')} : i8",
        "%moved = arith.shrui %x0, %shift : i8",
        f"%nibble = arith.andi %moved, {g.constant(15, 'i8')} : i8",
        "%wide = arith.uitofp %nibble : i8 to f16",
        "%y = arith.mulf %wide, %x1 : f16",
    ]
    codes = (packed.array.astype("u1")[..., None] >> np.array([0, 4], "u1")) & 15
    array = codes * scales.along("ngbl").astype("f8")
    weights = g.generic([packed, scales], g.empty("ngbl", "f16"), body, array)
    return g.returning(g.contract(x, weights, "mn"))


@pytest.mark.parametrize("chip", CHIPS)
def test_packed_weights_are_read_once_and_k_is_split(chip):
    graph = nibbles(m=8, n=64, g=64)
    check(graph, chip)
    assert max(schedule(graph, chip).blocks) >= 4
    report = verify(graph, "--schedule=auto", f"--target={chip}")
    assert not any(
        name.endswith((".b8", ".u8")) for name in report["instructions"] if "global" in name
    )


def test_nibbles_that_are_flattened_and_then_grouped_are_not_stored():
    g = Graph(m=8, n=64, h=64, l=2, g=4, i=32)
    x, packed, scales = g.input("mgi"), g.input("nh", "i8"), g.input("ng")
    shifts = g.input("l", "i8", np.array([4, 0]))
    body = [
        "%moved = arith.shli %x0, %x1 : i8",
        f"%y = arith.shrsi %moved, {g.constant(4, 'i8')} : i8",
    ]
    codes = (packed.along("nhl") << shifts.along("nhl")) >> 4
    codes = g.generic([packed, shifts], g.empty("nhl", "i8"), body, codes)
    codes = g.reshape(g.reshape(codes, "n", "hl", dims="nk"), "n", "gi", dims="ngi")
    g.returning(g.contract(x, g.apply("arith.mulf", g.cast(codes, "f16"), scales), "mn"))
    assert schedule(g, "sm_80").launches == 1
    check(g, "sm_80")


def test_dequantised_weights_reach_wgmma():
    graph = nibbles(m=72, n=136, g=8)
    flags = ["--schedule=dequantized_wgmma", *knobs(tile_n=64)]
    check(graph, "sm_90a", *flags)
    assert count(verify(graph, "--target=sm_90a", *flags), "wgmma.mma_async") > 0


def test_auto_gives_wgmma_only_products_whose_weights_alone_are_computed():
    def choose(scaled):
        g = Graph(m=2048, n=1024, k=64)
        factors = {dims: g.input(dims, "i8" if dims in scaled else "f16") for dims in ("mk", "nk")}
        for dims in scaled:
            factors[dims] = g.apply("arith.mulf", g.cast(factors[dims], "f16"), g.input("k"))
        return schedule(g.returning(g.contract(*factors.values(), "mn")), "sm_90a").schedules

    assert schedule(nibbles(m=2048, n=1024, g=4), "sm_90a").schedules == ["dequantized_wgmma"]
    assert choose(["nk"]) == ["dequantized_wgmma"]
    assert choose(["mk"]) == choose(["mk", "nk"]) == ["dequantized_mma_sync"]


@pytest.mark.parametrize("chip", CHIPS)
def test_zero_points_leave_a_product_of_bytes(chip):
    g = Graph(m=40, n=48, k=96)
    a = g.apply("arith.subi", g.cast(g.input("mk", "i8"), "i32"), 3)
    b = g.apply("arith.subi", g.cast(g.input("nk", "i8"), "i32"), g.cast(g.input("n", "i8"), "i32"))
    g.returning(g.contract(a, b, "mn", "i32"))
    check(g, chip)
    assert count_products(verify(g, "--schedule=auto", f"--target={chip}")) > 0
