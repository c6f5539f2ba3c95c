"""Logs in and out: tables of searches, access logs, User Behavior Insights and query counts."""

from goalsuggest.imports.export import export_log
from goalsuggest.imports.importer import import_log
from goalsuggest.imports.normaliser import ImportOptions
from goalsuggest.imports.summary import ImportSummary

__all__ = ["ImportOptions", "ImportSummary", "export_log", "import_log"]
