"""The results as a Markdown table and as a chart."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bench.rows import Row

_MET, _SHORT, _NO_TARGET = "#2f7d5b", "#c2571a", "#8a94a0"
_PEERS = {"tantivy", "meilisearch", "stock", "opensearch", "duckdb"}


def table(rows: Sequence[Row]) -> str:
    lines = ["| Work | Ours | Against | Ratio | Target |", "|---|--:|---|--:|---|"]
    for row in rows:
        verdict = "met" if row.is_met else "**short**"
        target = "" if row.target is None else f"{row.target:g}, {verdict}"
        ours, theirs = f"{_figure(row.ours)} {row.unit}", f"{row.peer}: {_figure(row.theirs)}"
        lines.append(f"| {row.work} | {ours} | {theirs} | {_figure(row.ratio)} | {target} |")
    return "\n".join(lines)


def chart(rows: Sequence[Row], path: Path) -> None:
    """A bar for each row against another engine, and a tick at its target."""
    rows = [row for row in rows if row.peer.split()[0].lower() in _PEERS]
    if not rows:
        return
    figure = Figure(figsize=(10, 1.2 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(rows):
        colour = _NO_TARGET if row.target is None else _MET if row.is_met else _SHORT
        axes.barh(place, row.ratio - 1, left=1, color=colour)
        axes.text(
            max(row.ratio, row.target or 1, 1) * 1.1, place, _figure(row.ratio), va="center", size=8
        )
        if row.target:
            axes.plot(row.target, place, "k|", markersize=11)
    axes.set_yticks(range(len(rows)), [f"{row.work} ({row.peer})" for row in rows], size=8)
    axes.set(
        xscale="log", ylim=(len(rows), -1), xlabel="Ratio: right of 1, we are ahead. | = target"
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
