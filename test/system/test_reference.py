"""The generated pages are up to date, and a new op is told what it lacks."""

import re
import shutil
import sys

from harness import HEDDLE, ROOT, execute

SCRIPT = "scripts/reference.py"
COMPLETE = "Needs: a.\n\nConsumes: {}.\n\nReturns: {}.\n\nRefuses: b."


def check(root, status):
    return execute([sys.executable, root / SCRIPT, "--check", "--heddle", HEDDLE], status=status)


def test_pages_are_up_to_date():
    done = check(ROOT, status=None)
    assert done.returncode == 0, done.stderr


def test_every_op_has_a_lit_file():
    names = re.findall(r"^### (\w+)$", (ROOT / "docs/ops.md").read_text(), re.MULTILINE)
    assert "distribute" in names
    files = [f"test/lit/ops/{name}.mlir" for name in names]
    assert [file for file in files if not (ROOT / file).exists()] == []


def test_mistakes_are_named(tmp_path):
    for folder in ["scripts", "transform_ops", "examples/ops", "schedules", "docs"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "docs/catalogue.md").write_text("Edited.\n")
    descriptions = {
        "terse": "Does a thing.",
        "greedy": COMPLETE.format("nothing", "nothing"),
        "boastful": COMPLETE.format("its target", "a loop"),
    }
    ods = tmp_path / "transform_ops/HeddleOps.td"
    # These stand in for the real ops, whose examples need not run again.
    lines = [line for line in ods.read_text().splitlines() if "/" in line or "include" not in line]
    for name, text in descriptions.items():
        lines.append(f'def {name} : Heddle_Step<"{name}", "consumes"> {{')
        lines.append(f"  let description = [{{{text}}}];\n}}")
    ods.write_text("\n".join(lines))

    errors = check(tmp_path, status=1).stderr
    assert "terse: end its description in HeddleOps.td with four paragraphs" in errors
    assert "greedy: to agree with its effects, write 'Consumes: its target.'" in errors
    assert "boastful: to agree with its results, write 'Returns: nothing.'" in errors
    assert "add to examples/ops/schedules.mlir a `transform.named_sequence @terse`" in errors
    assert f"docs/catalogue.md is out of date; run `build/venv/bin/python {SCRIPT}`" in errors
