"""Hand-written kernels, and the one-step schedules that are applied to them."""

import json
import re
import tempfile

import numpy as np
from harness import count, heddle

SHARED = "#gpu.address_space<workgroup>"
# For each op: what it is given, its line, and the instruction that shows it at work.
OPS = {
    "create_async_groups": (
        '"func.func", "gpu.func"',
        "%t {bypass_l1} : (!op) -> !op",
        "cp.async.c",
    ),
    "pipeline_shared_memory_copies": (
        '"scf.for"',
        "failures(propagate) %t {depth = 2} : (!op) -> !op",
        None,
    ),
    "rewrite_matmul_as_mma_sync": (
        '"linalg.matmul", "linalg.batch_matmul", "linalg.generic"',
        "%t : (!op) -> ()",
        "mma.sync",
    ),
    "rewrite_copy_as_tma": ('"linalg.copy", "memref.copy"', "%t : (!op) -> ()", "cp.async.bulk"),
}


def launch(arguments, body, threads="32, 1, 1", workgroup="", blocks=1, host="", extra=""):
    x, y, z = threads.split(", ")
    constants = "\n  ".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 4, 8, 32))
    return f"""func.func @main({arguments}) {{
  {constants}
  %x = arith.constant {x} : index
  %y = arith.constant {y} : index
  %z = arith.constant {z} : index
  %blocks = arith.constant {blocks} : index
  {host}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%nx = %x, %ny = %y, %nz = %z) {extra}
             {f"workgroup({workgroup})" if workgroup else ""} {{
    {body}
    gpu.terminator
  }}
  return
}}
"""


def run(program, chip, folder, *arrays):
    """Returns what the last argument holds afterwards."""
    inputs = []
    for index, array in enumerate(arrays):
        np.save(folder / f"in{index}.npy", array)
        inputs += ["--input", folder / f"in{index}.npy"]
    heddle("run", "-", f"--target={chip}", *inputs, "--output-dir", folder, stdin=program)
    return np.load(folder / f"arg{len(arrays) - 1}.npy")


def step(op, line=None):
    line, matches = line or OPS[op][1], OPS[op][0]
    return f"""%t = transform.structured.match ops{{[{matches}]}} in %root : (!op) -> !op
    {"%r = " if line.endswith("-> !op") else ""}transform.heddle.{op} {line}"""


def scheduled(payload, *steps, suppress=False):
    """With `suppress`, a refusal is silenced, so that what it left is printed."""
    mode = "suppress" if suppress else "propagate"
    body = "\n".join(
        f"transform.sequence %top : !op failures({mode}) {{\n^bb0(%root: !op):\n{text}\n}}"
        for text in steps
    )
    schedule = f"""module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%top: !op) {{
    {body}
    transform.yield
  }}
}}"""
    if payload.rstrip().endswith("}") and re.search("(?m)^module ", payload):
        return f"!op = !transform.any_op\n{payload.rstrip()[:-1]}{schedule}\n}}"
    return f"!op = !transform.any_op\n{payload}\n{schedule}"


def outline(payload):
    """The same program, with a gpu.func for each gpu.launch."""
    passes = ["gpu-launch-sink-index-computations", "gpu-kernel-outlining"]
    schedule = f"""%a = transform.apply_registered_pass "{passes[0]}" to %root : (!op) -> !op
    %b = transform.apply_registered_pass "{passes[1]}" to %a : (!op) -> !op"""
    return heddle("apply", "-", stdin=scheduled(payload, schedule)).stdout


def get_target(op):
    return "--target=sm_90a" if op == "rewrite_copy_as_tma" else "--target=sm_80"


def try_step(payload, op, line=None, may_be_constant=False):
    """Checks the rule: the op keeps the results, or keeps the IR and says why.

    Returns the new IR, or None; and what the op said.
    """
    text, target = step(op, line), get_target(op)
    done = heddle("apply", "-", target, stdin=scheduled(payload, text), status=None)
    before = heddle("apply", "-", target, stdin=scheduled(payload)).stdout
    if done.returncode or done.stdout == before:
        assert done.returncode in (0, 1), done.stderr
        assert ("refused by" if done.returncode else "remark:") in done.stderr, (
            done.stderr + payload
        )
        if done.returncode:
            silenced = scheduled(payload, text, suppress=True)
            assert heddle("apply", "-", target, stdin=silenced).stdout == before
        return None, done.stderr
    # From the printed result, so that it must also parse, and compile to PTX as it stands.
    with tempfile.NamedTemporaryFile("w", suffix=".mlir") as result:
        result.write(done.stdout)
        result.flush()
        flags = ["--json", target, "--against", result.name]
        checked = heddle("verify", "-", *flags, stdin=payload, status=None)
    assert checked.stdout, checked.stderr + payload
    report = json.loads(checked.stdout)
    # A generated kernel may overwrite all that it reads, or have a loop of no trips.
    is_constant = may_be_constant and all("is constant" in why for why in report["reasons"])
    assert report["verdict"] == "ok" or (report["verdict"] == "inconclusive" and is_constant), (
        checked.stderr + payload
    )
    assert report["max_error"] is not None
    assert "hazard of its own" not in checked.stderr and "all NaN" not in checked.stderr, (
        checked.stderr
    )
    assert not OPS[op][2] or count(report, OPS[op][2])
    return done.stdout, done.stderr
