"""Hopper's steps: in any order, on any tensor, and what `auto` makes of them."""

import json
import re
import shutil

import pytest
from harness import Matmul, count, execute, heddle, knobs, verify
from steps import CLEAN_UP, HOPPER_STEPS, STEPS, leaving_out, with_schedule

HOPPER = "--target=sm_90a"
PAYLOAD = Matmul(136, None, 104, transposed="b", fill=True, epilogue="f16")
RAGGED = Matmul(136, 72, 104)


def hopper(*left_out, **replaced):
    return leaving_out(*left_out, steps=HOPPER_STEPS | replaced)


def check(payload, lines):
    return verify(with_schedule(payload, lines), HOPPER)


def emit(payload, lines, *flags):
    return heddle("apply", "-", HOPPER, *flags, stdin=with_schedule(payload, lines)).stdout


@pytest.mark.parametrize("last", list(HOPPER_STEPS)[2:])
def test_every_prefix_prints_parses_and_runs(last, tmp_path):
    lines = hopper()[: list(HOPPER_STEPS).index(last) + 1]
    (tmp_path / "printed.mlir").write_text(emit(PAYLOAD, lines))
    assert verify(PAYLOAD, "--against", tmp_path / "printed.mlir")["max_error"] is not None


@pytest.mark.parametrize(
    "names",
    [[name] for name in list(HOPPER_STEPS)[7:-1]]
    + [["tma", "async"], ["epilogue", "coalesce"], ["epilogue", "persistent"]],
    ids="+".join,
)
def test_optimising_steps_may_be_left_out(names):
    assert check(RAGGED, hopper(*names))["ok"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("tma", "wgmma"),
        ("async", "tma"),
        ("pipeline", "wgmma"),
        ("producer", "pipeline"),
        ("clusters", "pipeline"),
        ("persistent", "stage"),
        ("epilogue", "stage"),
    ],
)
def test_steps_may_change_places(first, second):
    names = [name for name in HOPPER_STEPS if name != first]
    names.insert(names.index(second), first)
    assert count(check(RAGGED, [HOPPER_STEPS[name] for name in names]), "wgmma.mma_async") > 0


@pytest.mark.parametrize("payload", [PAYLOAD, Matmul(128, 64, 32), Matmul(1, 8, 8)], ids=repr)
def test_canonicalizing_between_steps_is_harmless(payload):
    lines = []
    for name, line in HOPPER_STEPS.items():
        lines += [line] if name == "match" else [line, CLEAN_UP]
    report = check(payload, lines)
    assert count(report, "wgmma.mma_async") and count(report, "cp.async.bulk.tensor")


@pytest.mark.parametrize("k", [8, 64, 104, None])
@pytest.mark.parametrize("left_out", ["", "producer", "tma"])
def test_a_peeled_epilogue_takes_any_trip_count(k, left_out):
    peeled = STEPS["pipeline"].replace("stages = 3", "{depth = 2, peel_epilogue}")
    assert check(Matmul(136, 72, k), hopper(left_out, pipeline=peeled))["ok"]


def test_an_empty_reduction_uses_no_tensor_map():
    program = with_schedule(Matmul(136, 72, None), hopper())
    assert count(verify(program, HOPPER, "--sizes=0"), "wgmma.mma_async") == 0


@pytest.mark.parametrize("target", ["sm_90", "sm_120"])
def test_tma_also_feeds_mma_sync(target, tmp_path):
    mma = "transform.heddle.rewrite_matmul_as_mma_sync %f : (!op) -> ()"
    lines = hopper(wgmma=mma, pipeline=STEPS["pipeline"] + STEPS["prefetch"])
    program = with_schedule(Matmul(136, 72, 104, epilogue="f16"), lines)
    report = verify(program, f"--target={target}")
    assert count(report, "ldmatrix") and count(report, "cp.async.bulk.tensor.2d.load.multicast")
    assert report["bank_conflicts"] == 0
    heddle("apply", "-", f"--target={target}", "--emit=bin", "-o", tmp_path / "a", stdin=program)


@pytest.mark.parametrize("transposed", ["", "ab"])
@pytest.mark.parametrize("swizzle", [0, 32, 64, 128])
def test_each_swizzle(swizzle, transposed, tmp_path):
    tma = f"transform.heddle.rewrite_copy_as_tma %f swizzle = {swizzle} l2_promotion = 256"
    lines = [line.replace("32]", "64]") for line in hopper(tma=tma + " : (!op) -> ()")]
    lines = [line.replace("warps = 8", "warps = 4") for line in lines]
    payload = Matmul(136, 72, 104, transposed=transposed)
    assert check(payload, lines)["ok"]
    emit(payload, lines, "--emit=bundle", "-o", tmp_path)
    (function,) = json.loads((tmp_path / "manifest.json").read_text())["functions"]
    parameters = function["launches"][0]["variants"][0]["parameters"]
    maps = [p for p in parameters if p["kind"] == "tensor_map" and p["of"] != "result0"]
    assert [(p["swizzle_bytes"], p["l2_promotion_bytes"]) for p in maps] == [(swizzle, 256)] * 2


def contraction(sizes, a, b, c, container="tensor<{}>"):
    def get_type(dims, element):
        return container.format("".join(f"{sizes[d]}x" for d in dims) + element)

    types = get_type(a, "f16"), get_type(b, "f16"), get_type(c, "f32")
    maps = ", ".join(f"affine_map<({', '.join(sizes)}) -> ({', '.join(d)})>" for d in (a, b, c))
    return f"""func.func @f(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}) -> {types[2]} {{
  %d = linalg.contract indexing_maps = [{maps}]
      ins(%a, %b : {types[0]}, {types[1]}) outs(%c : {types[2]}) -> {types[2]}
  return %d : {types[2]}
}}"""


@pytest.mark.parametrize("batch", ["", "w", "wx", "wxy", "wxyz"])
def test_tensors_of_each_rank(batch):
    sizes = dict.fromkeys(batch, 2) | {"m": 72, "n": 24, "k": 40}
    report = check(contraction(sizes, f"m{batch}k", f"{batch}kn", f"{batch}mn"), hopper())
    # A sixth dimension is one too many.
    for kind in ("load", "store"):
        used = count(report, f"cp.async.bulk.tensor.{len(batch) + 2}d.{kind}")
        assert bool(used) == (len(batch) < 4)


def test_a_vector_operand():
    report = check(contraction({"m": 136, "k": 104}, "mk", "k", "m"), hopper())
    assert count(report, "cp.async.bulk.tensor") and not count(report, "cp.async.c")


def test_a_tile_of_more_than_256_rows_takes_several_boxes():
    flags = ["--schedule=matmul_wgmma", HOPPER, *knobs(tile_m=320, tile_n=8, warps=4)]
    report = verify(Matmul(320, 8, 64, transposed="b"), *flags)
    assert count(report, "cp.async.bulk.tensor.2d.load") == 2 + 1


def on_views(layout, k=104):
    a = f"memref<136x{k}xf16, {layout}>"
    return f"""func.func @f(%a: {a}, %b: memref<{k}x72xf16>, %c: memref<136x72xf32>) {{
  linalg.matmul ins(%a, %b : {a}, memref<{k}x72xf16>) outs(%c : memref<136x72xf32>)
  return
}}"""


@pytest.mark.parametrize(
    ("payload", "obstacle"),
    [
        (on_views("strided<[112, 1], offset: 64>"), None),
        (on_views("strided<[112, 1]>", k=99), None),
        (on_views("strided<[?, 1], offset: ?>"), None),
        (on_views("strided<[112, 1], offset: 8>"), "not known to be a multiple of 128 bytes"),
        (on_views("strided<[108, 1]>"), "aligned to only 8 bytes, and TMA needs 16"),
    ],
)
def test_what_tma_cannot_copy_falls_back_to_cp_async(payload, obstacle):
    done = heddle("verify", "-", HOPPER, "--schedule=auto", stdin=payload)
    remarks = re.findall(r"in f_kernel, TMA cannot copy A: (.*)", done.stderr)
    assert (obstacle in remarks[0]) if obstacle else not remarks
    assert bool(re.search(r"cp.async.c[ag]", done.stdout)) == bool(obstacle)


def test_two_results_share_the_scratch_space():
    a, b, c = (f"memref<{shape}>" for shape in ("136x104xf16", "104x72xf16", "136x72xf32"))
    half, odd = "memref<136x72xf16>", "memref<136x72xf16, strided<[73, 1]>>"
    payload = f"""func.func @f(%a: {a}, %b: {b}, %c: {c}, %half: {half}, %odd: {odd}) {{
      linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c})
      linalg.copy ins(%c : {c}) outs(%half : {half})
      linalg.copy ins(%c : {c}) outs(%odd : {odd})
      return
    }}"""
    report = check(payload, hopper())
    assert count(report, "stmatrix") and count(report, "st.global")


@pytest.mark.parametrize(
    ("payload", "schedule"),
    [
        (Matmul(4096, 4096, 4096), "matmul_wgmma_persistent"),
        (Matmul(4096, 4096, 4096, "i8", "i32", transposed="b"), "matmul_wgmma_persistent"),
        (Matmul(1024, 1024, 1024), "matmul_wgmma_specialized"),
        (Matmul(None, None, None), "matmul_wgmma_specialized"),
        (Matmul(16, 4096, 4096), "skinny_wgmma"),
        (Matmul(16, 2048, 4096), "split_k_mma_sync"),
        (Matmul(16, 4096, 512), "matmul_wgmma"),
        # ptxas serialises wgmmas whose sums are converted one at a time.
        (Matmul(4096, 4096, 4096, fill=True, epilogue="f16"), "matmul_wgmma_persistent"),
        (Matmul(1024, 1024, 1024, "bf16", fill=True, epilogue="bf16"), "matmul_wgmma_specialized"),
        (Matmul(4096, 4096, 4092), "matmul_wgmma"),
        (Matmul(4096, 4096, 4095), "matmul_wgmma"),
        (Matmul(4096, 4096, 4096, "f8E5M2"), "matmul_wgmma"),
        (Matmul(4096, 4096, 4096, "f64", "f64"), "matmul_mma_sync"),
        (Matmul(4096, 4096, 4096, "f32"), "matmul_plain"),
    ],
    ids=repr,
)
def test_what_auto_picks_assembles(payload, schedule, tmp_path):
    command = ["apply", "-", "--schedule=auto", HOPPER, "--emit=bin", "-o", tmp_path / "cubin"]
    assert f"@matmul: {schedule} for" in heddle(*command, stdin=str(payload)).stderr


@pytest.mark.parametrize(
    ("strides", "schedule"), [("1, 4096", "matmul_wgmma_persistent"), ("8192, 2", "matmul_wgmma")]
)
def test_auto_finds_the_rows_of_a_strided_memref(strides, schedule):
    a, c = "memref<4096x4096xi8>", "memref<4096x4096xi32>"
    b = f"memref<4096x4096xi8, strided<[{strides}]>>"
    payload = f"""func.func @f(%a: {a}, %b: {b}, %c: {c}) {{
      linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c})
      return
    }}"""
    assert (
        f"@f: {schedule} for"
        in heddle("apply", "-", "--schedule=auto", HOPPER, stdin=payload).stderr
    )


@pytest.mark.parametrize(
    ("settings", "remark"),
    [
        (knobs(warps=16, tile_m=256, tile_n=144), "one wgmma needs 98 registers"),
        (knobs(tile_n=128, stages=7), "the rings leave"),
    ],
)
def test_a_step_that_has_no_room_is_skipped(settings, remark, tmp_path):
    flags = ["--schedule=matmul_wgmma_persistent", HOPPER, "--emit=bin", "-o", tmp_path / "cubin"]
    assert (
        remark in heddle("apply", "-", *flags, *settings, stdin=str(Matmul(512, 576, 512))).stderr
    )


def test_the_large_kernel_is_what_it_should_be():
    payload = Matmul(4096, 4096, 4096, fill=True, epilogue="f16")
    program = heddle("apply", "-", "--schedule=auto", HOPPER, stdin=str(payload)).stdout
    execute([shutil.which("mlir-opt-22") or "mlir-opt"], stdin=program)
    ptx = heddle("apply", "-", "--emit=asm", stdin=program).stdout
    assert set(re.findall(r"wgmma.mma_async.sync.aligned.(\w+)", ptx)) == {"m64n256k16"}
    # A, B, and C for each consumer.
    assert len(re.findall(r"\.param \.align 128 \.b8 \w+\[128\]", ptx)) == 4
    assert set(re.findall(r"setmaxnreg.(\w+)\S*\s+(\d+)", ptx)) == {("dec", "40"), ("inc", "232")}
    for wanted in (
        r"wgmma.wait_group\S*\s+1;",
        "multicast::cluster",
        "stmatrix",
        "prefetch.tensor",
    ):
        assert re.search(wanted, ptx), wanted
    assert "st.global" not in ptx and "st.local" not in ptx


def test_without_a_target_the_steps_assume_hopper():
    assert count(verify(with_schedule(RAGGED, hopper())), "wgmma.mma_async") > 0


def test_a_kernel_with_wgmma_is_not_compiled_for_an_older_chip():
    lowered = emit(RAGGED, hopper())
    done = heddle("apply", "-", "--target=sm_90", "--emit=asm", stdin=lowered, status=1)
    assert "sm_90 lacks" in done.stderr


def test_what_ptxas_only_mentions_is_an_error(tmp_path):
    command = ["apply", "-", "--emit=bin", "-o", tmp_path / "cubin"]
    program = emit(RAGGED, hopper())
    unbounded = re.sub(r"(, )?nvvm.minctasm = 1 : i32", "", program)
    assert "'setmaxnreg' ignored" in heddle(*command, stdin=unbounded, status=1).stderr

    # No kernel of ours draws the other message, so a script stands in for ptxas.
    ptxas = tmp_path / "ptxas"
    ptxas.write_text('#!/bin/sh\ntouch "$3"\necho "wgmma.mma_async instructions are serialized"')
    ptxas.chmod(0o755)
    done = heddle(*command, stdin=program, status=1, env={"HEDDLE_PTXAS": str(ptxas)})
    assert "serialized" in done.stderr and not (tmp_path / "cubin").exists()


@pytest.mark.parametrize(
    ("settings", "phrase", "advice"),
    [
        ({"tile_m": 256, "tile_n": 224, "warps": 16}, "a 128x224 tile would", {"tile_m": 128}),
        ({"tile_m": 64, "tile_n": 8}, "4 warps would work", {"warps": 4}),
        ({"tile_k": 24}, "a K tile of 32 would work", {"tile_k": 32}),
        ({"stages": 8}, "7 stages fit", {"stages": 7}),
    ],
)
@pytest.mark.parametrize("schedule", ["matmul_wgmma", "matmul_wgmma_specialized"])
def test_the_advice_on_impossible_knobs_works(schedule, settings, phrase, advice, tmp_path):
    command = ["apply", "-", f"--schedule={schedule}", HOPPER, "--emit=bin", "-o", tmp_path / "a"]
    payload = str(Matmul(512, 512, 512))
    assert phrase in heddle(*command, *knobs(**settings), stdin=payload, status=1).stderr
    heddle(*command, *knobs(**settings | advice), stdin=payload)
