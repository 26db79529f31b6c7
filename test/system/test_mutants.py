"""verify passes generated graphs, and fails each mutant that changes the result.

bench/mutants.py makes the same measurement on more programs.
"""

import numpy as np
import pytest
from harness import heddle
from launches import scheduled
from layers import CHIPS
from mutants import KINDS, Edit, Subject, Trial, draw_edits, draw_layers, draw_mixed, list_edits


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("draw", [draw_mixed, draw_layers])
def test_a_graph_passes_and_its_mutants_fail(draw, seed, tmp_path):
    subject = draw(seed)
    trial = Trial(subject, tmp_path)
    verdict, said = trial.judge_original(CHIPS[seed % len(CHIPS)])
    # Such as a softmax over one element.
    is_constant = "is constant" in said and any(np.ptp(x.astype("f8")) == 0 for x in subject.exact)
    assert verdict == ("inconclusive" if is_constant else "ok"), f"{said}\n{subject.text}"
    for edit in draw_edits(subject.text, seed, len(KINDS)):
        verdict, said = trial.judge(edit)
        assert verdict in ("wrong", "unchanged"), f"{edit}: {said}\n{edit.apply(subject.text)}"


@pytest.mark.parametrize(("seed", "index"), [(360, 2), (366, 7), (390, 5)])
def test_one_rounding_to_bf16_shows_beside_those_to_f16(seed, index, tmp_path):
    subject = draw_layers(seed)
    edit = draw_edits(subject.text, f"{subject.name} 6", 8)[index]
    verdict, said = Trial(subject, tmp_path).judge(edit)
    assert verdict == "wrong" and "has lost precision" in said


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_bug_can_change_a_result(kind, tmp_path):
    subject = draw_layers(1)
    trial = Trial(subject, tmp_path)
    edits = (edit for edit in list_edits(subject.text) if edit.kind == kind)
    assert any(trial.judge(edit)[0] == "wrong" for edit in edits)


@pytest.mark.parametrize("draw", [draw_mixed, draw_layers])
def test_mutants_are_valid_and_differ(draw):
    for seed in range(6, 9):
        text = draw(seed).text
        programs = [edit.apply(text) for edit in draw_edits(text, seed, 40)]
        assert len({text, *programs}) == len(programs) + 1
        modules = "".join(f"module {{\n{x}}}\n" for x in programs)
        heddle("apply", "-", stdin=scheduled(modules))


SCALE = """func.func @f(%x: tensor<64xf16>) -> tensor<64xf16> {
  %scale = arith.constant dense<1.0> : tensor<64xf16>
  %y = arith.mulf %x, %scale : tensor<64xf16>
  return %y : tensor<64xf16>
}"""


@pytest.mark.parametrize(
    ("scale", "own_error", "changes"),
    [(1 + 2**-10, 0, False), (1 + 2**-9, 0, True), (1.02, 0.01, False), (1.05, 0.01, True)],
)
def test_a_change_is_beyond_the_last_place_and_the_originals_error(
    scale, own_error, changes, tmp_path
):
    ones = np.ones(64, "f2")
    trial = Trial(Subject("scale", SCALE, [ones], [ones.astype("f8") + own_error]), tmp_path)
    edit = Edit(KINDS[0], 1, [f"%scale = arith.constant dense<{scale}> : tensor<64xf16>"])
    assert (trial.judge(edit)[0] != "unchanged") == changes
