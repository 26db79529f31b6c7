"""Check every kernel of this kit on the GPU, and time it beside PyTorch and Triton.

What matters most comes first, and the results are saved as they come. Exits with 1 unless every job
ran and every check passed.
"""

import argparse
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import functions
import npy
import report
from cases import AUTO, KIT, Case, read_kit
from processes import Processes, Result

# The limit for the first kernel of each schedule, which includes starting PyTorch.
FIRST_LIMIT = 40
SAVE_SECONDS = 2


class Run:
    def __init__(self, args: argparse.Namespace, processes: Processes, results: Result) -> None:
        self.args, self.processes, self.results = args, processes, results
        # The float64 reference of the largest shape takes several GB.
        self.jobs = max(min(args.jobs, int(results["memory_bytes"] / 7e9)), 1)
        self.started = self.saved = time.monotonic()

    def note(self, table: str, name: str, result: Result) -> None:
        self.results[table][name] = result
        outcome = result.get("problem", result.get("skipped", "ok"))
        print(f"{time.monotonic() - self.started:3.0f} s {name}: {outcome}", file=sys.stderr)
        if table == "timings" or time.monotonic() > self.saved + SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        report.write(self.results, self.args.output)
        self.saved = time.monotonic()

    def compare_with_simulator(self, case: Case, limit: float) -> Result:
        folder, kept = KIT / "bundles" / case.bundle, self.args.output / "card-outputs" / case.name
        inputs = [f"--input={folder}/input{i}.npy" for i in range(len(case.problem.arguments))]
        command: list[str | Path] = [KIT / "heddle-launch", folder, *inputs, "--output-dir", kept]
        if problem := self.processes.execute(limit, command):
            return {"problem": problem}
        card, simulator = npy.read(kept / "result0.npy"), npy.read(folder / "result0.npy")
        error = max(case.get_error(*pair) for pair in zip(card, simulator, strict=True))
        result: Result = {"error": min(error, sys.float_info.max), "identical": card == simulator}
        if error > case.tolerance:
            result["problem"] = f"differs from the simulator by {error:.3g}"
        return result

    def check_one(self, limit: float, case: Case) -> Result:
        result = self.processes.work(limit, "check", case.name, self.args.repeats)
        if case.kind == "stored":
            result["simulator"] = self.compare_with_simulator(case, limit)
            if "problem" in result["simulator"]:
                result.setdefault("problem", result["simulator"]["problem"])
        return result

    def check(
        self, cases: list[Case], limit: float, chores: Iterable[Callable[[], object]]
    ) -> None:
        """The chores run beside the checks. One that fails does so again where it counts."""
        cases = [case for case in cases if case.name not in self.results["checks"]]
        with ThreadPoolExecutor(self.jobs) as pool:
            for chore in chores:
                pool.submit(chore)
            checks = pool.map(partial(self.check_one, limit), cases)
            for case, result in zip(cases, checks, strict=True):
                self.note("checks", case.name, result)
        if (outputs := self.args.output / "card-outputs").exists():
            shutil.make_archive(str(outputs), "zip", outputs)
        self.save()

    def time(self, cases: list[Case], with_triton: bool) -> None:
        """One at a time, so that nothing else is on the card. A wrong kernel is not timed."""
        checks = self.results["checks"]
        right = [case for case in cases if not {"problem", "skipped"} & checks[case.name].keys()]
        for label, group in group_by_problem(right).items():
            job = "time", [case.name for case in group], self.args.rotation, with_triton
            timing = self.processes.work(self.args.job_limit, *job)
            # An earlier, shorter race stands if this one is lost.
            self.note("timings", label, self.results["timings"].get(label, {}) | timing)

    def do_all(self, cases: list[Case], models: list[str], has_maths: bool) -> None:
        work, limit = self.processes.work, self.args.job_limit
        headlines = [case for case in cases if case.schedule == AUTO]
        firsts = {case.schedule: case for case in reversed(cases)}
        self.check([*firsts.values()], min(FIRST_LIMIT, limit), [])
        self.check(headlines, limit, [])
        self.time([case for case in headlines if case.kind == "speed"], with_triton=False)

        timed = [case for case in cases if case.kind == "speed"]
        chores = [partial(work, 2 * limit, "compile model", name) for name in models]
        if self.args.triton:
            groups = group_by_problem(timed).values()
            chores += [partial(work, limit, "compile", group[0].name) for group in groups]
        self.check(cases, limit, chores)
        self.time(timed, self.args.triton)
        for name in models:
            self.note("timings", f"model {name}", work(limit, "model", name, self.args.repeats))
        if has_maths:
            self.note("checks", functions.BUNDLE, work(limit, "maths", self.args.float_step))
            self.save()


def group_by_problem(cases: list[Case]) -> dict[str, list[Case]]:
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.problem.label, []).append(case)
    return groups


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("results"))
    parser.add_argument("--budget", type=float, default=460, help="seconds for the whole run")
    parser.add_argument("--job-limit", type=float, default=90, help="seconds for one job")
    parser.add_argument("--jobs", type=int, default=min(8, os.cpu_count() or 1))
    parser.add_argument("--rotation", type=int, default=64, help="the most input sets to rotate")
    parser.add_argument("--repeats", type=int, default=200, help="the most launches to compare")
    parser.add_argument("--float-step", type=int, default=7, help="1 tries maths on every f32")
    parser.add_argument("--triton", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--only", default="", help="only the cases with this in their name")
    args = parser.parse_args()
    kit = read_kit(KIT)
    cases = [case for case in kit.cases if args.only in case.name]
    models = [name for name in kit.models if args.only in f"model-{name}"]
    has_maths = args.only in functions.BUNDLE and (KIT / "bundles" / functions.BUNDLE).exists()
    if not cases and not models and not has_maths:
        sys.exit(f"no case has '{args.only}' in its name")

    with Processes(args.budget) as processes:
        machine = processes.work(args.job_limit, "describe")
        if "problem" in machine:
            sys.exit(f"cannot use the GPU: {machine['problem']}")
        folders = [os.getenv("LD_LIBRARY_PATH"), *machine.pop("library_folders")]
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
        args.output.mkdir(parents=True, exist_ok=True)
        # Copying a kit may drop its permissions.
        if not os.access(KIT / "heddle-launch", os.X_OK):
            (KIT / "heddle-launch").chmod(0o755)
        results: Result = {"target": kit.target, **machine, "checks": {}, "timings": {}}
        Run(args, processes, results).do_all(cases, models, has_maths)
    shutil.rmtree(args.output / "card-outputs", ignore_errors=True)
    print(report.make_table(results))
    return int(bool(report.list_problems(results)))


if __name__ == "__main__":
    sys.exit(main())
