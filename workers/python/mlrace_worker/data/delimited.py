"""CSV and TSV files, as spreadsheets and scripts save them."""

from __future__ import annotations

import csv
import itertools
import re
from collections import deque
from pathlib import Path
from typing import Iterator

from ..errors import InputError
from . import headers
from .columns import Wanted
from .table import Table, text_lines

SEPARATORS = ",;\t|"
_LONGEST_CELL = 2**24
_MOST_KNOWN, _LONGEST_KNOWN = 1000, 40  # Of the cells that are remembered, such as labels.


def read(path: Path, wanted: Wanted) -> Table:
    csv.field_size_limit(_LONGEST_CELL)
    lines = text_lines(path)
    first_lines = list(itertools.islice(lines, headers.HEADER_WITHIN))
    index, separator, header = _find_header(path, first_lines, wanted)
    rest = itertools.chain(first_lines[index + 1 :], lines)
    records = _Records(path, rest, separator, len(header)).read(first_row=index + 2)
    return Table(path, header, headers.rows_below(path, header, records, first_row=index + 2))


def _find_header(path: Path, lines: list[str], wanted: Wanted) -> tuple[int, str, list[str]]:
    """The first line that has the wanted columns, or else the one that looks most like a header."""
    usual = "," if path.suffix.lower() == ".csv" else "\t"
    found, likely = [], []
    for separator in usual + SEPARATORS:
        cells = [_cells_of(line, separator) for line in lines]
        if not any(cells):
            raise InputError(f"{path} is empty; give it a header and a row for each example")
        if (index := headers.wanted_header(cells, wanted)) is not None:
            found.append((index, separator, cells[index]))
        index = headers.likeliest_header(cells)
        likely.append((index, separator, cells[index]))
    if found:
        return max(found, key=lambda one: (-one[0], len(one[2])))
    return max(likely, key=lambda one: (len(one[2]) > 1, -one[0], len(one[2])))


def _cells_of(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    is_filled = any(cell.strip().strip(SEPARATORS) for cell in cells)
    return headers.without_trailing_blanks(cells) if is_filled else []


class _Records:
    """A quote at a cell's start encloses the cell, or else is a part of its text.

    Spreadsheets write the first kind, and scripts that join cells with tabs write the second.
    """

    def __init__(self, path: Path, lines: Iterator[str], separator: str, width: int) -> None:
        self._path, self._lines, self._separator, self._width = path, lines, separator, width
        self._again: deque[str] = deque()  # Lines that a quote took for a part of its cell.
        self._taken: list[str] = []  # Those of the record being read.
        self._known: set[str] = set()

    def read(self, first_row: int) -> Iterator[list[str]]:
        reader = self._reader()
        for number in itertools.count(first_row):
            self._taken.clear()
            try:
                cells = next(reader, None)
                if cells is not None and len(self._taken) > 1:
                    self._require_one_row(cells)
            except csv.Error as error:
                cells, reader = self._as_written(number, error), self._reader()
            if cells is None:
                return
            if len(self._known) < _MOST_KNOWN:
                self._known.update(cell for cell in cells if len(cell) <= _LONGEST_KNOWN)
            yield cells

    def _reader(self) -> Iterator[list[str]]:
        def lines() -> Iterator[str]:
            while line := self._again.popleft() if self._again else next(self._lines, ""):
                self._taken.append(line)
                yield line

        return csv.reader(lines(), delimiter=self._separator, skipinitialspace=True, strict=True)

    def _require_one_row(self, cells: list[str]) -> None:
        """Two stray quotes make one cell of all the rows between them."""
        lines = [line for line in self._taken if line.strip()]
        if self._width == 1 or any(
            line.count(self._separator) != self._width - 1 for line in lines
        ):
            return
        # A text may well have one comma in each of its lines, but no label there.
        inside = re.split(f"[{self._separator}\r\n]", max(cells, key=len))
        has_label = any(one and (one in self._known or one in cells) for one in inside)
        if self._separator == "\t" or has_label:
            raise csv.Error(f"a quote makes one row of {len(lines)} lines that each look like one")

    def _as_written(self, number: int, error: csv.Error) -> list[str]:
        line, *rest = self._taken
        cells = line.rstrip("\r\n").split(self._separator)
        is_plain = self._separator == "\t" or (not rest and line.count('"') % 2 == 0)
        if not is_plain or len(cells) != self._width:
            raise InputError(
                f"row {number} of {self._path} cannot be read ({error}); close each quote, and "
                "double those within a text"
            ) from None
        self._again.extendleft(reversed(rest))
        return cells
