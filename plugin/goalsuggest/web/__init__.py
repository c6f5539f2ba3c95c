"""The plugin on the web. What is named here works without Flask, so it is quick to import."""

from goalsuggest.web.failures import attempt
from goalsuggest.web.forms import form_query
from goalsuggest.web.settings import WebSettings, checked
from goalsuggest.web.shown import ShownSearch, SuggestionLink

__all__ = [
    "ShownSearch",
    "SuggestionLink",
    "WebSettings",
    "attempt",
    "checked",
    "form_query",
]
