#!/usr/bin/env python3
"""Run the commands in README.md and the tutorials, and compare the output that they show.

A page's fenced blocks are of four kinds, and any other is an error:

  ```console     Each `$ command` is followed by its output, standard error included.
  ```sh          Each line is a command, whose output is not compared.
  ```LANG FILE   An excerpt of FILE, which is beside the page. Indentation is ignored.
  ```text        A picture.

In an output or an excerpt, `...` stands for any lines if it is alone on its own, and otherwise
for any part of that line. A command must succeed, unless it ends in `# exits with N`.

One bash runs a whole page, in a temporary copy of the repository. A lesson starts in its own
folder with `heddle` on PATH. The other pages start at the root, and must find the tool as a new
user would.
"""

import argparse
import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GAP = "..."
TIMEOUT_SECONDS = 900
# These build the tool or run this check, so CI runs them itself.
SET_UP = re.compile(r"scripts/(build|demo|test)\s*(#.*)?")
FENCE = re.compile(r"[\s>]*(```|~~~)")
PROMPT = re.compile(r"[\s>]*\$ ")


class PageError(Exception):
    """Something in a page that cannot be checked."""

    def __init__(self, line: int, message: str):
        super().__init__(f"{line + 1}: {message}")


@dataclass
class Command:
    """Lines count from 0. The output shown starts at `output_line`, and is None in ```sh."""

    line: int
    text: str
    output_line: int
    shown: list[str] | None

    @property
    def status(self) -> int:
        stated = re.search(r"# exits with (\d+)$", self.text)
        return int(stated[1]) if stated else 0


@dataclass
class Excerpt:
    line: int
    file: str
    shown: list[str]


@dataclass
class Page:
    commands: list[Command] = field(default_factory=list)
    excerpts: list[Excerpt] = field(default_factory=list)


def split_blocks(lines: list[str]) -> Iterator[tuple[list[str], range]]:
    """The words after each opening fence, and the lines that it encloses."""
    numbered = enumerate(lines)
    for number, line in numbered:
        if PROMPT.match(line):
            raise PageError(number, "this command is outside a ```console block")
        if not FENCE.match(line):
            continue
        if not line.startswith("```"):
            raise PageError(number, "a fence must be ``` at the start of its line")
        end = next((end for end, text in numbered if text.rstrip() == "```"), None)
        if end is None:
            raise PageError(number, "this block is never closed")
        yield line[3:].split(), range(number + 1, end)


def split_commands(lines: list[str], block: range, prompted: bool) -> list[Command]:
    commands: list[Command] = []
    for number in block:
        line = lines[number].rstrip()
        last = commands[-1] if commands else None
        if last and last.output_line == number and last.text.endswith("\\"):
            last.text += "\n" + line
            last.output_line += 1
        elif not prompted:
            if line:
                commands.append(Command(number, line, number + 1, None))
        elif line.startswith("$ "):
            commands.append(Command(number, line[2:], number + 1, []))
        elif last and last.shown is not None:
            last.shown.append(line)
        else:
            raise PageError(number, "a ```console block must start with `$ `")
    return commands


def parse(lines: list[str]) -> Page:
    page = Page()
    for words, block in split_blocks(lines):
        match words:
            case ["console" | "sh" as kind]:
                page.commands += split_commands(lines, block, prompted=kind == "console")
            case ["text"]:
                if any(PROMPT.match(lines[number]) for number in block):
                    raise PageError(block.start - 1, "nothing would run this block's commands")
            case [language, file] if language not in ("console", "sh"):
                page.excerpts.append(Excerpt(block.start - 1, file, [lines[n] for n in block]))
            case _:
                raise PageError(
                    block.start - 1,
                    "nothing would check this block; make it ```console, ```sh, ```text "
                    "or ```LANGUAGE FILE",
                )
    return page


def is_gap(pattern: str) -> bool:
    return pattern.strip() == GAP


def matches_line(pattern: str, line: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, pattern.split(GAP))), line) is not None


def matches(shown: list[str], actual: list[str]) -> bool:
    # The numbers of lines that the patterns so far can account for.
    reached = {0}
    for pattern in shown:
        if is_gap(pattern) and reached:
            reached = set(range(min(reached), len(actual) + 1))
        else:
            inside = (n for n in reached if n < len(actual))
            reached = {n + 1 for n in inside if matches_line(pattern, actual[n])}
    return len(actual) in reached


def refresh_line(patterns: list[str], line: str) -> str:
    """The line, with the gaps of a pattern that differs from it only in numbers and spacing."""
    for pattern in patterns:
        if matches_line(pattern, line):
            return pattern
    for pattern in patterns:
        parts = (
            r"[\d ]*".join(map(re.escape, re.split(r"[\d ]+", part))) for part in pattern.split(GAP)
        )
        if found := re.fullmatch(".*?".join(f"({part})" for part in parts), line):
            return GAP.join(found.groups())
    return line


def find_closest(patterns: list[str], actual: list[str], start: int) -> int:
    """Where, from `start` on, the output is most like these consecutive lines."""

    def likeness(at: int) -> float:
        return sum(
            difflib.SequenceMatcher(None, pattern, refresh_line([pattern], line)).ratio()
            for pattern, line in zip(patterns, actual[at:], strict=False)
        )

    return max(range(start, len(actual)), key=likeness, default=start)


def refresh(shown: list[str], actual: list[str]) -> list[str]:
    """What to show of the output now, leaving out what the page left out before."""
    runs: list[list[str]] = [[]]
    for pattern in shown:
        if is_gap(pattern):
            runs.append([])
        else:
            runs[-1].append(pattern)
    if len(runs) == 1:
        return [refresh_line(shown, line) for line in actual]
    fresh: list[str] = []
    end = 0
    for index, run in enumerate(runs):
        if index == 0:
            start = 0
        elif index == len(runs) - 1:
            start = max(end, len(actual) - len(run))
        else:
            start = find_closest(run, actual, end)
        if index:
            fresh.append(GAP)
        end = start + len(run)
        fresh += (refresh_line(run, line) for line in actual[start:end])
    return fresh


def link_entries(source: Path, target: Path, skip: set[str]) -> None:
    target.mkdir()
    for entry in source.iterdir() if source.is_dir() else ():
        if entry.name not in skip:
            (target / entry.name).symlink_to(entry)


def mirror(root: Path, tool: Path, copy: Path) -> None:
    """Copies what commands may write beside, links the other folders, and puts in the tool."""
    copy.mkdir()
    for entry in root.iterdir():
        if entry.name in ("examples", "tutorials"):
            # Without what a reader's own commands left behind.
            made = shutil.ignore_patterns("build", "sdk", "*.golden.mlir")
            shutil.copytree(entry, copy / entry.name, ignore=made)
        elif entry.is_dir() and entry.name not in ("build", ".git"):
            (copy / entry.name).symlink_to(entry)
    link_entries(root / "build", copy / "build", skip={"bin"})
    link_entries(tool.parent, copy / "build/bin", skip={"heddle", tool.name})
    (copy / "build/bin/heddle").symlink_to(tool)


def run(
    commands: list[Command], root: Path, lesson: Path | None, tool: Path
) -> list[tuple[int, list[str]]]:
    """The status and output of each command, up to one that ends the shell."""
    with tempfile.TemporaryDirectory(prefix="transcript-") as name:
        scratch = Path(name).resolve()
        copy = scratch / "heddle"
        mirror(root, tool, copy)
        script = ["set -o pipefail"]
        for index, command in enumerate(commands):
            log = shlex.quote(str(scratch / str(index)))
            script.append(
                f"eval {shlex.quote(command.text)} >{log}.out 2>&1; echo $? >{log}.status"
            )
        environment = os.environ | {"LC_ALL": "C"}
        if lesson:
            environment["PATH"] = f"{copy}/build/bin{os.pathsep}{environment['PATH']}"
        subprocess.run(
            ["bash", "-c", "\n".join(script)],
            cwd=copy / (lesson or ""),
            env=environment,
            stdin=subprocess.DEVNULL,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        results = []
        for index in range(len(list(scratch.glob("*.status")))):
            output = (scratch / f"{index}.out").read_text("utf-8", "replace")
            status = int((scratch / f"{index}.status").read_text())
            results.append((status, [line.rstrip() for line in output.splitlines()]))
        return results


def check_excerpt(excerpt: Excerpt, folder: Path) -> Iterator[str]:
    source = folder / excerpt.file
    if not source.is_file():
        yield f"{excerpt.line + 1}: there is no file {excerpt.file}"
        return
    actual = [line.strip() for line in source.read_text("utf-8").splitlines()]
    if not matches([GAP, *(line.strip() for line in excerpt.shown), GAP], actual):
        yield f"{excerpt.line + 1}: {excerpt.file} does not have these lines"


def check_page(path: Path, tool: Path, root: Path, update: bool) -> Iterator[str]:
    lines = path.read_text("utf-8").splitlines()
    page = parse(lines)
    for excerpt in page.excerpts:
        yield from check_excerpt(excerpt, path.parent)

    folder = path.parent.relative_to(root)
    lesson = folder if len(folder.parts) > 1 else None
    commands = [c for c in page.commands if lesson or c.shown or not SET_UP.fullmatch(c.text)]
    for command in commands:
        if SET_UP.match(command.text):
            raise PageError(command.line, "a set-up script must stand alone, with no output shown")
    results = run(commands, root, lesson, tool)

    edits = []
    for command, (status, output) in zip(commands, results, strict=False):
        place = f"{command.line + 1}: `{command.text}`"
        if status != command.status:
            yield "\n".join([f"{place} exits with {status}, not {command.status}", *output[-30:]])
        elif command.shown is not None and not matches(command.shown, output):
            fresh = refresh(command.shown, output)
            edits.append((command.output_line, len(command.shown), fresh))
            if not update:
                diff = difflib.unified_diff(command.shown, fresh, "shown", "actual", lineterm="")
                yield "\n".join([f"{place} prints something else now", *diff])
    if len(results) < len(commands):
        raise PageError(commands[len(results)].line, "this command ends the shell")
    if update and edits:
        for start, count, fresh in reversed(edits):
            lines[start : start + count] = fresh
        path.write_text("\n".join(lines) + "\n", "utf-8")


def check(path: Path, tool: Path, root: Path = ROOT, update: bool = False) -> list[str]:
    """The page's problems. `update` rewrites stale outputs instead of reporting them."""
    problems: list[str] = []
    try:
        for problem in check_page(path, tool, root, update):
            problems.append(problem)
    except PageError as error:
        problems.append(str(error))
    return [f"{path.relative_to(root)}:{problem}" for problem in problems]


def find_pages() -> list[Path]:
    lessons = sorted(ROOT.glob("tutorials/*/*.md"))
    return [ROOT / "README.md", ROOT / "tutorials/README.md", *lessons]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", nargs="*", type=Path, help="pages or their folders; default: all")
    parser.add_argument("--tool", type=Path, default=ROOT / "build/bin/heddle")
    parser.add_argument(
        "--update", action="store_true", help="rewrite stale outputs; then reread the prose"
    )
    arguments = parser.parse_args()
    pages = [(p / "README.md" if p.is_dir() else p).resolve() for p in arguments.pages]
    if not arguments.tool.is_file():
        parser.error(f"there is no {arguments.tool}; run scripts/build")
    for page in pages:
        if not page.is_file() or ROOT not in page.parents:
            parser.error(f"{page} is not a page of this repository")
    failed = False
    for page in pages or find_pages():
        before = page.read_bytes()
        problems = check(page, arguments.tool.resolve(), update=arguments.update)
        outcome = "ok" if page.read_bytes() == before else "updated"
        print("\n".join(problems) or f"{page.relative_to(ROOT)}: {outcome}", flush=True)
        failed |= bool(problems)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
