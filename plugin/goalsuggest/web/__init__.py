"""The plugin on the web. The names here import no Flask, so a command can use them too."""

from goalsuggest.web.failures import attempt
from goalsuggest.web.links import ShownSearch, SuggestionLink, form_query
from goalsuggest.web.settings import WebSettings, validate_settings

__all__ = [
    "ShownSearch",
    "SuggestionLink",
    "WebSettings",
    "attempt",
    "form_query",
    "validate_settings",
]
