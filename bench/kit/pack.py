"""Pack everything that one run on a GPU needs into a folder."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import npy
from cases import Case, write_cases

ROOT = Path(__file__).resolve().parents[2]
HEDDLE = ROOT / "build/bin/heddle"
MAX_BYTES = 40_000_000

# M, N, K, and whether B is transposed.
SHAPES = [
    *((size, size, size, False) for size in (1024, 2048, 4096, 8192)),
    (4096, 6144, 4096, False),
    (4096, 28672, 4096, False),
    (4096, 4096, 14336, False),
    (16, 4096, 4096, False),
    (128, 4096, 14336, False),
    (4000, 4000, 4000, False),
    (1024, 50257, 768, True),
]
SMALL_SHAPES = [(64, 128, 64, False), (16, 77, 48, True)]
# tile_m, tile_n, tile_k, warps and stages, to time beside a schedule's defaults.
TUNINGS = [(128, 256, 64, 8, 3), (256, 128, 32, 8, 4), (64, 128, 32, 4, 4)]
SKINNY_TUNINGS = [(16, 32, 128, 4, 4), (64, 64, 64, 4, 4), (128, 32, 64, 4, 4)]
WGMMA_TUNINGS = [
    (128, 256, 64, 8, 4),
    (256, 128, 64, 8, 4),
    (128, 128, 64, 8, 6),
    (128, 256, 32, 8, 8),
]
SKINNY_WGMMA_TUNINGS = [(64, 32, 128, 4, 8), (64, 64, 64, 4, 8)]
MFMA_TUNINGS = [(256, 256, 64, 8, 2), (256, 128, 64, 8, 2), (128, 128, 32, 4, 3)]
WMMA_TUNINGS = [(128, 128, 64, 8, 2), (128, 256, 32, 8, 2), (128, 128, 32, 4, 2)]
SKINNY_AMD_TUNINGS = [(16, 64, 128, 4, 3), (64, 64, 64, 4, 3)]
KNOBS = ("tile_m", "tile_n", "tile_k", "warps", "stages")
# For a schedule that takes any type.
ANY_TYPES: list[dict[str, Any]] = [
    {"inputs": [inputs], "accumulator": accumulator, "preset": {}, "k_major": False}
    for inputs, accumulator in (("f16", "f32"), ("f32", "f32"), ("f64", "f64"), ("i8", "i32"))
]
NUMPY_TYPES = {"f16": "f2", "bf16": "f4", "f32": "f4", "f64": "f8"}
NUMPY_TYPES |= {"i8": "i1", "u8": "u1", "i32": "i4"}
NUMPY_TYPES |= dict.fromkeys(("f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"), "f4")


@dataclass(frozen=True)
class Job:
    """One bundle to make, and the cases that use it."""

    cases: list[Case]
    flags: list[str]
    is_dynamic: bool = False
    # A tuning may not fit the chip; anything else must.
    is_optional: bool = False


def write_payload(case: Case, is_dynamic: bool) -> str:
    m, n, k = ("?",) * 3 if is_dynamic else (case.m, case.n, case.k)
    element = case.inputs.replace("u8", "i8")
    a, c = f"tensor<{m}x{k}x{element}>", f"tensor<{m}x{n}x{case.accumulator}>"
    b = f"tensor<{n}x{k}x{element}>" if case.transposed_b else f"tensor<{k}x{n}x{element}>"
    indices = ("m, k", "n, k" if case.transposed_b else "k, n", "m, n")
    maps = ", ".join(f"affine_map<(m, n, k) -> ({index})>" for index in indices)
    cast = "{cast = #linalg.type_fn<cast_unsigned>}" if case.inputs == "u8" else ""
    product = f"""%d = linalg.matmul indexing_maps = [{maps}] {cast}
      ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}"""
    if case.kind != "speed":
        return f"""func.func @matmul(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
  {product}
  return %d : {c}
}}"""
    half = f"tensor<{m}x{n}xf16>"
    return f"""func.func @matmul(%a: {a}, %b: {b}) -> {half} {{
  %c = arith.constant dense<0.0> : {c}
  {product}
  %rounded = arith.truncf %d : {c} to {half}
  return %rounded : {half}
}}"""


def to_flags(schedule: str, knobs: dict[str, Any]) -> list[str]:
    return [f"--schedule={schedule}", *(f"--set={k}={json.dumps(v)}" for k, v in knobs.items())]


def list_checks(entry: dict[str, Any], is_small: bool) -> Iterator[Job]:
    """Each preset, ragged and with B both ways; and the schedule's two variants."""
    # A preset for large problems is checked where it is timed.
    rules = [rule for rule in entry["types"] if not rule["least_outputs"]] or ANY_TYPES
    is_variety = "wgmma_" in entry["name"] or "mfma_" in entry["name"]
    for rule in rules[:1] if is_small and is_variety else rules:
        flags = to_flags(entry["name"], rule["preset"])
        for inputs in rule["inputs"]:
            name = f"{entry['name']}-{inputs}-{rule['accumulator']}"
            if "tf32" in rule["preset"] and "mfma" in name:
                name += "-xf32"
            case = Case(name, "check", name, 200, 144, 336, inputs, rule["accumulator"])
            case = replace(case, uses_tf32="tf32" in rule["preset"], transposed_b=rule["k_major"])
            yield Job([case], flags)
            # A schedule that is only for large problems has the same instructions as another.
            if rule["k_major"]:
                continue
            name += "-stored"
            stored = replace(case, name=name, kind="stored", bundle=name, m=40, n=48, k=80)
            yield Job([replace(stored, transposed_b=True)], flags)
    name = f"{entry['name']}-dynamic"
    sizes = {"aligned": (200, 136, 328), "odd": (131, 77, 45), "one-row": (1, 256, 8)}
    # More tiles than a card has multiprocessors, so that a persistent block takes several.
    if "blocks" in entry["knobs"] and not is_small:
        sizes["many-tiles"] = (3000, 3000, 200)
    cases = [Case(f"{name}-{label}", "check", name, *size) for label, size in sizes.items()]
    yield Job(cases, to_flags(entry["name"], {}), is_dynamic=True)


def list_tunings(entry: dict[str, Any], m: int) -> Iterator[tuple[str, dict[str, int]]]:
    """The settings to time beside a schedule's defaults, each with a label."""
    if "wgmma" in entry["name"]:
        tunings = SKINNY_WGMMA_TUNINGS if m <= 128 else WGMMA_TUNINGS
    elif "mfma" in entry["name"]:
        tunings = SKINNY_AMD_TUNINGS if m <= 128 else MFMA_TUNINGS
    elif "wmma" in entry["name"]:
        tunings = SKINNY_AMD_TUNINGS if m <= 128 else WMMA_TUNINGS
    else:
        tunings = SKINNY_TUNINGS if m <= 128 else TUNINGS
    for tuning in tunings:
        if tuning != tuple(entry["knobs"][knob]["default"] for knob in KNOBS):
            yield "{}x{}x{}-w{}-s{}".format(*tuning), dict(zip(KNOBS, tuning, strict=True))
    if "mfma_size" in entry["knobs"] and m > 128:
        for tuning in MFMA_TUNINGS[:2]:
            knobs = dict(zip(KNOBS, tuning, strict=True), mfma_size=16)
            yield "{}x{}x{}-w{}-s{}-mfma16".format(*tuning), knobs
    if "cluster" in entry["knobs"] and m > 128:
        yield "no-cluster", {"cluster": 1}


def list_speeds(entry: dict[str, Any], is_small: bool, has_wgmma: bool) -> Iterator[Job]:
    for m, n, k, transposed in SMALL_SHAPES if is_small else SHAPES:
        if m <= 16 and "wgmma_" in entry["name"]:
            continue
        # The time on the card goes to the schedules that may win.
        is_outdated = has_wgmma and "wgmma" not in entry["name"] and m > 128
        tunings = list(list_tunings(entry, m))[: 1 if is_small or is_outdated else None]
        for label, knobs in [("default", {}), *tunings]:
            case = Case("", "speed", "", m, n, k, transposed_b=transposed)
            name = f"{entry['name']}-{label}-{case.shape}"
            flags = to_flags(entry["name"], knobs)
            yield Job([replace(case, name=name, bundle=name)], flags, is_optional=bool(knobs))


def store_simulation(case: Case, folder: Path) -> None:
    rng = random.Random(case.name)
    inputs: list[str | Path] = []
    for name, element, shape in (
        ("a", case.inputs, (case.m, case.k)),
        ("b", case.inputs, (case.n, case.k)),
        ("c", case.accumulator, (case.m, case.n)),
    ):
        low = 0 if element == "u8" else -128
        values = [
            rng.gauss(0, 1) if "f" in element else rng.randrange(low, low + 256)
            for _ in range(shape[0] * shape[1])
        ]
        npy.write(folder / f"{name}.npy", NUMPY_TYPES[element], shape, values)
        inputs += ["--input", folder / f"{name}.npy"]
    command = [HEDDLE, "run", folder / "program.mlir", *inputs, "--output-dir", folder]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def make_bundle(job: Job, target: str, kit: Path) -> list[Case]:
    case = job.cases[0]
    folder = kit / "bundles" / case.bundle
    done = subprocess.run(
        [HEDDLE, "apply", "-", *job.flags, f"--target={target}", "--emit=bundle", "-o", folder],
        input=write_payload(case, job.is_dynamic),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode and job.is_optional and " bytes of shared memory" in done.stderr:
        print(f"left out {case.bundle}: it does not fit {target}")
        return []
    if done.returncode:
        sys.exit(f"cannot make {case.bundle}:\n{done.stderr}")
    if case.kind == "stored":
        store_simulation(case, folder)
    return job.cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="sm_90a", help="the card's chip (default: sm_90a)")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "build/kit")
    parser.add_argument("--small", action="store_true", help="tiny shapes, to test the kit itself")
    args = parser.parse_args()
    kit: Path = args.output
    if kit.exists() and any(kit.iterdir()) and not (kit / "cases.json").exists():
        sys.exit(f"{kit} holds something other than a kit")
    listing = subprocess.run(
        [HEDDLE, "list", "--json", "--target", args.target], stdout=subprocess.PIPE, check=False
    )
    if listing.returncode:
        sys.exit(1)
    entries = json.loads(listing.stdout)
    jobs = [job for entry in entries for job in list_checks(entry, args.small)]
    # Only schedules for matrix units name their types. Time those, if there are any.
    for entry in [entry for entry in entries if entry["types"]] or entries:
        jobs += list_speeds(entry, args.small, any("wgmma" in e["name"] for e in entries))

    shutil.rmtree(kit / "bundles", ignore_errors=True)
    kit.mkdir(parents=True, exist_ok=True)
    write_cases(kit, args.target, [])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        made = pool.map(lambda job: make_bundle(job, args.target, kit), jobs)
        cases = [case for some in made for case in some]
    write_cases(kit, args.target, cases)
    scripts = [path for path in Path(__file__).parent.glob("*.py") if path.name != "pack.py"]
    tools = [
        "python/heddle_runtime.py",
        "build/bin/heddle-launch",
        "build/lib/libheddle-runtime.so",
    ]
    for path in [*scripts, *(ROOT / tool for tool in tools)]:
        shutil.copy(path, kit)

    size = sum(path.stat().st_size for path in kit.rglob("*") if path.is_file())
    print(f"{kit}: {len(cases)} cases for {args.target}, {size / 1e6:.1f} MB")
    if size > MAX_BYTES:
        sys.exit(f"that is over the limit of {MAX_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
