"""Print the launches of exported models, as `auto` schedules them, beside IREE's dispatches.

Heddle merges independent kernels into one launch, so the count without that step is printed too.
Exits with 1 if a model misses its target.
"""

import argparse
import gzip
import json
import re
import sys
import tempfile
from pathlib import Path

from common import HEDDLE, ROOT, print_header, print_row, report_misses, run

# Recorded, not measured here: IREE 3.14 on the same linalg, for gfx942 at O3, without its copies.
IREE_DISPATCHES = {"bert-1": 15, "gpt2-1": 17, "llama-1": 24, "decode-1": 26, "resnet-18": 33}
MOST_OVER_IREE = 0.75
TARGETS = ["sm_80", "sm_90a", "gfx942"]


def write_library_without_merging(folder: Path) -> Path:
    """A library's sequences replace the catalogue's of the same name."""
    text = (ROOT / "schedules/common/sequences.mlir").read_text()
    library = folder / "no_merging.mlir"
    library.write_text(re.sub(r".*transform\.heddle\.merge_launches.*\n", "", text))
    return library


def count_launches(payload: Path, target: str, *flags: str) -> int:
    bundle = payload.with_suffix(".bundle")
    flags += ("--schedule=auto", f"--target={target}", "--emit=bundle")
    run([HEDDLE, "apply", payload, *flags, "-o", bundle])
    (function,) = json.loads((bundle / "manifest.json").read_text())["functions"]
    return len(function["launches"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder with NAME.mlir.gz for each model")
    parser.add_argument("--target", action="append", choices=TARGETS, help="may be repeated")
    args = parser.parse_args()
    files = {name: args.models / f"{name}.mlir.gz" for name in IREE_DISPATCHES}
    if missing := [file.name for file in files.values() if not file.is_file()]:
        parser.error(f"{args.models} lacks {', '.join(missing)}")
    targets, misses = args.target or TARGETS, []
    print_header(["Model", "IREE", "Target", *(f"{chip} (before merging)" for chip in targets)])
    with tempfile.TemporaryDirectory() as folder:
        library = write_library_without_merging(Path(folder))
        for name, dispatches in IREE_DISPATCHES.items():
            payload, most = Path(folder, f"{name}.mlir"), int(MOST_OVER_IREE * dispatches)
            payload.write_bytes(gzip.decompress(files[name].read_bytes()))
            cells = []
            for target in targets:
                launches = count_launches(payload, target)
                kernels = count_launches(payload, target, f"--library={library}")
                cells.append(f"{launches} ({kernels})")
                if launches > most:
                    misses.append(f"{name}, {target}: {launches} launches, over {most}")
            print_row([name, dispatches, most, *cells])
    print()
    return report_misses(misses)


if __name__ == "__main__":
    sys.exit(main())
