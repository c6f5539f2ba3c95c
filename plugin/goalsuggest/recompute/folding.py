"""Bringing the ledger up to date, from its last checkpoint where that still holds."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from goalsuggest.log.reading import UNFINISHED
from goalsuggest.recompute.columns import Position, Reader, position
from goalsuggest.recompute.ledger import Ledger
from goalsuggest.recompute.windows import Windows
from goalsuggest.snapshot.bundles import assemble, flatten
from goaltext import StorageError
from goaltext.arrays import read_arrays, write_arrays

FORMAT = 3

# Rereading a few new events is cheaper than writing the whole ledger after every run.
_GROWTH_WORTH_SAVING = 0.01


@dataclass(frozen=True)
class Checkpoint:
    ledger: Ledger
    position: Position
    windows: Windows

    def covers(self, windows: Windows) -> bool:
        held, needed = self.windows.needed_since, windows.needed_since
        return held[0] <= needed[0] and held[1] <= needed[1]


def fold(connection: Connection, path: Path, windows: Windows) -> tuple[Ledger, int]:
    """The ledger as of the end of `windows`, and how many events were read to make it."""
    now, saved = position(connection), _load(path)
    if saved and not (saved.covers(windows) and saved.position.still_holds(connection)):
        saved = None
    reader = Reader(connection, saved.position if saved else Position(), now)
    ledger = Ledger.of(reader.arrivals(*windows.needed_since))
    read = len(ledger.searches.time) + len(ledger.clicks.time)
    stale = np.ones(len(ledger.clicks.time), bool)
    if saved:
        crossed = saved.ledger.clicks_between(saved.windows.as_of, windows.as_of)
        ledger, stale = saved.ledger.followed_by(ledger), np.concatenate([crossed, stale])
    ledger = ledger.marked(windows.as_of, stale)
    # An import under way will show rows behind this position, so a checkpoint must wait for it.
    grown = not saved or read > _GROWTH_WORTH_SAVING * len(ledger.clicks.time)
    if grown and connection.scalar(UNFINISHED) is None:
        ledger = ledger.trimmed(*windows.needed_since) if saved else ledger
        facts = {"position": asdict(now), "windows": asdict(windows)}
        write_arrays(path, FORMAT, facts, flatten(ledger))
    return ledger, read


def _load(path: Path) -> Checkpoint | None:
    with suppress(StorageError):  # a checkpoint is only a cache
        facts, arrays = read_arrays(path, FORMAT)
        ledger = assemble(Ledger, arrays)
        return Checkpoint(ledger, Position(**facts["position"]), Windows(**facts["windows"]))
    return None
