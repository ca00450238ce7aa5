"""Reads the user's examples, one at a time. docs/data.md describes the formats."""

from __future__ import annotations

from pathlib import Path

from ..errors import InputError
from . import arrays, delimited, json_records, lines, workbooks
from .columns import Wanted
from .table import Table

_READERS = {
    ".csv": delimited.read,
    ".tsv": delimited.read,
    ".txt": lines.read,
    ".json": json_records.read,
    ".jsonl": json_records.read,
    ".ndjson": json_records.read,
    ".xlsx": workbooks.read,
    ".parquet": arrays.read_parquet,
    ".npz": arrays.read_npz,
}


def read(path: Path, wanted: Wanted) -> Table:
    if not path.is_dir():
        return read_file(path, wanted)
    from . import folders

    return folders.read(path, wanted)


def read_file(path: Path, wanted: Wanted) -> Table:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"--data cannot read {path}; give a folder, or {', '.join(_READERS)}")
    return reader(path, wanted)
