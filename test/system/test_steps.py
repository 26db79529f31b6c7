"""Every prefix of the schedule, and the schedule less any optimising step, is right."""

import re

import pytest
from harness import Matmul, count, heddle, verify
from steps import CLEAN_UP, STEPS, leaving_out, with_schedule

PAYLOAD = Matmul(72, None, 104, transposed="b", fill=True, epilogue="f16")


# Matching changes nothing.
@pytest.mark.parametrize("last", [name for name in STEPS if name != "match"])
def test_every_prefix_prints_parses_and_runs(last, tmp_path):
    lines = list(STEPS.values())[: list(STEPS).index(last) + 1]
    printed = tmp_path / "printed.mlir"
    heddle("apply", "-", "-o", printed, stdin=with_schedule(PAYLOAD, lines))
    report = verify(PAYLOAD, "--against", printed)
    assert report["max_error"] is not None
    assert last != "distribute" or report["bank_conflicts"] == 0


# The schedule less "coalesce" is the prefix that ends with "swizzle".
@pytest.mark.parametrize(
    "names",
    [
        ["variants"],
        ["stage", "pipeline", "prefetch"],
        ["mma", "prefetch"],
        ["async"],
        ["pipeline"],
        ["prefetch"],
    ],
    ids="+".join,
)
def test_optimising_steps_may_be_left_out(names):
    assert verify(with_schedule(PAYLOAD, leaving_out(*names)))["ok"]


def test_without_the_swizzle_there_are_bank_conflicts():
    assert verify(with_schedule(PAYLOAD, leaving_out("swizzle")))["bank_conflicts"] > 0


@pytest.mark.parametrize("payload", [PAYLOAD, Matmul(32, 64, 32), Matmul(1, 9, 5)], ids=repr)
def test_canonicalizing_between_steps_is_harmless(payload):
    lines = []
    for name, line in STEPS.items():
        lines += [line] if name == "match" else [line, CLEAN_UP]
    assert count(verify(with_schedule(payload, lines)), "mma.sync") > 0


@pytest.mark.parametrize("k", [8, 32, 64, 100, 160, None])
@pytest.mark.parametrize("left_out", ["", "async"])
def test_a_peeled_epilogue_takes_any_trip_count(k, left_out):
    peeled = "failures(propagate) %f {depth = 2, peel_epilogue}"
    lines = [line.replace("%f stages = 3", peeled) for line in leaving_out(left_out)]
    assert verify(with_schedule(Matmul(40, 64, k), lines))["ok"]


@pytest.mark.parametrize(
    ("first", "second"), [("mma", "stage"), ("prefetch", "pipeline"), ("pipeline", "async")]
)
def test_steps_may_change_places(first, second):
    names = [name for name in STEPS if name != first]
    names.insert(names.index(second), first)
    assert verify(with_schedule(PAYLOAD, [STEPS[name] for name in names]))["ok"]


def test_a_number_may_be_in_the_braces():
    braced = [re.sub(r"(\w+ = \d+) :", r"{\1} :", line) for line in STEPS.values()]
    assert sum(line.count("{") for line in braced) == 4
    printed = [
        heddle("apply", "-", stdin=with_schedule(PAYLOAD, lines)).stdout
        for lines in (braced, STEPS.values())
    ]
    assert printed[0] == printed[1]


@pytest.mark.parametrize("operand", ["only_lhs", "only_rhs"])
def test_one_operand_may_be_staged(operand):
    lines = [
        line.replace("stage_in_shared %f", f"stage_in_shared %f {{{operand}}}")
        for line in leaving_out("prefetch")
    ]
    assert count(verify(with_schedule(PAYLOAD, lines)), "ldmatrix") > 0
