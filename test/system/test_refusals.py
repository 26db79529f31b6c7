"""A refusal gives the number that broke the rule, and its advice works."""

import pytest
from harness import Matmul, heddle, knobs
from steps import STEPS, leaving_out, with_schedule

F16 = Matmul(512, 512, 512)
MMA = ["--schedule=matmul_mma_sync"]
BIG = {"tile_n": 256, "tile_k": 64, "warps": 8}
# The payload, the knobs, what the message must say, and the change that it advises.
KNOBS = [
    (
        F16,
        {"tile_k": 64, "stages": 6},
        [
            "6 stages need 196608 bytes of shared memory; sm_80 allows 166912",
            "one slot holds A (128x64xf16) and B (64x128xf16)",
            "5 stages fit",
        ],
        {"stages": 5},
    ),
    (
        Matmul(512, 512, 512, "f64", "f64"),
        {"tile_k": 256, "stages": 1},
        ["one slot needs 262144 bytes", "a K tile of 128 would fit"],
        {"tile_k": 128},
    ),
    (F16, {"tile_m": 100}, ["tile_m cannot be 100", "tile_m=96 is the nearest"], {"tile_m": 96}),
    (F16, {"stages": 0}, ["stages cannot be 0", "stages=1 is the nearest"], {"stages": 1}),
    (F16, {"warps": "many"}, ["warps cannot be many", "it takes 1, 2, 4"], {"warps": 4}),
    (F16, {"tile_m": 8}, ["not a multiple of the 16x8", "a 16x128 tile would"], {"tile_m": 16}),
    (
        Matmul(64, 64, 64, "i8", "i32"),
        {"tile_k": 24},
        ["24 is not a multiple of 16", "a K tile of 32 would work"],
        {"tile_k": 32},
    ),
    (
        F16,
        {"tile_m": 48, "tile_n": 16},
        ["48x16 tile cannot give 4 warps", "2 warps would work"],
        {"warps": 2},
    ),
    (F16, {"tile_n": 256}, ["needs 256 registers", "so would 8 warps"], {"warps": 8}),
    (Matmul(64, 64, 64, "f32"), {}, ["tf32's 11 bits", "--set tf32=true"], {"tf32": "true"}),
]


@pytest.mark.parametrize(("payload", "settings", "phrases", "advice"), KNOBS)
def test_impossible_knobs(payload, settings, phrases, advice, tmp_path):
    output = tmp_path / "out.mlir"
    output.write_text("old")
    command = ["apply", "-", *MMA, "-o", output]
    message = heddle(*command, *knobs(**settings), stdin=str(payload), status=1).stderr
    for phrase in phrases:
        assert phrase in message
    assert output.read_text() == "old" and list(tmp_path.iterdir()) == [output]
    heddle(*command, *knobs(**settings | advice), stdin=str(payload))


def test_limits_are_the_targets():
    flags = [*MMA, *knobs(**BIG, stages=3)]
    heddle("apply", "-", *flags, "--target=sm_80", stdin=str(F16))
    done = heddle("apply", "-", *flags, "--target=sm_86", stdin=str(F16), status=1)
    assert "sm_86 allows 101376" in done.stderr and "2 stages fit" in done.stderr


GENERIC = str(Matmul(64, 64, 64, "f32", form="generic"))
IN_PLACE = str(Matmul(64, 64, 64, "f32", container="memref"))


@pytest.mark.parametrize(
    ("payload", "flags", "phrase"),
    [
        (GENERIC.replace("addf", "minimumf"), MMA, "does not compute out + lhs * rhs"),
        (IN_PLACE.replace("outs(%c", "outs(%a"), [], "output may overlap"),
        (Matmul(8, 8, 8, "complex<f32>", "complex<f32>"), [], "floats and signless integers"),
        (Matmul(2**30, 2**30, 8, container="memref"), [], "a grid has at most 2147483647"),
        ("func.func @f() { return }", [], "there is no contraction"),
        ("", [], "holds no payload"),
        ("func.func @f( {", [], "expected"),
        (Matmul(8, 8, 8, "i16", "i32"), MMA, "no mma.sync for i16 times i16 into i32"),
        (F16, [*MMA, "--target=gfx942"], "does not run on gfx942"),
        (F16, ["--target=sm_81"], "unknown target 'sm_81'; the targets are sm_75, sm_80"),
        (F16, ["--set=tile=3"], "no knob 'tile'; it has tile_m, tile_n"),
        (F16, ["--schedule=fast"], "no schedule 'fast'; it has attention_mfma"),
        (F16, ["--schedule=missing.mlir"], "cannot read missing.mlir"),
        (F16, ["--function=other"], "has no function @other"),
    ],
)
def test_unsupported_input(payload, flags, phrase):
    if not any(flag.startswith("--schedule") for flag in flags):
        flags = ["--schedule=auto", *flags]
    text = str(payload).replace("0.0 : complex<f32>", "0.0 : f32")
    done = heddle("apply", "-", *flags, stdin=text, status=1)
    assert phrase in done.stderr and not done.stdout


def changing(step, old, new):
    return [line.replace(old, new) if name == step else line for name, line in STEPS.items()]


def repeating(step):
    return changing(step, STEPS[step], STEPS[step] + "\n" + STEPS[step])


@pytest.mark.parametrize(
    ("lines", "phrase"),
    [
        (changing("bufferize", "transform.heddle.bufferize", "transform.get_parent_op"), "tensors"),
        (changing("blocks", "[32, 64]", "[32]"), "1 tile sizes were given; this step takes 2"),
        (changing("blocks", "[32, 64]", "[0, 64]"), "a tile's side cannot be 0"),
        (changing("blocks", "group_m = 2", "group_m = -1"), "cannot have -1 rows"),
        (leaving_out("reduction"), "loop 2 of this op may be longer than its tile of 32"),
        (changing("tiles", ", 32]", "]"), "needs three tile sizes"),
        (changing("tiles", "[32, 64, 32]", "[4096, 64, 32]"), "a tile cannot be 4096x64"),
        (changing("mma", "warps = 2", "warps = 3"), "cannot have 3 warps"),
        (leaving_out("tiles", "variants"), "holds no product of tiles"),
        (leaving_out("stage"), "no tile.copy"),
        (leaving_out("stage", "pipeline"), "does not read both operands from shared"),
        (leaving_out("mma"), "no fragments to prefetch"),
        (changing("pipeline", "stages = 3", ""), "give either stages or depth"),
        (changing("pipeline", "stages = 3", "stages = 0"), "cannot have 0 stages"),
        (repeating("stage"), "nothing to stage"),
        (repeating("mma"), "already uses a matrix instruction"),
        (repeating("pipeline"), "already pipelined"),
        (["%x = arith.constant 1 : i32"], "'arith.constant' is not a transform op"),
        (["transform.include @nowhere failures(propagate) () : () -> ()"], "defines @nowhere"),
        (
            ["transform.include @__transform_main failures(propagate) (%root) : (!op) -> ()"],
            "includes itself",
        ),
    ],
)
def test_misused_steps(lines, phrase):
    done = heddle("apply", "-", stdin=with_schedule(Matmul(72, 80, 104), lines), status=1)
    assert phrase in done.stderr


def test_amd_has_no_async_groups():
    program = with_schedule(F16, leaving_out("mma", "prefetch"))
    done = heddle("apply", "-", "--target=gfx942", stdin=program, status=1)
    assert "gfx942 has no cp.async" in done.stderr


def test_a_suppressed_pipelining_failure_is_a_remark():
    lines = changing("pipeline", "%f stages = 3", "failures(suppress) %f stages = 32")
    done = heddle("verify", "-", stdin=with_schedule(Matmul(72, 80, 104), lines))
    assert "remark: not pipelined: 32 stages need" in done.stderr


def test_invalid_ir_is_caught_at_the_step_that_made_it():
    # Upstream's annotate does not check what it sets.
    lines = ['transform.annotate %root "gpu.container_module" : !op', *STEPS.values()]
    done = heddle("apply", "-", stdin=with_schedule(F16, lines), status=1)
    assert "transform.annotate left invalid IR" in done.stderr
