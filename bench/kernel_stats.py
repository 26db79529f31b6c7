#!/usr/bin/env python3
"""Print the resources and main-loop instruction mix of a .cubin or .hsaco as JSON.

The main loop is the innermost loop holding the most matrix instructions. If it was
unrolled away, the whole kernel stands in for it and `is_unrolled` is true. Counts are
static: each instruction in it counts once, predicated or not. `overhead` is non-matrix
instructions per 2^16 multiply-accumulates per warp. If a producer warp issues the copies,
its loop's `producer_instructions` count towards the overhead, as copies in the main loop
would; the instruction mix is the main loop's alone. `stack_bytes` (per thread) includes
spills; `static_shared_bytes` excludes shared memory requested at launch. Tools come from
PATH, or from $NVDISASM, $CUOBJDUMP, $LLVM_OBJDUMP and $LLVM_READELF.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

MATRIX = r"\w*MMA\b|v_(mfma|smfmac|wmma|swmmac)_"
TMA_LOAD = r"UTMALDG\b|UBLKCP\.S\.G"
MBARRIER_ARRIVAL = r"SYNCS\.ARRIVE\b"
CLASSES = {
    "shared_loads": r"LDSM?\b|ds_(read|load)",
    "shared_stores": r"STSM?\b|ds_(write|store)",
    "global_loads": r"(LDG|LDGSTS|LD|UTMALDG)\b|UBLKCP\.S\.G|(global|buffer|flat)_load",
    "async_loads": r"(LDGSTS|UTMALDG)\b|UBLKCP\.S\.G|global_load_lds|buffer_load.* lds\b",
    "barriers": r"BAR\b|s_barrier(_wait)?\b",
    "mbarrier_ops": r"SYNCS\b",
    "loop_stack_accesses": r"(LDL|STL)\b|scratch_",
}
RESOURCES = {  # Its field in cuobjdump's output, or in the AMDGPU metadata note.
    "registers": r"(?:\bREG|\.vgpr_count):\s*(\d+)",
    "stack_bytes": r"(?:\bSTACK|\.private_segment_fixed_size):\s*(\d+)",
    "static_shared_bytes": r"(?:\bSHARED|\.group_segment_fixed_size):\s*(\d+)",
}
NO_FALL_THROUGH = r"BRA(\.U)? `|(EXIT|RET|s_branch|s_endpgm|s_setpc_b64)\b"
Kernel = tuple[str, list[str], dict[str, int]]  # Resource text, instructions, labels.


class NoProducts(ValueError):
    pass


def run(tool: str, *arguments: str) -> str:
    variable = tool.upper().replace("-", "_")
    try:
        done = subprocess.run(
            [os.environ.get(variable, tool), *arguments], capture_output=True, text=True
        )
    except OSError as error:
        raise ValueError(f"cannot run {tool}; put it on PATH or set {variable}") from error
    if done.returncode:
        raise ValueError(f"{tool} failed: {done.stderr.strip()}")
    return done.stdout


def read_kernel(path: Path, wanted: str | None) -> tuple[str, Kernel]:
    header, file = path.read_bytes()[:20], str(path.resolve())
    if header[:4] + header[18:] == b"\x7fELF\xbe\0":  # EM_CUDA
        usage = dict(re.findall(r"Function (\S+):\n(.*)", run("cuobjdump", "-res-usage", file)))
        parts = re.split(r"(?m)^\.text\.(\S+):$", run("nvdisasm", "-c", file))
        line = r"(?m)^(\S+):$|^\s+/\*[0-9a-f]+\*/\s+(.*?)\s*;"
    elif header[:4] + header[18:] == b"\x7fELF\xe0\0":  # EM_AMDGPU
        notes = re.split(r"(?m)^  - (?=\.)", run("llvm-readelf", "--notes", file))
        usage = {m[1]: n for n in notes if (m := re.search(r"\.symbol:\s+(\S+)\.kd", n))}
        listing = run("llvm-objdump", "-d", "--symbolize-operands", file)
        parts = re.split(r"(?m)^[0-9a-f]+ <(?!L\d+>)(\S+)>:$", listing)
        line = r"(?m)^(?:[0-9a-f]+ )?<(L\d+)>:$|^\t(\w.*?)\s*//"
    else:
        raise ValueError("not a CUDA or AMDGPU ELF file")
    names = [name for name in usage if wanted in (None, name)]
    if len(names) != 1:
        raise ValueError(f"choose one kernel with --kernel: {', '.join(usage)}")
    code: list[str] = []
    labels: dict[str, int] = {}
    for label, instruction in re.findall(
        line, dict(zip(parts[1::2], parts[2::2], strict=True))[names[0]]
    ):
        if label:
            labels[label] = len(code)
        else:
            code.append(instruction)
    return names[0], (usage[names[0]], code, labels)


def reach(edges: list[list[int]], starts: Iterable[int], avoid: int = -1) -> set[int]:
    seen, pending = {avoid}, list(starts)
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            pending += edges[node]
    return seen - {avoid}


def find_instructions(code: list[str], kind: str) -> set[int]:
    return {i for i, text in enumerate(code) if re.match(kind, drop_predicate(text))}


def find_loops(code: list[str], labels: dict[str, int], wanted: set[int]) -> list[list[int]]:
    """The innermost loops that hold `wanted` instructions, those with the most first.

    Use natural loops: ptxas's out-of-line waits also branch backwards.
    """
    after: list[list[int]] = [[] for _ in range(len(code) + 1)]
    before: list[list[int]] = [[] for _ in after]
    for i, text in enumerate(code):
        if jump := re.search(r"(?:\bBRA\b.*`\(|s_c?branch\w* )([\w.$]+)", text):
            after[i].append(labels[jump[1]])
        if not re.match(NO_FALL_THROUGH, text):
            after[i].append(i + 1)
        for successor in after[i]:
            before[successor].append(i)
    live = reach(after, [0])
    loops = []
    for head in sorted(set(labels.values())):
        latches = set(before[head]) & live - reach(after, [0], head)
        if latches and (body := reach(before, latches, head) & live | {head}) & wanted:
            loops.append(body)
    innermost = [loop for loop in loops if not any(other < loop for other in loops)]
    innermost.sort(key=lambda loop: -len(loop & wanted))
    return [sorted(body) for body in innermost]


def find_matrix_loops(code: list[str], labels: dict[str, int]) -> list[list[int]]:
    if not (matrix := find_instructions(code, MATRIX)):
        raise NoProducts("the kernel has no matrix instruction")
    return find_loops(code, labels, matrix)


def find_producer_loop(code: list[str], labels: dict[str, int]) -> list[int]:
    """The loop whose TMA loads feed the main loop, if that has no loads of its own."""
    main = next(iter(find_matrix_loops(code, labels)), [])
    loads = find_instructions(code, TMA_LOAD)
    if not main or not loads or find_instructions(code, CLASSES["global_loads"]) & set(main):
        return []
    # Filling a slot and releasing it are one arrival each, so loops with as many are in step.
    arrivals = find_instructions(code, MBARRIER_ARRIVAL)
    in_step = [
        loop
        for loop in find_loops(code, labels, loads)
        if len(arrivals & set(loop)) == len(arrivals & set(main))
    ]
    if not in_step:
        raise ValueError("no loop of the producer is unrolled as often as the main loop")
    return max(in_step, key=len)


def matrix_loops(code: list[str], labels: dict[str, int]) -> list[list[str]]:
    return [[drop_predicate(code[i]) for i in body] for body in find_matrix_loops(code, labels)]


def drop_predicate(text: str) -> str:
    """Keep @!PT: such padding takes a slot and accesses nothing."""
    return re.sub(r"^@(?!!PT)\S+\s+", "", text)


def whole_kernel(code: list[str]) -> list[str]:
    """Without the padding after its end."""
    end = max(i for i, text in enumerate(code) if re.search(r"\b(EXIT|s_endpgm)\b", text))
    return [drop_predicate(text) for text in code[: end + 1]]


def macs_per_warp(opcode: str) -> int:
    shape = re.search(r"(\d+)x(\d+)x(\d+)(?:_(\d+)b_)?|\.(16|8)(8)(\d+)", opcode)
    if not shape:
        raise ValueError(f"cannot tell the shape of {opcode}")
    warps = 4 if "GMMA" in opcode else 1  # A warpgroup shares one wgmma.
    return math.prod(int(size) for size in shape.groups() if size) // warps


def write_listings(kernel: Kernel, folder: Path) -> None:
    """The kernel, its main loop and any producer's loop, with their labels and predicates."""
    _, code, labels = kernel
    lines = [f"    {text}\n" for text in code]
    for label, i in labels.items():
        if i < len(lines):
            lines[i] = f"{label}:\n{lines[i]}"
    loops = find_matrix_loops(code, labels)
    loop = loops[0] if loops else range(len(whole_kernel(code)))
    (folder / "kernel.txt").write_text("".join(lines))
    (folder / "loop.txt").write_text("".join(lines[i] for i in loop))
    if producer := find_producer_loop(code, labels):
        (folder / "producer.txt").write_text("".join(lines[i] for i in producer))


def statistics(path: Path, wanted: str | None) -> dict[str, object]:
    return count(*read_kernel(path, wanted))


def read_resources(usage: str) -> dict[str, int]:
    return {key: int(re.findall(field, usage)[0]) for key, field in RESOURCES.items()}


def count(name: str, kernel: Kernel) -> dict[str, object]:
    usage, code, labels = kernel
    loops = matrix_loops(code, labels)
    loop = loops[0] if loops else whole_kernel(code)
    matrix = Counter(text.split()[0] for text in loop if re.match(MATRIX, text))
    macs = sum(macs_per_warp(opcode) * times for opcode, times in matrix.items())
    producer = len(find_producer_loop(code, labels))
    others = len(loop) - matrix.total() + producer
    return {
        "kernel": name,
        **read_resources(usage),
        "is_unrolled": not loops,
        "loop_instructions": len(loop),
        "producer_instructions": producer,
        "matrix_instructions": matrix.total(),
        "matrix_names": matrix,
        "macs_per_warp": macs,
        **{key: sum(bool(re.match(kind, t)) for t in loop) for key, kind in CLASSES.items()},
        "non_matrix_per_matrix": round(others / matrix.total(), 2),
        "overhead": round(others * 2**16 / macs, 2),
        "producer_overhead": round(producer * 2**16 / macs, 2),
    }


def format_overhead(counts: Mapping[str, object]) -> str:
    if counts["is_unrolled"]:
        return f"{counts['overhead']} (unrolled)"
    if counts["producer_instructions"]:
        return f"{counts['overhead']} (producer {counts['producer_overhead']})"
    return str(counts["overhead"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a .cubin or .hsaco")
    parser.add_argument("--kernel", help="the kernel to read, if there are several")
    args = parser.parse_args()
    try:
        print(json.dumps(statistics(args.file, args.kernel)))
    except (OSError, ValueError) as problem:
        sys.exit(f"kernel-stats: {args.file}: {problem}")
