"""Turns exceptions into the protocol's kinds and one-line messages."""

from __future__ import annotations

import re
import traceback
from enum import Enum
from pathlib import PurePath

MAX_MESSAGE_LENGTH = 1000
_TEXT_BEFORE_PLACE = 440  # mlrace keeps 600 characters of a reason.

# PyTorch and XLA report a failed allocation as a plain runtime error, so only the text tells.
_FAILED_ALLOCATION = re.compile(
    r"can't allocate memory|cannot allocate memory|std::bad_alloc|out of memory"
    r"|OOM when allocating|RESOURCE_EXHAUSTED|ResourceExhaustedError|_STATUS_ALLOC_FAILED",
    re.IGNORECASE,
)


class ErrorKind(Enum):
    """The `kind` of a refusal; see docs/protocol.md."""

    UNSUPPORTED = "unsupported"
    MISSING = "missing"
    INPUT = "input"
    OUT_OF_MEMORY = "out_of_memory"
    ERROR = "error"


class WorkerError(Exception):
    """A foreseen failure, whose message is shown to the user as it stands."""

    kind = ErrorKind.ERROR


class UnsupportedError(WorkerError):
    """The stack cannot run this model, task or option."""

    kind = ErrorKind.UNSUPPORTED


class MissingPackageError(WorkerError):
    """The environment lacks a package, or has a release of it that will not do."""

    kind = ErrorKind.MISSING


class InputError(WorkerError):
    """The model or the user's text is at fault."""

    kind = ErrorKind.INPUT


def classify(error: BaseException) -> ErrorKind:
    """The kind of an exception that a library raised."""
    if isinstance(error, MemoryError) or _FAILED_ALLOCATION.search(summarize(error)):
        return ErrorKind.OUT_OF_MEMORY
    if isinstance(error, ModuleNotFoundError):
        return ErrorKind.MISSING
    return ErrorKind.ERROR


def summarize(error: BaseException) -> str:
    """The exception's class and text, on one line of bounded length."""
    text = _shorten(" ".join(str(error).split()), MAX_MESSAGE_LENGTH)
    name = type(error).__name__
    return f"{name}: {text}" if text else name


def summarize_with_place(error: BaseException) -> str:
    """The same, with where it was raised: a bare AssertionError tells nothing."""
    frames = traceback.extract_tb(error.__traceback__)
    if not frames or classify(error) is not ErrorKind.ERROR:
        return summarize(error)
    # The file's name alone, since its folder may be private.
    place = f"{PurePath(frames[-1].filename).name}:{frames[-1].lineno}, in {frames[-1].name}"
    name, colon, text = summarize(error).partition(": ")
    return f"{name}{colon}{_shorten(text, _TEXT_BEFORE_PLACE)} ({place})"


def _shorten(text: str, length: int) -> str:
    """TensorFlow puts a traceback first, and the cause last."""
    half = length // 2
    return text if len(text) <= length else f"{text[:half]} ... {text[-half:]}"
