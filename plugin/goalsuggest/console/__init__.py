"""The console, where an operator runs their search. Each page has a module."""

from goalsuggest.console.blueprint import create_console

__all__ = ["create_console"]
