"""An app that wires a scheduler as the Flask extension does, for real servers to run."""

import os

from flask import Flask

from goalsuggest.jobs import Job, Runs, Scheduler
from goalsuggest.log import Database
from tests.jobs import tasks

SECONDS = 1


def create_app():
    database = Database(os.environ["DATABASE_URL"])
    if folder := os.environ.get("HANG_IN"):
        job = Job("job", tasks.hang, {"folder": folder}, SECONDS)
    else:
        job = Job("job", tasks.describe_process, {}, SECONDS)
    scheduler = Scheduler(database, [job], lease_seconds=float(os.environ.get("LEASE", 60)))
    scheduler.start()
    app = Flask(__name__)
    app.before_request(scheduler.start)
    app.add_url_rule("/", "status", lambda: {"scheduled": Runs(database).status("job").scheduled})
    return app
