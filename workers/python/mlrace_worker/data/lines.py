"""Files with an example on each line: plain text, and JSON."""

from __future__ import annotations

import itertools
import json
from pathlib import Path
from typing import Iterator

from ..errors import InputError
from .columns import Wanted
from .table import Row, Table, text_lines


def read_texts(path: Path, wanted: Wanted) -> Table:
    """For a model that reads images or audio, each line is the path of a file."""
    column = min(wanted.inputs, key=len)[0]
    rows = (Row(place, {column: line}) for place, line in _filled_lines(path))
    return Table(path, [column], rows)


def read_json(path: Path, _wanted: Wanted) -> Table:
    """The first object's keys are the columns."""
    rows = (_parse(path, place, line) for place, line in _filled_lines(path))
    if (first := next(rows, None)) is None:
        raise InputError(f"{path} is empty; put a JSON object on each line")
    return Table(path, list(first.cells), itertools.chain([first], rows))


def _filled_lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text_lines(path), 1):
        if line.strip():
            yield f"line {number}", line.strip()


def _parse(path: Path, place: str, line: str) -> Row:
    try:
        cells = json.loads(line)
    except (ValueError, RecursionError):
        cells = None
    if not isinstance(cells, dict):
        raise InputError(f"{place} of {path} is not a JSON object; put a whole one on each line")
    return Row(place, cells)
