"""Fit the weights of `goalindex.reranking`, and tell what each is worth: `python -m bench.fitting`.

The loss is the cross-entropy of a softmax over each query's candidates, with ridge regularisation.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from bench.judged import Collection, collections
from bench.ranking import score
from goalindex import reranking
from goalstore.arrays import Array

_RIDGE = 0.001
_NAMES = list(reranking.WEIGHTS)


class Examples(NamedTuple):
    """Each array is by query and candidate."""

    collection: Collection
    urls: Array
    signals: Array
    is_right: Array

    def score(self, weights: Array) -> float:
        order = np.where(self.urls == "", np.inf, -self.signals @ weights).argsort(kind="stable")
        top = np.take_along_axis(self.urls, order[:, :10], axis=1).tolist()
        queries = (query for query, _ in self.collection.judged)
        return score(self.collection, dict(zip(queries, top, strict=True)).__getitem__)


def examples(collection: Collection) -> Examples:
    shape = len(collection.judged), 2 * reranking.DEPTH
    found = Examples(
        collection,
        np.full(shape, "", object),
        np.zeros((*shape, len(_NAMES))),
        np.zeros(shape, bool),
    )
    for row, (query, right) in enumerate(collection.judged):
        hits = collection.installation.index.search(query, 1, shape[1], False, explain=True).hits
        for place, hit in enumerate(hit for hit in hits if hit.reasons):
            found.urls[row, place], found.is_right[row, place] = hit.url, hit.url in right
            found.signals[row, place] = [
                hit.reasons.get(n, 0) / reranking.WEIGHTS[n] for n in _NAMES
            ]
    return found


def fit(sets: Sequence[Examples], used: Array) -> Array:
    """Each set counts the same. Signals that are not `used` get no weight."""

    def loss(weights: Array) -> tuple[float, Array]:
        total, gradient = _RIDGE * weights @ weights, 2 * _RIDGE * weights
        for _, urls, signals, is_right in sets:
            rows = is_right.any(axis=1)
            wanted = is_right[rows] / is_right[rows].sum(axis=1, keepdims=True)
            logs = log_softmax(np.where(urls[rows] == "", -1e3, signals[rows] @ weights), axis=1)
            share = 1 / rows.sum() / len(sets)
            total -= share * (wanted * logs).sum()
            gradient += share * np.einsum("qc,qcs->s", np.exp(logs) - wanted, signals[rows])
        return total, gradient * used

    return minimize(loss, used * 1.0, jac=True, method="L-BFGS-B").x


@click.command()
@click.option("--work", type=Path, default=Path(__file__).parent / "work", help="For the corpora.")
def main(work: Path) -> None:
    sets = [examples(collection) for collection in collections(work.absolute())]
    training = [one for one in sets if "typos" not in one.collection.name]
    used = np.array([any(one.signals[..., n].any() for one in sets) for n in range(len(_NAMES))])

    def line(label: str, weight: str, scores: Sequence[object]) -> None:
        cells = (f"{one:.3f}" if isinstance(one, float) else one for one in scores)
        click.echo(f"| {' | '.join(map(str, [label, weight, *cells]))} |")

    weights = fit(training, used)
    line("", "Weight", [one.collection.name for one in sets])
    line("Fitted", "", [one.score(weights) for one in sets])
    elsewhere = (
        fit(
            [
                o
                for o in training
                if o.collection.installation.folder != own.collection.installation.folder
            ],
            used,
        )
        for own in sets
    )
    line("Fitted on the other sites", "", [*map(Examples.score, sets, elsewhere)])
    for number in used.nonzero()[0]:
        without = fit(training, used & (np.arange(len(used)) != number))
        line(
            f"Without {_NAMES[number]}",
            f"{weights[number]:.1f}",
            [one.score(without) for one in sets],
        )


if __name__ == "__main__":
    main()
