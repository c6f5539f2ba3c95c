"""What the index and the plugin must agree on: text folding, query syntax and the URL rule."""

from goaltext.errors import GoalsearchError, InputError, StorageError
from goaltext.syntax import Query, Term, parse
from goaltext.text import fingerprint, fold, words
from goaltext.urls import Scope, Site, canonical_url

__all__ = [
    "GoalsearchError",
    "InputError",
    "Query",
    "Scope",
    "Site",
    "StorageError",
    "Term",
    "canonical_url",
    "fingerprint",
    "fold",
    "parse",
    "words",
]
