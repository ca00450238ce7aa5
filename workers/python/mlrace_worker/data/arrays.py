"""Files that store examples column by column: Parquet, and NumPy's .npz."""

from __future__ import annotations

import json
import math
import zipfile
from pathlib import Path
from typing import IO, Any, Iterator

from ..errors import InputError, summarize
from .columns import Wanted
from .table import Row, Table

_ROWS_AT_ONCE = 64


def read_parquet(path: Path, _wanted: Wanted) -> Table:
    import pyarrow
    import pyarrow.parquet

    def unreadable(error: Exception) -> InputError:
        return InputError(f"{path} is cut short, or is no Parquet file ({summarize(error)})")

    def records() -> Iterator[Any]:
        try:
            for batch in file.iter_batches(_ROWS_AT_ONCE):
                yield from batch.to_pylist()
        except (OSError, pyarrow.ArrowException) as error:
            raise unreadable(error) from None

    try:
        file = pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    except (OSError, pyarrow.ArrowException) as error:
        raise unreadable(error) from None
    rows = _numbered(records())
    return Table(path, file.schema_arrow.names, rows, _class_names(file), file.metadata.num_rows)


def read_npz(path: Path, _wanted: Wanted) -> Table:
    """Each array has a row for each example. numpy.load would read all of them at once."""
    try:
        archive = zipfile.ZipFile(path)
        columns = {Path(name).stem: _open_array(archive.open(name)) for name in archive.namelist()}
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {path}: {error}; save it with numpy.savez") from None
    counts = {name: count for name, (count, _) in columns.items()}
    if len(set(counts.values())) > 1:
        lengths = ", ".join(f"'{name}' has {count}" for name, count in counts.items())
        raise InputError(f"the arrays of {path} must have a row for each example, but {lengths}")
    records = (dict(zip(columns, cells)) for cells in zip(*(rows for _, rows in columns.values())))
    return Table(path, list(columns), _numbered(records), size=max(counts.values(), default=0))


def _numbered(records: Iterator[Any]) -> Iterator[Row]:
    return (Row(f"row {number}", cells) for number, cells in enumerate(records, 1))


def _class_names(file: Any) -> dict[str, list[str]]:
    """The `datasets` library keeps them in the file's metadata."""
    metadata = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
    found = {}
    for column, feature in metadata.get("info", {}).get("features", {}).items():
        item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if "names" in item:
            found[column] = item["names"]
    return found


def _open_array(file: IO[bytes]) -> tuple[int, Iterator[Any]]:
    import numpy as np
    from numpy.lib import format as npy

    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, is_by_column, dtype = read_header(file)
    if dtype.hasobject or is_by_column or not shape:
        raise ValueError(f"{file.name} is not a plain array in C order")
    size = math.prod(shape[1:]) * dtype.itemsize

    def rows() -> Iterator[Any]:
        for _ in range(shape[0]):
            row = np.frombuffer(file.read(size), dtype).reshape(shape[1:])
            yield row if row.ndim and dtype.kind != "U" else row.tolist()

    return shape[0], rows()
