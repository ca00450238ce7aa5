"""Excel's .xlsx files."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any, Iterator

from ..errors import InputError, summarize
from . import headers
from .columns import Wanted
from .table import Table


def read(path: Path, wanted: Wanted) -> Table:
    """The examples are on the one sheet that has the wanted columns."""
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except Exception as error:  # The archive, its XML and the library each raise their own.
        raise _unreadable(path, error) from None
    found, others = {}, []
    for sheet in workbook.worksheets:
        records = _records(path, sheet)
        first = list(itertools.islice(records, headers.HEADER_WITHIN))
        lines = [headers.without_trailing_blanks(cells) for cells in first]
        if not any(lines):
            continue
        own = headers.wanted_header(lines, wanted)
        index = headers.likeliest_header(lines) if own is None else own
        rest = itertools.chain(first[index + 1 :], records)
        table = Table(path, lines[index], headers.rows_below(path, lines[index], rest, index + 2))
        if own is None:
            others.append(table)
        else:
            found[sheet.title] = table
    if len(found) > 1:
        raise InputError(f"{path} has examples on the sheets {', '.join(found)}; keep one")
    if not found and not others:
        raise InputError(f"{path} is empty; give it a header and a row for each example")
    return [*found.values(), *others][0]


def _records(path: Path, sheet: Any) -> Iterator[list[str]]:
    """Each cell as its text, so that a sheet reads as the CSV that Excel would save of it."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some writers state too few rows.
    try:
        for cells in sheet.iter_rows(values_only=True):
            yield ["" if cell is None else unescape(str(cell)) for cell in cells]
    except Exception as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} is damaged, or is no .xlsx workbook ({summarize(error)})")
