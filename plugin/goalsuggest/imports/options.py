"""What an operator can tell an import about a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from goalstore.files import Progress
from goalsuggest.settings import Settings


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a field such as "query", the file's name for it, where that is not a common one."""
    day_first: bool | None = None
    """Whether 03/04/2026 is in April. None: as the file's other dates show."""
    timezone: str = "UTC"
    """The zone of times that name none."""
    encoding: str | None = None
    site: str | None = None
    """The site that paths such as /fees belong to."""
    url_template: str | None = None
    """How a clicked id becomes a URL: https://shop.example/item/{id}."""
    search_path: str = "/search"
    """In an access log, the old search page: a path, or a URL if it is on another host."""
    parameter: str = "q"
    trusted_proxies: int = 0
    """How many proxies stood before the server that wrote an access log."""
    window_weeks: int = Settings().window_weeks
    """How far back suggestions look, so that a log too old for them can be pointed out."""
    progress: Progress | None = None
