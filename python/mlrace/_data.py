"""Saves data that is in memory as a file that the command line takes."""

from __future__ import annotations

import io
import json
from pathlib import Path
from typing import Any, Iterable, Mapping

from ._errors import InputError


def save(data: Any, folder: Path) -> Path:
    """`data` is a list, a dict of columns, a DataFrame or a `datasets.Dataset`."""
    if hasattr(data, "features") and hasattr(data, "to_parquet"):  # That keeps its classes' names.
        data.to_parquet(folder / "data.parquet")
        return folder / "data.parquet"
    columns = _columns_of(data)
    if len({len(cells) for cells in columns.values()}) != 1 or not any(map(len, columns.values())):
        raise InputError("the data needs columns of one length, with at least one example")
    if arrays := _as_arrays(columns):
        import numpy as np

        np.savez(folder / "data.npz", **arrays)
        return folder / "data.npz"
    with (folder / "data.jsonl").open("w", encoding="utf-8") as file:
        for number, cells in enumerate(zip(*columns.values())):
            row = {
                name: _plain(cell, folder / f"{number}-{at}")
                for at, (name, cell) in enumerate(zip(columns, cells))
            }
            file.write(json.dumps(row) + "\n")
    return folder / "data.jsonl"


def _columns_of(data: Any) -> dict[str, Any]:
    if hasattr(data, "columns") and hasattr(data, "__getitem__"):  # A DataFrame.
        return {str(name): list(data[name]) for name in data.columns}
    if isinstance(data, Mapping):
        if any(isinstance(cells, str) or not hasattr(cells, "__len__") for cells in data.values()):
            raise InputError(
                "each value of a dict of data is a column, with a cell for each example"
            )
        return {str(name): cells for name, cells in data.items()}
    if not isinstance(data, Iterable):
        raise InputError(
            f"data is a path, a list, a dict of columns, a DataFrame or a Dataset, not {data!r:.60}"
        )
    rows = [_as_row(example) for example in data]
    return {
        name: [row.get(name) for row in rows] for name in {name: 0 for row in rows for name in row}
    }


def _as_row(example: Any) -> Mapping[str, Any]:
    if isinstance(example, Mapping):
        return example
    if isinstance(example, (tuple, list)) and len(example) == 2 and isinstance(example[0], str):
        return dict(zip(("text", "text_pair" if isinstance(example[1], str) else "label"), example))
    if isinstance(example, str):
        return {"text": example}
    return {
        "image"
        if hasattr(example, "getbands")
        else "file"
        if isinstance(example, Path)
        else "x": example
    }


def _as_arrays(columns: Mapping[str, Any]) -> dict[str, Any] | None:
    """Only if some column holds arrays, and each is one array."""
    if not any(getattr(cells[0], "ndim", 0) for cells in columns.values()):
        return None
    import numpy as np

    try:
        arrays = {
            name: np.stack([np.asarray(one) for one in cells]) for name, cells in columns.items()
        }
    except ValueError:
        return None
    return None if any(array.dtype.kind == "O" for array in arrays.values()) else arrays


def _plain(cell: Any, file: Path) -> Any:
    """What JSON cannot hold goes into `file`."""
    if hasattr(cell, "getbands"):
        content = io.BytesIO()
        cell.convert("RGB").save(content, "PNG")
        cell = content.getvalue()
    if isinstance(cell, bytes):
        file.write_bytes(cell)
        cell = file
    if isinstance(cell, Path):
        return str(cell.resolve())
    if isinstance(cell, Mapping):
        return {key: _plain(value, file) for key, value in cell.items()}
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    return None if isinstance(cell, float) and cell != cell else cell
