"""Brings a label cell of any format into one form: a list of texts. mlrace reads those."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, Sequence


def texts_of(cell: Any, class_names: Sequence[str] = ()) -> list[str]:
    """`class_names` stand in for the numbers in it."""
    cell = _unwrapped(cell)
    if isinstance(cell, dict):  # SQuAD's answers, or the objects in an image.
        cell = cell.get("text", cell.get("category"))
    if cell is None or cell != cell or (isinstance(cell, str) and not cell.strip()):
        raise ValueError("it has no label")
    items = cell if isinstance(cell, list) else [cell]
    return [_text_of(item, class_names) for item in items]


def boxes_of(cell: Any, size: tuple[int, int]) -> list[float]:
    """From COCO's corner, width and height in pixels, to two corners as shares of the image."""
    cell = _unwrapped(cell)
    width, height = size
    boxes = cell.get("bbox", []) if isinstance(cell, dict) else []
    return [
        share
        for x, y, across, down in boxes
        for share in (x / width, y / height, (x + across) / width, (y + down) / height)
    ]


def _unwrapped(cell: Any) -> Any:
    """A CSV file holds a list or an object as its JSON."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(cell)
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _text_of(item: Any, class_names: Sequence[str]) -> str:
    if isinstance(item, int) and 0 <= item < len(class_names):
        return class_names[item]
    return str(int(item) if isinstance(item, bool) else item)
