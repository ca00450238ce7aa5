"""Takes each row of the user's data through a model's preprocessor."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, Iterator, Sequence

import numpy as np

from ..errors import ErrorKind, InputError, WorkerError, classify
from ..models.head import AnswerKind, Head
from . import columns, labels, read, sampling
from .columns import Chosen
from .preprocessor import SEQ, Encoded
from .store import Example
from .table import Row, Table

_PREVIEW = 200  # Characters.
_MOST_CLASSES = 1000  # Of a zero-shot model, which encodes them all for each image.
# Such answers need nothing of an example but its tensors, so those may come ready-made.
_WITH_FLAGS = (AnswerKind.CLASS, AnswerKind.CLASSES, AnswerKind.SCORE, AnswerKind.OUTPUTS)
_FROM_TENSORS = (*_WITH_FLAGS, AnswerKind.SCORES, AnswerKind.EMBEDDING)


class Encoder:
    """The files are the shards of one table. Whatever is at fault in them raises InputError."""

    def __init__(
        self,
        head: Head,
        files: Sequence[Path],
        input_columns: Sequence[str],
        label_column: str,
        max_tokens: int | None,
        prompt_name: str = "",
    ) -> None:
        self._prompt_name = prompt_name
        self._head, self._files, self._max_tokens = head, files, max_tokens
        self._inputs = head.preprocessor.inputs()
        self._main_input = next(iter(self._inputs))
        wanted = head.preprocessor.columns()
        if head.answer in _FROM_TENSORS and not head.take_labels:
            wanted = wanted._replace(inputs=[*wanted.inputs, (self._main_input,)])
        if input_columns:
            wanted = wanted._replace(inputs=[input_columns])
        if label_column:
            wanted = wanted._replace(labels=[label_column], needs_label=True)
        self._wanted = wanted
        self._seconds: list[float] = [0, 0]  # Of the first example, which warms up, and the rest.
        self._count = 0
        self._names: dict[tuple[Path, str], Sequence[str]] = {}  # By the file and its column.
        self.skipped: dict[Path, Sequence[str]] = {}  # By the folder.
        self.labels = head.labels
        if head.take_labels:
            self.labels = self._own_classes()
            head.take_labels(self.labels)

    def examples(self, limit: int | None = None, seed: int = 0) -> Iterator[Example]:
        """With a limit the data is read twice, so that no more than a row is in memory."""
        rows = enumerate(self._rows(), 1)
        for number, (table, chosen, row) in (
            sampling.sample(rows, self._size(), limit, seed) if limit else rows
        ):
            try:
                yield self._example(table, chosen, row, number)
            except WorkerError:
                raise
            except Exception as error:  # Each library has its own for what it cannot read.
                if classify(error) is not ErrorKind.ERROR:
                    raise
                raise _unreadable(table, row, error) from None

    def seconds_each(self) -> float:
        first, rest = self._seconds
        return rest / (self._count - 1) if self._count > 1 else first

    def _rows(self) -> Iterator[tuple[Table, Chosen, Row]]:
        for table, chosen in self._tables():
            if not self._is_ready_made(chosen):
                self._head.preprocessor.start(self._max_tokens, self._prompt_name)
            yield from ((table, chosen, row) for row in table.rows)

    def _size(self) -> int:
        return sum(table.size or sum(1 for _ in table.rows) for table, _ in self._tables())

    def _is_ready_made(self, chosen: Chosen) -> bool:
        return list(chosen.inputs) == [self._main_input] and not self._head.take_labels

    def _tables(self) -> Iterator[tuple[Table, Chosen]]:
        for file in self._files:
            table = read(file, self._wanted)
            self.skipped[file] = table.skipped
            yield table, columns.choose(file, table.columns, self._wanted)

    def _example(self, table: Table, chosen: Chosen, row: Row, number: int) -> Example:
        if missing := [name for name in chosen.inputs if row.cells.get(name) is None]:
            raise ValueError(f"it has no '{missing[0]}'")
        cells = [row.cells[name] for name in chosen.inputs]
        has_label = chosen.label is not None
        began = time.perf_counter()
        if self._is_ready_made(chosen):
            encoded = self._ready_made(row)
        else:
            encoded = self._head.preprocessor.encode(cells, table.folder, has_label)
        self._seconds[min(self._count, 1)] += time.perf_counter() - began
        self._count += 1

        encoded.arrays, *encoded.later = (
            {name: np.asarray(arrays[name], one.dtype) for name, one in self._inputs.items()}
            for arrays in (encoded.arrays, *encoded.later)
        )
        texts = (cell for cell in cells if isinstance(cell, str) and not table.path.is_dir())
        preview = " | ".join(text[:_PREVIEW] for text in texts)
        if chosen.label is None:
            return Example(row.place, preview, encoded, None, (), number)
        cell = row.cells.get(chosen.label)
        is_unanswered = self._head.answer is AnswerKind.SPAN and cell == ""
        label = (
            [] if is_unanswered else labels.texts_of(cell, self._class_names(table, chosen.label))
        )
        if self._head.answer in _WITH_FLAGS:
            label = labels.with_flags_as_numbers(label, self.labels)
        boxes = labels.boxes_of(cell, encoded.size)
        return Example(row.place, preview, encoded, label, boxes, number)

    def _ready_made(self, row: Row) -> Encoded:
        """The row holds the model's own inputs. A mask that it lacks hides nothing."""
        main = np.asarray(row.cells[self._main_input])
        arrays: dict[str, Any] = {}
        for name, one in self._inputs.items():
            default = np.full(main.shape[-len(one.shape) :], one.filling == "ones")
            array = arrays[name] = np.asarray(row.cells.get(name, default))
            one.require_fit(name, array)
            if one.shape == (SEQ,) and len(array) > (self._max_tokens or len(array)):
                raise ValueError(f"it has {len(array)} tokens, and the most is {self._max_tokens}")
        return Encoded(arrays)

    def _class_names(self, table: Table, column: str) -> Sequence[str]:
        names = table.class_names.get(column, ())
        if self._head.take_labels:
            return names
        if (table.path, column) not in self._names:
            self._names[table.path, column] = labels.names_to_score_by(names, self._head.labels)
        return self._names[table.path, column]

    def _own_classes(self) -> list[str]:
        found: dict[str, str] = {}
        for table, chosen in self._tables():
            for row in table.rows if chosen.label else ():
                column = chosen.label or ""
                try:
                    names = labels.texts_of(row.cells.get(column), self._class_names(table, column))
                except ValueError as error:
                    raise _unreadable(table, row, error) from None
                for name in names:
                    found.setdefault(columns.plain(name), name.strip())
        if not 2 <= len(found) <= _MOST_CLASSES:
            raise InputError(
                f"a zero-shot model chooses among the data's labels, and {self._files[0]} has "
                f"{len(found)}; give it from 2 to {_MOST_CLASSES}, as subfolders or in a column"
            )
        return sorted(found.values())


def _unreadable(table: Table, row: Row, error: Exception) -> InputError:
    cause = " ".join(str(error).split())[:200]
    return InputError(f"cannot use {row.place} of {table.path}: {cause}; mend it, or remove it")
