"""The plugin on the web. The names here import no Flask, so a command can use them too."""

from goalsuggest.web.failures import attempt
from goalsuggest.web.links import (
    ShownSearch,
    SuggestionLink,
    as_parameter,
    form_query,
    query_parameter,
)
from goalsuggest.web.origins import canonical_origin
from goalsuggest.web.settings import ORIGINS_HINT, WebOrigin, WebSettings, validate_settings

__all__ = [
    "ORIGINS_HINT",
    "ShownSearch",
    "SuggestionLink",
    "WebOrigin",
    "WebSettings",
    "as_parameter",
    "attempt",
    "canonical_origin",
    "form_query",
    "query_parameter",
    "validate_settings",
]
