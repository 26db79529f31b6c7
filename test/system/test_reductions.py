"""The layers between products are right against NumPy, and read their input once."""

import numpy as np
import pytest
import rows
from graph import Graph
from harness import count, verify
from layers import convolution, rotate, run, schedule

# A payload, its launches, and the schedule that `auto` names.
CASES = {
    "rms_norm": (lambda: rows.rms_norm(r=9, k=768), 1, "row_reduction"),
    "rms_norm_of_one_row": (lambda: rows.rms_norm("k", k=4096), 1, "row_reduction"),
    "rms_norm_odd": (lambda: rows.rms_norm("brk", "bf16", b=3, r=5, k=333), 1, "row_reduction"),
    "rms_norm_dynamic": (lambda: rows.rms_norm(r=7, k=2504, dynamic="rk"), 1, "row_reduction"),
    "rms_norm_long": (lambda: rows.rms_norm(r=2, k=20000), 1, "row_reduction"),
    "layer_norm": (lambda: rows.layer_norm(r=6, k=1000, residual=True), 1, "row_reduction"),
    "layer_norm_on_buffers": (
        lambda: rows.layer_norm(r=6, k=96, container="memref", residual=True),
        1,
        "row_reduction",
    ),
    "group_norm": (lambda: rows.layer_norm("rck", r=4, c=6, k=49), 1, "row_reduction"),
    "batch_norm": (lambda: rows.layer_norm("nrk", n=3, r=5, k=40), 1, "row_reduction"),
    "norm_down_columns": (lambda: rows.layer_norm("kr", r=40, k=700), 1, "column_reduction"),
    "softmax": (lambda: rows.softmax(r=300, k=100), 1, "row_reduction"),
    "softmax_of_three": (lambda: rows.softmax(r=500, k=3, element="f32"), 1, "row_reduction"),
    "softmax_dynamic": (lambda: rows.softmax(r=5, k=1501, dynamic="k"), 1, "row_reduction"),
    "softmax_in_the_middle": (lambda: rows.softmax("bkr", b=2, r=24, k=50), 1, "row_reduction"),
    "column_sum": (lambda: rows.reduction("arith.addf", "kr", "r", r=70, k=900), 1, None),
    "tall_column_sum": (
        lambda: rows.reduction("arith.addi", "kr", "r", "i32", r=70, k=2100),
        2,
        None,
    ),
    "whole_sum": (lambda: rows.reduction("arith.addi", "rk", "", "i64", r=77, k=901), 2, None),
    "whole_sum_dynamic": (
        lambda: rows.reduction("arith.addi", "k", "", "i32", k=901, dynamic="k"),
        2,
        None,
    ),
    "max_of_bytes": (
        lambda: rows.reduction("arith.maxsi", "rk", "r", "i8", -128, r=9, k=90),
        1,
        None,
    ),
    "any": (lambda: rows.any_set(r=9, k=3001), 1, None),
    "argmax": (lambda: rows.argmax(r=5, k=3000), 1, "row_reduction"),
    "argmax_takes_the_last": (lambda: rows.argmax(r=5, k=700, predicate="oge"), 1, None),
    "argmax_skips_nan": (lambda: rows.argmax(r=5, k=700, nans=True), 1, None),
    "argmax_down_columns": (lambda: rows.argmax("kr", r=20, k=700), 1, "column_reduction"),
    "argmax_of_a_vocabulary": (lambda: rows.argmax(r=1, k=50257), 2, None),
    "argmax_of_signed_zeros": (lambda: rows.torch_argmax([-0.0, 0.0, -1], r=64, k=512), 1, None),
    "argmax_ends_at_nan": (lambda: rows.torch_argmax([*range(900), np.nan], r=9, k=17000), 1, None),
    "log_sum_exp": (lambda: rows.log_sum_exp(r=5, k=300), 1, None),
    "mean_beside_max": (lambda: rows.mean_beside_max(r=32, k=128), 2, None),
    "welford": (lambda: rows.welford(r=3, k=1100), 1, "row_reduction"),
    "cumsum": (lambda: rows.cumsum(r=3, k=3000), 1, "row_reduction"),
    "cumsum_dynamic": (lambda: rows.cumsum(r=5, k=2500, dynamic="rk"), 1, "row_reduction"),
    "cumsum_down_columns": (lambda: rows.cumsum("kr", r=20, k=700), 1, "column_reduction"),
    "gemv": (lambda: rows.gemv(r=50, k=2500), 1, "gemv"),
    "gemv_down_columns": (lambda: rows.gemv("kr", r=50, k=700), 1, "gemv"),
    "gemv_dynamic": (lambda: rows.gemv(r=21, k=1104, dynamic="rk"), 1, "gemv"),
    "transpose": (lambda: rows.transpose("rk", "kr", r=70, k=136), 1, "transpose"),
    "channels_first": (
        lambda: rows.transpose("nhwc", "nchw", "f32", n=2, h=5, w=6, c=20),
        1,
        "transpose",
    ),
    "transposed_bits": (lambda: rows.transpose("rk", "kr", "i1", r=70, k=33), 1, "transpose"),
    "depthwise_planes": (
        lambda: convolution("depthwise_conv_2d_nchw_chw", pad=(1, 1), epilogue=True),
        1,
        "depthwise",
    ),
    "depthwise_pixels": (
        lambda: convolution("depthwise_conv_2d_nhwc_hwc", 2, epilogue=True),
        1,
        "depthwise",
    ),
    "group_sums": (rows.group_sums, 1, "row_reduction"),
    "embedding_and_norm": (lambda: rows.embedding_norm(r=7, k=200), 1, "row_reduction"),
    "rotary": (lambda: rows.rotary(r=21, k=64), 1, "elementwise"),
}


@pytest.mark.parametrize(("name", "chip"), rotate(CASES, ["sm_80", "gfx942", "sm_90a", "gfx1100"]))
def test_layer(name, chip):
    make, launches, expected = CASES[name]
    graph = make()
    program = schedule(graph, chip)
    run(graph, program.text)
    assert program.launches == launches and "plain kernel" not in program.said
    assert expected is None or f": {expected} for" in program.said


@pytest.mark.parametrize(
    "body",
    [
        ("f32", "mulf", "addf", (0.5, None)),
        ("bf16", "mulf", "addf", (0.99, None)),
        ("f32", "mulf", "addf", (0.9999995, None)),
        ("i32", "addi", "maxsi", (None, -4)),
        ("f32", "addf", "minimumf", (None, 3e38)),
    ],
    ids=str,
)
def test_a_reduction_that_depends_on_its_order_keeps_it(body):
    program = schedule(rows.in_order(*body, r=5, k=40), "sm_80")
    assert "gpu.shuffle" not in program.text and "plain kernel" in program.said


ONCE = {
    "rms_norm_768": lambda: rows.rms_norm(r=600, k=768, weighted=False),
    "rms_norm_5120": lambda: rows.rms_norm(r=4, k=5120, weighted=False),
    "layer_norm_16384": lambda: rows.layer_norm(r=2, k=16384),
    "norm_of_768_channels": lambda: rows.channel_norm(r=64, k=768),
    "softmax_64": lambda: rows.softmax(r=4500, k=64),
    "softmax_f32": lambda: rows.softmax(r=8, k=1000, element="f32"),
    "transpose": lambda: rows.transpose("rk", "kr", r=256, k=384),
    "transpose_f32": lambda: rows.transpose("rk", "kr", "f32", r=192, k=128),
    "transpose_3_channels": lambda: rows.transpose("rk", "kr", "f32", r=2048, k=3),
    "transpose_4_channels": lambda: rows.transpose("rk", "kr", r=2048, k=4),
    "gemv": lambda: rows.gemv(r=5000, k=1024),
    "gemv_down_columns": lambda: rows.gemv("kr", r=1024, k=1024),
    "gemv_down_bytes": lambda: rows.gemv("kr", "f8E4M3FN", r=256, k=1024),
}


@pytest.mark.parametrize("chip", ["sm_90a", "gfx942"])
@pytest.mark.parametrize("name", ONCE)
def test_memory_is_crossed_once_in_wide_accesses(name, chip):
    graph = ONCE[name]()
    report = verify(graph, "--schedule=auto", f"--target={chip}")
    assert (report["launches"], report["bank_conflicts"]) == (1, 0)
    moved = sum(sum(own.values()) for own in report["traffic"].values())
    share = report["blocks_run"] / report["blocks_total"]
    assert share == 1 and moved <= 1.1 * sum(
        x.array.nbytes for x in [*graph.inputs, *graph.results]
    )
    if chip == "gfx942":
        assert "transpose" in name or any("dpp" in name for name in report["instructions"])
    elif "gemv" not in name and "channels" not in name:
        for kind in ("ld.global", "st.global"):
            assert count(report, f"{kind}.b128") == count(report, kind)


def test_short_rows_of_an_elementwise_op_move_in_wide_accesses():
    g = Graph(a=40, b=8, c=3)
    g.returning(g.apply("arith.addf", g.input("abc"), g.input("abc")))
    report = verify(g, "--schedule=auto", "--target=sm_80")
    assert count(report, "ld.global.b128") == count(report, "ld.global") > 0


def test_independent_layers_share_a_launch():
    g = Graph(r=40, k=64, n=64)
    x = g.input("rk")
    q, k, v = (g.cast(g.contract(x, g.input("kn"), "rn"), "f16") for _ in range(3))
    g.returning(q, k, g.cast(g.contract(v, g.input("nk", array=np.eye(64)), "rk"), "f16"))
    for chip in ["sm_80", "sm_90a", "gfx942"]:
        program = schedule(g, chip)
        run(g, program.text)
        assert program.launches == 2
