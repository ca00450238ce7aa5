"""JSON: an object on each line, or one array of objects."""

from __future__ import annotations

import itertools
import json
from pathlib import Path
from typing import Iterator

from ..errors import InputError
from .columns import Wanted
from .table import Row, Table, filled_lines, text_lines

_COLUMNS_WITHIN = 100  # Objects. A writer may leave out a key whose value is missing.
_LARGEST_ARRAY = 256 * 2**20  # Bytes. An array is parsed whole.


def read(path: Path, _wanted: Wanted) -> Table:
    if _starts_with_bracket(path):
        rows = _rows_of_array(path)
    else:
        rows = (_row_of_line(path, place, line) for place, line in filled_lines(path))
    if not (first := list(itertools.islice(rows, _COLUMNS_WITHIN))):
        raise InputError(f"{path} is empty; put a JSON object on each line")
    columns = dict.fromkeys(key for row in first for key in row.cells)
    return Table(path, list(columns), itertools.chain(first, rows))


def _starts_with_bracket(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(1024).lstrip().startswith("[")
    except OSError:
        return False  # Reading its lines names the cause.


def _rows_of_array(path: Path) -> Iterator[Row]:
    if path.stat().st_size > _LARGEST_ARRAY:
        raise InputError(f"{path} is an array of over 256 MiB; put each object on a line instead")
    try:
        items = json.loads("".join(text_lines(path)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a JSON array ({error}); mend it") from None
    for number, cells in enumerate(items, 1):
        if not isinstance(cells, dict):
            raise InputError(f'item {number} of {path} is no object, such as {{"text": "..."}}')
        yield Row(f"item {number}", cells)


def _row_of_line(path: Path, place: str, line: str) -> Row:
    try:
        cells = json.loads(line)
    except (ValueError, RecursionError):
        cells = None
    if not isinstance(cells, dict):
        raise InputError(
            f"{place} of {path} is not a JSON object; put a whole one on each line, or all in an "
            "array"
        )
    return Row(place, cells)
