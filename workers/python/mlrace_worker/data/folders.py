"""A folder of images or audio, labelled by its subfolders or by a file of metadata."""

from __future__ import annotations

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
    groups, skipped = _files_by_folder(folder, wanted)
    if not groups:
        raise InputError(f"{folder} holds no file of the types {', '.join(wanted.file_types)}")

    has_labels = len(groups) > 1 and wanted.labels[0] == "label"
    if has_labels and folder in groups:
        raise InputError(
            f"{groups[folder][0]} is in no subfolder, so it has no label; move it into one"
        )
    files = [file for group in groups.values() for file in group]
    column = wanted.inputs[0][0]
    rows = (
        Row(str(file.relative_to(folder)), {column: str(file), "label": file.parent.name})
        for file in files
    )
    columns = [column, "label"] if has_labels else [column]
    return Table(folder, columns, rows, size=len(files), skipped=skipped)


def _files_by_folder(folder: Path, wanted: Wanted) -> tuple[dict[Path, list[Path]], list[str]]:
    """Those that the model reads, and the names of the others, but for what file managers leave."""
    groups: dict[Path, list[Path]] = {}
    skipped = []
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = sorted(one for one in subfolders if not one.startswith((".", "__MACOSX")))
        for name in sorted(names):
            file = Path(parent, name)
            if name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini"):
                continue
            if file.suffix.lower() in wanted.file_types:
                groups.setdefault(file.parent, []).append(file)
            else:
                skipped.append(str(file.relative_to(folder)))
    return groups, skipped
