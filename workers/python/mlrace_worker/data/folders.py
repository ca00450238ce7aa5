"""A folder of images or audio, labelled by its subfolders or by a file of metadata."""

from __future__ import annotations

import itertools
import os
from pathlib import Path

from ..errors import InputError
from . import read_file
from .columns import Wanted
from .table import Row, Table

_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


def read(folder: Path, wanted: Wanted) -> Table:
    for path in sorted(folder.iterdir()):
        if path.name.lower() in _METADATA:
            return read_file(path, wanted)
    if not wanted.file_types:
        raise InputError(f"{folder} is a folder, and the model reads text; give a file of texts")
    groups = _files_by_folder(folder, wanted)
    if not groups:
        raise InputError(f"{folder} holds no file of the types {', '.join(wanted.file_types)}")

    has_labels = len(groups) > 1 and wanted.labels[0] == "label"
    if has_labels and folder in groups:
        raise InputError(
            f"{groups[folder][0]} is in no subfolder, so it has no label; move it into one"
        )
    # One from each subfolder in turn, so that --limit keeps every class.
    files = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*groups.values())))
    column = wanted.inputs[0][0]
    rows = (
        Row(str(file.relative_to(folder)), {column: str(file), "label": file.parent.name})
        for file in files
    )
    return Table(folder, [column, "label"] if has_labels else [column], rows)


def _files_by_folder(folder: Path, wanted: Wanted) -> dict[Path, list[Path]]:
    """Without the hidden files that file managers and archivers leave."""
    groups = {}
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = sorted(one for one in subfolders if not one.startswith((".", "__MACOSX")))
        files = [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
        if files := [file for file in files if file.suffix.lower() in wanted.file_types]:
            groups[Path(parent)] = files
    return groups
