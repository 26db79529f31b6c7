"""verify passes right programs, fails their wrong twins, and says when it cannot tell."""

import re

import mixed_graphs
import pytest
from graph import Graph
from harness import ROOT, Matmul, heddle, knobs, verify
from layers import CHIPS, count_products, rotate
from twins import TWINS, compute, deep, edited, tanh
from verdicts import AUTO, assert_verdict


@pytest.mark.parametrize(("name", "chip"), rotate(TWINS))
def test_a_right_program_passes(name, chip):
    report = verify(TWINS[name](False), AUTO, f"--target={chip}")
    assert_verdict(report, "ok")
    assert report["launches"] > 0


@pytest.mark.parametrize("name", TWINS)
def test_its_wrong_twin_fails(name, against):
    report = against(TWINS[name](False), TWINS[name](True))
    assert_verdict(report, "wrong")
    assert report["max_error"] > 0 and not report["hazards"]


def wide_attention():
    g = Graph(q=72, k=104, d=32, e=32)
    scores = g.contract(g.input("qd"), g.input("dk"), "qk", named="matmul")
    return g.returning(g.contract(g.softmax(scores, "k"), g.input("ke"), "qe", named="matmul"))


@pytest.mark.parametrize(
    ("payload", "chip", "knob"),
    [
        *((wide_attention(), chip, "narrow_weights") for chip in CHIPS),
        (deep("f32", 3, tanh)(False), "sm_80", "tf32"),
    ],
    ids=[*CHIPS, "tf32"],
)
def test_rounding_that_a_knob_asks_for_is_allowed(payload, chip, knob):
    report = verify(payload, AUTO, f"--target={chip}", *knobs(**{knob: "true"}))
    assert_verdict(report, "ok")
    assert count_products(report) > 0


def test_rounding_that_nobody_asked_for_is_not(against):
    payload = wide_attention()
    assert_verdict(verify(payload, AUTO), "ok")
    g = Graph(q=72, k=104, d=32, e=32)
    scores = g.contract(g.input("qd"), g.input("dk"), "qk", named="matmul")
    weights = g.cast(g.softmax(scores, "k"), "f16")
    g.returning(g.contract(weights, g.input("ke"), "qe", named="matmul"))
    assert_verdict(against(payload, g), "wrong")


def elementwise(*lines):
    g = Graph(m=16, k=48)
    return g.returning(compute(g, lines, g.input("mk", "f32")))


NAN = elementwise(
    "%size = math.absf %x0 : T", "%below = arith.negf %size : T", "%y = math.log %below : T"
)
CONSTANT = elementwise("%y = arith.subf %x0, %x0 : T")
INSENSITIVE = elementwise(
    "%column = linalg.index 1 : index",
    "%word = arith.index_cast %column : index to i32",
    "%place = arith.sitofp %word : i32 to T",
    "%nothing = arith.subf %x0, %x0 : T",
    "%y = arith.addf %place, %nothing : T",
)


@pytest.mark.parametrize(
    ("payload", "reason"),
    [(NAN, "NaN"), (CONSTANT, "constant|same|one value"), (INSENSITIVE, "inputs")],
    ids=["NaN", "constant", "insensitive"],
)
def test_outputs_that_show_nothing_are_inconclusive(payload, reason, against):
    assert_verdict(verify(payload, AUTO, status=1), "inconclusive", reason)
    assert_verdict(against(payload, payload), "inconclusive", reason)


def test_the_summary_gives_the_verdict_and_the_reason():
    done = heddle("verify", "-", AUTO, stdin=str(NAN), status=1)
    assert done.stdout.startswith("inconclusive: ")
    assert re.search("error: inconclusive: .*NaN", done.stderr)


def test_a_mismatch_outweighs_a_doubt(against):
    assert_verdict(against(CONSTANT, edited(CONSTANT, "subf", "addf")), "wrong")


def test_a_hazard_is_wrong(against):
    payload = Matmul(64, 64, 64)
    program = heddle("apply", "-", AUTO, stdin=str(payload)).stdout
    report = against(payload, program.replace("gpu.barrier", ""))
    assert_verdict(report, "wrong")
    assert report["hazards"]


IDLE = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}"""


def test_a_schedule_that_launches_nothing_is_inconclusive(tmp_path):
    (tmp_path / "idle.mlir").write_text(IDLE)
    report = verify(Matmul(16, 16, 16), "--schedule", tmp_path / "idle.mlir", status=1)
    assert_verdict(report, "inconclusive", "no kernel")
    assert report["launches"] == 0


def test_no_kernel_is_needed_where_none_was_promised(against):
    payload = Matmul(16, 16, 16)
    early = verify(payload, "--schedule=matmul_mma_sync", "--stop-after=1")
    for report in (early, against(payload, payload, status=0)):
        assert_verdict(report, "ok")
        assert report["launches"] == 0


def test_nothing_compared_and_nothing_run_is_inconclusive():
    report = verify(Matmul(16, 16, 16), status=1)
    assert_verdict(report, "inconclusive", "nothing|no kernel")
    assert report["max_error"] is None


def test_kernels_with_no_reference_are_checked_for_hazards():
    report = verify(heddle("apply", "-", AUTO, stdin=str(Matmul(64, 64, 32))).stdout)
    assert_verdict(report, "ok")
    assert report["max_error"] is None and report["launches"] == 1


LARGE = Matmul(1280, 1152, 1024)


@pytest.fixture(scope="module")
def large():
    return heddle("apply", "-", "--schedule=matmul_mma_sync", stdin=str(LARGE)).stdout


def test_a_sample_of_a_whole_grid_passes(large, against):
    report = against(LARGE, large, status=0)
    assert_verdict(report, "ok")
    assert report["blocks_run"] < report["blocks_total"]


def without_the_last_block(program):
    launch = re.search(r"gpu\.launch_func .*? blocks in \((%c(\d+)\w*)", program)
    fewer = f"%fewer = arith.constant {int(launch[2]) - 1} : index\n"
    return edited(program, launch[0], fewer + launch[0].replace(launch[1], "%fewer"))


def test_a_sample_of_a_short_grid_does_not(large, against):
    report = against(LARGE, without_the_last_block(large))
    assert report["verdict"] != "ok" and report["reasons"] and not report["hazards"]


def test_nor_does_one_whose_missing_tile_is_at_no_edge(against):
    # AMD's grid is dealt out among chiplets.
    payload = Matmul(2050, 1288, 512)
    program = heddle("apply", "-", AUTO, "--target=gfx942", stdin=str(payload)).stdout
    assert_verdict(against(payload, without_the_last_block(program)), "wrong")


def test_dynamic_sizes_are_tried_lopsided(against):
    """The twin is right up to 256 rows."""
    payload = Matmul(None, 16, None, form="generic")
    twin = edited(
        payload,
        "linalg.yield %s",
        """%row = linalg.index 0 : index
        %most = arith.constant 256 : index
        %counts = arith.cmpi ult, %row, %most : index
        %kept = arith.select %counts, %s, %z : f32
        linalg.yield %kept""",
    )
    assert_verdict(against(payload, twin), "wrong")


@pytest.mark.parametrize("seed", [21, 29, 94, 214, 215, 228, 268, 324, 409, 417, 446, 466])
def test_data_and_sizes_are_found_for_scatters_loops_calls_and_slices(seed):
    assert_verdict(verify(mixed_graphs.draw(seed), AUTO), "ok")


def test_a_constant_result_is_not_blamed_on_overflow():
    # An attention over exponentials of bytes, whose values are all alike.
    (reason,) = verify(mixed_graphs.draw(423), AUTO, status=1)["reasons"]
    assert "is constant" in reason


def test_sizes_that_an_export_leaves_unchecked():
    payload = (ROOT / "test/payloads/decode-with-a-dynamic-cache.mlir").read_text()
    assert_verdict(verify(payload, AUTO), "ok")


@pytest.mark.parametrize("outer", ["", "outer_dims_perm = [1, 0]"])
def test_the_reference_packs_and_unpacks(outer):
    tiles = f"{outer} inner_dims_pos = [1, 0] inner_tiles = [4, 2]"
    packed = f"tensor<{'3x5' if outer else '5x3'}x4x2xf32>"
    payload = f"""!t = tensor<9x10xf32>
func.func @f(%x: !t, %y: {packed}, %padding: f32) -> ({packed}, !t) {{
  %packed = linalg.pack %x padding_value(%padding : f32) {tiles} into %y : !t -> {packed}
  %plain = linalg.unpack %y {tiles} into %x : {packed} -> !t
  return %packed, %plain : {packed}, !t
}}"""
    assert_verdict(verify(payload, AUTO), "ok")
