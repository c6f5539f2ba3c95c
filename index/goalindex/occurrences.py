"""Where the words of a query stand in a few pages. Reranking and snippets both read this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from goalindex.analysis import FORM_BITS
from goalindex.pages import FIELDS
from goalindex.query import MAX_QUESTION_WORDS, Phrase, Plan
from goalindex.tokens import BODY, Zone
from goalstore.arrays import Array
from goalstore.lists import spans

MAX_PAGES = 1000
_MAX_PHRASES = 255
_MAX_PER_PAGE = 400
_PAGE_SHIFT = 29
_ORIGIN = 1 << _PAGE_SHIFT - 1  # the address of a body's first token, within its page
# A word counts by a power of its IDF, which leaves the commoner ones a little more say.
_IDF_POWER = 0.8
_PASSAGE_K1 = 1.2


class Source(NamedTuple):
    """What a back end knows of those of the pages that share a token stream."""

    places: Array
    """Which of the pages they are."""
    bounds: Array
    """For each, the position at which each field starts, and then the end."""
    forms: Array
    positions: Sequence[tuple[int, Array]]
    """For each phrase that the stream holds: its number, and where it starts."""


class Sought:
    """A plan's words and then its name, with all their phrases numbered."""

    def __init__(self, plan: Plan, idfs: Sequence[float]) -> None:
        words = plan.words[:MAX_QUESTION_WORDS]
        each = _MAX_PHRASES // max(len(words), 1)
        rows = [(n, word.form, p) for n, word in enumerate(words) for p in word.phrases[:each]]
        rows.insert(0, (len(words), 0, plan.name))  # first, so that it parts no two words
        self.phrases = [phrase for _, _, phrase in rows]
        self.table = np.array([(n, form, len(phrase.tokens)) for n, form, phrase in rows]).T
        """By phrase: its word's number, the form in which that was typed, and its length."""
        powers = [idf**_IDF_POWER for idf in idfs[: len(words)]]
        total = sum(powers)
        self.weights = np.array([*(power / total for power in powers), 0], np.float32)
        """By word. They add up to 1, and the name has none."""


class Occurrences(NamedTuple):
    """Each array but the last has a row for each occurrence, in order of page and position."""

    address: Array
    """The page and the position as one number."""
    page: Array
    phrase: Array
    word: Array
    kind: Array
    """Twice the zone, and 1 more if the word stands there as it was typed."""
    lengths: Array
    """By page, the number of tokens in each field."""

    def offsets(self) -> Array:
        """From the start of the body. They are negative in the other fields."""
        offsets: Array = (self.address & (1 << _PAGE_SHIFT) - 1) - _ORIGIN
        return offsets

    def only(self, rows: Array) -> "Occurrences":
        address, page, phrase, word, kind = (column.take(rows) for column in self[:-1])
        return Occurrences(address, page, phrase, word, kind, self.lengths)

    def passages(self, weights: Array, counts: Array, size: int) -> Array:
        """BM25 of the `size` tokens from each occurrence on, where each counts so many times."""
        rows = len(self.word)
        running = np.zeros((len(weights), rows + 1), np.float32)
        running[self.word, np.arange(1, rows + 1)] = counts
        running = running[:-1].cumsum(axis=1)  # the name's row is not needed
        within = running.take(self.address.searchsorted(self.address + size), axis=1)
        within -= running[:, :-1]
        scores: Array = weights[:-1] @ (within / (within + _PASSAGE_K1))
        return scores


def by_kind(counts: Mapping[Zone, float], otherwise: float = 1) -> Array:
    """A table of what an occurrence counts, by its zone and, if not as typed, times `otherwise`."""
    return np.array([counts.get(zone, 0) * n for zone in Zone for n in (otherwise, 1)], np.float32)


Sources = Callable[[Array, Sequence[Phrase]], Iterable[Source]]


def find_occurrences(sought: Sought, places: Array, sources: Sources) -> Occurrences:
    """In the pages at these places among the candidates, which are numbered from 0 here."""
    lengths = np.ones((len(places), len(FIELDS)), np.float32)
    parts = [np.empty(0, np.int64)]
    for source in sources(places, sought.phrases):
        lengths[source.places] = source.bounds[:, 1:] - source.bounds[:, :-1]
        if source.positions:
            parts.append(_packed(source))
    packed = np.concatenate(parts)
    packed.sort()
    address, phrase, form = packed >> 24, packed >> 16 & 0xFF, packed & 0xFFFF
    word = sought.table[0].take(phrase)
    is_as_typed = form & (1 << FORM_BITS) - 1 == sought.table[1].take(phrase)
    kind = (form >> FORM_BITS << 1) + is_as_typed
    found = Occurrences(address, address >> _PAGE_SHIFT, phrase, word, kind, lengths)
    if len(sought.phrases) > len(sought.weights):  # two variants of a word may stand in one place
        is_repeat = (address[1:] == address[:-1]) & (word[1:] == word[:-1])
        if is_repeat.any():
            return found.only(np.append(True, ~is_repeat).nonzero()[0])
    return found


def _packed(source: Source) -> Array:
    """Each occurrence as one number, so that one sort orders them: address, phrase and form."""
    places, bounds, forms, lists = source
    edges = bounds[:, :: len(FIELDS)].copy()
    cuts = np.array([positions.searchsorted(edges) for _, positions in lists])
    firsts = cuts[..., 0]
    sizes = np.minimum(cuts[..., 1] - firsts, _MAX_PER_PAGE)
    ends, sizes = sizes.sum(axis=1).cumsum().tolist(), sizes.ravel()
    wanted = spans(firsts.ravel(), sizes)
    taken = zip(lists, [0, *ends], ends, strict=False)
    found = np.concatenate(
        [positions.take(wanted[start:end]) for (_, positions), start, end in taken], dtype=np.int64
    )
    origins = (places << _PAGE_SHIFT) - bounds[:, BODY] + _ORIGIN << 24
    labels = origins + [[number << 16] for number, _ in lists]
    packed: Array = (found << 24) + labels.repeat(sizes) + forms.take(found)
    return packed
