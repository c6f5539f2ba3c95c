"""What an import took, what it skipped, and why."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from goaltext import InputError

LINES_LISTED = 10
_MALFORMED_BEFORE_GIVING_UP = 10_000

Line = TypeVar("Line", bound=tuple[Any, ...])
Taken = TypeVar("Taken")


class Skip(Exception):
    """A row is left out. The reason never quotes the row, which may hold personal data."""


class Malformed(Skip):
    """A row is left out because it cannot be understood."""


class Ambiguous(Exception):
    """A row can be read in two ways, so the import stops and asks."""


@dataclass
class Skipped:
    count: int = 0
    lines: list[int] = field(default_factory=list)
    """The first few."""
    is_malformed: bool = False

    def __str__(self) -> str:
        more = ", …" if self.count > len(self.lines) else ""
        return f"line{'s' * (self.count > 1)} {', '.join(map(str, self.lines))}{more}"


@dataclass
class ImportSummary:
    source: str
    format: str = ""
    taken: int = 0
    """Rows that were understood and wanted, whether or not the log already held them."""
    malformed: int = 0
    skipped: dict[str, Skipped] = field(default_factory=dict)
    """By reason."""
    searches: int = 0
    """This and the next two count only what is new to the log."""
    clicks: int = 0
    seeds: int = 0
    newest: int | None = None
    """The time of the file's last search."""
    notes: list[str] = field(default_factory=list)

    def take(self, rows: Iterable[Line], read: Callable[[Line], Taken]) -> Iterator[Taken]:
        """`read` of each row, counting those that it skips. `row[0]` is the line number."""
        for row in rows:
            try:
                taken = read(row)
            except Skip as skip:
                self._skip(row[0], skip)
            except Ambiguous as question:
                raise InputError(f"{self.source}, line {row[0]}: {question}") from None
            else:
                self.taken += 1
                yield taken

    def check_understood(self) -> None:
        """Refuse a file whose rows are nearly all malformed: the rest are probably misread."""
        if self.malformed > 9 * self.taken and self.malformed >= self._skips / 2:
            malformed = (item for item in self.skipped.items() if item[1].is_malformed)
            reason, skipped = max(malformed, key=lambda item: item[1].count)
            raise InputError(f"{self.source}, {skipped}: {reason}. Nothing was imported.")

    def __str__(self) -> str:
        lines = [
            f"{self.source}, read as {self.format}: took {self.taken:,} of "
            f"{self.taken + self._skips:,} rows.",
            self._additions(),
        ]
        for reason, skipped in sorted(self.skipped.items(), key=lambda item: -item[1].count):
            lines.append(f"Skipped {skipped.count:,}: {reason} ({skipped}).")
        return "\n".join(lines + self.notes)

    @property
    def _skips(self) -> int:
        return sum(skipped.count for skipped in self.skipped.values())

    def _additions(self) -> str:
        counts = {"searches": self.searches, "clicks": self.clicks, "query counts": self.seeds}
        if not any(counts.values()):
            return "Added nothing new."
        return f"Added {', '.join(f'{name}: {n:,}' for name, n in counts.items() if n)}."

    def _skip(self, line: int, skip: Skip) -> None:
        skipped = self.skipped.get(str(skip)) or self.skipped.setdefault(str(skip), Skipped())
        skipped.count += 1
        if len(skipped.lines) < LINES_LISTED:
            skipped.lines.append(line)
        if isinstance(skip, Malformed):
            skipped.is_malformed = True
            self.malformed += 1
            if self.malformed == _MALFORMED_BEFORE_GIVING_UP and not self.taken:
                self.check_understood()
