"""Users' own schedules, libraries and catalogues, and the flags for debugging them."""

import json
import re
import subprocess

import pytest
from harness import HEDDLE, ROOT, Matmul, count, execute, heddle, verify

PAYLOAD = str(Matmul(64, 64, 64))
CASES = ROOT / "test/cases/interpreter"


def sequence(name, *lines, use="consumed", visibility=""):
    body = "\n".join(lines)
    return f"""transform.named_sequence {visibility} @{name}(%root: !op {{transform.{use}}}) {{
{body}
transform.yield
}}"""


def library(*sequences):
    aliases = "!op = !transform.any_op\n!n = !transform.any_param\n"
    body = "\n".join(sequences)
    return f"{aliases}module attributes {{transform.with_named_sequence}} {{\n{body}\n}}\n"


def schedule(*lines):
    return library(sequence("__transform_main", *lines))


def include(name):
    return f"transform.include @{name} failures(propagate) (%root) : (!op) -> ()"


def remark(text):
    return f'transform.debug.emit_remark_at %root, "{text}" : !op'


@pytest.fixture
def save(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def apply(*flags, payload=PAYLOAD, status=0):
    return heddle("apply", "-", *flags, stdin=payload, status=status)


def test_a_whole_schedule_is_included_by_name_with_its_knobs(save):
    mine = save("mine.mlir", schedule(include("matmul_mma_sync")))
    report = verify(PAYLOAD, "--schedule", mine, "--set=tile_k=8")
    assert count(report, "mma.sync.m16n8k8") == count(report, "mma.sync") > 0
    said = apply("--schedule", mine, "--set=stage=2", status=1).stderr
    assert "tile_m, tile_n" in said and "did you mean 'stages'" in said
    typo = save("typo.mlir", schedule(include("matmul_mma_synch")))
    assert "did you mean 'matmul_mma_sync'" in apply("--schedule", typo, status=1).stderr


def test_a_library_replaces_one_stage(save):
    stage = sequence("matmul_mma_sync_copies", use="readonly")
    report = verify(PAYLOAD, "--schedule=auto", "--library", save("lib.mlir", library(stage)))
    assert count(report, "mma.sync") and not count(report, "cp.async")


def test_private_sequences_of_two_libraries_do_not_clash(save):
    for name in "ab":
        helper = sequence("helper", remark(f"from {name}"), use="readonly", visibility="private")
        save(
            f"libs/{name}.mlir", library(helper, sequence(name, include("helper"), use="readonly"))
        )
    mine = save("mine.mlir", schedule(include("b"), include("a")))
    said = apply("--schedule", mine, "--library", mine.parent / "libs").stderr
    assert re.findall("remark: from (.)", said) == ["b", "a"]


def test_nested_modules_are_scopes(save):
    def scope(name):
        helper = sequence("helper", remark(f"from {name}"), use="readonly")
        outer = sequence("outer", include("helper"), use="readonly")
        return f"module @{name} attributes {{transform.with_named_sequence}} {{ {helper} {outer} }}"

    entry = sequence("__transform_main", include("b::@outer"), include("a::@outer"))
    said = apply("--schedule", save("mine.mlir", library(scope("a"), scope("b"), entry))).stderr
    assert re.findall("remark: from (.)", said) == ["b", "a"]


def test_a_match_without_its_dialect_gets_a_suggestion(save):
    text = schedule('transform.structured.match ops{["matmul"]} in %root : (!op) -> !op')
    assert "'linalg.matmul'?" in apply("--schedule", save("mine.mlir", text), status=1).stderr


def test_a_folder_is_a_catalogue_beside_ours(save):
    text = heddle("show", "matmul_mma_sync").stdout.replace("transform.heddle.create_async", "// ")
    folder = save("own/synchronous.mlir", text).parent
    types = "types: [{inputs: f16, accumulator: f32, preset: {stages: 2}}]"
    save("own/synchronous.yaml", f'purpose: "Mine, \\"é\\""\npriority: 99\n{types}')
    save("own/suite.yaml", "cases: []")
    entries = {
        e["name"]: e for e in json.loads(heddle("list", "--json", "--library", folder).stdout)
    }
    assert entries["synchronous"]["purpose"] == 'Mine, "é"' and "matmul_plain" in entries
    assert "Mine" in heddle("show", "synchronous", "--library", folder).stdout
    assert re.search(
        "synchronous .* stages=2", apply("--schedule=auto", "--library", folder).stderr
    )
    # Its stages have the names of ours, and each schedule keeps its own.
    for name, is_async in (("auto", False), ("matmul_mma_sync", True)):
        report = verify(PAYLOAD, f"--schedule={name}", "--library", folder)
        assert bool(count(report, "cp.async")) == is_async


def test_matchers_send_functions_to_different_schedules():
    job = [
        ROOT / "examples/two_layers.mlir",
        "--schedule",
        ROOT / "examples/schedules/by_size.mlir",
    ]
    assert heddle("verify", *job, "--set=flat_n=32").stdout.startswith("ok")
    grids = re.findall(r"blocks in \(%c(\d+)", heddle("apply", *job, "--set=flat_n=32").stdout)
    assert grids == ["8", "4"]


def test_a_schedule_reads_the_target_that_the_tool_was_given(save):
    text = schedule(
        '%lanes = transform.heddle.target_info %root "wave_size" : (!op) -> !n',
        "transform.debug.emit_param_as_remark %lanes : !n",
    )
    said = apply("--schedule", save("mine.mlir", text), "--target=gfx942").stderr
    assert "remark: 64 : i64" in said


def test_set_chooses_among_alternatives(save):
    regions = ", ".join(f"{{\n{remark(text)}\n}}" for text in ("one", "two"))
    choice = f'transform.tune.alternatives<"way"> selected_region = 0 {regions}'
    mine = save("mine.mlir", schedule(choice))
    assert "remark: two" in apply("--schedule", mine, "--set=way=1").stderr
    assert "it takes 0, 1" in apply("--schedule", mine, "--set=way=2", status=1).stderr


def test_steps_are_printed_diffed_timed_and_stopped_at():
    whole = apply("--schedule=auto", "--print-after-each", "--time-steps").stderr
    parts = re.split(r"(?m)^// step \d+: (\S+) at \S+:\d+:\d+, [\d.]+ ms\n", whole)
    names, texts = parts[1::2], parts[2::2]
    assert names[0] == "transform.heddle.fuse_layers" and names[-2] == "transform.heddle.distribute"
    stopped = apply("--schedule=auto", "--stop-after=4").stdout
    assert re.sub(r" attributes \{heddle.schedule.*\} \{", " {", stopped) == texts[3]
    assert verify(PAYLOAD, "--schedule=auto", "--stop-after=4")["max_error"] is not None


def unnamed(text):
    """The diffs ignore renumbered values."""
    return re.sub(r"%\w+", "%", text)


def test_the_diffs_of_the_steps_apply_in_turn(save):
    flags = ["--schedule=auto", "--stop-after=12"]
    texts = re.split(r"(?m)^// step .*\n", apply(*flags, "--print-after-each").stderr)[1:]
    diffs = re.split(r"(?m)^// step .*\n", apply(*flags, "--diff-after-each").stderr)[1:]
    file = save("ir.mlir", unnamed(texts[0]))
    for text, diff in zip(texts[1:], diffs[1:], strict=True):
        if diff:
            execute(["patch", "--fuzz=0", file], stdin=f"--- a\n+++ b\n{unnamed(diff)}")
        assert file.read_text() == unnamed(text)


def test_a_failure_names_the_line_the_includes_and_the_payload_op(save):
    failing = "transform.loop.unroll %root {factor = 2} : !op"
    lib = save("lib.mlir", library(sequence("inner", failing), sequence("outer", include("inner"))))
    mine = save("mine.mlir", schedule(include("outer")))
    said = apply("--schedule", mine, "--library", lib, "--function=matmul", status=1).stderr
    places = re.findall(r"(\w+.mlir:\d+|<stdin>:\d+):\d+: (?:error|note)", said)
    assert places == ["lib.mlir:5", "lib.mlir:9", "mine.mlir:5", "<stdin>:1"]


def test_a_failed_action_is_not_blamed_on_the_next_match(save):
    text = library(
        sequence(
            "is_product",
            'transform.match.operation_name %root ["linalg.matmul"] : !op',
            use="readonly",
        )
        .replace(") {\n", ") -> !op {\n")
        .replace("transform.yield", "transform.yield %root : !op"),
        sequence(
            "act", "%a, %b = transform.split_handle %root : (!op) -> (!op, !op)", use="readonly"
        ),
        sequence(
            "__transform_main",
            "transform.foreach_match in %root @is_product -> @act : (!op) -> !op",
        ),
    )
    said = apply("--schedule", save("mine.mlir", text), status=1).stderr
    assert "failed action" in said and "in @is_product" not in said


def test_alternatives_are_one_step(save):
    text = schedule(
        '%f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op',
        "transform.alternatives %f : !op { ^bb0(%copy: !op):",
        '%m = transform.structured.match ops{["linalg.matmul"]} in %copy : (!op) -> !op',
        "transform.structured.generalize %m : (!op) -> !op }",
    )
    done = apply("--schedule", save("mine.mlir", text), "--stop-after=1", "--time-steps")
    assert "step 1: transform.alternatives" in done.stderr and "linalg.generic" in done.stdout


def test_a_knob_of_fractions(save):
    text = schedule(
        '%k = transform.tune.knob<"k"> options = [0.5, 1.5] -> !n',
        "transform.debug.emit_param_as_remark %k : !n",
    )
    assert "remark: 1.5" in apply("--schedule", save("mine.mlir", text), "--set=k=1.5").stderr


def test_a_schedule_that_changes_nothing_gets_a_warning(save):
    mine = save("mine.mlir", schedule(remark("hello")))
    assert "warning: this schedule changed nothing" in apply("--schedule", mine).stderr
    assert "warning" not in apply("--schedule=auto").stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--schedule", "arith-op-inside-a-schedule.mlir"], "is not a transform op"),
        (["--schedule", "misspelled-op-in-a-match.mlir"], "did you mean 'func.func'"),
        (
            ["--schedule", "include-cycle-a.mlir", "--library", "include-cycle-b.mlir"],
            "@a -> @b -> @a",
        ),
    ],
)
def test_schedules_that_crash_or_fool_upstream(flags, message):
    paths = [flag if flag.startswith("--") else CASES / flag for flag in flags]
    assert message in apply(*paths, status=1).stderr


def test_an_fp8_format_that_the_chip_lacks():
    job = [CASES / "fp8-format-gfx942-lacks.mlir", "--target=gfx942", "--emit=asm"]
    assert "f8E5M2FNUZ" in heddle("apply", *job, status=1).stderr


def test_the_flags_of_mlir_transform_opt(save):
    lib = save("lib.mlir", library(sequence("greet", remark("hello"), use="readonly")))
    declaration = "transform.named_sequence private @greet(!op {transform.readonly})"
    own = save("no-extension", library(declaration, sequence("start", include("greet"))))
    flags = [f"--transform={own}", f"-transform-library={lib}", "--transform-entry-point=start"]
    flags += ["--disable-expensive-checks"]
    assert (
        "remark: hello"
        in apply(*flags, "--allow-unregistered-dialect", payload='"a.b"() : () -> ()').stderr
    )
    assert "unregistered" in apply(*flags, payload='"a.b"() : () -> ()', status=1).stderr


def make_part(expectation, step):
    function = f"// expected-{expectation}\nfunc.func @f() {{ return }}\n"
    match = '%f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op'
    text = library(sequence("__transform_main", match, step, use="readonly"))
    return text.replace("module ", function + "module ")


def test_split_input_and_expected_diagnostics():
    remarks = make_part("remark @below {{hello}}", remark("hello").replace("%root", "%f"))
    refusal = "%p = transform.heddle.match_contraction %f : (!op) -> !op"
    errors = make_part("error @below {{holds no contraction}}", refusal)
    text, flags = f"{remarks}\n// -----\n{errors}", ["--split-input-file", "--verify-diagnostics"]
    done = apply(*flags, payload=text)
    assert done.stdout.count("// -----") == 1 and "func.func @f" in done.stdout
    said = apply(*flags, payload=text.replace("{{holds no", "{{has no"), status=1).stderr
    line = text.splitlines().index("// expected-error @below {{holds no contraction}}") + 1
    assert f"<stdin>:{line}:" in said and "was not produced" in said
    assert "func.func @f" in apply("--split-input-file", payload=text, status=1).stdout


def test_doctor_says_what_a_missing_tool_costs():
    lines = heddle("doctor", env={"HEDDLE_PTXAS": "/nowhere"}).stdout.splitlines()
    assert any(re.match("missing +ptxas .* no cubin", line) for line in lines)
    assert any(re.match("found +catalogue", line) for line in lines)


def test_the_language_server_knows_our_ops():
    def get_problems(text):
        document = {"uri": "file:///a.mlir", "languageId": "mlir", "version": 1, "text": text}
        messages = [
            {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
            {"method": "textDocument/didOpen", "params": {"textDocument": document}},
            {"id": 1, "method": "shutdown"},
            {"method": "exit"},
        ]
        bodies = (json.dumps({"jsonrpc": "2.0", **message}) for message in messages)
        stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
        done = subprocess.run(
            [HEDDLE, "lsp"], input=stream.encode(), capture_output=True, check=True
        )
        return re.search(rb'"diagnostics":\[(.*?)\],"uri"', done.stdout)[1]

    text = schedule("transform.heddle.distribute %root : (!op) -> ()")
    assert not get_problems(text) and get_problems(text.replace("distribute", "distrib"))


def test_two_libraries_may_share_only_a_private_name(save):
    def define(file, visibility=""):
        return save(file, library(sequence("mine", include("plain"), visibility=visibility)))

    flags = ["--schedule=auto", "--library", define("a.mlir"), "--library"]
    said = apply(*flags, define("b.mlir"), status=1).stderr
    assert "@mine is defined in another library too" in said and "a.mlir:4" in said
    apply(*flags, define("c.mlir", "private"))
    apply(*flags, f"{flags[2].parent}/./a.mlir")


def test_two_folders_may_not_hold_one_schedule(save):
    for folder in "ab":
        save(f"{folder}/mine.mlir", schedule(include("plain")))
        last = save(f"{folder}/mine.yaml", "purpose: Mine.").parent
    flags = ["--schedule=mine", "--library", last, "--library"]
    assert "have the same name" in apply(*flags, last.parent / "a", status=1).stderr
    apply(*flags, last)


def test_an_entry_takes_the_ops_that_its_arguments_name(save):
    def entry(argument):
        text = schedule(
            "%grid = transform.heddle.tile_to_blocks %ops [32, 32] : (!mine) -> !op",
            "transform.heddle.to_tiles %grid",
        ).replace("consumed})", "readonly}, %ops: !mine {transform.consumed})")
        return f"--schedule={save('entry.mlir', f'!mine = {argument} {text}')}"

    payload = str(Matmul(64, 64, 16, container="memref"))
    assert verify(payload, entry('!transform.op<"linalg.matmul">'))["blocks_run"] == 4
    assert "nothing can be passed" in apply(entry("!transform.any_op"), status=1).stderr
    assert "linalg.matmul" in apply(entry('!transform.op<"linalg.matmull">'), status=1).stderr


def with_options(save, options):
    knob = f'%n = transform.tune.knob<"n"> = 4 from options = {options} -> !n'
    return f"--schedule={save('knob.mlir', schedule(knob, include('plain')))}"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("{min = 2, max = 5}", "2, 3, 4, 5"),
        ("{min = -4, max = 10, step = 4}", "-4, 0, 4, 8"),
        ("{min = 1, max = 16, factor = 4}", "1, 4, 16"),
        (f"{{min = 4, max = {2**63 - 1}, factor = {2**60}}}", f"4, {2**62}"),
    ],
)
def test_a_knob_takes_a_range(options, expected, save):
    said = apply(with_options(save, options), "--set=n=99", status=1).stderr
    assert f"it takes {expected}\n" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("{min = 1}", "needs a min, and a max"),
        ("{min = 9, max = 1}", "needs a min, and a max"),
        ("{min = 1, max = 8, by = 2}", "may have a step or a factor"),
        ("{min = 1, max = 8.0}", "has the integers"),
        ("{min = 1, max = 8, step = 1, factor = 2}", "not both"),
        ("{min = 0, max = 8, factor = 2}", "never reaches"),
        ("{min = 1, max = 8, step = 0}", "never reaches"),
        ("{min = 1, max = 1000000000000}", "at most 4096"),
        ("{min = 5, max = 8}", "not an element"),
    ],
)
def test_a_bad_range(options, message, save):
    assert message in apply(with_options(save, options), status=1).stderr


@pytest.mark.parametrize(
    ("name", "chip"), [("matmul_wgmma_persistent", "sm_90a"), ("split_k_mfma", "gfx942")]
)
def test_a_flat_schedule_has_no_includes_and_makes_the_same_code(name, chip, save):
    flat = heddle("show", name, "--flat").stdout
    assert "transform.include" not in flat and flat.count("transform.named_sequence") == 1
    files = save("flat.mlir", flat), save("nested.mlir", heddle("show", name).stdout)
    flags = [f"--target={chip}", "--emit=asm"]
    first, second = (apply("--schedule", file, *flags).stdout for file in files)
    assert first == second and "mma" in first.replace("mfma", "mma")


def test_upstreams_padding_comes_before_a_catalogue_schedule(save):
    padded = schedule(
        "%matmul = transform.heddle.match_contraction %root",
        "%op, %pads, %copy = transform.structured.pad %matmul pad_to_multiple_of [64, 64, 32] {",
        "padding_values = [0.0 : f16, 0.0 : f16, 0.0 : f32], padding_dimensions = [0, 1, 2]}",
        ": (!op) -> (!op, !op, !op)",
        include("matmul_mma_sync"),
    )
    assert count(verify(Matmul(100, 72, 88), "--schedule", save("pad.mlir", padded)), "mma.sync")


def test_each_product_has_its_own_numbers(save):
    payload = "".join(str(Matmul(m, 64, 64)).replace("@matmul", f"@f{m}") for m in (16, 128))
    own = schedule(
        "%func = transform.include @prepare_layers failures(propagate) (%root) : (!op) -> !op",
        "%products = transform.heddle.match_contraction %func",
        '%rows = transform.heddle.problem_info %products "m"',
        '%m = transform.heddle.compute "min" [%rows, 64]',
        '%warps = transform.heddle.compute "div" [%m, 16]',
        "%grids = transform.heddle.tile_to_blocks %products [%m, 64]",
        "%kernels = transform.heddle.to_tiles %grids warps = %warps",
        "transform.heddle.rewrite_matmul_as_mma_sync %kernels warps_m = %warps",
    )
    flag = f"--schedule={save('own.mlir', own)}"
    grids = re.findall(r"tile.mma .* warps (\[.*?\])", apply(flag, payload=payload).stdout)
    assert grids == ["[1, 1]", "[4, 1]"]
    report = verify(payload, flag)
    assert report["blocks_run"] == 1 + 2
    assert count(report, "mma.sync") == (16 + 128) * 64 * 64 // (16 * 8 * 16)
