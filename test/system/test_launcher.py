"""Bundles and the launcher, against the stand-in drivers, which simulate each launch."""

import contextlib
import ctypes
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import LAUNCH, ROOT, Matmul, execute, heddle, make_bundle, stand_in
from test_payloads import CHAIN, IN_A_LOOP, ONE_KERNEL, PRODUCT, C, function

DYNAMIC = Matmul(None, None, None)


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    """A small static matmul for each vendor, and a dynamic one."""
    root = tmp_path_factory.mktemp("bundles")
    make_bundle(Matmul(40, 56, 48), root / "cuda", "--set=tile_m=128")
    make_bundle(Matmul(40, 56, 48), root / "hip", "--target=gfx942")
    make_bundle(DYNAMIC, root / "dynamic", "--set=tile_m=32", "--set=tile_n=32")
    return root


def launch(bundle, *flags, status=0, **settings):
    return execute([LAUNCH, bundle, *flags], status=status, env=stand_in(**settings))


def save(folder, arrays):
    for index, array in enumerate(arrays):
        np.save(folder / f"input{index}.npy", array)
    return [f"--input={folder}/input{index}.npy" for index in range(len(arrays))]


def draw(m, n, k):
    rng = np.random.default_rng(0)
    shapes = {(m, k): np.float16, (k, n): np.float16, (m, n): np.float32}
    return [rng.standard_normal(shape).astype(dtype) for shape, dtype in shapes.items()]


def read_function(bundle):
    (function,) = json.loads((bundle / "manifest.json").read_text())["functions"]
    return function


def test_the_manifest_states_the_launch(bundles):
    function = read_function(bundles / "dynamic")
    assert function["schedule"]["name"] == "matmul_mma_sync"
    assert function["schedule"]["knobs"]["tile_m"] == 32
    assert [a["shape"] for a in function["arguments"]] == [
        ["dim(arg0, 0)", "dim(arg0, 1)"],
        ["dim(arg0, 1)", "dim(arg1, 1)"],
        ["dim(arg0, 0)", "dim(arg1, 1)"],
    ]
    buffers = function["arguments"] + function["results"]
    assert [b["direction"] for b in buffers] == ["in", "in", "in", "out"]
    (step,) = function["launches"]
    assert [v["kernel"] for v in step["variants"]] == ["matmul_kernel", "matmul_kernel_general"]
    assert "ceildiv(dim(arg1, 1), 32)" in step["variants"][0]["grid"][0]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("cuda", (40, 56, 48)),
        ("hip", (40, 56, 48)),
        ("dynamic", (72, 40, 104)),
        ("dynamic", (33, 77, 45)),
        ("dynamic", (0, 8, 16)),
    ],
)
def test_the_launcher_computes_the_product(bundles, tmp_path, name, size):
    a, b, c = draw(*size)
    launch(bundles / name, *save(tmp_path, [a, b, c]), "--output-dir", tmp_path, bundles=bundles)
    np.testing.assert_allclose(
        np.load(tmp_path / "result0.npy"), a.astype(float) @ b + c, atol=1e-3
    )


@pytest.mark.parametrize("size", [(24, 16, 32), (9, 7, 5)])
@pytest.mark.parametrize("bundle", sorted((ROOT / "test/stored").glob("bundle-v*")), ids=str)
def test_a_bundle_of_every_format_version_still_runs(bundle, size, tmp_path):
    a, b, c = draw(*size)
    launch(bundle, *save(tmp_path, [a, b, c]), "--output-dir", tmp_path, bundles=bundle)
    result = np.load(tmp_path / "result0.npy")
    np.testing.assert_allclose(result, a.astype(float) @ b + c, atol=1e-3)


WITH_CONSTANT = function(
    f"""%bias = arith.constant dense<[{", ".join(f"{i}.5" for i in range(56))}]> : tensor<56xf32>
    {PRODUCT}
    %wide = linalg.broadcast ins(%bias : tensor<56xf32>) outs(%c : {C}) dimensions = [0]
    %r = arith.addf %m, %wide : {C}"""
)
RESHAPED = function(
    f"{PRODUCT}\n%r = tensor.expand_shape %m [[0, 1], [2]] output_shape [5, 8, 56]"
    f" : {C} into tensor<5x8x56xf32>",
    "tensor<5x8x56xf32>",
)
SLICED = function(
    f"""{PRODUCT}
    %part = tensor.extract_slice %m[8, 8] [16, 16] [1, 1] : {C} to tensor<16x16xf32>
    %r = tensor.cast %part : tensor<16x16xf32> to tensor<?x?xf32>""",
    "tensor<?x?xf32>",
)
A_B_C = draw(40, 56, 48)


@pytest.mark.parametrize(
    ("payload", "arrays", "section"),
    [
        (CHAIN, [*A_B_C, draw(56, 1, 56)[0]], "scratch"),
        (WITH_CONSTANT, A_B_C, "constants"),
        (RESHAPED, A_B_C, "results"),
        (SLICED, A_B_C, "results"),
        (IN_A_LOOP, A_B_C, "results"),
        (ONE_KERNEL["scalar argument"], [*A_B_C, np.float32(3)], "results"),
        (ONE_KERNEL["strided"], A_B_C, "arguments"),
        (str(Matmul(None, 56, 48, container="memref")), A_B_C, "arguments"),
    ],
    ids=["two launches", "constant", "reshaped", "slice", "loop", "scalar", "strided", "in place"],
)
def test_run_on_the_gpu_gives_what_the_simulator_does(tmp_path, payload, arrays, section):
    flags = ["--schedule=auto", *save(tmp_path, arrays), "--output-dir"]
    heddle("run", "-", *flags, tmp_path / "sim", stdin=payload)
    environment = stand_in(bundles=tmp_path) | {"TMPDIR": str(tmp_path)}
    heddle("run", "-", "--device=gpu", *flags, tmp_path / "gpu", stdin=payload, env=environment)
    sim, gpu = ({p.name: p.read_bytes() for p in (tmp_path / d).iterdir()} for d in ("sim", "gpu"))
    assert sim and sim == gpu
    assert read_function(make_bundle(payload, tmp_path / "bundle"))[section]


@pytest.mark.parametrize(
    ("payload", "phrase"),
    [
        (
            IN_A_LOOP.replace("%three = arith.constant 3 : index", "").replace(
                "%a:", "%three: index, %a:"
            ),
            "'scf.for'",
        ),
        (
            str(Matmul(8, 8, 8, container="memref")).replace(
                "return", "memref.store %zero, %c[%im, %im] : memref<8x8xf32>\nreturn"
            ),
            "cannot do 'memref.store' on the host",
        ),
    ],
    ids=range(2),
)
def test_host_work_is_refused(tmp_path, payload, phrase):
    flags = ["--schedule=auto", "--emit=bundle", "-o", tmp_path / "bundle"]
    assert phrase in heddle("apply", "-", *flags, stdin=payload, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_random_inputs_follow_the_seed(bundles, tmp_path):
    def run(seed):
        flags = [f"--seed={seed}", "--sizes=9,16,24", "--output-dir", tmp_path]
        launch(bundles / "dynamic", *flags, bundles=bundles)
        return np.load(tmp_path / "result0.npy")

    first = run(1)
    assert first.shape == (9, 24) and np.isfinite(first).all()
    assert np.array_equal(first, run(1)) and not np.array_equal(first, run(2))


def list_calls(bundle, tmp_path):
    log = tmp_path / "calls"
    done = launch(bundle, "--bench", log=log)
    assert "0.125 ms per call" in done.stdout
    return list(dict.fromkeys(log.read_text().split()))


def test_the_order_of_calls(bundles, tmp_path):
    calls = list_calls(bundles / "cuda", tmp_path)
    wanted = [
        "cuInit",
        "cuCtxSetCurrent",
        "cuModuleLoadData",
        "cuModuleGetFunction",
        "cuFuncSetAttribute",
        "cuMemAlloc_v2",
        "cuMemcpyHtoD_v2",
        "cuLaunchKernel",
        "cuStreamSynchronize",
        "cuMemcpyDtoH_v2",
        "cuEventRecord",
        "cuEventElapsedTime",
        "cuMemFree_v2",
        "cuModuleUnload",
    ]
    assert [call for call in calls if call in wanted] == wanted


@pytest.mark.parametrize("vendor", ["cuda", "hip"])
def test_every_failing_call_is_reported(bundles, tmp_path, vendor):
    # The stand-in exits with 70 if the way out leaks anything.
    for call in list_calls(bundles / vendor, tmp_path):
        if not any(word in call for word in ("Free", "Unload", "Destroy")):
            done = launch(bundles / vendor, "--bench", status=1, fail=f"{call}=2")
            assert f"{call.removesuffix('_v2')} failed with error 2: out of memory" in done.stderr


@pytest.mark.parametrize(("vendor", "chip"), [("cuda", "sm_90"), ("hip", "gfx90a")])
def test_the_wrong_chip(bundles, vendor, chip):
    assert f"but the GPU is {chip};" in launch(bundles / vendor, status=1, chip=chip).stderr


def test_without_a_driver(bundles, tmp_path):
    with contextlib.suppress(OSError):
        ctypes.CDLL("libcuda.so.1")
        pytest.skip("this machine has a driver")
    assert "no NVIDIA driver was found" in execute([LAUNCH, bundles / "cuda"], status=1).stderr
    flags = ["--schedule=auto", "--device=gpu", *save(tmp_path, A_B_C)]
    done = heddle("run", "-", *flags, stdin=str(Matmul(40, 56, 48)), status=1)
    assert "no NVIDIA driver was found" in done.stderr


def test_wrong_inputs(bundles, tmp_path):
    a, b, c = A_B_C
    for arrays, phrase in (
        ([a, b], "needs an --input for each; 2 given"),
        ([a, b[:47], c], "arg1 is 47x56, but must be 48x56"),
        ([a, b, c[0]], "arg2 is 56, but must have 2 dimensions"),
        ([a, b, c.astype(np.float16)], "holds float16, but f32 takes float32"),
    ):
        assert phrase in launch(bundles / "dynamic", *save(tmp_path, arrays), status=1).stderr


@pytest.mark.parametrize("flags", [[], ["a", "b"], ["a", "--input"], ["a", "--seed=x"]])
def test_wrong_usage(flags):
    assert "--help" in execute([LAUNCH, *flags], status=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ('"version": 3', '"version": 4', "format version 4, and this launcher reads 1 to 3"),
        ('"heddle-bundle"', '"other"', "not a Heddle manifest"),
        ('"launches"', '"lunches"', "'launches' must be a list"),
        ('"kernels.cubin"', '"../cuda/kernels.cubin"', "not a file of the bundle"),
        ('"kind": "pointer"', '"kind": "texture"', "parameters[0]: 'kind' cannot be"),
        ('"of": "arg0"', '"of": "arg9"', "there is no pointer of 'arg9'"),
        ("dim(arg1, 1)", "dim(arg1, 5)", "a dimension that exists"),
        ('"alignment": 16', '"alignment": 0', "power of two"),
        ('"sm_80"', '"x86"', "neither NVIDIA's nor AMD's"),
        ("}\n", "", "parse error"),
    ],
)
def test_a_damaged_manifest(bundles, tmp_path, old, new, phrase):
    manifest = shutil.copytree(bundles / "dynamic", tmp_path / "copy") / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new, 1))
    assert phrase in launch(manifest.parent, status=1).stderr


def test_a_damaged_or_missing_binary(bundles, tmp_path):
    binary = shutil.copytree(bundles / "cuda", tmp_path / "copy") / "kernels.cubin"
    binary.write_bytes(binary.read_bytes()[:-1])
    assert "kernels.cubin is damaged" in launch(binary.parent, status=1).stderr
    binary.unlink()
    assert "cannot read" in launch(binary.parent, status=1).stderr


def test_no_edit_of_a_manifest_crashes_the_launcher(bundles, tmp_path):
    manifest = shutil.copytree(bundles / "dynamic", tmp_path / "copy") / "manifest.json"
    original, rng = manifest.read_text(), random.Random(0)
    junk = [None, -1, 0, 3, 2**40, 2**64, 0.5, "", "arg1", "scalar", "dim(arg2, 1)", [], [1], {}]
    statuses = set()
    for _ in range(150):
        node = root = json.loads(original)
        key = "functions"
        while node[key] and isinstance(node[key], list | dict) and rng.random() < 0.93:
            node = node[key]
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node[key] = rng.choice(junk)
        manifest.write_text(json.dumps(root))
        statuses.add(launch(manifest.parent, "--sizes=8,8,8", status=None).returncode)
    assert statuses == {0, 1}


def test_a_c_caller_launches_on_its_stream_without_allocating(bundles):
    done = execute([ROOT / "build/bin/c-caller", bundles / "dynamic"], env=stand_in(stream="0x40"))
    during_load, during_launches = map(int, done.stdout.split())
    assert during_load > 0 and during_launches == 0


@pytest.mark.parametrize("file", [LAUNCH, ROOT / "build/lib/libheddle-runtime.so"], ids=str)
def test_the_launcher_is_small_and_needs_only_the_c_library(file):
    assert file.stat().st_size < 5_000_000
    libraries = {
        line.split()[0].split(".so")[0] for line in execute(["ldd", file]).stdout.splitlines()
    }
    assert {Path(name).name for name in libraries} <= {
        "libc", "libm", "libdl", "libpthread", "linux-vdso", "ld-linux-x86-64"
    }  # fmt: skip


@pytest.mark.parametrize(
    ("header", "variable", "flags"),
    [
        ("cuda.h", "HEDDLE_CUDA_INCLUDE", ["-DCHECK_CUDA"]),
        ("hip/hip_runtime_api.h", "HEDDLE_HIP_INCLUDE", ["-DCHECK_HIP", "-D__HIP_PLATFORM_AMD__"]),
    ],
)
def test_entry_points_and_constants_match_the_vendors_header(header, variable, flags):
    folder = os.environ.get(variable, "")
    if not (Path(folder) / header).exists():
        pytest.skip(f"{variable} does not name a folder with {header}")
    source = ROOT / "test/runtime/CheckHeaders.cpp"
    command = ["c++", "-std=c++20", "-fsyntax-only", "-I", ROOT / "lib", "-isystem", folder]
    subprocess.run([*command, *flags, source], check=True)


@pytest.mark.parametrize("size", [(200, 136, 72), (33, 77, 45), (136, 64, 0)])
def test_hopper_bundles_encode_tensor_maps_and_fill_the_device(size, tmp_path):
    flags = ["--schedule=matmul_wgmma_persistent", "--set=tile_n=64", "--target=sm_90a"]
    heddle("apply", "-", *flags, "--emit=bundle", "-o", tmp_path / "bundle", stdin=str(DYNAMIC))
    function = read_function(tmp_path / "bundle")
    aligned = function["launches"][0]["variants"][0]
    assert aligned["cluster"] == [1, 2, 1] and "multiprocessors()" in aligned["grid"][0]
    maps = {p["of"] for p in aligned["parameters"] if p["kind"] == "tensor_map"}
    assert maps == {"arg0", "arg1", "result0"}
    buffers = function["arguments"] + function["results"]
    assert [b["alignment"] for b in buffers] == [128, 128, 16, 128]
    assert [b["direction"] for b in buffers] == ["in", "in", "in", "out"]

    a, b, c = draw(*size)
    settings = {"chip": "sm_90", "sms": 2, "bundles": tmp_path, "log": tmp_path / "log"}
    launch(tmp_path / "bundle", *save(tmp_path, [a, b, c]), "--output-dir", tmp_path, **settings)
    expected = c + a.astype(np.float32) @ b.astype(np.float32)
    np.testing.assert_allclose(np.load(tmp_path / "result0.npy"), expected, atol=1e-3)
    encoded = (tmp_path / "log").read_text().count("cuTensorMapEncodeTiled")
    # Each of two consumers has a map of C.
    assert encoded == {72: 4, 45: 0, 0: 2}[size[2]]
