"""Every command in the README and the lessons, and the runner that compares their output."""

import os
import re
import sys
from pathlib import Path

import pytest
from harness import HEDDLE, ROOT

sys.path.insert(0, str(ROOT / "scripts"))
import transcripts  # noqa: E402

TOOL = Path(os.environ.get("HEDDLE_TUTORIAL_TOOL", HEDDLE))
LESSONS = sorted(ROOT.glob("tutorials/*/README.md"))


def as_parameter(page):
    # Installing writes a list of files into build/, so installs take turns.
    installs = "cmake --install" in page.read_text()
    marks = [pytest.mark.xdist_group("install")] if installs else []
    return pytest.param(page, id=str(page.relative_to(ROOT)), marks=marks)


@pytest.mark.parametrize("page", [as_parameter(page) for page in transcripts.find_pages()])
def test_page(page):
    problems = transcripts.check(page, TOOL)
    assert not problems, "\n".join([*problems, "scripts/transcripts.py --update rewrites outputs"])


@pytest.mark.parametrize("page", LESSONS, ids=lambda page: page.parent.name)
def test_a_lesson_is_listed_and_runs_its_solution(page):
    assert f"({page.parent.name}/README.md)" in (ROOT / "tutorials/README.md").read_text()
    text = page.read_text()
    assert "```console" in text.split("## Exercise")[1].split("## Solution")[1]
    for link in re.findall(r"\]\(([^)# ]+)[)#]", text):
        assert (page.parent / link).exists()


@pytest.fixture
def page(tmp_path):
    folder = tmp_path / "tutorials/01-lesson"
    folder.mkdir(parents=True)
    (folder / "notes.txt").write_text("one\n  two: 2 of 3\nthree\nfour\n")
    return folder / "README.md"


def check(page, text, **options):
    page.write_text(text)
    return "\n".join(transcripts.check(page, TOOL, page.parents[2], **options))


def console(*lines):
    return "\n".join(["```console", *lines, "```", ""])


@pytest.mark.parametrize(
    "text",
    [
        console("$ cat notes.txt", "one", "  two: 2 of 3", "three", "four"),
        console("$ cat notes.txt", "...", "  two: ... of 3", "...", "four", "..."),
        console("$ echo one \\", "    two >&2", "one two"),
        console("$ false  # exits with 1"),
        console("$ word=kept") + console("$ echo $word", "kept"),
        console("$ heddle --version", "heddle ..."),
        "```sh\ncat notes.txt\n\ntrue\n```\n",
        "```txt notes.txt\ntwo: 2 of 3\n...\nfour\n```\n",
    ],
)
def test_a_true_page_passes(page, text):
    assert check(page, text) == ""


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (console("$ echo 2", "1"), "README.md:2: `echo 2` prints something else"),
        (console("$ echo 2"), "prints something else"),
        (console("$ cat notes.txt", "one", "three", "..."), "prints something else"),
        (console("$ cat notes.txt", "...", "four", "...", "one", "..."), "prints something else"),
        (console("$ cat notes.txt", "one...four"), "prints something else"),
        (console("$ false"), "exits with 1, not 0"),
        (console("$ false | cat"), "exits with 1, not 0"),
        (console("$ true  # exits with 1"), "exits with 0, not 1"),
        (console("$ exit 0", "$ false"), "ends the shell"),
        (console("false"), "must start with"),
        (console("$ scripts/test"), "set-up script"),
        ("```sh\nfalse\n```\n", "exits with 1"),
        ("```bash\ntrue\n```\n", "nothing would check"),
        ("```\ntrue\n```\n", "nothing would check"),
        ("```mlir\nreturn\n```\n", "nothing would check"),
        ("```text\n$ true\n```\n", "nothing would run"),
        ("    $ true\n", "outside a"),
        ("- item\n  ```sh\n  true\n  ```\n", "start of its line"),
        ("```console\n$ true\n", "never closed"),
        ("```txt notes.txt\none\nthree\n```\n", "does not have these lines"),
        ("```txt gone.txt\none\n```\n", "no file gone.txt"),
    ],
)
def test_a_stale_or_unchecked_page_fails(page, text, problem):
    assert problem in check(page, text)


def test_only_the_set_up_lines_of_a_readme_are_skipped(page):
    root = page.parents[2]
    readme = root / "README.md"
    readme.write_text("```sh\nscripts/demo  # builds\nbuild/bin/heddle --version\n```\n")
    assert transcripts.check(readme, TOOL, root) == []
    readme.write_text("```sh\nscripts/demo\nscripts/other\n```\n")
    assert "exits with 127" in transcripts.check(readme, TOOL, root)[0]


def test_commands_leave_the_lesson_as_it_was(page):
    assert check(page, console("$ mv notes.txt moved.txt")) == ""
    assert sorted(path.name for path in page.parent.iterdir()) == ["README.md", "notes.txt"]


def test_update_rewrites_outputs_and_keeps_their_gaps(page):
    stale = console("$ echo 2", "$ cat notes.txt", "...", "  two: 1 ... 3", "three", "...")
    fresh = console("$ echo 2", "2", "$ cat notes.txt", "...", "  two: 2 ... 3", "three", "...")
    assert check(page, "Prose.\n" + stale, update=True) == ""
    assert page.read_text() == "Prose.\n" + fresh


def test_update_does_not_accept_a_failure(page):
    text = console("$ cat gone.txt", "one")
    assert "exits with 1" in check(page, text, update=True)
    assert page.read_text() == text
