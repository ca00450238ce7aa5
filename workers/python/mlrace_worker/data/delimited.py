"""CSV and TSV files, as spreadsheets and scripts save them."""

from __future__ import annotations

import csv
import itertools
from contextlib import suppress
from pathlib import Path
from typing import Iterator

from ..errors import InputError
from .columns import Wanted
from .table import Row, Table, text_lines

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20  # Lines. A title, a date or a comment may come first.
_LONGEST_CELL = 2**24


def read(path: Path, wanted: Wanted) -> Table:
    csv.field_size_limit(_LONGEST_CELL)
    lines = text_lines(path)
    first_lines = list(itertools.islice(lines, _HEADER_WITHIN))
    index, separator, header = _find_header(path, first_lines, wanted)
    rest = itertools.chain(first_lines[index + 1 :], lines)
    records = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    return Table(path, header, _rows(path, header, records, first_row=index + 2))


def _find_header(path: Path, lines: list[str], wanted: Wanted) -> tuple[int, str, list[str]]:
    """The first line that has the wanted columns, or else the one that looks most like a header."""
    usual = "\t" if path.suffix.lower() == ".tsv" else ","
    candidates = []
    for (index, line), separator in itertools.product(enumerate(lines), usual + _SEPARATORS):
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if any(cell.strip().strip(_SEPARATORS) for cell in cells):
                candidates.append((index, separator, _without_trailing_blanks(cells)))
    if not candidates:
        raise InputError(f"{path} is empty; give it a header and a row for each example")
    if headers := [one for one in candidates if wanted.inputs_among(one[2])]:
        return max(headers, key=lambda one: (-one[0], len(one[2])))
    return max(candidates, key=lambda one: (len(one[2]) > 1, -one[0], len(one[2])))


def _rows(
    path: Path, header: list[str], records: Iterator[list[str]], first_row: int
) -> Iterator[Row]:
    for number in itertools.count(first_row):
        try:
            cells = next(records, None)
        except csv.Error as error:
            raise InputError(
                f"row {number} of {path} cannot be read ({error}); close each quote, and double "
                "those within a text"
            ) from None
        if cells is None:
            return
        filled = _without_trailing_blanks(cells)
        if len(filled) > len(header):
            raise InputError(
                f"row {number} of {path} has {len(filled)} cells, and the header {len(header)}; "
                "put quotes around a text that holds the separator"
            )
        if filled and filled != header:  # Files that were joined repeat their header.
            yield Row(f"row {number}", dict(zip(header, cells)))


def _without_trailing_blanks(cells: list[str]) -> list[str]:
    last = max((index for index, cell in enumerate(cells) if cell.strip()), default=-1)
    return cells[: last + 1]
