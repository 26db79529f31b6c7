"""Matmuls that are left to cuBLAS or rocBLAS: in the simulator, and through the stand-in."""

import contextlib
import ctypes.util
import json
import random
import shutil

import numpy as np
import pytest
from graph import Graph
from harness import LAUNCH, ROOT, Matmul, execute, heddle, stand_in, verify
from layers import assert_close, check, contraction
from test_launcher import draw, launch, read_function, save

LIBRARY = "--schedule=matmul_library"
CHIPS = ["sm_80", "gfx942"]
SIZES = dict(m=13, n=21, k=17)


def make_bundle(payload, folder, chip="sm_80"):
    flags = [LIBRARY, f"--target={chip}", "--emit=bundle", "-o", folder]
    heddle("apply", "-", *flags, stdin=str(payload))
    return folder


def list_gemms(bundle):
    variants = (v for step in read_function(bundle)["launches"] for v in step["variants"])
    return [variant["gemm"] for variant in variants if "gemm" in variant]


def check_both_ways(graph, chip, folder):
    """Returns the calls that the bundle makes."""
    check(graph, chip, LIBRARY)
    bundle = make_bundle(graph, folder / "bundle", chip)
    arrays = [x.array for x in graph.inputs]
    arrays += [np.full_like(x.array, np.nan) for x in graph.arguments()[len(arrays) :]]
    launch(bundle, *save(folder, arrays), "--output-dir", folder, bundles=bundle)
    for index, x in enumerate(graph.results):
        name = (
            f"result{index}" if graph.container == "tensor" else f"arg{len(graph.inputs) + index}"
        )
        assert_close(np.load(folder / f"{name}.npy"), x.array, graph.tolerance)
    return list_gemms(bundle)


@pytest.mark.parametrize("a", ["mk", "km"])
@pytest.mark.parametrize("b", ["kn", "nk"])
@pytest.mark.parametrize(("c", "chip"), [("mn", "sm_80"), ("nm", "gfx942")])
def test_every_transpose(a, b, c, chip, tmp_path):
    graph = contraction(f"{a},{b}->{c}", container="memref", **SIZES)
    (gemm,) = check_both_ways(graph, chip, tmp_path)
    assert gemm["beta"] == 0
    assert {path.name for path in (tmp_path / "bundle").iterdir()} == {
        "manifest.json",
        "program.mlir",
    }


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
def test_every_type_adds_to_c(element, chip, tmp_path):
    g, acc = Graph(**SIZES), "f64" if element == "f64" else "f32"
    sums = g.contract(g.input("mk", element), g.input("kn", element), "mn", acc, g.input("mn", acc))
    (gemm,) = check_both_ways(g.returning(sums), chip, tmp_path)
    assert (gemm["types"], gemm["beta"]) == (f"{element}_{acc}", 1)


@pytest.mark.parametrize("dynamic", ["", "mnk"])
@pytest.mark.parametrize("sizes", ["m=0", "n=0", "k=0", "m=1", "n=1", "k=1"])
def test_empty_and_single_sizes(sizes, dynamic, tmp_path):
    graph = contraction("mk,kn->mn", dynamic=dynamic, **SIZES | {sizes[0]: int(sizes[2])})
    check_both_ways(graph, CHIPS[bool(dynamic)], tmp_path)


@pytest.mark.parametrize("seed", range(8))
def test_random_products(seed, tmp_path):
    rng = random.Random(seed)
    graph = contraction(
        "{},{}->{}".format(*(rng.choice([dims, dims[::-1]]) for dims in ("mk", "kn", "mn"))),
        rng.choice(["f16", "bf16", "f32"]),
        epilogue=rng.random() < 0.5,
        dynamic="".join(rng.sample("mnk", rng.randint(0, 3))),
        **{dim: rng.randint(2, 40) for dim in "mnk"},
    )
    assert len(check_both_ways(graph, CHIPS[seed % 2], tmp_path)) == 1


@pytest.mark.parametrize("chip", CHIPS)
def test_calls_with_kernels_between(chip, tmp_path):
    g = Graph(dynamic="m", j=9, **SIZES)
    hidden = g.bias_relu(g.contract(g.input("mk"), g.input("nk"), "mn"), "n")
    first = g.contract(hidden, g.input("nj"), "mj")
    second = g.contract(hidden, g.input("jn"), "mj", start=first)
    gemms = check_both_ways(g.returning(g.cast(second, "f16"), hidden), chip, tmp_path)
    assert [gemm["beta"] for gemm in gemms] == [0, 0, 1]


def test_rows_of_several_dimensions(tmp_path):
    assert check_both_ways(contraction("bmk,nk->bmn", b=3, **SIZES), "sm_80", tmp_path)


def test_a_matrix_times_itself(tmp_path):
    g = Graph(**SIZES | {"n": 13})
    a = g.input("mk")
    assert check_both_ways(g.returning(g.contract(a, a.named("nk"), "mn")), "sm_80", tmp_path)


@pytest.mark.parametrize("start", [-0.0, 1.0])
def test_a_fill_of_another_number_is_kept(start, tmp_path):
    g = Graph(**SIZES)
    sums = g.contract(g.input("mk"), g.input("kn"), "mn", start=g.fill("mn", "f32", start))
    (gemm,) = check_both_ways(g.returning(sums), "sm_80", tmp_path)
    assert gemm["beta"] == 1


def test_zeros_that_are_read_are_kept(tmp_path):
    g = Graph(container="memref", **SIZES)
    a, b, zeros = g.input("mk"), g.input("kn"), g.fill("mn", "f32")
    ones = g.apply("arith.addf", zeros, 1)
    check_both_ways(g.returning(ones, g.contract(a, b, "mn", start=zeros)), "sm_80", tmp_path)


def on_views():
    a = "memref<6x5xf16, strided<[24, 1], offset: 27>>"
    b = "memref<5x7xf16, strided<[40, 1], offset: 82>>"
    c = "memref<6x7xf32, strided<[20, 1], offset: 61>>"
    return f"""
func.func @views(%a: memref<16x24xf16>, %b: memref<24x20xf16>, %c: memref<16x20xf32>) {{
  %x = memref.subview %a[1, 3] [6, 5] [1, 1] : memref<16x24xf16> to {a}
  %y = memref.subview %b[4, 2] [5, 7] [2, 1] : memref<24x20xf16> to {b}
  %z = memref.subview %c[3, 1] [6, 7] [1, 1] : memref<16x20xf32> to {c}
  linalg.matmul ins(%x, %y : {a}, {b}) outs(%z : {c})
  return
}}"""


@pytest.mark.parametrize("chip", CHIPS)
def test_strided_views(chip, tmp_path):
    a, b, c = draw(16, 20, 24)
    inputs = save(tmp_path, [a, b, c])
    c[3:9, 1:8] += a[1:7, 3:8].astype("f4") @ b[4:14:2, 2:9]
    heddle("run", "-", LIBRARY, *inputs, "--output-dir", tmp_path / "sim", stdin=on_views())
    bundle = make_bundle(on_views(), tmp_path / "bundle", chip)
    launch(bundle, *inputs, "--output-dir", tmp_path / "gpu")
    for device in ("sim", "gpu"):
        np.testing.assert_allclose(np.load(tmp_path / device / "arg2.npy"), c, atol=1e-5)


@pytest.mark.parametrize("layout", ["[?, 1], offset: ?", "[1, ?]", "[1, 40]"])
def test_arguments_with_layouts(layout):
    a, b, c = (f"memref<{x}, strided<{layout}>>" for x in ("6x5xf32", "5x7xf32", "6x7xf32"))
    payload = f"""func.func @laid_out(%a: {a}, %b: {b}, %c: {c}) {{
      linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c})
      return
    }}"""
    assert verify(payload, LIBRARY, "--each-step")["max_error"] < 1e-5


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    """For each vendor, one call and no binary."""
    root = tmp_path_factory.mktemp("bundles")
    for chip in CHIPS:
        make_bundle(Matmul(None, None, None, container="memref"), root / chip, chip)
    return root


@pytest.mark.parametrize(
    ("chip", "file", "phrase"),
    [("sm_80", "libcublas.so.13", "lacks cublas"), ("gfx942", "librocblas.so.5", "lacks rocblas")],
)
def test_a_library_without_the_entry_points(bundles, tmp_path, chip, file, phrase):
    (tmp_path / file).symlink_to(ROOT / "build/lib/libheddle-runtime.so")
    environment = stand_in()
    environment["LD_LIBRARY_PATH"] = f"{tmp_path}:{environment['LD_LIBRARY_PATH']}"
    assert phrase in execute([LAUNCH, bundles / chip], status=1, env=environment).stderr


def test_a_missing_library(bundles, tmp_path):
    with contextlib.suppress(OSError):
        ctypes.CDLL(ctypes.util.find_library("rocblas") or "/opt/rocm/lib/librocblas.so")
        pytest.skip("this machine has rocBLAS")
    (tmp_path / "libamdhip64.so.7").symlink_to(ROOT / "build/test/drivers/libstand-in.so")
    environment = {"LD_LIBRARY_PATH": str(tmp_path)}
    done = execute([LAUNCH, bundles / "gfx942"], status=1, env=environment)
    assert "this bundle calls rocBLAS, which was not found" in done.stderr


def edit(bundles, folder, change):
    manifest = shutil.copytree(bundles / "sm_80", folder / "copy") / "manifest.json"
    root = json.loads(manifest.read_text())
    change(root, root["functions"][0]["launches"][0]["variants"][0])
    manifest.write_text(json.dumps(root))
    return launch(manifest.parent, "--sizes=8,8,8", status=1).stderr


@pytest.mark.parametrize(
    ("key", "value", "phrase"),
    [
        ("types", "i8_i32", "'types' cannot be"),
        ("a", None, "'a' must be an object"),
        ("b", {"of": "arg9", "offset_bytes": 0, "pitch": 8}, "there is no matrix of 'arg9'"),
        ("c", {"of": "arg2", "offset_bytes": 0}, "'pitch'"),
        ("m", "dim(arg0, 7)", "a dimension that exists"),
        ("n", -1, "cannot take a size or a pitch of -1"),
        ("k", 2**31, "cannot take a size or a pitch of 2147483648"),
        ("beta", 0.5, "an expression must be"),
    ],
)
def test_a_damaged_call(bundles, tmp_path, key, value, phrase):
    assert phrase in edit(bundles, tmp_path, lambda _, step: step["gemm"].update({key: value}))


def test_a_damaged_bundle_without_a_binary(bundles, tmp_path):
    said = edit(bundles, tmp_path / "kernel", lambda _, step: step.pop("gemm"))
    assert "a kernel needs the bundle's binary" in said
    assert "'binary'" in edit(bundles, tmp_path / "old", lambda root, _: root.update(version=1))
    said = edit(bundles, tmp_path / "null", lambda _, step: step.update(gemm=None))
    assert "must be" in said


def test_the_stored_bundle_has_a_kernel_and_a_call():
    """test_launcher.py runs it."""
    bundle = ROOT / "test/stored/bundle-v2"
    assert json.loads((bundle / "manifest.json").read_text())["version"] == 2
    assert len(list_gemms(bundle)) == 1 and len(read_function(bundle)["launches"]) == 2
