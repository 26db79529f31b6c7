"""Remake the README's picture, docs/images/explain.png, from a real report.

Run `build/venv/bin/python scripts/screenshot.py` after scripts/test, which installs Playwright and
Chromium. The picture is set in Debian's fonts-inter and fonts-jetbrains-mono, if they are there.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

# scripts/lint does not install Playwright.
from playwright.sync_api import sync_playwright  # type: ignore[import-not-found, unused-ignore]

ROOT = Path(__file__).resolve().parents[1]

# Leaves one step and the picture of what it did, so that they fit the README's first screen.
CROP = """
body { max-width: none; padding: 12px; }
section, figure { margin: 0; }
header, footer, h2, .lead, #steps, #resources, figure:not(#banks), figcaption, .choices, .legend,
.absent, .readout, .places, .more, h4, .diff { display: none; }
.explorer { height: 186px; grid-template-columns: 2fr 3fr; margin-bottom: 10px; }
.counts { grid-template-columns: repeat(7, auto); }
#banks { padding: 6px 20px 12px; }
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heddle", type=Path, default=ROOT / "build/bin/heddle")
    heddle = parser.parse_args().heddle.resolve()
    chromium = os.environ.get("HEDDLE_CHROMIUM") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder) / "report.html"
        arguments = ["examples/matmul.mlir", "--schedule=auto", "--target=sm_80"]
        subprocess.run([heddle, "explain", *arguments, "-o", report], cwd=ROOT, check=True)
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1480, "height": 900})
        page.goto(report.as_uri())
        step = page.locator("tbody button", has_text="swizzle_shared").element_handle()
        page.add_style_tag(content=CROP)
        step.dispatch_event("click")
        page.evaluate("document.activeElement.blur()")
        page.locator("body").screenshot(path=ROOT / "docs/images/explain.png")


if __name__ == "__main__":
    main()
