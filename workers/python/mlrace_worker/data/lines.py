"""A .txt file: a text on each line, or a table as a spreadsheet saves it."""

from __future__ import annotations

import itertools
from pathlib import Path

from . import delimited
from .columns import Wanted
from .headers import HEADER_WITHIN
from .table import Row, Table, filled_lines


def read(path: Path, wanted: Wanted) -> Table:
    """For a model that reads images or audio, each line is the path of a file."""
    first_lines = [line for _, line in itertools.islice(filled_lines(path), HEADER_WITHIN)]
    if _is_table(first_lines, wanted):
        return delimited.read(path, wanted)
    column = min(wanted.inputs, key=len)[0]
    return Table(path, [column], (Row(place, {column: line}) for place, line in filled_lines(path)))


def _is_table(lines: list[str], wanted: Wanted) -> bool:
    """Prose has commas and a stray tab, but neither a header nor as many tabs in every line."""
    tabs = {line.count("\t") for line in lines}
    if len(lines) > 1 and len(tabs) == 1 and tabs != {0}:
        return True
    for line, separator in itertools.product(lines, delimited.SEPARATORS):
        cells = [cell.strip('"') for cell in line.split(separator)]
        is_sure = (separator == "\t" and len(cells) > 1) or wanted.has_label_among(cells)
        if wanted.inputs_among(cells) and is_sure:
            return True
    return False
