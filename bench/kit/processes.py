"""The processes that touch the GPU, each with a time limit.

Starting PyTorch takes seconds, so a worker serves one job after another. One that hangs or dies is
replaced, and loses only the job that it had.
"""

import contextlib
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import IO, Any

Result = dict[str, Any]
TIME_IS_UP = "not run: the kit's time was up"


def kill(process: subprocess.Popen[str]) -> None:
    """It is not waited for: a process inside a hung driver may never end."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def start(command: list[str | Path], errors: IO[bytes]) -> subprocess.Popen[str]:
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=errors, text=True, start_new_session=True
    )


def describe_exit(status: int, errors: IO[bytes]) -> str:
    errors.seek(0)
    return f"exit status {status}: {errors.read().decode(errors='replace').strip()[-500:]}"


class Worker:
    """A running worker.py."""

    def __init__(self, errors: IO[bytes]) -> None:
        self.errors = errors
        self.process = start([sys.executable, Path(__file__).with_name("worker.py")], errors)
        self.replies: queue.Queue[Result | None] = queue.Queue()
        self.is_alive = True
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        for line in self.process.stdout or []:
            self.replies.put(json.loads(line))
        self.replies.put(None)

    def ask(self, job: list[Any], limit: float) -> Result:
        """The job's result, or as much as it had sent when it was lost."""
        deadline, result = time.monotonic() + limit, Result()
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(job), file=self.process.stdin, flush=True)
        try:
            while reply := self.replies.get(timeout=max(deadline - time.monotonic(), 0)):
                result |= reply["result"]
                if reply["state"] != "working":
                    self.is_alive = reply["state"] == "ready"
                    return result
            problem = describe_exit(self.process.wait(), self.errors)
        except queue.Empty:
            problem = f"timed out after {limit:.0f} s"
        self.is_alive = False
        return result | {"problem": problem}

    def stop(self) -> None:
        kill(self.process)


class Processes(contextlib.ExitStack):
    """Runs jobs from any thread, until the budget is spent."""

    def __init__(self, budget: float) -> None:
        super().__init__()
        self.deadline = time.monotonic() + budget
        self.idle: queue.LifoQueue[Worker] = queue.LifoQueue()

    def get_limit(self, limit: float) -> float:
        return min(limit, self.deadline - time.monotonic())

    def take_worker(self) -> Worker:
        with contextlib.suppress(queue.Empty):
            return self.idle.get_nowait()
        worker = Worker(self.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        self.callback(worker.stop)
        return worker

    def work(self, limit: float, *job: Any) -> Result:
        if (limit := self.get_limit(limit)) <= 0:
            return {"problem": TIME_IS_UP}
        worker = self.take_worker()
        result = worker.ask(list(job), limit)
        if worker.is_alive:
            self.idle.put(worker)
        else:
            worker.stop()
        return result

    def execute(self, limit: float, command: list[str | Path]) -> str | None:
        """What went wrong, if anything did."""
        if (limit := self.get_limit(limit)) <= 0:
            return TIME_IS_UP
        with tempfile.TemporaryFile() as errors:
            process = start(command, errors)
            try:
                process.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                kill(process)
                return f"timed out after {limit:.0f} s"
            return describe_exit(process.returncode, errors) if process.returncode else None
