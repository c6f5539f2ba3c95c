"""What every page of the console is given, and how it answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from goalsuggest.console import csrf, formats
from goaltext import InputError

if TYPE_CHECKING:
    from goalsuggest.suggester import Suggester


@dataclass(frozen=True)
class Console:
    suggester: "Suggester"
    problems: Callable[[], Iterable[str]]
    jobs: Sequence[str]
    site_name: str
    logout: str | None
    stylesheets: Sequence[str]
    checks: Callable[[], Iterable[str]]
    buttons: Callable[[], Mapping[str, Callable[[], object]]]

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self.suggester.clock(), UTC)

    def render(self, page: str, **context: object) -> str:
        # Helpers go in as context, which leaves the host's Jinja environment as it was.
        template = f"goalsuggest/console/{page}.html"
        return render_template(
            template, console=self, show=formats, csrf_field=csrf.field, **context
        )


def back_to(endpoint: str, done: str) -> ResponseReturnValue:
    """After a change: the page again, which confirms what was `done`."""
    return redirect(url_for(endpoint, done=done), 303)


def typed_date(text: str) -> date | None:
    if not text.strip():
        return None
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"“{text[:40]}” is not a date. Write it as YYYY-MM-DD.") from None
