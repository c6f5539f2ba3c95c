"""Periodic jobs, each run by one process at a time however many workers and nodes there are."""

from goalsuggest.jobs.job import Job, JobStatus, PastRun
from goalsuggest.jobs.lease import Run
from goalsuggest.jobs.runs import Runs
from goalsuggest.jobs.scheduler import Scheduler

__all__ = ["Job", "JobStatus", "PastRun", "Run", "Runs", "Scheduler"]
