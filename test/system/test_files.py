"""No command replaces a file that it reads or that is somebody else's, or cuts a value to fit."""

import os
import shutil
import stat
import subprocess

import numpy as np
import pytest
from harness import HEDDLE, LAUNCH, ROOT, Matmul, execute, heddle, make_bundle, stand_in
from test_launcher import draw, launch, save
from test_maths import elementwise, evaluate
from test_regress import SMALL, regress

PAYLOAD = str(Matmul(16, 24, 32))
AUTO = "--schedule=auto"
BUNDLE = [AUTO, "--emit=bundle", "-o"]
REPLACES, FOREIGN = "which this command reads", "no part of a"
TUNED = next((ROOT / "test/stored").glob("tuned-v1*"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "matmul.mlir").write_text(PAYLOAD)
    return tmp_path


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return make_bundle(PAYLOAD, tmp_path_factory.mktemp("files") / "bundle")


def list_contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(folder, *command, phrase=REPLACES, **options):
    before = list_contents(folder)
    done = execute(command, status=None, **options)
    assert list_contents(folder) == before
    assert done.returncode == 1 and phrase in done.stderr, done.stderr


def list_spellings(path):
    """Other names for a file in the current folder."""
    os.makedirs("sub", exist_ok=True)
    os.symlink(path, "soft")
    os.link(path, "hard")
    os.symlink(".", "here")
    return [path, os.path.abspath(path), f"sub/../{path}", f"here/{path}", "soft", "hard"]


@pytest.mark.parametrize("command", ["apply", "explain"])
def test_the_payload_by_any_name(command, folder):
    for name in list_spellings("matmul.mlir"):
        assert_refused(folder, HEDDLE, command, "matmul.mlir", AUTO, "-o", name)
    assert_refused(folder, HEDDLE, command, "soft", AUTO, "-o", "matmul.mlir")


def test_a_path_through_a_folder_that_is_yet_to_be_made(folder):
    shutil.copy("matmul.mlir", "program.mlir")
    np.save("result0.npy", draw(16, 24, 32)[2])
    inputs = [*save(folder, draw(16, 24, 32)[:2]), "--input=result0.npy"]
    assert_refused(folder, HEDDLE, "run", "matmul.mlir", *inputs, "--output-dir=new/..")
    assert_refused(folder, HEDDLE, "apply", "program.mlir", *BUNDLE, "newer/..")


@pytest.mark.parametrize("command", ["apply", "explain"])
def test_the_payload_as_standard_input(command, folder):
    with open("matmul.mlir") as file:
        words = [HEDDLE, command, "-", AUTO, "-o", "matmul.mlir"]
        done = subprocess.run(words, stdin=file, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "standard input" in done.stderr
    assert (folder / "matmul.mlir").read_text() == PAYLOAD


@pytest.mark.parametrize("command", ["apply", "explain"])
def test_schedules_libraries_and_tuned_files(command, folder):
    (folder / "mine.mlir").write_text(heddle("show", "matmul_plain").stdout)
    (folder / "library").mkdir()
    (folder / "library/part.mlir").write_text(
        "module attributes {transform.with_named_sequence} {}"
    )
    shutil.copy(TUNED, "tuned.yaml")
    for flags, output in [
        (["--schedule=mine.mlir"], "mine.mlir"),
        (["--transform=mine.mlir"], "./mine.mlir"),
        (["--schedule=mine.mlir", "--library=library"], "library/part.mlir"),
        ([AUTO, "--tuned=tuned.yaml"], "tuned.yaml"),
    ]:
        assert_refused(folder, HEDDLE, command, "matmul.mlir", *flags, "-o", output)


def test_a_bundle_over_its_own_program(folder, bundle):
    shutil.copytree(bundle, "bundle")
    assert_refused(folder, HEDDLE, "apply", "bundle/program.mlir", "--emit=bundle", "-o", "bundle")
    os.remove("bundle/program.mlir")
    os.symlink("../matmul.mlir", "bundle/program.mlir")
    assert_refused(folder, HEDDLE, "apply", "matmul.mlir", *BUNDLE, "bundle")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("manifest.json", '{"name": "an application", "file": "program.mlir"}'),
        ("manifest.json", '["format"]'),
        ("manifest.json", ""),
        ("program.mlir", "// Mine."),
        ("kernels.ptx", "// Mine."),
    ],
)
def test_a_bundle_over_other_files(name, text, folder):
    (folder / name).write_text(text)
    assert_refused(folder, HEDDLE, "apply", "matmul.mlir", *BUNDLE, ".", phrase=FOREIGN)


def test_a_bundle_replaces_an_earlier_one_and_nothing_else(folder):
    old = shutil.copytree(ROOT / "test/stored/bundle-v1", folder / "bundle")
    (old / "notes.txt").write_text("Mine.")
    for chip, kinds in [("sm_80", ["cubin", "ptx"]), ("gfx942", ["hsaco", "ll"])]:
        names = {f"kernels.{kind}" for kind in kinds}
        make_bundle(PAYLOAD, old, f"--target={chip}")
        assert set(os.listdir(old)) == {"manifest.json", "program.mlir", "notes.txt", *names}
        launch(old, chip=chip)
    (old / "kernels.cubin").write_text("Mine.")
    assert_refused(folder, HEDDLE, "apply", "matmul.mlir", *BUNDLE, old, phrase=FOREIGN)


@pytest.mark.parametrize("tool", ["run", "launch"])
def test_a_result_over_an_input(tool, folder, bundle):
    command = [HEDDLE, "run", "matmul.mlir"] if tool == "run" else [LAUNCH, bundle]
    *inputs, _ = save(folder, draw(16, 24, 32))
    os.rename("input2.npy", "result0.npy")
    for name in list_spellings("result0.npy")[::2]:
        assert_refused(folder, *command, *inputs, f"--input={name}", env=stand_in())
    os.link("input0.npy", "sub/result0.npy")
    flags = [*inputs, "--input=hard", "--output-dir=sub"]
    assert_refused(folder, *command, *flags, env=stand_in())


def test_a_result_over_a_file_of_the_bundle(folder, bundle):
    shutil.copytree(bundle, "bundle")
    os.symlink("bundle/manifest.json", "result0.npy")
    assert_refused(folder, LAUNCH, "bundle", "--output-dir=.", env=stand_in())


def write_suite(folder, *cases):
    (folder / "suite.yaml").write_text("cases:\n" + "".join(f"  - {{{x}}}\n" for x in cases))
    return HEDDLE, "regress", "suite.yaml"


def test_a_golden_over_an_input(folder):
    shutil.copy("matmul.mlir", "other.mlir")
    (folder / "patterns.txt").write_text("CHECK: gpu.func\n")
    (folder / "mine.mlir").write_text(heddle("show", "matmul_plain").stdout)
    other = "name: two, payload: other.mlir, schedule: mine.mlir, check: patterns.txt"
    names = ["suite.yaml", "other.mlir", "mine.mlir", "patterns.txt", "new/../matmul.mlir"]
    for name in list_spellings("matmul.mlir") + names:
        command = write_suite(folder, f"name: one, {SMALL}, golden: {name}", other)
        assert_refused(folder, *command, "--update", "--only=one", phrase=os.path.basename(name))


def test_a_report_over_an_input(folder):
    (folder / "golden.mlir").write_text("// Kept.")
    command = write_suite(folder, f"name: one, {SMALL}, golden: golden.mlir")
    for name in [*list_spellings("suite.yaml"), "matmul.mlir", "golden.mlir"]:
        assert_refused(folder, *command, f"--junit={name}")


def test_tuning_over_other_files(folder):
    tune = [HEDDLE, "tune", "--budget=1"]
    assert_refused(folder, *tune, "matmul.mlir", "-o", "matmul.mlir", phrase="matmul.mlir")
    (folder / "run.sh").write_text("# Mine.")
    assert_refused(folder, *tune, "matmul.mlir", "--pack=.", phrase=FOREIGN)
    os.remove("run.sh")
    os.rename("matmul.mlir", "heddle-launch")
    assert_refused(folder, *tune, "heddle-launch", "--pack=.", phrase="heddle-launch")


def test_a_kit_over_its_own_payload(folder):
    heddle("tune", "matmul.mlir", "--budget=1", "--pack=kit")
    (program,) = folder.glob("kit/*/reference/program.mlir")
    program.write_text(PAYLOAD)
    for entry in folder.glob("kit/*/*/entry.yaml"):
        shutil.rmtree(entry.parent)
    os.remove(program.parent.parent / "flags")
    heddle("tune", program, "--budget=1", "--pack=kit", status=None)
    assert program.read_text() == PAYLOAD


def test_a_rewritten_file_keeps_its_mode(folder, bundle):
    shutil.copytree(bundle, "bundle")
    shutil.copy(TUNED, "tuned.yaml")
    inputs = save(folder, draw(16, 24, 32))
    for name in ["out.mlir", "page.html", "result0.npy", "golden.mlir", "report.xml"]:
        (folder / name).write_text("Old.")
    os.symlink("out.mlir", "link")
    names = ["out.mlir", "page.html", "result0.npy", "golden.mlir", "report.xml", "tuned.yaml"]
    names += ["bundle/manifest.json", "bundle/kernels.cubin"]
    before = list_contents(folder)
    for name in names:
        os.chmod(name, 0o760)
    heddle("apply", "matmul.mlir", AUTO, "-o", "link")
    heddle("apply", "matmul.mlir", "--set=stages=3", "--target=sm_86", *BUNDLE, "bundle")
    heddle("explain", "matmul.mlir", AUTO, "-o", "page.html")
    heddle("run", "matmul.mlir", *inputs)
    heddle("tune", "matmul.mlir", "--budget=1", "-o", "tuned.yaml")
    regress(folder, [f"name: one, {SMALL}, golden: golden.mlir"], "--update", "--junit=report.xml")
    assert os.path.islink("link")
    assert all((folder / name).read_bytes() != before[folder / name] for name in names)
    modes = {name: stat.S_IMODE(os.stat(name).st_mode) for name in names}
    assert modes == dict.fromkeys(names, 0o760)


# A type, the file's type, values that fit and what they become, and values that do not.
RANGES = [
    ("i4", "i1", {-8: -8, 7: 7, 15: -1}, [16, -9, -128]),
    ("i4", "u1", {0: 0, 15: -1}, [16, 255]),
    ("i1", "u1", {0: 0, 1: -1}, [2, 255]),
    ("bf16", "f4", {1 + 2**-10: 1, 3.39e38: 255 * 2.0**120, -np.inf: -np.inf}, [3.4e38, -3.4e38]),
    ("f8E4M3FN", "f4", {448: 448, -464: -448, 1e-9: 0, np.nan: np.nan}, [465, -1e9, np.inf]),
    ("f8E5M2", "f4", {57344: 57344, np.inf: np.inf}, [61440, -1e9]),
    ("f8E4M3FNUZ", "f4", {-240: -240, np.nan: np.nan}, [248, -np.inf]),
    ("f8E8M0FNU", "f4", {0.25: 0.25, 2.0**127: 2.0**127}, [3, 0, -1, np.inf]),
]


@pytest.mark.parametrize(("element", "dtype", "fitting", "others"), RANGES)
def test_a_value_that_does_not_fit_is_an_error(element, dtype, fitting, others, tmp_path):
    op, wide = ("extf", "f32") if "f" in element else ("extsi", "i32")
    outputs = [(wide, f"%y = arith.{op} %x0 : {element} to {wide}")]
    x = np.array(list(fitting), dtype)
    (y,) = evaluate([(element, x)], outputs, "sm_90a", tmp_path)
    np.testing.assert_array_equal(y, list(fitting.values()))
    payload = elementwise(len(x), [element], outputs)
    for x[1] in others:
        flags = [*save(tmp_path, [x]), "--output-dir", tmp_path]
        said = heddle("run", "-", *flags, stdin=payload, status=1).stderr
        assert "input0.npy" in said and "element 1 is" in said and f"not fit {element}" in said


def test_the_launcher_checks_values_too(tmp_path):
    payload = elementwise(2, ["i4"], [("i32", "%y = arith.extsi %x0 : i4 to i32")])
    flags = [*save(tmp_path, [np.int8([7, 16])]), "--output-dir", tmp_path]
    said = launch(make_bundle(payload, tmp_path / "bundle"), *flags, status=1).stderr
    assert "element 1 is 16, which does not fit i4" in said
