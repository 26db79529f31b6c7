"""Writes docs/ops.md from the ODS and examples/ops, and docs/catalogue.md from schedules/.

usage: build/venv/bin/python scripts/reference.py [--check] [--heddle PATH]
"""

import argparse
import difflib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
ODS = Path("transform_ops/HeddleOps.td")
EXAMPLES = Path("examples/ops/schedules.mlir")
COMMAND = "build/venv/bin/python scripts/reference.py"
PARTS = ("Needs", "Consumes", "Returns", "Refuses")
# The tool inserts these itself, so no schedule can show them.
INTERNAL = {"begin_step", "check_payload"}
WIDTH = 100
MOST_LINES = 16

Record = dict[str, Any]


class Mistake(Exception):
    """Something to mend in the sources. The message says how."""


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Mistake(f"`{' '.join(map(str, command))}` failed:\n{done.stderr[-2000:]}")
    return done


def fenced(lines: list[str], language: str = "mlir") -> str:
    return "\n".join([f"```{language}", *lines, "```"])


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def page(title: str, sources: str, blocks: list[str]) -> str:
    notice = f"<!-- Do not edit. `{COMMAND}` writes this from {sources}. -->"
    return "\n\n".join([notice, f"# {title}", *blocks]) + "\n"


# The ops' definitions.


@dataclass
class Op:
    name: str
    file: str
    record: Record


def read_ods() -> Record:
    prefix = os.environ.get("MLIR_DIR")
    tblgen = (
        (prefix and shutil.which(Path(prefix, "../../../bin/llvm-tblgen")))
        or shutil.which("llvm-tblgen-22")
        or shutil.which("llvm-tblgen")
    )
    if not tblgen:
        raise Mistake("llvm-tblgen was not found; put LLVM 22's on PATH, or set MLIR_DIR")
    includes = Path(tblgen).resolve().parents[1] / "include"
    records: Record = json.loads(
        run(tblgen, "--dump-json", f"-I{includes}", f"-I{ODS.parent}", ODS).stdout
    )
    return records


def find_ops(records: Record) -> list[Op]:
    """In the order in which they are written."""
    files = [ODS.name, *re.findall(r'^include "(\w+\.td)"', (ROOT / ODS).read_text(), re.M)]
    placed = []
    for name in records["!instanceof"]["Heddle_Op"]:
        record = records[name]
        file, line = record["!locs"][0].split(":")
        op = Op(record["opName"].removeprefix("heddle."), file, record)
        placed.append((files.index(file), int(line), op))
    return [op for *_, op in sorted(placed, key=lambda place: place[:2])]


def consumes_target(op: Op) -> bool:
    effects = op.record["extraClassDefinition"]
    if "getEffects" not in (effects or ""):
        sources = "".join(path.read_text() for path in (ROOT / ODS.parent).glob("*.cpp"))
        body = rf"\b{op.record['!name']}::getEffects\(.*?^}}"
        effects = "".join(re.findall(body, sources, re.M | re.S))
    return "consumesHandle" in effects


def describe(op: Op) -> str:
    """The description, once its four parts are found to agree with the definition."""
    text = textwrap.dedent(op.record["description"]).strip()
    label = rf"^({'|'.join(PARTS)}):"
    if tuple(re.findall(rf"(?:\A|\n\n){label}", text, re.M)) != PARTS:
        raise Mistake(
            f"end its description in {op.file} with four paragraphs, in this order, that start "
            + ", ".join(f"'{part}:'" for part in PARTS)
        )
    consumed = "its target" if consumes_target(op) else "nothing"
    if f"\nConsumes: {consumed}" not in text:
        raise Mistake(f"to agree with its effects, write 'Consumes: {consumed}.' in {op.file}")
    has_results = bool(op.record["results"]["args"])
    if has_results == ("\nReturns: nothing" in text):
        advice = "say what its result holds" if has_results else "write 'Returns: nothing.'"
        raise Mistake(f"to agree with its results, {advice} in {op.file}")
    return re.sub(label, r"**\1:**", text, flags=re.M)


def describe_arguments(op: Op, records: Record) -> str:
    """As transform_ops/Syntax.h reads them."""
    kinds = {name: records[kind["def"]] for kind, name in op.record["arguments"]["args"]}
    parts: list[str] = []
    in_braces: list[str] = []
    for name, kind in kinds.items():
        storage = kind.get("storageType", "").strip().split("::")[-1]
        if name == "failure_propagation_mode":
            parts.insert(0, "(failures(suppress))?")
        elif name == "target":
            parts.append("%target")
        elif name == "into":
            parts.append("into %grid")
        elif storage == "StringAttr":
            parts.append(f'"{name.upper()}"')
        elif name.startswith("static_"):
            parts.append("([N, ...])?" if op.name == "to_tiles" else "[N, ...]")
        elif f"{name}_param" in kinds:
            parts.append(f"({name} = N)?")
        elif storage:
            in_braces.append(name if storage == "UnitAttr" else f"{name} = N")
    return " ".join(parts) + (f" ({{{', '.join(in_braces)}}})?" if in_braces else "")


def format_syntax(op: Op, records: Record) -> list[str]:
    form = "" if op.name in INTERNAL else describe_arguments(op, records)
    results = ", ".join(f"%{name}" for _, name in op.record["results"]["args"])
    line = f"{results}{' = ' if results else ''}transform.heddle.{op.name} {form}"
    # A line may break between groups, but not inside one.
    line = re.sub(r"\([^()]*\)\?", lambda group: group[0].replace(" ", "\0"), line)
    lines = textwrap.wrap(" ".join(line.split()), WIDTH, subsequent_indent="    ")
    return [line.replace("\0", " ") for line in lines]


# The ops' examples.


@dataclass
class Example:
    step: list[str]
    payload: str = "matmul.mlir"
    target: str = "sm_80"
    show: str = ""


def find_example(name: str, schedules: str) -> Example:
    sequence = rf"((?:^ *//.*\n)*) *transform\.named_sequence @{name}\(.*\n((?:.*\n)*?)  }}"
    found = re.search(sequence, schedules, re.M)
    step = found and re.search(rf"^.*transform\.heddle\.{name}\b.*(\n {{6,}}.*)*", found[2], re.M)
    if not found or not step:
        raise Mistake(
            f"add to {EXAMPLES} a `transform.named_sequence @{name}` that ends with this op, "
            "under a comment `// show: REGEX` that picks the lines of IR to print"
        )
    settings = dict(re.findall(r"// (payload|target|show): (.*)", found[1]))
    return Example(textwrap.dedent(step[0]).splitlines(), **settings)


def shorten(line: str) -> str:
    """Leaves out what no example is about, and then details while the line is too long."""
    for noise in [
        r", #gpu.address_space<workgroup>",
        r", strided<[^>]*>",
        r" bounds\[[^]]*\]",
        r"(?<=[{ ])dims = array<[^>]*>, ",
        r"(?<=\d) : i(32|64)(?=[,}])",
        r"\{indexing_maps.*?\} ",
    ]:
        line = re.sub(noise, "", line)
    for detail, stub in [
        (r" : [^(){}]*(?=\)| \{$|$)", ""),
        (r", (minor_dim|width) = \d+", ""),
        (r"tma\[.*?\]", "tma[...]"),
    ]:
        if len(line) > WIDTH:
            line = re.sub(detail, stub, line)
    return line if len(line) <= WIDTH else line[: line.rindex(" ", 0, WIDTH - 3)] + " ..."


def cut(ir: str, show: str) -> list[str]:
    lines = [line for line in ir.splitlines() if re.search(show, line)]
    depths = sorted({len(line) - len(line.lstrip()) for line in lines})
    kept = []
    # Unrolled code repeats one op, with only the names of its values changing.
    for _, group in itertools.groupby(lines, lambda line: re.sub(r"%[\w#]+", "", line)):
        alike = [
            shorten("  " * depths.index(len(line) - len(line.lstrip())) + line.lstrip())
            for line in group
        ]
        indent = " " * (len(alike[0]) - len(alike[0].lstrip()))
        kept += alike if len(alike) < 4 else [alike[0], f"{indent}// and {len(alike) - 1} more"]
    if len(kept) > MOST_LINES:
        raise Mistake(f"its `show` picks {len(kept)} lines; narrow it to {MOST_LINES} or fewer")
    return kept


def run_example(name: str, example: Example, heddle: Path) -> list[str]:
    payload = EXAMPLES.parent / example.payload
    command: list[str | Path] = [heddle, "apply", payload, "--schedule", EXAMPLES]
    command += ["--transform-entry-point", name, "--target", example.target]
    done = run(*command, "--print-after-each")
    log = done.stderr
    intro = f"On [{example.payload}](../{payload}), for {example.target}:"
    if not example.show:
        remarks = re.findall(r"remark: (.*)(?:\n +(linalg\.\w+))?", log)
        if not remarks:
            raise Mistake(f"give its example in {EXAMPLES} a `// show: REGEX`, or a remark")
        said = [" ".join(["// Remark:", *filter(None, remark)]) for remark in remarks]
        return [intro, fenced([*example.step, *said])]

    steps = re.findall(r"^// step \d+: (\S+)", log, re.M)
    if steps[-1:] != [f"transform.heddle.{name}"]:
        raise Mistake(f"make it the last step of its sequence in {EXAMPLES}")
    before = cut(run(*command, "--stop-after", str(len(steps) - 1)).stdout, example.show)
    after = cut(done.stdout, example.show)
    if before == after:
        raise Mistake(f"the lines that its `show` picks in {EXAMPLES} do not change; pick others")
    return [intro, fenced([*example.step, "", "// Before", *before, "", "// After", *after])]


OPS_INTRO = f"""\
What holds for every `transform.heddle` op:

- It checks all of its targets before it changes any. A refusal is a silenceable failure, and leaves
  the payload as it was.
- A target may also be an op around the ops that it works on, so a whole schedule can be written
  against one handle to the kernel. Only `flatten_loops` and `tile_to_blocks` need the ops
  themselves.
- A target that holds nothing of what the op needs is refused, unless the op says otherwise. An
  empty handle is accepted.
- Consuming a handle ends it, and every other handle to the same ops or to ops inside them.
- A number `N` may be an integer or a param, but in braces only an integer. A param holds one
  number, or one for each op of the target.
- `(...)?` is optional, and so is a step's result. Named numbers may come in any order. An option
  that the op does not have is an error.
- An op may end with its types, as in `: (!transform.any_op, !transform.any_param) -> ()`. They are
  needed only where a value has another type than those two.

Each before and after is the tool's output, cut to the lines that matter, without bounds, strides,
address spaces and some types. `!op` is `!transform.any_op`, and `!n` is `!transform.any_param`. To
see an example whole:

```sh
heddle apply examples/ops/matmul.mlir --schedule {EXAMPLES} \\
    --transform-entry-point swizzle_shared --target sm_80 --diff-after-each
```"""


def write_ops(heddle: Path) -> str:
    records = read_ods()
    ops = find_ops(records)
    schedules = (ROOT / EXAMPLES).read_text()
    index = [[f"[`{op.name}`](#{op.name})", op.record["summary"]] for op in ops]
    blocks = [OPS_INTRO, table(["Op", "What it does"], index)]
    mistakes = []
    for file, group in itertools.groupby(ops, lambda op: op.file):
        title = re.match(r"//===- \S+ - (.*?) -", (ROOT / ODS.parent / file).read_text())
        blocks.append(f"## {title[1] if title else file}")
        for op in group:
            blocks += [f"### {op.name}", op.record["summary"] + "."]
            blocks.append(fenced(format_syntax(op, records), "text"))
            try:
                blocks.append(describe(op))
            except Mistake as mistake:
                mistakes.append(f"{op.name}: {mistake}")
            try:
                if op.name not in INTERNAL:
                    blocks += run_example(op.name, find_example(op.name, schedules), heddle)
            except Mistake as mistake:
                mistakes.append(f"{op.name}: {mistake}")
    if mistakes:
        raise Mistake("\n".join(mistakes))
    return page("Ops", f"{ODS.parent} and {EXAMPLES.parent}", blocks)


# The catalogue.


def format_value(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def format_options(options: list[object]) -> str:
    """Long even runs become ranges."""
    numbers = [option for option in options if type(option) is int]
    if numbers != options:
        return ", ".join(map(format_value, options))
    words = []
    while numbers:
        step = numbers[1] - numbers[0] if len(numbers) > 1 else 1
        length = 1
        while length < len(numbers) and numbers[length] - numbers[length - 1] == step:
            length += 1
        if length < 5:
            words.append(str(numbers.pop(0)))
            continue
        words.append(f"{numbers[0]} to {numbers[length - 1]}" + (f" by {step}" * (step != 1)))
        del numbers[:length]
    return ", ".join(words)


def describe_bounds(holder: Record, kinds: list[str]) -> list[str]:
    """The `least` and `most` of an entry, or of one of its rules."""
    measures = {
        "m": "M is {}",
        "n": "N is {}",
        "k": "K is {}",
        "batch": "{} batches",
        "keys": "{} keys",
        "computed": "{} dequantised lhs",
        "functions": "the count of maths functions in the epilogue is {}",
        "siblings": "{} products share an lhs and an epilogue",
        "outputs": "C has {} elements",
        "pitch_bytes": "the inputs' rows are aligned to {} bytes",
    }
    if kinds == ["attention"]:
        measures |= {"m": "{} queries", "n": "values {} wide", "k": "keys {} wide"}
        measures["computed"] = "{} dequantised inputs"
    # `reuse` is a flag, so its bound is no number to print.
    reuse = {"least": "several results", "most": "only one result"}
    return [
        f"each element of the larger input goes into {reuse[side]}"
        if name == "reuse"
        else measures[name].format(f"at {side} {bound:,}")
        for side in ("least", "most")
        for name, bound in holder.get(side, {}).items()
    ]


def describe_auto(entry: Record, kinds: list[str]) -> str:
    if entry.get("priority", 0) < 0:
        return "`auto` never takes it, since a plain schedule comes first."
    conditions = describe_bounds(entry, kinds)
    if "auto_targets" in entry:
        conditions.insert(0, "the chip is " + " or ".join(entry["auto_targets"]))
    if entry.get("defaults_only"):
        conditions.append("`--set` gives no number")
    text = f"`auto` gives it priority {entry.get('priority', 0)}"
    text += f", where {'; '.join(conditions)}." if conditions else "."
    if entry.get("tuning", {}).get("stream_k"):
        text += " It takes it ahead of a higher one if the cost model clearly prefers it."
    if "least" in entry:
        verb = "counts" if entry.get("dynamic", True) else "does not count"
        text += f" A size known only at launch {verb} as enough."
    return textwrap.fill(text, WIDTH)


def describe_rule(rule: Record, kinds: list[str]) -> list[str]:
    conditions = [" or ".join(rule["targets"])] if "targets" in rule else []
    if "needs" in rule:
        conditions.append(f"`--set {rule['needs']}=true`")
    conditions += describe_bounds(rule, kinds)
    if rule.get("k_major"):
        conditions.append("for `auto`, K contiguous in both inputs")
    preset = [f"`{knob}={format_value(value)}`" for knob, value in rule.get("preset", {}).items()]
    return [", ".join(rule["inputs"]), rule["accumulator"], "; ".join(conditions), " ".join(preset)]


CATALOGUE_INTRO = """\
`--schedule NAME` takes one of these. For each [layer](layers.md), `--schedule auto` takes the one
of the highest priority that suits its kind, the chip, the types and the sizes. A preset replaces
the knobs' defaults for its types, and `--set KNOB=VALUE` overrides both. `auto` takes one of the
smaller tiles where the [cost model](tuning.md#how-auto-uses-it) clearly prefers it. A rule with
an upper bound on a size, or a bound in a table below, never matches a size that is known only at
launch. `wide_weights` means that a softmax's result stays in f32. [Schedules](schedules.md) says
what the knobs mean."""


def write_catalogue(heddle: Path) -> str:
    # The tool resolves the knobs, through includes, but does not tell when `auto` takes an entry.
    listed = {entry["name"]: entry for entry in json.loads(run(heddle, "list", "--json").stdout)}
    index, blocks = [], []
    for path in sorted(ROOT.glob("schedules/**/*.yaml"), key=lambda path: path.stem):
        name, entry = path.stem, yaml.safe_load(path.read_text())
        if entry.get("library"):
            continue
        if name not in listed:
            raise Mistake(f"{heddle} does not know the schedule {name}; run scripts/build")
        chips = ", ".join(entry.get("targets", ["any"]))
        priority = str(entry.get("priority", 0))
        kinds = entry.get("kinds", ["matmul"])
        index.append([f"[`{name}`](#{name})", ", ".join(kinds), chips, priority, entry["purpose"]])
        source = path.relative_to(ROOT).with_suffix(".mlir")
        blocks += [f"## {name}", textwrap.fill(f"{entry['purpose']} [Source](../{source}).", WIDTH)]
        blocks += [f"Kinds: {', '.join(kinds)}. Chips: {chips}.", describe_auto(entry, kinds)]
        if tiles := entry.get("tuning", {}).get("tiles"):
            sizes = ", ".join(f"{m}x{n}/{warps}" for m, n, warps in tiles)
            blocks.append(textwrap.fill(f"Smaller tiles, as MxN/warps: {sizes}.", WIDTH))
        if "types" in entry:
            rules = [describe_rule(rule, kinds) for rule in entry["types"]]
            blocks.append(table(["Inputs", "Accumulator", "Only with", "Preset"], rules))
        knobs = [
            [f"`{knob}`", format_value(about["default"]), format_options(about["options"])]
            for knob, about in listed[name]["knobs"].items()
        ]
        if knobs:
            blocks.append(table(["Knob", "Default", "Options"], knobs))
    overview = table(["Schedule", "Kinds", "Chips", "Priority", "Purpose"], index)
    return page("Catalogue", "schedules", [CATALOGUE_INTRO, overview, *blocks])


PAGES = {"docs/ops.md": write_ops, "docs/catalogue.md": write_catalogue}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--heddle", type=Path, default=ROOT / "build/bin/heddle", help="the tool")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if out of date")
    arguments = parser.parse_args()
    status = 0
    for name, write in PAGES.items():
        path = ROOT / name
        try:
            text = write(arguments.heddle.resolve())
        except (Mistake, OSError) as mistake:
            print(f"error: cannot write {name}:\n{mistake}", file=sys.stderr)
            status = 1
            continue
        old = path.read_text() if path.exists() else ""
        if old == text:
            continue
        if arguments.check:
            changes = difflib.unified_diff(old.splitlines(), text.splitlines(), lineterm="", n=1)
            print(f"error: {name} is out of date; run `{COMMAND}`", file=sys.stderr)
            print(*itertools.islice(changes, 2, 30), sep="\n", file=sys.stderr)
            status = 1
        else:
            path.write_text(text)
    return status


if __name__ == "__main__":
    sys.exit(main())
