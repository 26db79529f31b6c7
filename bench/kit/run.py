"""Check every kernel of this kit on the GPU, then time it beside PyTorch and Triton.

Each job is a process of its own with a time limit, so a hang or a fault loses
only that job. Exits with 1 unless every job ran and every check passed.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import npy
import report
from cases import Case, read_cases

KIT = Path(__file__).resolve().parent
Result = dict[str, Any]


class Runner:
    def __init__(self, output: Path, budget: float, job_limit: float) -> None:
        self.output = output
        self.deadline = time.monotonic() + budget
        self.job_limit = job_limit

    def execute(self, command: list[str | Path]) -> tuple[str, str | None]:
        """Return the command's output, and what went wrong if anything did."""
        limit = min(self.job_limit, self.deadline - time.monotonic())
        if limit <= 0:
            return "", "not run: the kit's time was up"
        process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        try:
            output, errors = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired as expired:
            # Not waited for: a process inside a hung driver may never end.
            os.killpg(process.pid, signal.SIGKILL)
            return (expired.stdout or b"").decode(
                errors="replace"
            ), f"timed out after {limit:.0f} s"
        if process.returncode:
            return output, f"exit status {process.returncode}: {errors.strip()[-500:]}"
        return output, None

    def work(self, *arguments: str) -> Result:
        output, problem = self.execute([sys.executable, KIT / "worker.py", *arguments])
        records = [line for line in output.splitlines() if line[:1] + line[-1:] == "{}"]
        result: Result = json.loads(records[-1]) if records else {}
        if problem or not records:
            result["problem"] = problem or "it printed nothing"
        return result

    def compare_with_simulator(self, case: Case) -> Result:
        folder, kept = KIT / "bundles" / case.bundle, self.output / "card-outputs" / case.name
        inputs = [f"--input={folder}/input{i}.npy" for i in range(len(case.problem.arguments))]
        _, problem = self.execute([KIT / "heddle-launch", folder, *inputs, "--output-dir", kept])
        if problem:
            return {"problem": problem}
        card, simulator = npy.read(kept / "result0.npy"), npy.read(folder / "result0.npy")
        error = max(case.get_error(*pair) for pair in zip(card, simulator, strict=True))
        result: Result = {"error": min(error, sys.float_info.max), "identical": card == simulator}
        if error > case.tolerance:
            result["problem"] = f"differs from the simulator by {error:.3g}"
        return result

    def check(self, case: Case) -> Result:
        result = self.work("check", case.name)
        if case.kind == "stored":
            result["simulator"] = self.compare_with_simulator(case)
            if "problem" in result["simulator"]:
                result.setdefault("problem", result["simulator"]["problem"])
        outcome = result.get("problem", result.get("skipped", "ok"))
        print(f"{case.name}: {outcome}", file=sys.stderr, flush=True)
        return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path(os.getenv("OUT", "results")))
    parser.add_argument("--budget", type=float, default=460, help="seconds for the whole run")
    parser.add_argument("--job-limit", type=float, default=90, help="seconds for one process")
    parser.add_argument("--jobs", type=int, default=min(8, os.cpu_count() or 1))
    parser.add_argument("--rotation", type=int, default=64, help="the most input sets to rotate")
    parser.add_argument("--only", default="", help="only the cases with this in their name")
    args = parser.parse_args()
    runner = Runner(args.output, args.budget, args.job_limit)
    target, cases = read_cases(KIT)
    cases = [case for case in cases if args.only in case.name]
    if not cases:
        sys.exit(f"no case has '{args.only}' in its name")
    machine = runner.work("describe")
    if "problem" in machine:
        sys.exit(f"cannot use the GPU: {machine['problem']}")
    args.output.mkdir(parents=True, exist_ok=True)
    # Copying a kit may drop its permissions.
    if not os.access(KIT / "heddle-launch", os.X_OK):
        (KIT / "heddle-launch").chmod(0o755)

    # The float64 reference of the largest shape takes several GB.
    with ThreadPoolExecutor(max(min(args.jobs, int(machine["memory_bytes"] / 7e9)), 1)) as pool:
        checks = dict(zip((c.name for c in cases), pool.map(runner.check, cases), strict=True))
    if (outputs := args.output / "card-outputs").exists():
        shutil.make_archive(str(outputs), "zip", outputs)
        shutil.rmtree(outputs)
    results: Result = {"target": target, **machine, "checks": checks, "timings": {}}
    report.write(results, args.output)

    # One at a time, so that nothing else is on the card. A wrong kernel is not timed.
    right = {name for name, check in checks.items() if not {"problem", "skipped"} & check.keys()}
    passed = [case for case in cases if case.kind == "speed" and case.name in right]
    for shape in dict.fromkeys(case.problem.label for case in passed):
        names = [case.name for case in passed if case.problem.label == shape]
        timing = results["timings"][shape] = runner.work("time", str(args.rotation), *names)
        print(f"{shape}: {timing.get('problem', 'timed')}", file=sys.stderr, flush=True)
        report.write(results, args.output)
    print(report.make_table(results))
    return int(bool(report.list_problems(results)))


if __name__ == "__main__":
    sys.exit(main())
