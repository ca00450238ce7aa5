"""Finds the header of a table, below any title, and makes rows of what follows it."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

from ..errors import InputError
from .columns import Wanted
from .table import Row

HEADER_WITHIN = 20  # Lines. A title, a date or a comment may come first.


def wanted_header(lines: Sequence[Sequence[str]], wanted: Wanted) -> int | None:
    """The first line that names the wanted columns, unless it is a row below another header."""
    for index, cells in enumerate(lines):
        if not wanted.inputs_among(cells):
            continue
        earlier = zip(lines[:index], lines[1 : index + 1])
        has_rival = any(after and _could_head(line, len(cells)) for line, after in earlier)
        if wanted.has_label_among(cells) or not has_rival:
            return index
    return None


def likeliest_header(lines: Sequence[Sequence[str]]) -> int:
    """For a message that lists the columns. One of the lines must have a cell."""
    return max(range(len(lines)), key=lambda index: (min(len(lines[index]), 2), -index))


def rows_below(
    path: Path, header: Sequence[str], records: Iterable[Sequence[Any]], first_row: int
) -> Iterator[Row]:
    for number, cells in enumerate(records, first_row):
        filled = without_trailing_blanks(cells)
        if len(filled) > len(header):
            raise InputError(
                f"row {number} of {path} has {len(filled)} cells, and the header {len(header)}; "
                "name each column, and put quotes around a text that holds the separator"
            )
        if filled and filled != header:  # Files that were joined repeat their header.
            yield Row(f"row {number}", dict(zip(header, cells)))


def without_trailing_blanks(cells: Sequence[Any]) -> list[Any]:
    filled = (index for index, cell in enumerate(cells) if cell is not None and str(cell).strip())
    return list(cells[: max(filled, default=-1) + 1])


def _could_head(cells: Sequence[str], width: int) -> bool:
    """A title is narrower than its table, or a comment, or above one column a phrase."""
    if len(cells) < width or cells[0].startswith(("#", "sep=")):
        return False
    return len(cells) > 1 or " " not in cells[0].strip()
