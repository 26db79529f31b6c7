"""The layers that several tests share, and how to schedule one and check its result."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from graph import Graph
from harness import LAUNCH, execute, heddle, stand_in

CHIPS = ["sm_80", "sm_90a", "gfx942"]


def contraction(formula, inputs="f16", acc="f32", epilogue=False, named=None, **graph):
    """`formula` is as for einsum."""
    g, (a, b, dims) = Graph(**graph), re.split(",|->", formula)
    sums = g.contract(g.input(a, inputs), g.input(b, inputs), dims, acc, named=named)
    return g.returning(g.bias_relu(sums, dims[-1]) if epilogue else sums)


# The image, the weights and the result. d, h and w become o, p and q, under the taps t, r and s.
CONVOLUTIONS = {
    "conv_1d_nwc_wcf": "nwc scf nqf",
    "conv_1d_ncw_fcw": "ncw fcs nfq",
    "conv_2d_nhwc_hwcf": "nhwc rscf npqf",
    "conv_2d_nhwc_fhwc": "nhwc frsc npqf",
    "conv_2d_nchw_fchw": "nchw fcrs nfpq",
    "conv_2d_ngchw_gfchw": "ngchw gfcrs ngfpq",
    "conv_2d_nhwgc_gfhwc": "nhwgc gfrsc npqgf",
    "conv_3d_ndhwc_dhwcf": "ndhwc trscf nopqf",
    "conv_3d_ncdhw_fcdhw": "ncdhw fctrs nfopq",
    "depthwise_conv_2d_nhwc_hwc": "nhwc rsc npqc",
    "depthwise_conv_2d_nchw_chw": "nchw crs ncpq",
    "depthwise_conv_2d_nhwc_hwcm": "nhwc rscg npqcg",
}
IMAGE = dict(n=2, d=4, h=9, w=11, c=16, f=24, g=3, t=2, r=3, s=3)


def convolution(
    named,
    stride=1,
    dilation=1,
    pad=None,
    border=0,
    inputs="f16",
    epilogue=False,
    prepare=None,
    **graph,
):
    """The stride and the dilation are those of w; other dimensions have at most 2."""
    g, (image, weights, dims) = Graph(**IMAGE | graph), CONVOLUTIONS[named].split()
    x, weights = g.input(image, inputs), g.input(weights, inputs)
    if prepare:
        x, weights = prepare(g, x), prepare(g, weights)
    windows = {
        dim: (place, tap, *(x if dim == "w" else min(x, 2) for x in (stride, dilation)))
        for dim, place, tap in ("dot", "hpr", "wqs")
        if dim in image
    }
    if pad:
        x = g.pad(x, dict.fromkeys(windows, pad), border)
        windows = {dim.upper(): window for dim, window in windows.items()}
    sums = g.convolve(x, weights, dims, windows, named, "f32" if "f" in inputs else "i32")
    return g.returning(g.bias_relu(sums, "f" if "f" in dims else dims[-1]) if epilogue else sums)


def attention(
    formula="hqd,hkd,hke->hqe", inputs="f16", mask=None, weigh=None, spelled=False, **graph
):
    """q counts the queries and k the keys. `mask` changes the scores; `weigh` is for softmax."""
    g = Graph(**dict(b=2, h=2, g=2, q=37, k=75, d=64, e=64) | graph)
    *operands, dims = re.split(",|->", formula)
    query, key, value = (g.input(own, inputs) for own in operands)
    acc = "f64" if inputs == "f64" else "f32"
    scores = g.contract(query, key, dims.replace("e", "") + "k", acc)
    scores = g.apply("arith.mulf", scores, 0.125)
    scores = mask(g, scores) if mask else scores
    weights = weigh(g, scores) if weigh else g.softmax(scores, "k", spelled)
    return g.returning(g.cast(g.contract(g.cast(weights, inputs), value, dims, acc), inputs))


def causal(offset=0, predicate="sgt", element="i64", hidden=-np.inf):
    """Hides the scores where the predicate holds of the key, and the query plus `offset`."""

    def mask(g, scores):
        last = g.apply("arith.addi", g.index("q", element), offset)
        is_hidden = g.apply(predicate, g.index("k", element), last, dims="qk")
        return g.apply("arith.select", is_hidden, hidden, scores)

    return mask


def with_auto(chip, flags):
    is_chosen = any(flag.startswith("--schedule") for flag in flags)
    return [f"--target={chip}", *([] if is_chosen else ["--schedule=auto"]), *flags]


def assert_close(actual, expected, tolerance):
    finite = np.abs(expected[np.isfinite(expected)].astype("f8"))
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * finite.max(initial=0))


def compare(graph, start):
    """`start` takes the flags for the graph's arrays and the results. Returns what it said."""
    with tempfile.TemporaryDirectory() as name:
        folder, files = Path(name), []
        for index, x in enumerate(graph.arguments()):
            np.save(
                folder / f"{index}.npy",
                x.array if index < len(graph.inputs) else np.ones_like(x.array),
            )
            files.append(f"--input={folder}/{index}.npy")
        said = start(*files, f"--output-dir={folder}").stderr
        for index, x in enumerate(graph.results):
            file = f"result{index}"
            if graph.container == "memref":
                file = f"arg{len(graph.inputs) + index}"
            assert_close(np.load(folder / f"{file}.npy"), x.array, graph.tolerance)
    return said


def run(graph, text, *flags):
    return compare(graph, lambda *files: heddle("run", "-", *files, *flags, stdin=text))


def check_bundle(graph, chip, *flags):
    """Compiles the graph, and launches it through the stand-in driver."""
    with tempfile.TemporaryDirectory() as name:
        bundle = Path(name) / "bundle"
        heddle(
            "apply", "-", *with_auto(chip, flags), "--emit=bundle", "-o", bundle, stdin=str(graph)
        )
        driver = stand_in(bundles=name, chip=chip)
        compare(graph, lambda *files: execute([LAUNCH, bundle, *files], env=driver))


def check(graph, chip, *flags):
    said = run(graph, str(graph), *with_auto(chip, flags))
    assert "left on the host" not in said, said
    return said


@dataclass
class Program:
    """A scheduled payload, and what the tool said of it."""

    text: str
    said: str

    @property
    def launches(self):
        return len(set(re.findall(r"gpu\.launch_func .*?::@(\w+?)(?:_general)? ", self.text)))

    @property
    def blocks(self):
        """The first side of each static grid."""
        return [int(x) for x in re.findall(r"blocks in \(%c(\d+)", self.text)]

    @property
    def schedules(self):
        return get_schedules(self.said)

    @property
    def allocations(self):
        """The number of elements in each static buffer that the host allocates."""
        shapes = re.findall(r"\.alloc *\(\).* memref<((?:\d+x)*)", self.text)
        return [int(np.prod([int(x) for x in shape.split("x")[:-1]])) for shape in shapes]


def get_schedules(said):
    return re.findall(r"^@\w+: (\w+) for ", said, re.MULTILINE)


def schedule(payload, chip, *flags):
    done = heddle("apply", "-", *with_auto(chip, flags), stdin=str(payload))
    return Program(done.stdout, done.stderr)


def count_products(report):
    prefixes = ("mma.sync", "wgmma.mma_async", "v_mfma", "v_wmma")
    return sum(n for name, n in report["instructions"].items() if name.startswith(prefixes))


def rotate(cases, chips=CHIPS):
    """Each case's name with one chip, in turn."""
    return [(name, chips[index % len(chips)]) for index, name in enumerate(cases)]
