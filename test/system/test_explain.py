"""heddle explain: its counts against arithmetic, and its pictures against the simulator."""

import json
import re

import pytest
from harness import Matmul, heddle, knobs, verify

SMALL = Matmul(256, 128, 96, fill=True)


def explain(payload, *flags, status=0):
    done = heddle("explain", "-", "--json", *flags, stdin=str(payload), status=status)
    return json.loads(done.stdout)


def find(report, name):
    return next(step for step in report["steps"] if step["name"].endswith("." + name))


@pytest.fixture(scope="module")
def report():
    return explain(SMALL, "--schedule=matmul_mma_sync")


def test_traffic_is_what_the_tiles_hold(report):
    counts = report["steps"][-1]["counts"]
    # Two blocks each read their half of A and all of B, and write their half of C.
    assert counts["global_read_bytes"] == 2 * (128 * 96 + 96 * 128) * 2
    assert counts["global_written_bytes"] == 256 * 128 * 4
    assert list(counts["global_widths"]) == ["16"]
    assert counts["matrix_instructions"] == 256 * 128 * 96 // (16 * 8 * 16)
    assert counts["instructions"] == verify(SMALL, "--schedule=matmul_mma_sync")["instructions"]


def test_each_step_moves_its_own_figure(report):
    def counts(name):
        return find(report, name)["counts"]

    assert {step["result"] for step in report["steps"]} == {"ok"}
    assert counts("tile_reduction") is None
    assert counts("to_tiles")["shared_read_bytes"] == counts("to_tiles")["barriers"] == 0
    assert counts("stage_in_shared")["global_read_bytes"] < counts("to_tiles")["global_read_bytes"]
    assert counts("stage_in_shared")["matrix_instructions"] == 0
    assert counts("prefetch_fragments")["bank_conflicts"] > 0
    assert counts("swizzle_shared")["bank_conflicts"] == 0


def test_steps_lead_to_their_lines_and_documentation(report):
    for step in report["steps"][1:]:
        place = step["places"][0]
        assert step["name"] in report["files"][place["file"]]["text"].split("\n")[place["line"] - 1]
        assert "Refuses:" in report["docs"][step["name"]]["description"]
    changed = re.findall(r"(?m)^[-+].*", find(report, "swizzle_shared")["diff"])
    assert len(changed) == 4
    assert all("tile.ring" in line for line in changed)


def test_pictures_are_the_kernels_own(report):
    (picture,) = report["pictures"]
    assert picture["tiles"]["blocks"] == [[0, 0], [128, 0]]
    assert picture["tiles"]["problem"] == [256, 128, 96]
    sums = picture["layouts"][0]
    assert len(set(zip(sums["threads"], sums["registers"], strict=True))) == 128 * 128
    # As the PTX manual has it: a lane holds two adjacent sums, and four lanes a row.
    assert sums["threads"][:8] == [0, 0, 1, 1, 2, 2, 3, 3]
    for ring in picture["rings"]:
        read = ring["accesses"][0]
        for state in ("before", "after"):
            offsets = [
                ring[state][r * ring["shape"][1] + c] for r, c in (x["at"] for x in read["lanes"])
            ]
            banks = [offset // 4 % 32 for offset in offsets]
            assert read["cycles_" + state] == max(map(banks.count, banks))
        assert read["cycles_before"] > read["cycles_after"] == 1
    assert [row["slots"] for row in picture["pipeline"]["rows"]] == [4, 4]


@pytest.mark.parametrize(("stages", "blocks"), [(3, 2), (8, 1)])
def test_occupancy(stages, blocks):
    (kernel,) = explain(Matmul(128, 128, 512), "--schedule=auto", *knobs(stages=stages))["kernels"]
    assert kernel["shared_bytes"] == stages * 16384
    assert (kernel["resident_blocks"], kernel["resident_warps"]) == (blocks, 4 * blocks)
    assert kernel["limited_by"] == ("registers" if blocks == 2 else "shared memory")


def test_a_refusal_keeps_the_steps_before_it(tmp_path):
    page = tmp_path / "report.html"
    report = explain(SMALL, "--schedule=auto", *knobs(stages=16), "-o", page, status=1)
    assert "16 stages need" in report["failure"]
    assert report["steps"][-1]["name"].endswith("create_async_groups")
    assert "16 stages need" in page.read_text()


def test_a_step_that_breaks_the_program_is_named(tmp_path):
    schedule = tmp_path / "wrong.mlir"
    schedule.write_text("""module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["arith.constant"]} filter_result_type = f32 in %root
        : (!transform.any_op) -> !transform.any_op
    %new = transform.structured.replace %op {
      %c = arith.constant 1.0 : f32
    } : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}""")
    done = heddle("explain", "-", "--schedule", schedule, stdin=str(SMALL), status=1)
    assert re.search(r"structured.replace +WRONG", done.stdout)
    assert "first wrong at step 1" in done.stderr


def test_a_large_problem_is_sampled():
    report = explain(Matmul(4096, 4096, 512), "--schedule=auto")
    assert find(report, "bufferize")["result"] == "unchecked"
    last = report["steps"][-1]
    assert last["result"] == "ok"
    assert last["counts"]["blocks_run"] < last["counts"]["blocks_total"]


def test_there_must_be_a_schedule():
    assert "--schedule" in heddle("explain", "-", stdin=str(SMALL), status=2).stderr
