"""Convolution is an implicit matmul, and is checked against NumPy."""

import re

import numpy as np
import pytest
from graph import Graph
from harness import heddle, verify
from layers import (
    CHIPS,
    CONVOLUTIONS,
    IMAGE,
    check,
    check_bundle,
    convolution,
    count_products,
    rotate,
    schedule,
)

NHWC, NCHW = "conv_2d_nhwc_hwcf", "conv_2d_nchw_fchw"
PADDED = {"H": ("p", "r", 1, 1), "W": ("q", "s", 1, 1)}
STRIDED = {"h": ("p", "r", 2, 1), "w": ("q", "s", 1, 1)}
BORDER = {"h": (1, 1), "w": (1, 1)}


@pytest.mark.parametrize(("named", "chip"), rotate(CONVOLUTIONS))
def test_each_op_is_one_kernel_with_no_copy_of_its_image(named, chip):
    graph = convolution(named, stride=2, pad=(1, 1), epilogue=True, c=8)
    check(graph, chip)
    program = schedule(graph, chip)
    assert (program.launches, program.allocations) == (1, [graph.results[0].array.size])


CASES = {
    "unpadded": {},
    "strided": dict(stride=3),
    "dilated": dict(dilation=3, pad=(2, 2)),
    "low_padding": dict(pad=(2, 0), stride=2),
    "high_padding": dict(pad=(0, 3)),
    "padding_beyond_the_window": dict(pad=(4, 4), stride=2),
    "border_of_ones": dict(pad=(1, 2), border=1),
    "three_channels": dict(c=3, r=7, s=7, stride=2, pad=(3, 3)),
    "one_channel": dict(c=1, f=1, pad=(1, 1)),
    "wide_channels": dict(c=64, h=5, w=6, pad=(1, 1)),
    "pointwise": dict(r=1, s=1),
    "strided_pointwise": dict(r=1, s=1, stride=2),
    "padded_pointwise": dict(r=1, s=1, pad=(1, 0)),
    "patches": dict(r=2, s=2, stride=2, h=8, w=12),
    "one_output": dict(n=1, h=3, w=3),
    "one_pixel": dict(h=1, w=1, pad=(1, 1)),
    "dynamic_batch": dict(dynamic="n", pad=(1, 1), epilogue=True),
    "empty_batch": dict(dynamic="n", n=0, pad=(1, 1)),
    "dynamic_image": dict(dynamic="nhw", stride=2),
    "dynamic_padded_image": dict(dynamic="nhw", pad=(1, 2), epilogue=True),
    "dynamic_channels": dict(dynamic="cf", pad=(1, 1)),
    "memrefs": dict(container="memref", dilation=2, epilogue=True),
    "bf16": dict(inputs="bf16", pad=(1, 1)),
    "f32": dict(inputs="f32", pad=(1, 1)),
    "i8": dict(inputs="i8", pad=(1, 1)),
}


@pytest.mark.parametrize(("case", "chip"), rotate(CASES))
def test_channels_last(case, chip):
    check(convolution(NHWC, **CASES[case]), chip)


@pytest.mark.parametrize(("case", "chip"), rotate(list(CASES)[1::2], CHIPS[::-1]))
def test_channels_first(case, chip):
    check(convolution(NCHW, **CASES[case]), chip)


@pytest.mark.parametrize("chip", [*CHIPS, "gfx950", "gfx1100", "sm_75"])
def test_the_matrix_units_do_it(chip):
    graph = convolution("conv_2d_nhwc_fhwc", pad=(1, 1), c=32, n=1)
    assert count_products(verify(graph, "--schedule=auto", f"--target={chip}")) > 0


@pytest.mark.parametrize(
    ("named", "image", "chip"),
    [
        ("pooling_nhwc_max", "nhwc", "sm_80"),
        ("pooling_nchw_max", "nchw", "gfx942"),
        ("pooling_nhwc_sum", "nhwc", "gfx942"),
        ("pooling_nchw_sum", "nchw", "sm_90a"),
    ],
)
@pytest.mark.parametrize("border", [0, -np.inf])
def test_pooling(named, image, chip, border):
    g = Graph(**IMAGE)
    x = g.pad(g.input(image, "f32"), BORDER, border)
    windows = {"H": ("p", "r", 2, 1), "W": ("q", "s", 2, 1)}
    g.returning(g.pool(x, image.replace("hw", "pq"), windows, named))
    check(g, chip)
    assert schedule(g, chip).launches == 1


def test_pooling_of_a_dynamic_image():
    g = Graph(**IMAGE, dynamic="nhw")
    x = g.pad(g.input("nhwc", "f32"), {"h": (2, 0), "w": (0, 1)}, 0.5)
    windows = {"H": ("p", "r", 2, 1), "W": ("q", "s", 1, 1)}
    check(g.returning(g.pool(x, "npqc", windows, "pooling_nhwc_sum")), "sm_80")


def test_two_convolutions_with_a_residual():
    g = Graph(**IMAGE | {"f": 16})
    x = image = g.input("nhwc")
    for _ in range(2):
        sums = g.convolve(g.pad(x, BORDER), g.input("rscf"), "npqf", PADDED, NHWC)
        x = g.bias_relu(sums, "f").named("nhwc")
    check(g.returning(g.apply("arith.addf", x, image)), "sm_80")
    assert schedule(g, "sm_80").launches == 2


@pytest.mark.parametrize("other_use", ["returned", "convolved"])
def test_padding_with_another_use(other_use):
    g = Graph(**IMAGE)
    other = x = g.pad(g.input("nhwc"), BORDER)
    sums = g.convolve(x, g.input("rscf"), "npqf", PADDED, NHWC)
    if other_use == "convolved":
        other = g.convolve(x, g.input("rscf"), "npqf", PADDED, NHWC)
    check(g.returning(sums, other), "sm_80")


def test_padded_channels():
    g = Graph(**IMAGE | {"c": 3})
    x = g.pad(g.input("nhwc"), BORDER | {"c": (1, 4)})
    check(g.returning(g.convolve(x, g.input("rsCf"), "npqf", PADDED, NHWC)), "sm_80")


@pytest.mark.parametrize("is_padded_first", [False, True])
def test_padding_and_a_zero_point_keep_their_order(is_padded_first):
    g = Graph(**IMAGE)
    x = g.input("nhwc", "i8")
    x = g.apply("arith.subf", g.cast(g.pad(x, BORDER) if is_padded_first else x, "f16"), 50)
    x = x if is_padded_first else g.pad(x, BORDER)
    check(g.returning(g.convolve(x, g.input("rscf"), "npqf", PADDED, NHWC)), "sm_80")


@pytest.mark.parametrize("chip", CHIPS)
def test_a_padded_matmul(chip):
    g = Graph(m=21, n=40, k=29)
    a, b = g.pad(g.input("mk"), {"m": (2, 1), "k": (0, 3)}), g.pad(g.input("kn"), {"k": (3, 0)})
    check(g.returning(g.contract(a, b, "Mn", named="matmul")), chip)


def has_wide_copies(text):
    """Whether the last kernel has cp.async copy both of its tiles, 16 bytes at a time."""
    copies = re.findall(r"device_async_copy (%\w+)\[.*\], (\d+)", text[text.rindex("gpu.func") :])
    return len(set(copies)) == 2 and {width for _, width in copies} == {"8"}


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("dynamic", ["", "nhw"])
def test_a_layer_stores_channels_last_for_the_next(chip, dynamic):
    g = Graph(dynamic, **IMAGE | {"f": 16})
    first = g.convolve(g.input("nchw"), g.weights("fcrs"), "nfpq", STRIDED, NCHW)
    x = g.cast(first, "f16").named("ncpq")
    padded = g.pad(x, {"p": (1, 1), "q": (2, 0)})
    windows = {"P": ("u", "r", 1, 1), "Q": ("v", "s", 1, 1)}
    g.returning(g.convolve(padded, g.weights("fcrs", as_resource=True), "nfuv", windows, NCHW), x)
    check_bundle(g, chip)
    if not dynamic:
        program = schedule(g, chip)
        assert program.launches == 2
        assert chip == "gfx942" or has_wide_copies(program.text)


@pytest.mark.parametrize(
    ("named", "pad"), [(name, pad) for name in CONVOLUTIONS for pad in (None, (1, 2))][1::3]
)
def test_any_convolution_of_computed_operands(named, pad):
    graph = convolution(named, pad=pad, prepare=lambda g, x: g.apply("math.tanh", x), border=1)
    check(graph, "sm_80")


@pytest.mark.parametrize(("batch", "launches"), [(1, 1), (32, 2)])
def test_only_a_large_convolution_has_its_arguments_copied(batch, launches):
    """Both copies share a launch."""
    image, weights = f"tensor<{batch}x128x30x30xf16>", "tensor<128x128x3x3xf16>"
    sums = f"tensor<{batch}x128x28x28xf16>"
    payload = f"""func.func @f(%x: {image}, %w: {weights}, %y: {sums}) -> {sums} {{
      %r = linalg.{NCHW} ins(%x, %w : {image}, {weights}) outs(%y : {sums}) -> {sums}
      return %r : {sums}
    }}"""
    assert schedule(payload, "sm_80").launches == launches


def test_a_large_convolution_with_copied_arguments():
    sizes = dict(n=1, h=60, w=61, c=128, f=256)
    graph = convolution(NCHW, pad=(1, 1), **sizes)
    check(graph, "sm_90a")
    assert has_wide_copies(schedule(graph, "sm_90a", "--schedule=conv_wgmma").text)
    assert "@heddle_im2col_map_4d" in schedule(graph, "sm_90a").text


def test_hopper_stores_channels_first_without_serialising(tmp_path):
    g = Graph(n=2, h=8, w=8, c=128, f=128, r=3, s=3)
    x = g.pad(g.apply("math.tanh", g.input("nchw")), BORDER)
    g.returning(g.cast(g.convolve(x, g.weights("fcrs"), "nfpq", PADDED, NCHW), "f16"))
    flags = ["--schedule=conv_wgmma", "--target=sm_90a", "--emit=bin", "-o", tmp_path / "bin"]
    heddle("apply", "-", *flags, stdin=str(g))
    assert (tmp_path / "bin").read_bytes().startswith(b"\x7fELF")
