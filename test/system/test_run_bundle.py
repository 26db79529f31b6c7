"""`heddle run` on a bundle."""

import json
import re
import shutil

import numpy as np
import pytest
from harness import ROOT, Matmul, heddle, make_bundle
from kernels import draw
from test_simulate import SUM, both_chips


def run_bundle(sim, bundle, arrays, *flags, status=0):
    inputs = [f"--input={sim.save(f'input{i}', array)}" for i, array in enumerate(arrays)]
    done = heddle("run", bundle, *inputs, f"--output-dir={sim.out}", *flags, status=status)
    return done.stderr if status else np.load(sim.out / "result0.npy")


def check_product(sim, bundle, m, n, k):
    a, b = (draw(*shape) % 9 - 4 for shape in ((m, k), (k, n)))
    arrays = [a.astype(np.float16), b.astype(np.float16), draw(m, n).astype(np.float32)]
    np.testing.assert_array_equal(run_bundle(sim, bundle, arrays), a @ b + arrays[2])


@pytest.mark.parametrize("chip", ["sm_80", "sm_90a", "gfx942", "gfx1100"])
def test_a_bundle_runs_without_its_program(sim, chip):
    bundle = make_bundle(Matmul(72, 40, 96), sim.folder / "bundle", f"--target={chip}")
    (bundle / "program.mlir").unlink()
    check_product(sim, bundle, 72, 40, 96)


@pytest.mark.parametrize("size", [(40, 56, 48), (17, 9, 35)], ids=str)
@pytest.mark.parametrize("name", sorted(p.name for p in (ROOT / "test/stored").glob("bundle-v*")))
def test_a_bundle_of_every_format_version_is_simulated(sim, name, size):
    check_product(sim, ROOT / "test/stored" / name, *size)


def test_an_old_bundle_has_no_code_but_its_program(sim):
    bundle = shutil.copytree(ROOT / "test/stored/bundle-v1", sim.folder / "bundle")
    (bundle / "program.mlir").unlink()
    arrays = [np.zeros((8, 8), dtype) for dtype in ("f2", "f2", "f4")]
    assert "this bundle's only code to simulate" in run_bundle(sim, bundle, arrays, status=1)


def get_checksum(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:x}"


@both_chips
def test_run_simulates_the_code_that_the_bundle_carries(sim, chip):
    bundle = make_bundle(SUM, sim.folder / "bundle", f"--target={chip}")
    manifest = json.loads((bundle / "manifest.json").read_text())
    entry = manifest["ptx" if chip == "sm_80" else "llvm_ir"]
    path = bundle / entry["file"]
    code = path.read_text()
    a, b = draw(2, 64, 256).astype(np.float32)
    np.testing.assert_array_equal(run_bundle(sim, bundle, [a, b]), a + b)

    def sign():
        entry["checksum"] = get_checksum(path.read_bytes())
        (bundle / "manifest.json").write_text(json.dumps(manifest))

    path.write_text(re.sub(r"add(\.rn)?\.f32", r"mul\1.f32", code).replace("fadd", "fmul"))
    assert f"{path.name} is damaged" in run_bundle(sim, bundle, [a, b], status=1)
    sign()
    np.testing.assert_array_equal(run_bundle(sim, bundle, [a, b]), a * b)

    # Every block then writes the first one's tile.
    block = r"call [^@]*@llvm\.amdgcn\.workgroup\.id\.x\(\).*"
    path.write_text(re.sub(f"(tail )?{block}", "add i32 0, 0", code).replace("%ctaid.x", "0"))
    sign()
    shutil.rmtree(sim.out)
    assert "error: race" in run_bundle(sim, bundle, [a, b], status=1)
    assert not sim.out.exists()


def test_what_a_bundle_refuses(sim):
    bundle = ROOT / "test/stored/bundle-v3"
    a, c = np.zeros((8, 8), np.float16), np.zeros((8, 8), np.float32)
    assert "3 arguments and needs an --input for each" in run_bundle(sim, bundle, [a], status=1)
    assert "input2.npy" in run_bundle(sim, bundle, [a, a, a], status=1)
    assert "arg1" in run_bundle(sim, bundle, [a, a[:4], c], status=1)
    assert "is for sm_80" in run_bundle(sim, bundle, [a, a, c], "--target=sm_90a", status=1)
    assert "excludes --schedule" in run_bundle(sim, bundle, [a, a, c], "--schedule=auto", status=2)
