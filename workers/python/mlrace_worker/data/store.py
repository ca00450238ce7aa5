"""Writes encoded examples where mlrace reads them; see `encode` in docs/protocol.md."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import numpy as np

from ..arrays import to_tensor
from .preprocessor import Encoded


class Example(NamedTuple):
    """An encoded example, with what is needed to judge and to show its answer."""

    place: str
    preview: str
    encoded: Encoded
    label: Sequence[str] | None
    label_boxes: Sequence[float]
    number: int  # Among all of the data, from 1.


class ExampleStore:
    """A line for each example in one file, and their tensors' bytes in another."""

    def __init__(self, folder: Path, keeps_raw: bool) -> None:
        self._keeps_raw = keeps_raw
        # Names of files may hold bytes that are no text.
        self._lines = (folder / "examples.jsonl").open("w", encoding="utf-8", errors="replace")
        self._values = (folder / "tensors.bin").open("wb")

    def __enter__(self) -> ExampleStore:
        return self

    def __exit__(self, *_error: object) -> None:
        self._lines.close()
        self._values.close()

    def add(self, example: Example) -> None:
        encoded = example.encoded
        line = {
            "place": example.place,
            "number": example.number,
            "preview": example.preview,
            "label": example.label,
            "label_boxes": example.label_boxes,
            "is_truncated": encoded.is_truncated,
            "words": encoded.words,
            "word_of_token": encoded.word_of_token,
            "inputs": [self._store(name, array) for name, array in encoded.arrays.items()],
            "later": [[self._store(*one) for one in window.items()] for window in encoded.later],
            "prompt": encoded.prompt,
            "raw": self._stored_raw(encoded.raw) if self._keeps_raw else {},
        }
        self._lines.write(json.dumps(line, ensure_ascii=False) + "\n")

    def _store(self, name: str, array: Any) -> dict[str, Any]:
        tensor = to_tensor(array)
        where = {"offset": self._values.tell(), "size": self._values.write(tensor.data)}
        return {
            "name": name,
            "dtype": tensor.dtype,
            "shape": tensor.shape,
            "elements": np.size(array),
            **where,
        }

    def _stored_raw(self, raw: Any) -> dict[str, Any]:
        if isinstance(raw, (list, Path)):
            return {"texts": raw if isinstance(raw, list) else [str(raw)]}
        if isinstance(raw, bytes):
            return {"file": self._store("file", np.frombuffer(raw, "uint8"))}
        return {} if raw is None else {"array": self._store("array", raw.astype("float32"))}
