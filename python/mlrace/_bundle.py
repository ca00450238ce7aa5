"""Hands Python's values to the C++ library that runs bundles."""

from __future__ import annotations

import contextlib
import importlib
import io
import itertools
import json
import os
import queue
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping

from ._errors import Error, InputError
from ._program import PathLike
from ._sentences import SentenceCalls

_BATCHES_A_CALL = 64  # An interrupt is heard only between calls.


class Bundle(SentenceCalls):
    """A whole model as `tune` left it. Several threads may call it at once."""

    def __init__(self, folder: PathLike) -> None:
        if sys.version_info < (3, 10):
            raise Error("bundles need Python 3.10 or later")
        from . import _native

        _import_what_it_needs(folder)
        self._native = _native.Bundle(os.fspath(folder))
        self._takes_files = self._native.takes_files
        #: How many examples it was tuned to answer at once, and the time that those took.
        self.batch: int = self._native.batch
        self.measured_ms: float = self._native.measured_ms
        if self._native.caveat:
            warnings.warn(self._native.caveat, stacklevel=3)

    def __call__(self, examples: Iterable[Any], *, outputs: bool = False) -> list[dict[str, Any]]:
        """An answer for each example, as `mlrace predict` prints it.

        An example is a text or a pair of texts; the path or the bytes of an image or a sound, or a
        Pillow image; or an array, or a dict of them. With `outputs`, each answer also has the
        values that it was read from, such as the logits.
        """
        if self._is_one_example(examples):
            examples = [examples]
        answers: list[dict[str, Any]] = []
        rest = map(self._converted, examples)
        while some := list(itertools.islice(rest, self.batch * _BATCHES_A_CALL)):
            try:
                answers += self._native.predict(some, outputs)
            except InputError as error:
                before = f"after the first {len(answers)} examples, " if answers else ""
                raise InputError(f"{before}{error}") from None
        return answers

    def stream(self, prompt: str, *, new_tokens: int | None = None) -> Iterator[str]:
        """The pieces of a language model's text, as they come. Closing the iterator stops it.

        It makes at most `new_tokens`, or else as many as it was tuned for.
        """
        if not isinstance(prompt, str):
            raise InputError(f"a prompt is a text, not {prompt!r:.60}")
        if new_tokens is not None and not 0 < new_tokens < 2**31:
            raise InputError(f"new_tokens cannot be {new_tokens}; give a count from 1")
        pieces: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        stopped = threading.Event()

        def take(piece: str) -> bool:
            pieces.put(piece)
            return not stopped.is_set()

        with ThreadPoolExecutor(1) as pool:
            generation = pool.submit(self._native.generate, prompt, take, new_tokens)
            generation.add_done_callback(lambda _: pieces.put(None))
            try:
                while (piece := pieces.get()) is not None:
                    yield piece
            finally:
                stopped.set()
            generation.result()

    def _is_one_example(self, given: Any) -> bool:
        if self._native.takes_pairs and isinstance(given, (tuple, list)):
            return bool(given) and all(isinstance(one, str) for one in given)
        return isinstance(given, (str, bytes, os.PathLike, Mapping)) or _is_image(given)

    def _converted(self, example: Any) -> Any:
        if isinstance(example, os.PathLike) and self._takes_files:
            return os.fspath(example)
        if isinstance(example, (str, bytes)):
            return example
        if isinstance(example, (tuple, list)) and all(isinstance(one, str) for one in example):
            return list(example)
        if isinstance(example, Mapping):
            return {name: _array(values) for name, values in example.items()}
        if _is_image(example) and "transparency" in example.info:  # An array would lose that.
            content = io.BytesIO()
            example.convert("RGB").save(content, "PNG")
            return content.getvalue()
        return _array(example.convert("RGB") if _is_image(example) else example)


def load(folder: PathLike) -> Bundle:
    """Opens a bundle of a whole model. It needs PyTorch only if it runs on torch-aoti."""
    return Bundle(folder)


def _import_what_it_needs(folder: PathLike) -> None:
    """That loads the package's libraries. If this fails, opening the bundle names the cause."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError, ImportError):
        if "torch" in json.loads(Path(folder, "bundle.json").read_bytes())["requires_installed"]:
            importlib.import_module("torch")


def _is_image(value: Any) -> bool:
    return hasattr(value, "getbands")


def _array(values: Any) -> Any:
    import numpy as np

    try:
        array = np.asarray(values, np.float32, order="C")
    except (TypeError, ValueError):
        array = None
    if array is None or array.ndim == 0:
        raise InputError(f"an example is a text, a file or an array of numbers, not {values!r:.60}")
    return array
