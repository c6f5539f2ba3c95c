"""How much source there is, and how much of it one search enters: `python -m bench.size`."""

import sys
import tempfile
from pathlib import Path

from tests.support.campus import HOURS, Campus

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("searchapp", "index", "plugin", "templates")
SHORT_LINES = 60


def files_entered() -> set[Path]:
    """The files whose functions a warm app calls for one logged results page with suggestions."""
    names = set()
    with tempfile.TemporaryDirectory() as folder:
        campus = Campus(Path(folder))
        campus.teach("library hours", HOURS)
        before = len(campus.searches())
        sys.setprofile(lambda frame, *_: names.add(frame.f_code.co_filename))
        campus.search("library")
        sys.setprofile(None)
        assert len(campus.searches()) == before + 1, "The search was not logged."
    return {Path(name).resolve() for name in names}


def main() -> None:
    files = [file for folder in FOLDERS for file in (ROOT / folder).rglob("*.py")]
    lines = [len(file.read_text(encoding="utf-8").splitlines()) for file in files]
    entered = sorted(files_entered().intersection(files))
    print(f"{sum(lines):,} lines of Python in {len(files)} files, the longest with {max(lines)}")
    print(f"{sum(count < SHORT_LINES for count in lines)} files under {SHORT_LINES} lines")
    print(f"{len(entered)} files entered by one logged results page:")
    for file in entered:
        print(f"  {file.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
