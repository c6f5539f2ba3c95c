"""What commands share: the data folder, dates as options, and progress bars."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from goaltext import StorageError

if TYPE_CHECKING:
    from tqdm import tqdm

    from searchapp.installation import Installation

F = TypeVar("F", bound=Callable[..., Any])


def _remember_folder(context: click.Context, _: click.Parameter, folder: Path | None) -> None:
    # `meta` is shared by nested commands, so --data may stand before or after a command's name.
    if folder:
        context.meta["data"] = folder


def folder_option(default: str) -> Callable[[F], F]:
    return click.option(
        "--data",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        expose_value=False,
        callback=_remember_folder,
        help=f"The data folder.  [default: {default}]",
    )


data_option = folder_option("$GOALSEARCH_DATA, or ./goalsearch-data")


def utc_time(text: str) -> datetime:
    """An ISO 8601 date or time, in UTC unless it says otherwise."""
    try:
        given = datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(f"write {text} year first, as in 2026-04-03.") from None
    return given if given.tzinfo else given.replace(tzinfo=UTC)


def named_folder() -> Path | None:
    """The folder that --data names, if any."""
    return click.get_current_context().meta.get("data")


def pass_installation(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the --data option, and that folder's `Installation` as first argument."""

    @data_option
    @wraps(command)
    def run(**parameters: Any) -> None:
        # Imported late, as in every command, so that --help need not wait for NumPy.
        from searchapp.installation import Installation

        command(Installation(named_folder()), **parameters)

    return run


def pass_existing(command: Callable[..., None]) -> Callable[..., None]:
    """`pass_installation`, for a command that has no reason to start a new data folder."""

    @pass_installation
    @wraps(command)
    def run(installation: Installation, **parameters: Any) -> None:
        installation.check_exists()
        command(installation, **parameters)

    return run


def progress_bar(doing: str, total: int | None, unit: str) -> tqdm[Any]:
    """A bar on standard error. It is silent where that is not a terminal."""
    from tqdm import tqdm

    return tqdm(
        desc=doing, total=total, unit=unit, unit_scale=unit == "B", leave=False, disable=None
    )


def embed_pages(installation: Installation) -> None:
    """With `embedding_model` set, give new pages their vectors. The words are indexed already."""
    index = installation.index
    if index.meaning is None:
        return
    with progress_bar("Embedding", None, " pages") as bar:

        def show(progress: tuple[int, int]) -> None:
            done, bar.total = progress
            bar.update(done - bar.n)

        try:
            index.meaning.update(index.pages(), show)
        except StorageError as error:
            click.echo(f"Warning: {error} Searching goes on by words.", err=True)
