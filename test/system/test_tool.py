"""The command line, the catalogue, and what reaches the assembler."""

import json

import pytest
from harness import ROOT, Matmul, heddle, verify

EXAMPLE = ROOT / "examples/matmul.mlir"
ELF = b"\x7fELF"


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["frobnicate"],
        ["apply"],
        ["apply", EXAMPLE],
        ["apply", EXAMPLE, EXAMPLE],
        ["apply", EXAMPLE, "--schedule"],
        ["apply", EXAMPLE, "--schedule=auto", "--emit=exe"],
        ["apply", EXAMPLE, "--schedule=auto", "--set=stages"],
        ["apply", EXAMPLE, "--schedule=auto", "--schedule=auto"],
        ["apply", EXAMPLE, "--schedule=auto", "--emit=bundle"],
        ["run", EXAMPLE, "--device=tpu"],
        ["verify", EXAMPLE, "--set=stages=2"],
        ["verify", EXAMPLE, "--json=yes"],
        ["verify", EXAMPLE, "--against", EXAMPLE, "--schedule=auto"],
        ["list", "--colour"],
    ],
)
def test_wrong_usage_exits_with_2(arguments):
    assert not heddle(*arguments, status=2).stdout


@pytest.mark.parametrize("command", ["apply", "verify", "run", "list", "show"])
def test_help(command):
    assert f"  {command} " in heddle("--help").stdout
    assert f"example: heddle {command}" in heddle(command, "--help").stdout


def test_list_filters_by_target():
    def names(*flags):
        entries = json.loads(heddle("list", "--json", *flags).stdout)
        return [entry["name"] for entry in entries if entry["name"].startswith("matmul_")]

    assert names("--target=sm_89") == [
        "matmul_library",
        "matmul_mma_sync",
        "matmul_mma_sync_registers",
        "matmul_plain",
    ]
    assert set(names()) >= set(names("--target=sm_90a")) > set(names("--target=sm_90"))
    assert sorted(names("--target=gfx942")) == [
        "matmul_library",
        "matmul_mfma",
        "matmul_mfma_lds",
        "matmul_mfma_pingpong",
        "matmul_plain",
    ]


def test_every_schedule_is_short_and_has_the_common_knobs():
    for entry in json.loads(heddle("list", "--json").stdout):
        common = {"tile_m", "tile_n", "tile_k", "warps", "stages"}
        if entry["kinds"] == ["attention"]:
            common.remove("tile_k")
        if (ROOT / f"schedules/memory/{entry['name']}.mlir").exists():
            common = {"block_elements"}
        assert common <= set(entry["knobs"]) or entry["name"] in ("plain", "matmul_library")
        (source,) = (ROOT / "schedules").rglob(entry["name"] + ".mlir")
        assert len(source.read_text().splitlines()) < 40


def test_what_show_prints_is_a_schedule(tmp_path):
    mine = tmp_path / "mine.mlir"
    mine.write_text(heddle("show", "matmul_mma_sync").stdout)
    copied = heddle("apply", EXAMPLE, "--schedule", mine, "--set=stages=3")
    named = heddle("apply", EXAMPLE, "--schedule=auto", "--set=stages=3")
    assert copied.stdout.split("gpu.module")[1] == named.stdout.split("gpu.module")[1]


def test_auto_picks_for_each_function():
    payload = str(Matmul(32, 32, 32)) + str(Matmul(32, 32, 32, "f32")).replace("@matmul", "@exact")
    done = heddle("verify", "-", "--schedule=auto", stdin=payload)
    assert "@matmul: matmul_mma_sync" in done.stderr and "@exact: matmul_plain" in done.stderr
    only = heddle("apply", "-", "--schedule=auto", "--function=exact", stdin=payload).stdout
    assert only.count("gpu.launch_func") == only.count("linalg.matmul") == 1


def test_dynamic_sizes_run_both_variants_unless_given():
    payload = Matmul(None, None, None)
    both = verify(payload, "--schedule=auto")["instructions"]
    aligned = verify(payload, "--schedule=auto", "--sizes=9,64,16")["instructions"]
    assert "cp.async.cg.16" in both and "ld.global.b16" in both
    assert "cp.async.cg.16" in aligned and "ld.global.b16" not in aligned


@pytest.mark.parametrize(
    ("target", "payload"),
    [
        ("sm_80", Matmul(200, 136, 328, "bf16", fill=True, epilogue="bf16")),
        ("sm_80", Matmul(131, 77, 45, "f16", "f16")),
        ("sm_80", Matmul(64, 64, 64, "f8E5M2")),
        ("sm_86", Matmul(None, 256, 256, "u8", "i32", transposed="b")),
        ("sm_89", Matmul(128, 128, 128, "f64", "f64")),
        ("sm_90a", Matmul(256, 256, 256, transposed="a")),
        ("sm_120", Matmul(256, 256, 256, "i8", "i32")),
        ("gfx942", Matmul(100, 100, 100, "f32")),
        ("gfx1100", Matmul(100, 100, 100)),
    ],
)
def test_kernels_assemble(target, payload, tmp_path):
    binary = tmp_path / "kernel.bin"
    flags = ["--schedule=auto", f"--target={target}", "--emit=bin", "-o", binary]
    assert "warning" not in heddle("apply", "-", *flags, stdin=str(payload)).stderr
    assert binary.read_bytes().startswith(ELF) and b"matmul_kernel" in binary.read_bytes()


def test_without_ptxas_only_a_cubin_is_out_of_reach(tmp_path):
    missing = {"HEDDLE_PTXAS": str(tmp_path / "ptxas")}
    job = [EXAMPLE, "--schedule=auto", "--target=sm_80"]
    assert ".target sm_80" in heddle("apply", *job, "--emit=asm", env=missing).stdout
    done = heddle("apply", *job, "--emit=bin", "-o", tmp_path / "out", env=missing, status=1)
    assert "install the CUDA toolkit" in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("function", "kind"),
    [*((name, "f32") for name in ("tanh", "erf", "exp", "atan")), ("atan", "f64")],
)
def test_epilogue_functions(function, kind):
    inputs = "f16" if kind == "f32" else kind
    payload = str(Matmul(48, 40, 32, inputs, kind, fill=True, epilogue=kind)).replace(
        "arith.maximumf %s, %zero", f"math.{function} %s"
    )
    assert verify(payload, "--schedule=auto")["ok"]
    ptx = heddle("apply", "-", "--schedule=auto", "--emit=asm", stdin=payload).stdout
    assert ".extern .func" not in ptx
    flags = ["--schedule=auto", "--emit=asm", "--target=gfx942"]
    assert "s_swappc" not in heddle("apply", "-", *flags, stdin=payload).stdout


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.mlir")), ids=str)
def test_examples(example):
    assert heddle("verify", example, "--schedule=auto").stdout.startswith("ok")


def test_a_module_of_many_kernels(tmp_path):
    payload = "".join(str(Matmul(8, 8, 8)).replace("@matmul", f"@f{n}") for n in range(70))
    small = ["--schedule=matmul_plain", "--set=tile_m=8", "--set=tile_n=8", "--set=warps=1"]
    ptx = heddle("apply", "-", *small, "--emit=asm", stdin=payload).stdout
    assert all(f".entry f{n}_kernel(" in ptx for n in range(70))
    (tmp_path / "all.mlir").write_text(heddle("apply", "-", *small, stdin=payload).stdout)
    assert verify(payload, "--against", tmp_path / "all.mlir", "--function=f69")["blocks_run"] == 1
