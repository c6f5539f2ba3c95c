"""Reports on the log: events are counted into day rollups, and reports add those up."""

from goalsuggest.reports.job import refresh

__all__ = ["refresh"]
