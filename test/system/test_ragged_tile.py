"""A pipelined sum takes its partial tile first, and any other loop keeps its order."""

import numpy as np
import pytest
from harness import Matmul, count, heddle, knobs, verify
from steps import STEPS, with_schedule
from test_amd import amd

TILE, RING = "vector<16x16xf16>", "memref<1x16x16xf16, #gpu.address_space<workgroup>>"
ACCESS = "{dims = array<i64: 0, 1>, minor_dim = 1 : i64, width = 4 : i64}"
CONTRACT = """vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
  affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]}"""
# S += A B, and then O += S B: the second sum depends on the order of the first.
RUNNING_SUM = f"""
func.func @running(%a: memref<16x40xf16>, %b: memref<40x16xf16>, %c: memref<16x16xf16>) {{
  %one = arith.constant 1 : index
  tile.kernel "running" blocks(%one) warps(1) {{
  ^bb0(%block: index):
    %slot = arith.constant 0 : i32
    %ra = tile.ring "A" {{minor_dim = 1 : i64, swizzle = array<i32>}} : {RING}
    %rb = tile.ring "B" {{minor_dim = 1 : i64, swizzle = array<i32>}} : {RING}
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c40 = arith.constant 40 : index
    %init = tile.load %c[%c0, %c0] bounds[%c16, %c16] {ACCESS} : memref<16x16xf16>, {TILE}
    %r:2 = scf.for %k = %c0 to %c40 step %c16 iter_args(%s = %init, %o = %init)
        -> ({TILE}, {TILE}) {{
      %left = arith.subi %c40, %k : index
      %size = arith.minsi %left, %c16 : index
      tile.acquire %ra[%slot] : {RING}
      tile.copy %a[%c0, %k] bounds[%c16, %size] to %ra[%slot] {ACCESS} : memref<16x40xf16>, {RING}
      tile.acquire %rb[%slot] : {RING}
      tile.copy %b[%k, %c0] bounds[%size, %c16] to %rb[%slot] {ACCESS} : memref<40x16xf16>, {RING}
      tile.wait %ra, %rb : {RING}, {RING}
      %x = tile.read %ra[%slot] at [0, 0] : {RING}, {TILE}
      %y = tile.read %rb[%slot] at [0, 0] : {RING}, {TILE}
      %z = tile.read %rb[%slot] at [0, 0] : {RING}, {TILE}
      %s1 = {CONTRACT} %x, %y, %s : {TILE}, {TILE} into {TILE}
      %o1 = {CONTRACT} %s1, %z, %o : {TILE}, {TILE} into {TILE}
      tile.release %ra[%slot] : {RING}
      tile.release %rb[%slot] : {RING}
      scf.yield %s1, %o1 : {TILE}, {TILE}
    }}
    tile.store %r#1, %c[%c0, %c0] bounds[%c16, %c16] {ACCESS} : memref<16x16xf16>, {TILE}
  }}
  return
}}
"""


def test_a_running_sum_keeps_its_order(tmp_path):
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(-1, 2, s).astype(np.float16) for s in ((16, 40), (40, 16), (16, 16)))
    flags = ["--output-dir", tmp_path]
    for name, array in zip("abc", (a, b, c), strict=True):
        np.save(tmp_path / f"{name}.npy", array)
        flags.append(f"--input={tmp_path}/{name}.npy")
    lines = [STEPS[name].replace("%f", "%root") for name in ("mma", "pipeline")]
    lines[0] = lines[0].replace("warps = 2", "warps = 1")
    heddle("run", "-", *flags, stdin=with_schedule(RUNNING_SUM, lines))
    a, b = np.pad(a, ((0, 0), (0, 8))), np.pad(b, ((0, 8), (0, 0)))
    running, total = c.copy(), c.copy()
    for k in range(0, 48, 16):
        running += a[:, k : k + 16] @ b[k : k + 16]
        total += running @ b[k : k + 16]
    assert np.array_equal(np.load(tmp_path / "arg2.npy"), total)


@pytest.mark.parametrize("chip", ["sm_75", "sm_80", "gfx942", "gfx950"])
@pytest.mark.parametrize("k", [0, 8, 32, 40, 200])
def test_any_depth_at_launch(chip, k):
    flags = [f"--target={chip}", f"--sizes={k}", *knobs(tile_m=64, tile_n=64, tile_k=32, stages=3)]
    assert verify(Matmul(72, 64, None), "--schedule=auto", *flags)["max_error"] is not None


def test_one_loop_mixes_cp_async_with_copies_through_registers():
    lines = [line.replace("stages = 3", "stages = 4") for line in STEPS.values()]
    report = verify(with_schedule(Matmul(32, 77, 256), lines))
    assert report["max_error"] is not None
    assert count(report, "cp.async.cg") and count(report, "ld.global.b16")


@pytest.mark.parametrize("k", [8, 64, 104, None])
@pytest.mark.parametrize("left_out", ["", "lds"])
def test_amd_peels_an_epilogue_for_any_trip_count(k, left_out):
    peeled = "{depth = 2, peel_epilogue}"
    lines = [line.replace("stages = 3", peeled) for line in amd(left_out)]
    assert verify(with_schedule(Matmul(40, 64, k), lines), "--target=gfx950")["ok"]
