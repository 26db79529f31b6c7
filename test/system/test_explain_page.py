"""The page of `heddle explain -o`, in headless Chromium."""

import copy
import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import Matmul, heddle
from playwright.sync_api import expect, sync_playwright

CHROMIUM = os.environ.get("HEDDLE_CHROMIUM") or shutil.which("chromium")
pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="HEDDLE_CHROMIUM does not name a browser"),
    # They share one browser, and reports that take a while to make.
    pytest.mark.xdist_group("page"),
]

CHIPS = ["sm_80", "sm_90a", "gfx942"]
FIGURES = ["#tiles", "#layouts", "#banks", "#pipeline"]
DATA = re.compile(r'(?<=<script type="application/json" id="data">).*?(?=</script>)', re.DOTALL)
HOSTILE = "</script><!--<img src=x onerror=alert(1)> &amp; /*DATA*/ /*SCRIPT*/"


@dataclass
class Report:
    path: Path

    def __post_init__(self):
        self.text = self.path.read_text()
        self.data = json.loads(DATA.search(self.text)[0])

    def with_data(self, data, folder):
        escaped = json.dumps(data).replace("<", "\\u003c")
        (folder / "edited.html").write_text(DATA.sub(lambda _: escaped, self.text, count=1))
        return Report(folder / "edited.html")

    def find_step(self, name):
        return next(i for i, step in enumerate(self.data["steps"]) if step["name"].endswith(name))


def explain(folder, *arguments, **options):
    heddle("explain", *arguments, "-o", folder / "report.html", **options)
    return Report(folder / "report.html")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    payloads = {chip: Matmul(128, 256, 64) for chip in CHIPS} | {"sm_80": Matmul(256, 200, 32)}
    return {
        chip: explain(
            tmp_path_factory.mktemp(chip),
            "-",
            "--schedule=auto",
            "--set=tile_m=128",
            f"--target={chip}",
            stdin=str(payload),
        )
        for chip, payload in payloads.items()
    }


@pytest.fixture
def report(reports):
    return reports["sm_80"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Opens a report. Any error, dialog or request for another file fails the test."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(10_000)
    problems, requests, opened = [], [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(report, fragment=""):
        opened.append(report.path.as_uri())
        page.goto(opened[-1] + fragment)
        return page

    yield open_report
    page.close()
    assert not problems
    assert set(requests) <= set(opened)


def values(page, selector):
    """A list of named values, as a dictionary."""
    return page.locator(selector).evaluate(
        """list => Object.fromEntries([...list.querySelectorAll("dt")].map(
               name => [name.textContent, name.nextSibling.textContent]))"""
    )


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def shown_step(page):
    return int(page.text_content(".step-title .number"))


def line_of(page, place):
    return page.locator(f'[data-place="{place["file"]}:{place["line"]}"]')


@pytest.mark.parametrize("chip", CHIPS)
def test_a_catalogue_schedule_is_small_and_shows_everything(visit, reports, chip):
    report = reports[chip]
    assert report.path.stat().st_size < 5_000_000
    page = visit(report)
    steps = report.data["steps"]
    expect(page.locator("tbody tr")).to_have_count(len(steps))
    expect(page.locator(".kernel")).to_have_count(len(report.data["kernels"]))
    for figure in FIGURES:
        expect(page.locator(f"{figure} .readout")).not_to_be_empty()
    names = page.evaluate(
        """() => [...document.querySelectorAll("tbody button")].map(button => {
               button.click();
               return document.getElementById("step-name").textContent; })"""
    )
    assert names == [step["name"] for step in steps]
    assert not re.search(r"\b(NaN|undefined|null|Infinity)\b", page.inner_text("#pictures"))


def test_a_line_leads_to_its_diff_documentation_and_counts(visit, report):
    page = visit(report)
    index = report.find_step("swizzle_shared")
    before, step = report.data["steps"][index - 1 : index + 1]
    line = line_of(page, step["places"][0])
    expect(line).to_contain_text("swizzle_shared")
    line.click()
    assert shown_step(page) == index
    expect(line).to_have_attribute("aria-current", "true")
    assert page.locator(".diff > div").all_text_contents() == step["diff"].splitlines()
    expect(page.locator(".step-title .badge")).to_contain_text("right")

    page.click(".docs summary")
    summary = report.data["docs"][step["name"]]["summary"]
    expect(page.locator(".docs summary")).to_contain_text(summary.replace("`", ""))
    expect(page.locator(".docs p").first).to_be_visible()

    was, now = (one["counts"]["bank_conflicts"] for one in (before, step))
    assert values(page, ".counts")["Bank conflicts"] == f"{now:,}▼from {was:,}"


def test_an_include_leads_to_each_of_its_steps(visit, report):
    page = visit(report)
    steps = report.data["steps"]
    include = steps[report.find_step("swizzle_shared")]["places"][-1]
    own = [index for index, step in enumerate(steps) if include in step["places"]]
    assert len(own) > 1
    for index in [*own, own[0]]:
        line_of(page, include).click()
        assert shown_step(page) == index


def test_the_keyboard_reaches_everything(visit, report):
    page = visit(report, "#step-0")
    page.locator("nav a").last.focus()
    press(page, "Tab", "End", "ArrowUp", "Enter")
    file, line = map(int, page.get_attribute(":focus", "data-place").split(":"))
    index = shown_step(page)
    assert {"file": file, "line": line} in report.data["steps"][index]["places"]
    press(page, "Tab", "Enter", "Space")
    assert shown_step(page) == index - 2

    page.locator("tbody button").nth(3).press("Enter")
    assert shown_step(page) == 3
    expect(page.locator("#step")).to_be_focused()

    page.locator("tbody button").last.focus()
    moved = set()
    while len(moved) < len(FIGURES):
        press(page, "Tab")
        figure = page.evaluate("document.activeElement.closest('svg')?.closest('figure').id")
        assert page.evaluate("document.activeElement != document.body")
        if figure and figure not in moved:
            before = values(page, f"#{figure} .readout")
            press(page, "ArrowRight")
            assert values(page, f"#{figure} .readout") != before
            moved.add(figure)

    page.locator("#layouts input").first.press("ArrowRight")
    rows, columns = report.data["pictures"][0]["layouts"][1]["shape"]
    expect(page.locator("#layouts .caption").first).to_contain_text(f"{rows} × {columns}")


@pytest.mark.parametrize("chip", CHIPS)
def test_the_lanes_agree_with_the_data(visit, reports, chip):
    page = visit(reports[chip])
    picture = reports[chip].data["pictures"][0]
    layout, lanes = picture["layouts"][0], picture["lanes"]
    rows, columns = layout["shape"]

    def check(row, column):
        thread = layout["threads"][row * columns + column]
        assert values(page, "#layouts .readout") == {
            "Element": f"[{row}, {column}]",
            "Thread": str(thread),
            "Warp": str(thread // lanes),
            "Lane": str(thread % lanes),
            "Register": str(layout["registers"][row * columns + column]),
            "Thread holds": f"{layout['threads'].count(thread)} elements",
        }

    whole, part = page.locator("#layouts .pane svg").all()
    whole.scroll_into_view_if_needed()
    # The warps' shapes, together, are the tile.
    left, top, width, height = whole.evaluate(
        """svg => {
            const boxes = [...svg.querySelectorAll("path[class*=tint]:not([d=''])")].map(path => {
                const box = path.getBBox(), toScreen = path.getScreenCTM();
                return [[box.x, box.y], [box.x + box.width, box.y + box.height]].map(
                    corner => new DOMPoint(...corner).matrixTransform(toScreen)); }).flat();
            const [xs, ys] = ["x", "y"].map(axis => boxes.map(point => point[axis]));
            const [x, y] = [Math.min(...xs), Math.min(...ys)];
            return [x, y, Math.max(...xs) - x, Math.max(...ys) - y]; }"""
    )
    for row, column in [(rows - 1, columns - 1), (5, 3), (71, 37)]:
        page.mouse.move(left + (column + 0.5) * width / columns, top + (row + 0.5) * height / rows)
        check(row, column)
    part.locator("rect.cell").nth(3 * 16 + 9).hover(force=True)
    check(64 + 3, 32 + 9)
    part.focus()
    press(page, "ArrowDown", "Shift+ArrowRight", "ArrowLeft")
    check(68, 48)
    press(page, "Home", "ArrowLeft")
    check(68, 0)


@pytest.mark.parametrize("chip", ["sm_80", "gfx942"])
def test_the_longest_queue_at_a_bank_is_the_cycles(visit, reports, chip):
    """The page works the queues out from offsets, and the compiler its cycles by algebra."""
    page = visit(reports[chip])
    tiles, accesses = (page.get_by_role("radiogroup", name=name) for name in ("Tile", "Access"))
    for index, ring in enumerate(reports[chip].data["pictures"][0]["rings"]):
        tiles.last.locator("label").nth(index).click()
        for number, access in enumerate(ring["accesses"]):
            accesses.locator("label").nth(number).click()
            for pane, side in zip(
                page.locator("#banks .pane").all(), ["before", "after"], strict=True
            ):
                banks = pane.locator(".queued, .served").evaluate_all(
                    "bars => bars.map(bar => bar.getAttribute('x'))"
                )
                cycles = access[f"cycles_{side}"]
                assert max(map(banks.count, banks)) == cycles
                expect(pane.locator(".badge")).to_contain_text(f"{cycles} cycle")


def test_the_timeline_shows_the_estimate_and_its_stalls(visit, report):
    section, estimate = visit(report).locator("#timeline"), report.data["estimate"]
    expect(section).to_contain_text(f"{estimate['microseconds']:.1f} µs")
    expect(section).to_contain_text("warp 0")
    expect(section.locator(".stalls")).to_contain_text(
        estimate["launches"][0]["stalls"][0]["cause"]
    )


def test_the_tiles_and_the_pipeline_agree_with_the_data(visit, report):
    page = visit(report)
    picture = report.data["pictures"][0]
    page.locator("#tiles .pane svg").press("End")
    block = picture["tiles"]["blocks"].index([0, 128])
    expected = {"Launch order": str(block), "Rows": "0–127", "Columns": "128–199"}
    assert values(page, "#tiles .readout") == expected

    page.locator("#pipeline .pane svg").press("ArrowRight")
    stages = picture["pipeline"]["stages"]
    assert values(page, "#pipeline .readout") == {
        "Iteration": "1",
        "Here": f"load tile {stages}",
        "Multiplying": "tile 1",
        "Tiles on their way": ", ".join(map(str, range(2, stages + 1))),
    }


# Each text's colour against what is behind it: in a picture, the last shape that holds its middle.
CONTRASTS = """() => {
    const paint = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const luminance = colour => {
        paint.fillStyle = colour;
        paint.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(
            c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b;
    };
    const behind = element => {
        if (element.matches("text:not(.haloed)")) {
            const [x, y] = ["x", "y"].map(name => Number(element.getAttribute(name)));
            const shape = [...element.closest("svg").querySelectorAll("rect")].findLast(rect =>
                rect.isPointInFill({x, y}) && getComputedStyle(rect).fill != "none");
            if (shape) return getComputedStyle(shape).fill;
        }
        const colour = getComputedStyle(element).backgroundColor;
        return colour == "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
    };
    const texts = [...document.querySelectorAll("body :not(script, noscript)")].filter(element =>
        [...element.childNodes].some(node => node.nodeType == Node.TEXT_NODE));
    return {
        page: luminance(behind(document.body)),
        texts: texts.map(element => {
            const own = getComputedStyle(element)[element.matches("text") ? "fill" : "color"];
            const both = [own, behind(element)].map(colour => luminance(colour) + 0.05);
            return [Math.max(...both) / Math.min(...both), element.outerHTML.slice(0, 100)];
        }),
    };
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(visit, report, scheme):
    page = visit(report, f"#step-{report.find_step('swizzle_shared')}")
    page.emulate_media(color_scheme=scheme)
    found = page.evaluate(CONTRASTS)
    assert (found["page"] < 0.5) == (scheme == "dark")
    assert len(found["texts"]) > 1000
    ratio, text = min(found["texts"])
    assert ratio >= 4.5, text


def test_a_narrow_window_does_not_scroll_sideways(visit, report):
    page = visit(report)
    page.set_viewport_size({"width": 360, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def assert_no_markup_was_made(page):
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)


def test_users_text_stays_text(visit, tmp_path):
    name = "<img src=x onerror=alert(1)>&amp;"
    payload, schedule = tmp_path / f"{name}.mlir", tmp_path / f"{name} schedule.mlir"
    payload.write_text(str(Matmul(16, 16, 16)).replace("@matmul", f'@"{HOSTILE}"'))
    schedule.write_text(f"""// {HOSTILE}
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.consumed}}) {{
    %func = transform.heddle.bufferize %root : (!transform.any_op) -> !transform.any_op
    transform.debug.emit_remark_at %func, "{HOSTILE}" : !transform.any_op
    transform.yield
  }}
}}""")
    page = visit(explain(tmp_path, payload, "--schedule", schedule, "--target=sm_80"), "#step-0")
    assert name in page.title()
    expect(page.locator("h1")).to_contain_text(name)
    expect(page.locator(".file h3")).to_contain_text(name)
    expect(page.locator("#source")).to_contain_text(HOSTILE)
    expect(page.locator(".diff")).to_contain_text(HOSTILE)
    assert_no_markup_was_made(page)


def test_no_field_becomes_markup(visit, report, tmp_path):
    def poison(value, key=None):
        if isinstance(value, dict):
            return {name: poison(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [poison(item) for item in value]
        # These two hold the tool's own codes, and never a user's text.
        is_text = isinstance(value, str) and key not in ("result", "columns")
        return value + HOSTILE if is_text else value

    data = poison(report.data) | {"failure": HOSTILE}
    data["docs"] = {name + HOSTILE: doc for name, doc in data["docs"].items()}
    data["steps"][1] |= {"remarks": [HOSTILE], "findings": [HOSTILE]}
    page = visit(report.with_data(data, tmp_path), "#step-1")
    for selector in ["#failure", ".docs", ".knobs", *FIGURES[1:], "#timeline"]:
        expect(page.locator(selector)).to_contain_text(HOSTILE)
    expect(page.locator("#step .message")).to_have_text([HOSTILE, HOSTILE])
    assert_no_markup_was_made(page)


def test_a_wrong_step_is_shown_first(visit, report, tmp_path):
    data = copy.deepcopy(report.data)
    index = report.find_step("to_tiles")
    data["steps"][index] |= {"result": "wrong", "findings": ["a race"], "diff_lines_omitted": 9}
    page = visit(report.with_data(data, tmp_path))
    assert shown_step(page) == index
    expect(page.locator(".verdict")).to_contain_text(f"First wrong at step {index}")
    expect(page.locator("#step .message.wrong")).to_have_text("a race")
    expect(page.locator("#step h4")).to_contain_text("9 more lines left out")


def test_counts_over_different_samples_are_not_compared(visit, report, tmp_path):
    data = copy.deepcopy(report.data)
    index = report.find_step("swizzle_shared")
    data["steps"][index]["counts"] |= {"blocks_run": 1, "blocks_total": 4}
    page = visit(report.with_data(data, tmp_path), f"#step-{index}")
    expect(page.locator("tr.current")).to_contain_text("1 of 4 blocks")
    expect(page.locator("tr.current .arrow, .counts .arrow")).to_have_count(0)


def test_whatever_is_missing_is_said(visit, report, tmp_path):
    step = {"places": [], "diff": "", "result": "unchecked", "counts": None, "max_error": None}
    picture = {"tiles": None, "layouts": [], "rings": [], "pipeline": None}
    data = report.data | {
        "files": [],
        "knobs": [],
        "notes": [],
        "docs": {},
        "kernels": [],
        "steps": [one | step for one in report.data["steps"][:2]],
        "pictures": [report.data["pictures"][0] | picture],
    }
    page = visit(report.with_data(data, tmp_path), "#step-1")
    for selector in [*FIGURES, "#source", "#resources"]:
        expect(page.locator(f"{selector} .absent")).to_be_visible()
    expect(page.locator("#step .absent")).to_have_count(3)

    page = visit(report.with_data(data | {"pictures": []}, tmp_path))
    expect(page.locator("#pictures .absent")).to_contain_text("nothing to draw")
