"""Run clang-tidy on every source file that has changed since it last passed.

A file's key covers the checks, its command, and the project's headers that it
includes. Keys hold no absolute path, so checkouts share one cache.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heddle-tidy"
TIDY = "clang-tidy-22"


def read_dependencies() -> dict[Path, list[Path]]:
    """The files of this project that each source file was compiled from."""
    listing = subprocess.check_output(["ninja", "-C", BUILD, "-t", "deps"], text=True)
    dependencies = {}
    for record in listing.split("\n\n"):
        paths = (Path(os.path.normpath(BUILD / line.strip())) for line in record.splitlines()[1:])
        own = [path for path in paths if ROOT in path.parents and path.suffix != ".pch"]
        dependencies.update({path: own for path in own if path.suffix in (".c", ".cpp")})
    return dependencies


def get_key(setup: bytes, command: str, inputs: list[Path]) -> str:
    digest = hashlib.sha256(setup)
    for text in (command.encode(), *(path.read_bytes() for path in sorted(inputs))):
        digest.update(text.replace(bytes(ROOT), b""))
    return digest.hexdigest()


def check(source: Path, stamp: Path) -> bool:
    flags = ["--quiet", f"--load={BUILD}/tidy-scope.so", f"-p={BUILD}"]
    done = subprocess.run([TIDY, *flags, source], capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout or done.stderr, flush=True)
    else:
        stamp.touch()
    return done.returncode == 0


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    setup = subprocess.check_output([TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    dependencies = read_dependencies()
    stamps = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if BUILD not in source.parents:
            folders = (folder for folder in source.parents if ROOT in folder.parents)
            configs = [path for folder in folders for path in folder.glob(".clang-tidy")]
            inputs = dependencies[source] + configs
            stamps[source] = CACHE / get_key(setup, entry["command"], inputs)
    stale = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: {len(stale)} of {len(stamps)} files to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: check(source, stamps[source]), stale))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
