"""Input as people save it, input past the limits, and input damaged at random."""

import os
import random
import re
import shutil
import signal
import subprocess

import numpy as np
import pytest
from harness import HEDDLE, ROOT, Matmul, execute, heddle, make_bundle, stand_in

PAYLOAD = "// Größe: “small”\n" + str(Matmul(16, 8, 8, container="memref"))
SEEDS = range(*map(int, os.environ.get("HEDDLE_PROPERTY_SEEDS", "0:40").split(":")))
SAVINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "web page": lambda text: text.replace(" ", "\u00a0").encode(),
    "comments in Windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_payloads_schedules_and_yaml_as_people_save_them(saving, tmp_path):
    files = {
        "payload.mlir": PAYLOAD,
        "own/mine.mlir": heddle("show", "matmul_plain").stdout,
        "own/mine.yaml": "# Größe\npurpose: Mine.\npriority: 50\n",
        "suite.yaml": "# Größe\ncases:\n  - name: a\n    payload: payload.mlir\n"
        "    schedule: auto\n    library: own\n    golden: golden.mlir\n",
    }
    folder = tmp_path / "mes données"
    (folder / "own").mkdir(parents=True)
    for encode, flags in ((str.encode, ["--update"]), (SAVINGS[saving], [])):
        for name, text in files.items():
            (folder / name).write_bytes(encode(text))
        heddle("regress", folder / "suite.yaml", *flags)
    assert 'name = "mine"' in (folder / "golden.mlir").read_text()


def test_a_byte_that_is_not_utf8_is_an_error_with_its_place(tmp_path):
    (tmp_path / "old.mlir").write_bytes(b"func.func\xa0@f() { return }")
    said = heddle("apply", tmp_path / "old.mlir", "--schedule=auto", status=1).stderr
    assert "old.mlir:1:10: this byte is not UTF-8" in said


@pytest.mark.parametrize(("yes", "no"), [("yes", "no"), ("On", "OFF"), ("TRUE", "False")])
def test_yaml_booleans_read_alike_in_knobs_and_keys(yes, no, tmp_path):
    (tmp_path / "payload.mlir").write_text(str(Matmul(16, 8, 8, "f32", container="memref")))
    case = "  - {{name: {}, payload: payload.mlir, schedule: auto, verify: {}, set: {{tf32: {}}}, "
    (tmp_path / "suite.yaml").write_text(
        f"cases:\n{case.format('a', yes, yes)}golden: a.mlir}}\n"
        f"{case.format('b', no, no)}golden: b.mlir}}\n"
    )
    heddle("regress", tmp_path / "suite.yaml", "--update")
    assert "nvgpu.mma.sync" in (tmp_path / "a.mlir").read_text()
    assert "nvgpu.mma.sync" not in (tmp_path / "b.mlir").read_text()


def test_a_knob_that_chooses_the_schedule_must_be_a_boolean():
    flags = ["--schedule=auto", "--set=tf32=maybe"]
    said = heddle("apply", "-", *flags, stdin=str(Matmul(16, 8, 8, "f32")), status=1).stderr
    assert "tf32 cannot be maybe" in said


def test_a_string_keeps_its_own_spaces_and_quotes():
    payload = PAYLOAD.replace(") {", ') attributes {note = "a\u00a0“b”"} {', 1)
    assert (
        r'"a\C2\A0\E2\80\9Cb\E2\80\9D"'
        in heddle("apply", "-", "--schedule=auto", stdin=payload).stdout
    )


def test_bytecode_whole_and_cut(tmp_path):
    file = tmp_path / "payload.mlirbc"
    execute(
        [shutil.which("mlir-opt-22") or "mlir-opt", "--emit-bytecode", "-o", file], stdin=PAYLOAD
    )
    expected = heddle("apply", "-", "--schedule=auto", stdin=PAYLOAD).stdout
    assert heddle("apply", file, "--schedule=auto").stdout == expected
    whole = file.read_bytes()
    for length in range(4, len(whole), 23):
        file.write_bytes(whole[:length])
        said = heddle("apply", file, "--schedule=auto", status=1).stderr
        assert "payload.mlirbc: this bytecode is cut short" in said


def nest(opening, depth, closing="}", middle=""):
    return f"{opening}\n" * depth + middle + f"{closing}\n" * depth


def with_steps(text):
    return f"""func.func @f() {{ return }}
    module attributes {{transform.with_named_sequence}} {{ {text} }}"""


ANY = "!transform.any_op"
CALL = "transform.include @s{0} failures(propagate) (%r) : (!transform.any_op) -> ()\n"


def chain(length, calls):
    def define(name, body):
        head = f"transform.named_sequence @{name}(%r: {ANY} {{transform.readonly}})"
        return f"{head} {{ {body} transform.yield }}\n"

    links = (define(f"s{n}", CALL.format(n + 1) * calls * (n < length)) for n in range(length + 1))
    return with_steps("".join(links) + define("__transform_main", CALL.format(0)))


def sequences(depth):
    inner = "".join(
        f"transform.sequence %h{n} : {ANY} failures(propagate) {{ ^bb0(%h{n + 1}: {ANY}):\n"
        for n in range(depth)
    )
    head = f"transform.named_sequence @__transform_main(%h0: {ANY})"
    return with_steps(f"{head} {{ {inner} {'}' * depth} transform.yield }}")


DOUBLING = "!t0 = i8\n" + "".join(f"!t{n + 1} = tuple<!t{n}, !t{n}>\n" for n in range(60))
BAD = {
    "empty": ("", "holds no payload"),
    "only comments": ("// nothing\n", "holds no payload"),
    "curly quotes": ("func.func @f() attributes {a = “b”} { return }", ":1:32: a curly quote"),
    "UTF-16 with no mark": ("f\0u\0n\0c\0", "byte order mark"),
    "regions": (nest("module {", 4000), "nest more than 256"),
    "attributes": (
        f"module attributes {{a = {nest('[', 100000, ']')}}} {{}}",
        "nest more than 256",
    ),
    "types": (f"func.func private @f({nest('tuple<', 100000, '>')})", "nest more than 256"),
    "aliases": (DOUBLING + "func.func private @f(!t60)", "alias is too large"),
    "sequences": (sequences(40), "sequences nest more than 16"),
    "includes": (chain(300, 1), "nest more than 100"),
    "includes that double": (chain(60, 2), "has over"),
    "a stray op in a sequence": (
        f"transform.sequence failures(propagate) {{ ^bb0(%r: {ANY}):\n"
        "%c = arith.constant 1 : i8 }",
        "is not a transform op",
    ),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_is_an_error_that_names_its_cause(name):
    text, message = BAD[name]
    assert message in heddle("apply", "-", "--emit=asm", stdin=text, status=1).stderr


def test_what_is_within_the_limits_works():
    for text in (
        chain(90, 1),
        sequences(12),
        nest("module {", 200, middle=with_steps("")) + chain(0, 0),
    ):
        heddle("apply", "-", stdin=text)


def test_sizes_past_the_limits(tmp_path):
    with (tmp_path / "huge.mlir").open("wb") as file:
        file.truncate(1 << 30)
    assert "limit of 512 MiB" in heddle("apply", tmp_path / "huge.mlir", status=1).stderr
    huge = str(Matmul(1 << 20, 1 << 20, 8, container="memref"))
    assert "16 GiB" in heddle("verify", "-", stdin=huge, status=1).stderr
    big = "tensor<100000x100000xf32>"
    splat = f"func.func @f() -> {big} {{ %c = arith.constant dense<1.0> : {big} return %c: {big} }}"
    assert "too many to simulate" in heddle("verify", "-", stdin=splat, status=1).stderr


@pytest.mark.parametrize("knob", ["tile_m", "tile_k", "warps", "stages"])
@pytest.mark.parametrize("value", [-1, 0, 1 << 30, (1 << 63) - 1, 1 << 70])
def test_a_knob_with_no_list_of_options_is_still_bounded(knob, value, tmp_path):
    text = re.sub(
        r"options = (#\w+|\[.*\])", "options = unit", heddle("show", "matmul_mma_sync").stdout
    )
    (tmp_path / "mine.mlir").write_text(text)
    flags = ["--schedule", tmp_path / "mine.mlir", f"--set={knob}={value}"]
    assert "fault" not in heddle("apply", "-", *flags, stdin=PAYLOAD, status=1).stderr


def test_a_failure_or_an_interrupt_leaves_the_old_file(tmp_path):
    out = tmp_path / "out.mlir"
    out.write_text("old")
    heddle("apply", "-", "--schedule=auto", "--set=warps=3", "-o", out, stdin=PAYLOAD, status=1)
    many = "".join(PAYLOAD.replace("@matmul", f"@f{n}") for n in range(200))
    command = [HEDDLE, "apply", "-", "--schedule=auto", "-o", out]
    # A background job ignores interrupts, and its children inherit that.
    command = ["env", "--default-signal=INT", *command]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(many.encode())
        process.stdin.close()
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
    assert out.read_text() == "old" and list(tmp_path.iterdir()) == [out]


def damage(data, rng):
    """Cuts, repeats or overwrites a few places, often with what a parser looks for."""
    words = [
        b"-1",
        b"99999999999999999999",
        b"\0",
        b"\xff",
        b"\n",
        b"null",
        *(bytes([c]) for c in b"[]{}(),:'\"&*="),
    ]
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        end = min(len(data), start + rng.choice([0, 1, 1, 2, 8, 64]))
        data = (
            data[:start]
            + rng.choice([b"", data[start:end] * 2, *rng.sample(words, 3)])
            + data[end:]
        )
    return data


def survives(*command, **options):
    done = execute(command, status=None, **options)
    assert done.returncode in (0, 1, 2) and "stopped by a fault" not in done.stderr + done.stdout
    assert done.returncode == 0 or "error" in done.stderr + done.stdout


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return make_bundle(PAYLOAD, tmp_path_factory.mktemp("bundle"))


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_files_and_settings(seed, bundle, tmp_path):
    rng = random.Random(seed)
    (tmp_path / "payload.mlir").write_text(PAYLOAD)
    inputs = []
    for name, shape, dtype in (("a", (16, 8), "f2"), ("b", (8, 8), "f2"), ("c", (16, 8), "f4")):
        np.save(tmp_path / f"{name}.npy", np.ones(shape, dtype))
        inputs += ["--input", tmp_path / f"{name}.npy"]
    inputs += ["--output-dir", tmp_path]

    copy = shutil.copytree(bundle, tmp_path / "bundle")
    (copy / "manifest.json").write_bytes(damage((bundle / "manifest.json").read_bytes(), rng))
    survives(HEDDLE.parent / "heddle-launch", copy, *inputs, env=stand_in())

    whole = (tmp_path / "a.npy").read_bytes()
    (tmp_path / "a.npy").write_bytes(damage(whole[:80], rng) + whole[80:])
    survives(HEDDLE, "run", tmp_path / "payload.mlir", *inputs)

    suite = (ROOT / "test/stored/suite-v1/suite.yaml").read_bytes()
    (tmp_path / "suite.yaml").write_bytes(damage(suite, rng))
    survives(HEDDLE, "regress", tmp_path / "suite.yaml")

    setting = os.fsdecode(damage(b"tile_m=64", rng).replace(b"\0", b""))
    survives(HEDDLE, "apply", tmp_path / "payload.mlir", "--schedule=auto", "--set", setting)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#m = affine_map<(i) -> (" + "-" * 100000 + "i)>", "over 4096 operators"),
        ("".join(f"#a${n + 1} =\n [#a${n}, #a${n}]\n" for n in range(45)), "alias is too large"),
    ],
    ids=["operators", "aliases"],
)
def test_short_text_that_unfolds_without_bound(text, message):
    assert message in heddle("apply", "-", "--schedule=auto", stdin=text, status=1).stderr


def test_output_goes_through_a_link(tmp_path):
    (tmp_path / "real").write_text("stale")
    (tmp_path / "link").symlink_to("real")
    heddle("apply", "-", "--schedule=auto", "-o", tmp_path / "link", stdin=PAYLOAD)
    assert (tmp_path / "link").is_symlink() and "gpu.func" in (tmp_path / "real").read_text()
