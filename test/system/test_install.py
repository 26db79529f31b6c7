"""The installed tree, the Debian package, and other projects that add an op or use the driver."""

import shutil

import pytest
from harness import HEDDLE, ROOT, execute

EXAMPLE = ROOT / "examples/own-op"
pytestmark = pytest.mark.xdist_group("install")


def runs_the_main_job(prefix, folder):
    tool, payload = prefix / "bin/heddle", prefix / "share/heddle/examples/matmul.mlir"
    assert str(prefix / "share/heddle/schedules") in execute([tool, "doctor"]).stdout
    execute([tool, "apply", payload, "--schedule=auto", "--emit=bin", "-o", folder / "a.cubin"])
    assert (folder / "a.cubin").read_bytes().startswith(b"\x7fELF")
    assert execute([tool, "verify", payload, "--schedule=auto"]).stdout.startswith("ok")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    execute(["cmake", "--install", ROOT / "build", "--prefix", folder / "first"])
    return (folder / "first").rename(folder / "moved here")


def test_the_installed_tree_can_be_moved(prefix, tmp_path):
    runs_the_main_job(prefix, tmp_path)
    assert not any(str(ROOT) in file.read_text() for file in prefix.glob("lib/cmake/*/*"))


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this is not Debian")
def test_the_debian_package(tmp_path):
    execute(["cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", tmp_path])
    (package,) = tmp_path.glob("heddle_*.deb")
    assert "libmlir" in execute(["dpkg-deb", "--field", package, "Depends"]).stdout
    execute(["dpkg-deb", "--extract", package, tmp_path / "root"])
    runs_the_main_job(tmp_path / "root/usr", tmp_path)


def build(example, target, folder, setting):
    compiler = shutil.which("clang++-22")
    options = [f"-DCMAKE_CXX_COMPILER={compiler}"] if compiler else []
    execute(
        ["cmake", "-S", shutil.copytree(example, folder / "own"), "-B", folder, setting, *options]
    )
    execute(["cmake", "--build", folder, "--target", target, "--parallel", "2"])


def adds_an_op(tool, folder, setting):
    build(EXAMPLE, "OwnOp", folder, setting)
    plugin, payload = f"--load-dialect-plugin={folder}/libOwnOp.so", EXAMPLE / "payload.mlir"
    assert "arith.mulf" in execute([tool, "apply", payload, plugin]).stdout
    checked = execute([tool, "verify", payload, plugin, "--stop-after=1"])
    assert checked.stdout.startswith("ok: largest error 0")
    by_three = payload.read_text().replace("4.0", "3.0")
    assert "no exact" in execute([tool, "apply", "-", plugin], stdin=by_three, status=1).stderr


def test_another_project_by_find_package(prefix, tmp_path):
    adds_an_op(prefix / "bin/heddle", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_a_program_that_uses_the_driver(prefix, tmp_path):
    build(ROOT / "examples/driver", "compile", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    done = execute([tmp_path / "compile", ROOT / "examples/linear_relu.mlir", "gfx942"])
    assert done.stdout.startswith("// verdict: ok\n") and "v_mfma" in done.stdout
    assert "matmul_mfma" in done.stdout and not done.stderr
    done = execute([tmp_path / "compile", ROOT / "examples/matmul.mlir", "sm_1"], status=1)
    assert "unknown target" in done.stderr


def test_another_project_by_fetch_content(tmp_path):
    # A repository of the files as they are now, committed or not.
    repository = tmp_path / "repository"
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns("build", ".git"))
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]):
        execute([*git, *command])
    adds_an_op(HEDDLE, tmp_path / "project", f"-DHEDDLE_GIT={repository.as_uri()}")
