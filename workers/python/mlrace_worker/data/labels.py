"""Brings a label cell of any format into one form: a list of texts. mlrace reads those."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, Sequence

from .columns import plain

_SHORTEST_NAME = 3


def texts_of(cell: Any, class_names: Sequence[str] = ()) -> list[str]:
    """`class_names` stand in for the numbers in it."""
    cell = _unwrapped(cell)
    if isinstance(cell, dict):  # SQuAD's answers, or the objects in an image.
        cell = cell.get("text", cell.get("category"))
    if cell is None or cell != cell or (isinstance(cell, str) and not cell.strip()):
        raise ValueError("it has no label")
    items = cell if isinstance(cell, list) else [cell]
    return [_text_of(item, class_names) for item in items]


def with_flags_as_numbers(texts: Sequence[str], own_names: Sequence[str]) -> list[str]:
    """True and False are the classes 1 and 0, unless the model has classes of those names."""
    flags = {"false": "0", "true": "1"}
    if not flags.keys().isdisjoint(map(plain, own_names)):
        return list(texts)
    return [flags.get(plain(text), text) for text in texts]


def names_to_score_by(in_file: Sequence[str], own_names: Sequence[str]) -> Sequence[str]:
    """A file may number the classes otherwise than the model, so its names come first.

    It is empty if either side's names are mere numbers. One that only shortens a name of the
    model's, as "pos" does, stands for that.
    """
    known = set(map(plain, own_names))
    if known.isdisjoint(map(plain, in_file)) and any(map(_are_unnamed, (in_file, own_names))):
        return ()

    def in_full(name: str) -> str:
        longer = [own for own in own_names if plain(own).startswith(plain(name))]
        return longer[0] if len(longer) == 1 and len(name) >= _SHORTEST_NAME else name

    return [name if plain(name) in known else in_full(name) for name in in_file]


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


def _are_unnamed(names: Sequence[str]) -> bool:
    return all(plain(name) in (str(n), f"label_{n}") for n, name in enumerate(names))


def _unwrapped(cell: Any) -> Any:
    """A CSV file holds a list or an object as its JSON."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(cell)
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _text_of(item: Any, class_names: Sequence[str]) -> str:
    if isinstance(item, int) and 0 <= item < len(class_names):
        return class_names[item]
    return str(item)
