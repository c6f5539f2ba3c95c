"""Where the words of a query stand in a few pages. Reranking and snippets both read this."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

import numpy as np
from msgspec import Struct

from goalindex.analysis import FORM_BITS
from goalindex.pages import FIELDS
from goalindex.query import MAX_QUESTION_WORDS, Plan
from goalindex.tokens import BODY, Zone
from goalstore.arrays import Array
from goalstore.lists import is_first, spans

MAX_PAGES = 1000
_MAX_PHRASES = 255
_MAX_PER_PAGE = 200
# An occurrence is packed as page, position, phrase and form. The first two are its address.
_ADDRESS_SHIFT, _PHRASE_SHIFT, _PAGE_SHIFT = 24, 16, 29
_ORIGIN = 1 << _PAGE_SHIFT - 1  # the address of a body's first token, within its page
_ORIGINS = (np.arange(MAX_PAGES) << _PAGE_SHIFT) + _ORIGIN
# A word counts by a power of its IDF, which leaves the commoner ones a little more say.
_IDF_POWER = 0.8
_PASSAGE_TOKENS = 24  # about what a snippet shows
_PASSAGE_K1 = 120
_ONE_HOT = np.eye(MAX_QUESTION_WORDS + 1, dtype=np.float32)
# By the stored form XOR the typed one: twice the zone, and 1 more if the two are equal.
_KINDS = np.arange(0, 2 * len(Zone), 2, dtype=np.uint8).repeat(1 << FORM_BITS)
_KINDS[:: 1 << FORM_BITS] += 1


class StreamPositions(Struct):
    """What a back end knows of those of the pages that share a token stream."""

    places: Array
    """Which of the pages they are."""
    forms: Array
    positions: Sequence[Array]
    """For each phrase, where it starts."""


def by_kind(counts: Mapping[Zone, float], otherwise: float = 1) -> Array:
    """A table of what an occurrence counts, by its zone and, if not as typed, times `otherwise`."""
    return np.array([counts.get(zone, 0) * n for zone in Zone for n in (otherwise, 1)], np.float32)


# In a passage, a heading names the answer and prose gives it. A short line is mostly a menu's.
# These are hundredths, so that their sums are exact and equal passages tie.
_IN_PASSAGE = by_kind(
    {Zone.TITLE: 100, Zone.DESCRIPTION: 100, Zone.PROSE: 100, Zone.PROSE_START: 120}
    | {Zone.SHORT_LINE: 10, Zone.SHORT_LINE_START: 10, Zone.SECTION_HEADING: 400},
    otherwise=0.7,
)


class Sought:
    """A plan's words and then its name, with all their phrases numbered."""

    def __init__(self, plan: Plan, idfs: Sequence[float]) -> None:
        words = plan.words[:MAX_QUESTION_WORDS]
        each = _MAX_PHRASES // max(len(words), 1)
        rows = [(n, word.form, p) for n, word in enumerate(words) for p in word.phrases[:each]]
        rows.insert(0, (len(words), 0, plan.name))  # first, so that it parts no two words
        self.words, self.forms, self.phrases = zip(*rows, strict=True)
        """By phrase: its word's number, the form in which that was typed, and the phrase."""
        powers = [idf**_IDF_POWER for idf in idfs[: len(words)]]
        total = sum(powers)
        self.weights = np.array([*[power / total for power in powers], 0], np.float32)
        """By word. They add up to 1, and the name has none."""


class Occurrences:
    """A row for each occurrence, in order of page and position. Pages are numbered from 0 here."""

    def __init__(self, sought: Sought, bounds: Array, sources: Iterable[StreamPositions]) -> None:
        self.sought, self.bounds = sought, bounds
        """For each page, the position at which each field starts, and then the end."""
        packed = _packed(sources, bounds, sought)
        packed.sort()
        words = np.array(sought.words)
        if len(words) > len(sought.weights):  # two variants of a word may stand in one place
            word = words.take(packed >> _PHRASE_SHIFT & 0xFF)
            packed = packed.compress(is_first(packed >> _ADDRESS_SHIFT << 8 | word))
        self.address = packed >> _ADDRESS_SHIFT
        """The page and the position as one number."""
        self.page = self.address >> _PAGE_SHIFT
        self.offset = self.address - _ORIGINS.take(self.page)
        """From the start of the body. It is negative in the other fields."""
        self.phrase = packed >> _PHRASE_SHIFT & 0xFF
        self.word = words.take(self.phrase)
        self.kind = _KINDS.take(packed & 0xFFFF).astype(np.intp)
        """Twice the zone, and 1 more if the word stands there as it was typed."""
        self.worth = _IN_PASSAGE.take(self.kind)
        self.passage = self._passages(sought.weights[:-1])  # the name is in no passage
        """BM25 of the tokens from here on."""

    def _passages(self, weights: Array) -> Array:
        """Each word's frequency in a sliding window comes from prefix sums."""
        worth_by_word = _ONE_HOT[: len(weights)].take(self.word, axis=1)
        worth_by_word *= self.worth
        sums = np.add.accumulate(worth_by_word, axis=1)
        last_in_window = self.address[1:].searchsorted(self.address + _PASSAGE_TOKENS)
        frequencies = sums.take(last_in_window, axis=1) - sums + worth_by_word
        scores: Array = weights.dot(frequencies / (frequencies + _PASSAGE_K1))
        return scores


def _packed(sources: Iterable[StreamPositions], bounds: Array, sought: Sought) -> Array:
    """Each occurrence as one number, so that one sort orders them.

    Each page has a range in each list of positions. A NumPy call costs more than the work that it
    does here, so all the ranges are handled at once.
    """
    lists, list_ends = [], [0]
    ranges, pages, labels = [], [], []
    page_edges = bounds[:, :: len(FIELDS)]
    for source in sources:
        edges = page_edges.take(source.places, axis=0)
        for number, positions in enumerate(source.positions):
            if len(positions):
                ranges.append(positions.searchsorted(edges))
                pages.append(source.places)
                labels += [number << _PHRASE_SHIFT | sought.forms[number]] * len(edges)
                lists.append((positions, source.forms))
                list_ends.append(len(labels))
    if not lists:
        return np.empty(0, np.int64)
    all_ranges = np.concatenate(ranges)
    firsts = all_ranges[:, 0]
    sizes = np.minimum(all_ranges[:, 1] - firsts, _MAX_PER_PAGE)
    rows, range_ends = spans(firsts, sizes), [0, *accumulate(sizes.tolist())]
    found, found_forms = [], []
    for (positions, forms), first, end in zip(lists, list_ends, list_ends[1:], strict=False):
        found.append(own := positions.take(rows[range_ends[first] : range_ends[end]]))
        found_forms.append(forms.take(own))
    origins = _ORIGINS[: len(bounds)] - bounds[:, BODY] << _ADDRESS_SHIFT
    bases = origins.take(np.concatenate(pages)) + np.array(labels)
    packed: Array = (np.concatenate(found, dtype=np.int64) << _ADDRESS_SHIFT) + bases.repeat(sizes)
    packed ^= np.concatenate(found_forms, dtype=np.int64)
    return packed
