"""Each small kernel in test/cases has the outcome that its header states."""

import re

import pytest
from harness import ROOT, Matmul, count, heddle, verify
from launches import OPS, get_target, scheduled, step, try_step

FOLDER = ROOT / "test/cases"
CASES = sorted(case for op in OPS for case in FOLDER.glob(f"{op}/*.mlir"))


def check_case(case, line, folder):
    op, payload = case.parent.name, case.read_text()
    result, _ = try_step(payload, op, line)
    expected = re.search(r"// expect: (\w+)", payload)[1]
    assert expected == ("rewrite" if result else "decline")
    if result:
        flags = [get_target(op), "--emit=bin", "-o", folder / "binary"]
        heddle("apply", "-", *flags, stdin=result)


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_case(case, tmp_path):
    check_case(case, None, tmp_path)


@pytest.mark.parametrize("case", sorted(FOLDER.glob("pipeline*/*.mlir")), ids=lambda p: p.stem)
def test_case_with_a_peeled_epilogue(case, tmp_path):
    check_case(case, "failures(propagate) %t {depth = 2, peel_epilogue} : (!op) -> !op", tmp_path)


@pytest.mark.parametrize("dialect", ["nvgpu", "heddle"])
def test_a_schedule_of_upstreams_ops_and_its_port(dialect, tmp_path):
    schedule = tmp_path / "schedule.mlir"
    text = (FOLDER / "upstream_sm80_schedule.mlir").read_text()
    schedule.write_text(text.replace("transform.nvgpu.", f"transform.{dialect}."))
    report = verify(Matmul(256, 256, 256), f"--schedule={schedule}")
    assert report["max_error"] is not None
    assert count(report, "mma.sync") and count(report, "cp.async.cg")


def test_each_step_names_the_one_that_breaks_the_program():
    # Upstream's own op fills with zeros where the padding is minus infinity.
    payload = (FOLDER / "create_async_groups/mask-with-minus-infinity-padding.mlir").read_text()
    harmless = "transform.apply_cse to %root : !op"
    ours = step("create_async_groups")
    program = scheduled(payload, harmless, ours, ours.replace("heddle", "nvgpu"), harmless)
    report = verify(program, "--each-step", status=1)
    assert not report["ok"] and report["step"]["name"] == "transform.nvgpu.create_async_groups"
    line = int(report["step"]["location"].split(":")[1])
    assert "transform.nvgpu." in program.splitlines()[line - 1]


def test_each_step_of_a_catalogue_schedule():
    flags = ["--schedule=auto", "--each-step"]
    notes = heddle("verify", "-", *flags, stdin=str(Matmul(64, 64, 64))).stderr
    assert notes.count("note: ok after transform.heddle.") >= 10 and "not checked" not in notes
