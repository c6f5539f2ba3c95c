"""Running a task in a process of its own, where it cannot slow requests or take them down."""

import json
import os
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name

from goalstore.threads import start_python
from goalsuggest.jobs.job import Job, Report
from goalsuggest.jobs.lease import Failure, Run, RunError
from goalsuggest.jobs.runs import Runs
from goaltext import GoalsearchError

# Not the lowest priority: at times the child holds the write lock, and then searchers wait for it.
NICENESS = 10


def run_in_child(job: Job, run: Run, stopping: Callable[[], bool]) -> Report:
    """The task's report. Raises RunError if it fails, dies, hangs or is stopped."""
    deadline = time.monotonic() + job.limit_seconds
    with _spawn(job, run) as child:
        try:
            while not (run.lost or stopping()):
                with suppress(subprocess.TimeoutExpired):
                    return _report(child.communicate(timeout=0.1)[0], child.returncode)
                if time.monotonic() > deadline:
                    raise RunError(Failure.TIME_LIMIT, f"{job.limit_seconds:g}")
            raise RunError(Failure.STOPPED)
        finally:
            child.kill()


def _spawn(job: Job, run: Run) -> subprocess.Popen[bytes]:
    request = {
        "task": f"{job.task.__module__}:{job.task.__qualname__}",
        "arguments": dict(job.arguments),
        "run": {job.name: run.number},
        "parent": os.getpid(),
    }
    # The request goes by pipe, since anyone on the machine can read a command line.
    child = start_python("-m", "goalsuggest.jobs", job.name)
    with suppress(AttributeError, OSError):  # not on Windows
        os.setpriority(os.PRIO_PROCESS, child.pid, NICENESS)
    assert child.stdin
    child.stdin.write(json.dumps(request).encode() + b"\n")
    return child


def _report(answer: bytes, exit_code: int) -> Report:
    try:
        report, error = json.loads(answer)
    except ValueError:
        if exit_code < 0:
            raise RunError(Failure.KILLED, str(-exit_code)) from None
        raise RunError(Failure.NO_RESULT) from None
    if error:
        raise RunError(Failure.ERROR, error)
    return dict(report)


def main() -> None:
    """The child's side: read a request, and answer with a report or an error."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the task prints must not mix with the answer
    request = json.loads(sys.stdin.readline() or sys.exit())
    threading.Thread(target=_die_with, args=(request["parent"],), daemon=True).start()
    Runs.inherited.update(request["run"])
    try:
        answer = json.dumps([resolve_name(request["task"])(**request["arguments"]), None])
    except Exception as error:
        if not isinstance(error, GoalsearchError):
            traceback.print_exc()
        answer = json.dumps([None, str(RunError.of(error))])
    with answers:
        answers.write(answer)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
