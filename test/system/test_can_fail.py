"""Breaks a scheduled kernel in one way at a time; verify must notice each."""

import re

import pytest
from harness import Matmul, count, heddle, knobs, verify

PAYLOAD = Matmul(128, 256, 256)


@pytest.fixture(scope="module")
def scheduled():
    return heddle("apply", "-", "--schedule=matmul_mma_sync", stdin=str(PAYLOAD)).stdout


@pytest.fixture
def against(tmp_path):
    def check(program, status=1, payload=PAYLOAD):
        path = tmp_path / "scheduled.mlir"
        path.write_text(str(program))
        return verify(payload, "--against", path, status=status)

    return check


def kinds(report):
    return {hazard["kind"] for hazard in report["hazards"]}


def without(text, match):
    return text[: match.start()] + text[match.end() :]


def test_the_unbroken_kernel_passes(scheduled, against):
    report = against(scheduled, status=0)
    assert report["ok"] and not report["hazards"]


def test_without_barriers(scheduled, against):
    report = against(scheduled.replace("gpu.barrier", ""))
    assert "race" in kinds(report)
    for hazard in report["hazards"]:
        assert re.search(r"scheduled\.mlir:\d+:\d+$", hazard["location"])
        assert re.search(r"thread \d+ of block \d+ .*address 0x", hazard["message"])


def test_every_barrier_and_wait_is_needed(scheduled, against):
    matches = list(re.finditer(r"gpu\.barrier|nvgpu\.device_async_wait.*", scheduled))
    assert len(matches) == 7
    for match in matches:
        assert against(without(scheduled, match))["hazards"], match


def test_without_waits(scheduled, against):
    report = against(re.sub(r"nvgpu\.device_async_wait.*", "", scheduled))
    assert "unfinished-async-copy" in kinds(report)


@pytest.mark.parametrize("stages", [2, 3, 4])
def test_with_one_more_group_in_flight(stages, against):
    program = heddle("apply", "-", "--schedule=auto", *knobs(stages=stages), stdin=str(PAYLOAD))
    wait = f"numGroups = {stages - 2} "
    assert wait in program.stdout
    report = against(program.stdout.replace(wait, f"numGroups = {stages - 1} "))
    assert "unfinished-async-copy" in kinds(report)


def test_with_too_little_shared_memory(scheduled, against):
    assert "out-of-bounds" in kinds(against(scheduled.replace("65536 : i32", "65520 : i32")))


def test_with_a_block_missing(scheduled, against):
    report = against(re.sub(r"blocks in \(%c2\w*, (%\w+),", r"blocks in (\1, \1,", scheduled))
    assert report["blocks_total"] == 1 and not report["hazards"] and not report["ok"]


@pytest.mark.parametrize(
    ("inputs", "acc", "k"),
    [
        ("f16", "f32", 8192),
        ("bf16", "f32", 512),
        ("f16", "f16", 24),
        ("f16", "f16", 2048),
        ("f32", "f32", 65536),
        ("f64", "f64", 512),
        ("i8", "i32", 512),
    ],
)
def test_one_dropped_product(inputs, acc, k, against):
    payload = Matmul(4, 4, k, inputs, acc, form="generic")
    faulty = str(payload).replace(
        "linalg.yield %s",
        f"""%row = linalg.index 0 : index
        %column = linalg.index 1 : index
        %step = linalg.index 2 : index
        %corner = arith.addi %row, %column : index
        %place = arith.addi %corner, %step : index
        %origin = arith.constant 0 : index
        %drops = arith.cmpi eq, %place, %origin : index
        %kept = arith.select %drops, %z, %s : {acc}
        linalg.yield %kept""",
    )
    assert against(faulty, payload=payload)["verdict"] == "wrong"


def test_f32_cut_to_f16_is_noticed(against):
    payload = Matmul(16, 16, 64, "f32", "f32", form="generic")
    faulty = str(payload).replace(
        "%p = arith.mulf %y, %x",
        """%half = arith.truncf %x : f32 to f16
        %cut = arith.extf %half : f16 to f32
        %p = arith.mulf %y, %cut""",
    )
    assert not against(faulty, payload=payload)["ok"]


def test_a_sampled_run_says_so_and_still_fails(against):
    payload = Matmul(1100, 1304, 2048)
    done = heddle("verify", "-", "--schedule=auto", stdin=str(payload))
    assert re.search(r"checked a sample of \d+ of 99 blocks", done.stderr)

    program = heddle("apply", "-", "--schedule=auto", stdin=str(payload)).stdout
    shorter, changes = re.subn(r"(scf\.for %\w+ = )%\w+ to", r"\1%c32_i32 to", program)
    assert changes == 1
    report = against(shorter, payload=payload)
    assert not report["ok"] and count(report, "mma") > 0
    assert report["blocks_run"] < report["blocks_total"]
