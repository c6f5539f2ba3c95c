"""Tasks for child processes to run."""

import os
import time
from pathlib import Path

from goalsuggest.jobs import Runs
from goalsuggest.log import Database
from goaltext import InputError


def describe_process():
    print("Printing does not disturb the report.")
    return {"process": os.getpid(), "niceness": os.nice(0)}


def refuse():
    raise InputError("The sitemap is not XML.")


def crash():
    return {"share": 1 / 0}


def die():
    os.kill(os.getpid(), 9)


def hang(folder):
    Path(folder, f"{os.getpid()}.pid").touch()
    while not Path(folder, "release").exists():
        time.sleep(0.05)
    return {}


def publish(url):
    with Runs(Database(url)).leased("job") as run, run.publishing():
        return {"run": run.number}
