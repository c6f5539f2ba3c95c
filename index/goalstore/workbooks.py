"""The cells of a workbook, as text."""

from collections.abc import Iterator
from typing import IO


def read_sheets(file: IO[bytes]) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """The name and the rows of each sheet that is not hidden. Damage is an OSError."""
    import python_calamine as calamine  # few commands need it

    try:
        workbook = calamine.CalamineWorkbook.from_filelike(file)
        for about in workbook.sheets_metadata:
            is_shown = about.visible == calamine.SheetVisibleEnum.Visible
            if is_shown and about.typ == calamine.SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.end:
                    yield about.name, (list(map(_as_text, row)) for row in sheet.iter_rows())
    except calamine.CalamineError as error:
        raise OSError(f"it is no workbook, is damaged or needs a password ({error})") from error


def _as_text(cell: object) -> str:
    """A workbook holds every number as a float. Dates and times come out in ISO 8601."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
