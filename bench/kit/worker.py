"""Does run.py's jobs on the GPU: a line of JSON in for each, and one or more out."""

import importlib.metadata
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import accuracy
import checks
import timing
import torch
import whole_models
from cases import KIT, read_kit
from processes import Result

CASES = {case.name: case for case in read_kit(KIT).cases}


def describe() -> Iterator[Result]:
    # PyTorch's wheel may hold the machine's only BLAS, which heddle-launch must then be shown.
    mapped = (
        line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().split("\n")[:-1]
    )
    blas = {
        str(Path(file).parent) for file in mapped if "/libcublas." in file or "/librocblas." in file
    }
    yield {
        "device": torch.cuda.get_device_name(),
        "memory_bytes": torch.cuda.get_device_properties(0).total_memory,
        "vendor_library": "rocBLAS" if torch.version.hip else "cuBLAS",
        "library_folders": sorted(blas),
        "torch": torch.__version__,
        "triton": next((d.version for d in importlib.metadata.distributions(name="triton")), None),
    }


# A job yields what it has so far, so that a later fault does not lose it.
JOBS: dict[str, Callable[..., Iterator[Result]]] = {
    "describe": describe,
    "check": lambda name, repeats: iter([checks.check(CASES[name], repeats)]),
    "compile": lambda name: timing.compile_triton(CASES[name].problem),
    "time": lambda names, *options: timing.time_problem([CASES[n] for n in names], *options),
    "maths": accuracy.measure,
    "compile model": whole_models.compile_model,
    "model": whole_models.check_and_time,
}


def is_usable() -> bool:
    """A kernel's fault spoils its process's context for good."""
    try:
        torch.cuda.synchronize()
        torch.zeros(1, device="cuda").item()
    except RuntimeError:
        return False
    return True


def main() -> None:
    # Whatever libraries print must stay out of the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def reply(state: str, result: dict[str, Any]) -> None:
        print(json.dumps({"state": state, "result": result}), file=replies, flush=True)

    # The same arithmetic as ours: every sum in f32.
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cudnn.allow_tf32 = False
    torch.set_grad_enabled(False)
    for line in sys.stdin:
        job, *arguments = json.loads(line)
        torch.manual_seed(0)
        try:
            for result in JOBS[job](*arguments):
                reply("working", result)
            torch.cuda.empty_cache()
            reply("ready", {})
        except Exception:
            problem = {"problem": traceback.format_exc().strip()[-500:]}
            reply("ready" if is_usable() else "spoilt", problem)


if __name__ == "__main__":
    main()
