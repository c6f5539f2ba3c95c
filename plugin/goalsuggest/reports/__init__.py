"""Reports on the log: traffic from tables of daily counts, and the results of experiments."""

from goalsuggest.reports.rollups import refresh

__all__ = ["refresh"]
