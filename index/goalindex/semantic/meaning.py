"""Embedding queries, and keeping the pages' vectors up to date."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import numpy as np
from filelock import FileLock

from goalindex.pages import Page
from goalindex.semantic.encoder import Encoder
from goalindex.semantic.vectors import Progress, Vectors, quantised, write_vectors
from goalstore.arrays import Array, Stamp, stamp
from goaltext import StorageError
from goaltext.text import fingerprint, is_unspaced

_PAGE_CHARACTERS = 1000
_BATCH = 32
_SAVE_SECONDS = _RETRY_SECONDS = 30
_NEIGHBOURS = 15
_LEAST_SIMILARITY = 0.25
_LETTERS_PER_TOKEN = 3
_FEEDBACK_PAGES, _FEEDBACK_WEIGHT = 5, 1.0
_UNRELATED = (
    "How to bake bread with rye flour",
    "The orbits of the moons of Jupiter",
    "Tax rules for rented property",
    "Repairing the chain of a bicycle",
    "Poetry in medieval Japan",
)


class QueryVector(NamedTuple):
    """Its similarities to pages run from 0 for unrelated texts to 1, whatever the model."""

    vector: Array
    vectors: Vectors

    def neighbours(self) -> tuple[str, ...]:
        """The URLs of its nearest neighbours, down to `_LEAST_SIMILARITY`."""
        least = self.vectors.floor + _LEAST_SIMILARITY * (1 - self.vectors.floor)
        near = takewhile(lambda one: one[1] >= least, self.vectors.nearest(self.vector))
        return tuple(islice((url for url, _ in near), _NEIGHBOURS))

    def similarities(self, urls: Sequence[str], scores: Array, weight: float) -> Array:
        """Each page's, after Rocchio feedback has moved the query toward its best pages."""
        known, units = self.vectors.of(urls)
        if not len(known):
            return np.zeros(len(urls))
        scale = 1 - self.vectors.floor
        best = (scores.take(known) + weight / scale * (units @ self.vector)).argsort()
        moved = self.vector + _FEEDBACK_WEIGHT * units[best[-_FEEDBACK_PAGES:]].mean(axis=0)
        found = (units @ moved / np.linalg.norm(moved) - self.vectors.floor) / scale
        similarities = np.full(len(urls), found.mean())  # for pages that are not embedded yet
        similarities[known] = found
        return similarities


class Meaning:
    """The vectors in `folder` are a cache, keyed by model and text."""

    def __init__(self, model: str, folder: Path) -> None:
        self.model, self._path = model, folder / f"{fingerprint(model):016x}.arrays"
        self._opened: tuple[Stamp, Vectors | None] = (None, None)
        self._encoder: Encoder | None = None
        self._error, self._retry_at = "", float("-inf")
        self._loading = threading.Lock()

    def embed(self, text: str) -> QueryVector | None:
        """None until there are vectors, and while the model cannot be loaded."""
        vectors = self._vectors()
        encoder = self._loaded() if vectors and vectors.progress.embedded else None
        return QueryVector(encoder.query(text), vectors) if encoder and vectors else None

    def is_common(self, word: str) -> bool:
        """Whether the model knows the word whole, so that it is unlikely to be a typo."""
        return self._encoder is not None and self._encoder.token_count(word) == 1

    def is_plausible(self, word: str) -> bool:
        """False for nonsense, which splits into many short tokens and still gets a vector."""
        tokens = self._encoder.token_count(word) if self._encoder else 0
        return tokens == 1 or len(word) >= _LETTERS_PER_TOKEN * tokens or bool(is_unspaced(word))

    def version(self) -> object:
        """It changes whenever `embed` may give another answer."""
        return stamp(self._path), self._vectors() is not None and self._loaded() is not None

    def progress(self) -> Progress | None:
        vectors = self._vectors()
        return vectors.progress if vectors else None

    def problem(self) -> str | None:
        """Why a model that has embedded the pages cannot be used now."""
        if self._vectors() and not self._loaded():
            return f"{self._error} Searching goes on by words."
        return None

    def update(
        self, pages: Iterable[Page], report: Callable[[Progress], object] = lambda _: None
    ) -> Progress:
        """Embed the pages whose text is new, and forget the rest. It may download the model."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._path.parent / "lock"):
                progress = self._update(pages, Encoder(self.model, download=True), report)
                for path in self._path.parent.glob("*.arrays*"):  # other models', and partial files
                    if path != self._path:
                        path.unlink()
        except OSError as error:
            raise StorageError(f"Cannot write to {self._path.parent}: {error.strerror}.") from error
        return progress

    def _update(
        self, pages: Iterable[Page], encoder: Encoder, report: Callable[[Progress], object]
    ) -> Progress:
        old = self._vectors()
        vectors, digests, missing = old.by_digest() if old else {}, {}, {}
        for page in pages:
            text = f"{page.title}. {page.description} {page.body[:_PAGE_CHARACTERS]}"
            digests[page.url] = digest = fingerprint(text)
            if digest not in vectors:
                missing[digest] = text
        floor = old.floor if old else _similarity_floor(encoder)
        waiting, save_at = list(missing), 0.0
        with ThreadPoolExecutor(os.cpu_count()) as threads:  # the model releases the GIL
            for start in range(0, len(waiting), _BATCH):
                if monotonic() >= save_at:
                    write_vectors(self._path, digests, vectors, floor)
                    save_at = monotonic() + _SAVE_SECONDS
                report(Progress(start, len(waiting)))
                batch = waiting[start : start + _BATCH]
                embedded = threads.map(encoder.passage, map(missing.pop, batch))
                vectors.update(zip(batch, map(quantised, embedded), strict=True))
        return write_vectors(self._path, digests, vectors, floor)

    def _vectors(self) -> Vectors | None:
        if (now := stamp(self._path)) != self._opened[0]:
            self._opened = now, None
            with suppress(StorageError):  # the next update replaces a damaged file
                self._opened = now, Vectors(self._path)
        return self._opened[1]

    def _loaded(self) -> Encoder | None:
        """The encoder, if it can be loaded from disk. A search never downloads."""
        with self._loading:
            if not self._encoder and monotonic() > self._retry_at:
                try:
                    self._encoder = Encoder(self.model, download=False)
                except StorageError as error:
                    self._error, self._retry_at = str(error), monotonic() + _RETRY_SECONDS
        return self._encoder


def _similarity_floor(encoder: Encoder) -> float:
    """The mean cosine between unrelated texts, which differs from model to model."""
    queries = np.array([encoder.query(text) for text in _UNRELATED])
    passages = np.array([encoder.passage(text) for text in _UNRELATED])
    return float((queries @ passages.T)[~np.eye(len(_UNRELATED), dtype=bool)].mean())
