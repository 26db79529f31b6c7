"""heddle tune, its files and its kits. The stand-in driver gives every call one made-up time."""

import re
import shutil
import signal
import subprocess

import pytest
from harness import HEDDLE, ROOT, Matmul, execute, heddle, knobs, stand_in, verify
from test_launcher import launch

LARGE = Matmul(4096, 4096, 4096)
SMALL = Matmul(96, 80, 64)
ENTRY = """\
version: 1
entries:
- target: sm_80  # mine
  types: {lhs: f16, rhs: f16, accumulator: f32}
  shape: {m: 96, n: 80, k: 64}
  schedule: matmul_mma_sync_registers
  knobs: {tile_m: 32, stages: 3}
"""


def tune(payload, *flags, **options):
    return heddle("tune", "-", *flags, stdin=str(payload), **options)


def apply(payload, *flags, **options):
    return heddle("apply", "-", *flags, stdin=str(payload), **options).stderr


def read_knobs(text):
    return dict(re.findall(r"(tile_\w|warps|stages)(?:: |=)(\d+)", text))


def list_candidates(done):
    return re.findall(r"(?m)^\[\d+/\d+\] (.*)", done.stderr)


@pytest.fixture
def tuned(tmp_path):
    return tmp_path / "tuned.yaml"


@pytest.mark.parametrize("chip", ["sm_75", "sm_80", "sm_90a", "gfx942", "gfx950", "gfx1201"])
def test_what_it_picks_applies_and_is_right(chip, tuned):
    payload, target = Matmul(200, 136, 264), f"--target={chip}"
    done = tune(payload, target, "--device=model", "--budget=4", "-o", tuned)
    assert "estimates, not timings" in done.stdout and len(list_candidates(done)) == 4
    said = apply(payload, target, "--tuned", tuned)
    assert read_knobs(said) == read_knobs(tuned.read_text()) and "warning" not in said
    assert verify(payload, target, "--schedule=auto", "--tuned", tuned)["ok"]
    assert list(tuned.parent.iterdir()) == [tuned]


def test_it_ranks_by_the_timeline(tuned):
    payload = Matmul(200, 136, 264)
    tune(payload, "--budget=3", "-o", tuned)
    found = float(re.search(r"estimated_us: ([\d.]+)", tuned.read_text())[1])
    said = heddle("estimate", "-", "--tuned", tuned, stdin=str(payload)).stdout
    assert found == pytest.approx(float(re.search(r"([\d.]+) microseconds", said)[1]), abs=0.06)


def test_it_starts_from_auto_and_is_the_same_for_any_number_of_jobs():
    one, two = (tune(SMALL, "--budget=5", f"--jobs={jobs}") for jobs in (1, 3))
    assert one.stdout == two.stdout and list_candidates(one) == list_candidates(two)
    assert read_knobs(list_candidates(one)[0]) == read_knobs(apply(SMALL, "--schedule=auto"))


def test_the_model_sees_spills_and_idle_multiprocessors():
    flags = ["--target=gfx942", "--schedule=matmul_mfma", "--budget=3"]
    table = tune(LARGE, *flags, *knobs(tile_m=256, tile_n=256, tile_k=64, mfma_size=32)).stderr
    rows = re.findall(r"(?m)^ +[\d.]+ +\d+ +\d+ +\d+ +(\d+) ", table)
    assert rows[0] == "0" and int(rows[-1]) > 0
    skinny = tune(Matmul(16, 4096, 4096), "--budget=4").stdout
    assert int(re.search(r"blocks: (\d+)", skinny)[1]) >= 54 and "tile_m: 16" in skinny


def test_it_keeps_what_is_set_and_never_trades_accuracy():
    done = tune(Matmul(256, 256, 2048, "f32"), "--budget=4", "--set=stages=2")
    assert all("stages=2" in line and "plain" in line for line in list_candidates(done))
    assert "true" not in tune(Matmul(16, 256, 2048), "--budget=6").stdout
    assert "tf32: true" in tune(Matmul(64, 64, 64, "f32"), "--budget=2", "--set=tf32=true").stdout


def test_illegal_points_cost_no_budget():
    flags = ["--schedule=matmul_mma_sync", "--budget=4", *knobs(tile_m=16, tile_n=16)]
    done = tune(SMALL, *flags)
    assert "dropped" in done.stderr and len(list_candidates(done)) == 4
    assert "no candidate" in tune(SMALL, *flags, "--set=warps=32", status=1).stderr
    assert "no knob 'tile'" in tune(SMALL, "--set=tile=1", status=1).stderr


def test_a_list_of_shapes_takes_the_payloads_types(tuned):
    like = Matmul(None, None, None, "u8", "i32", transposed="b")
    tune(like, "--shapes=64x64x64,2048x2048x512", "--budget=2", "-o", tuned)
    heddle("tune", "--shapes=96x80x64", "--budget=1", "-o", tuned)
    for payload in (Matmul(2048, 2048, 512, "u8", "i32", transposed="b"), SMALL):
        assert "warning" not in apply(payload, "--tuned", tuned)
    assert tuned.read_text().count("- target") == 3
    for payload in (Matmul(2048, 2048, 512, "u8", "i32"), Matmul(96, 80, 65), like):
        assert "has no entry for matmul" in apply(payload, "--tuned", tuned)


@pytest.mark.parametrize(("name", "layers"), [("self_attention", 2), ("strided_conv", 1)])
def test_each_layer_of_a_model_gets_an_entry(name, layers, tuned):
    payload = (ROOT / "test/layers" / name / "payload.mlir").read_text()
    tune(payload, "--budget=2", "-o", tuned)
    assert tuned.read_text().count("- target") >= layers
    assert "warning" not in apply(payload, "--tuned", tuned)
    assert verify(payload, "--tuned", tuned)["ok"]


def test_a_schedule_in_a_file(tuned, tmp_path):
    mine = tmp_path / "my: own #1.mlir"
    mine.write_text(heddle("show", "matmul_mma_sync").stdout)
    tune(SMALL, "--schedule", mine, "--budget=3", "-o", tuned)
    done = heddle("apply", "-", "--schedule", mine, "--tuned", tuned, stdin=str(SMALL))
    for knob, value in read_knobs(tuned.read_text()).items():
        assert f'{knob} = "{value}"' in done.stdout
    assert "not used for matmul_plain" in apply(SMALL, "--schedule=matmul_plain", "--tuned", tuned)


def test_people_can_write_the_file(tuned):
    tuned.write_bytes(b"\xef\xbb\xbf" + ENTRY.replace("\n", "\r\n").encode())
    said = apply(SMALL, "--tuned", tuned, "--set=stages=2")
    assert "_registers for sm_80 tile_m=32 tile_n=128" in said and "stages=2" in said
    assert "no entry" in apply(SMALL, "--tuned", tuned, "--target=sm_86")


def test_a_stored_file_still_applies():
    said = apply(LARGE, "--tuned", ROOT / "test/stored/tuned-v1.yaml")
    assert "matmul_mma_sync for sm_80 tile_m=128 tile_n=256 tile_k=64 warps=8" in said


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("version: 1", "version: 2\nother: 0", ":1:10: this file is of version 2"),
        ("version: 1", "", "needs the key 'version'"),
        ("sm_80", "sm_81", "unknown target"),
        ("knobs", "nobs", "unknown key 'nobs'"),
        ("tile_m: 32", "tile_x: 32", ":3: this schedule has no knob 'tile_x'"),
        ("tile_m: 32", "tile_m: 33", ":3: tile_m cannot be 33"),
        ("_registers", "_quickly", ":3: the catalogue has no schedule"),
        ("m: 96", "m: many", "'m' takes a whole number"),
        ("entries:\n", ENTRY.partition("\n")[2], "line 3 has an entry for matmul f16"),
    ],
)
def test_a_bad_file_is_explained(old, new, phrase, tuned):
    tuned.write_text(ENTRY.replace(old, new))
    assert phrase in apply(SMALL, "--tuned", tuned, status=1)


def test_adding_to_a_file_loses_nothing(tuned):
    before = (
        "# Ours.\n" + ENTRY + "\n# Keep this.\n" + ENTRY.split("entries:\n")[1].replace("96", "8")
    )
    tuned.write_text(before)
    tune(SMALL, "--budget=1", "-o", tuned)
    assert tuned.read_text().startswith(before)
    tune(SMALL, "--budget=1", "-o", tuned, "--set=stages=5")
    assert tuned.read_text().count("- target") == 3 and "stages=5" in apply(SMALL, "--tuned", tuned)

    tuned.write_text(tuned.read_text().replace("estimated_us", "measured_us"))
    measured = tuned.read_text()
    assert "does not replace it" in tune(SMALL, "--budget=1", "-o", tuned).stderr
    assert tuned.read_text() == measured
    for text in (
        "a shopping list",
        "{version: 1, entries: []}",
        "version: 1\nentries: ~\n",
        ENTRY + "... # end\n",
    ):
        tuned.write_text(text)
        assert not list_candidates(tune(SMALL, "-o", tuned, status=1))
        assert tuned.read_text() == text


def test_a_replaced_entry_keeps_its_comments(tuned):
    tuned.write_text(ENTRY.replace("  schedule", "  k_major: false\n  schedule") + "# Last.\n")
    tune(SMALL, "--budget=1", "-o", tuned)
    text = tuned.read_text()
    assert text.count("- target") == 1 and "# mine" in text and "# Last." in text
    assert "_registers" not in apply(SMALL, "--tuned", tuned)


def test_a_layer_that_fails_costs_the_others_nothing(tuned, tmp_path):
    huge = str(Matmul(2**30, 2**30, 8, container="memref")).replace("@matmul", "@huge")
    assert "no candidate" in tune(huge + str(SMALL), "--budget=1", "-o", tuned, status=1).stderr
    assert "warning" not in apply(SMALL, "--tuned", tuned)
    assert "is a folder" in tune(SMALL, "-o", tmp_path, status=1).stderr


def test_a_catalogues_measurements_guide_auto(tmp_path):
    (tmp_path / "card.tuned.yaml").write_text(ENTRY)
    flags = ["--schedule=auto", "--library", tmp_path]
    assert "_registers for sm_80 tile_m=32" in apply(SMALL, *flags)
    assert "_registers" not in apply(LARGE, *flags) + apply(SMALL, *flags, "--set=stages=3")


def test_a_suite_takes_a_tuned_file(tuned, tmp_path):
    tuned.write_text(ENTRY)
    (tmp_path / "p.mlir").write_text(str(SMALL))
    (tmp_path / "s.yaml").write_text(
        "cases: [{name: a, payload: p.mlir, tuned: tuned.yaml, golden: g}]"
    )
    heddle("regress", tmp_path / "s.yaml", "--update")
    assert 'name = "matmul_mma_sync_registers"' in (tmp_path / "g").read_text()


def test_it_resumes_after_an_interrupt(tuned, tmp_path):
    (tmp_path / "p.mlir").write_text(str(LARGE))
    command = [HEDDLE, "tune", tmp_path / "p.mlir", "--budget=10", "--jobs=1"]
    with subprocess.Popen([*command, "-o", tuned], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("[2/10]"))
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stderr.read() and process.wait() == 1
    assert not tuned.exists()
    assert 2 <= execute([*command, "-o", tuned]).stderr.count("from the earlier run") < 10
    assert tuned.read_text() == execute(command).stdout


@pytest.mark.parametrize("chip", ["sm_80", "gfx942"])
def test_measuring_here(chip, tuned, tmp_path):
    flags = ["--device=gpu", f"--target={chip}", "--budget=2", "--sizes=40,32,24", "-o", tuned]
    payload = Matmul(None, None, None)
    done = tune(payload, *flags, env=stand_in(bundles=tmp_path, chip=chip))
    assert done.stderr.count("0.125 ms per call") == 2 and "as measured" in done.stdout
    assert "measured_us: 125.00" in tuned.read_text() and "estimate" not in tuned.read_text()
    assert "warning" not in apply(payload, f"--target={chip}", "--tuned", tuned)


def test_measuring_without_a_gpu_says_what_to_do():
    done = tune(SMALL, "--device=gpu", "--budget=1", env=stand_in(fail="cuInit"), status=1)
    assert "--pack DIR" in done.stderr and not done.stdout


def test_a_kit_goes_to_another_machine_and_back(tuned, tmp_path):
    tune(SMALL, "--pack", tmp_path / "packed", "--budget=3")
    kit = shutil.move(tmp_path / "packed", tmp_path / "a kit")
    assert "not been timed" in heddle("tune", "--from-kit", kit, status=1).stderr
    wrong, slow, fast = (path.parent for path in kit.glob("*/*/entry.yaml"))
    # This one forgets to add C.
    c = SMALL.type("c")
    fill = f"%z = linalg.fill ins(%zero : f32) outs(%c : {c}) -> {c}\n"
    forgetful = str(SMALL).replace("outs(%c", "outs(%z").replace("%sum =", fill + "%sum =")
    apply(forgetful, "--schedule=auto", "--emit=bundle", "-o", wrong / "bundle")

    script, env = ["sh", kit / "run.sh"], stand_in(bundles=kit)
    assert execute(script, env=env).stderr.count("ms per call") == 2
    assert "ms per call" not in execute(script, env=env).stderr
    (slow / "timing.txt").write_text("matmul: 0.5 ms per call (median)\n")
    done = heddle("tune", "--from-kit", kit, "-o", tuned)
    assert "differs from the reference" in done.stderr
    assert re.findall(r"\d+\.00", done.stdout) == ["125.00", "500.00"]
    assert read_knobs(tuned.read_text()) == read_knobs((fast / "entry.yaml").read_text())
    launch(wrong / "bundle", "--against", fast / "bundle", "--tolerance=1", bundles=kit)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-", "--device=sim"],
        ["-", "--budget=0"],
        ["-", "--from-kit=kit"],
        ["-", "--pack=kit", "-o", "tuned.yaml"],
        ["--shapes=1x2"],
        ["-", "--device=gpu"],
        ["-", "--sizes=8"],
        ["-", "--device=gpu", "--sizes=1,2"],
        ["--shapes=1x2x-3"],
    ],
)
def test_wrong_usage(flags):
    heddle("tune", *flags, stdin=str(Matmul(None, 8, 8)), status=2)


@pytest.mark.parametrize("chip", ["sm_80", "sm_90a", "gfx942", "gfx950", "gfx1100"])
def test_auto_fits_its_tiles_to_the_problem(chip):
    def pick(*size, flags=()):
        found = read_knobs(apply(Matmul(*size), "--schedule=auto", f"--target={chip}", *flags))
        return int(found["tile_m"]), int(found["tile_n"])

    small, skinny, large = pick(256, 256, 256), pick(16, 16384, 512), pick(4096, 4096, 4096)
    assert max(small) <= 64 and min(large) >= 128
    assert skinny[0] == (64 if chip == "sm_90a" else 16)
    assert pick(256, 256, 256, flags=knobs(stages=2)) == (128, 128)
