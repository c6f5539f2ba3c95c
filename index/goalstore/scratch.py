"""Private folders for work in progress, which do not outlast a killed process for long."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from goaltext.errors import StorageError

_PREFIX = ".goalsearch-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder in `parent`. Unlocked ones, left by killed processes, are removed."""
    for left in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # in use, or someone else's
            if left.is_dir() and not left.is_symlink() and any(left.iterdir()):
                with FileLock(left / "lock", blocking=False):
                    shutil.rmtree(left)
    try:
        with TemporaryDirectory(dir=parent, prefix=_PREFIX) as name, FileLock(Path(name, "lock")):
            yield Path(name)
    except OSError as error:
        raise StorageError(f"Cannot write to {parent.absolute()}: {error.strerror}.") from error
