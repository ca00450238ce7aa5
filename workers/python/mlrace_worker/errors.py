"""Turns exceptions into the protocol's kinds and one-line messages."""

from __future__ import annotations

import re

MAX_MESSAGE_LENGTH = 1000

# PyTorch and XLA report a failed allocation as a plain runtime error, so only the text tells.
_FAILED_ALLOCATION = re.compile(
    r"can't allocate memory|cannot allocate memory|std::bad_alloc|out of memory"
    r"|OOM when allocating|RESOURCE_EXHAUSTED|ResourceExhaustedError|_STATUS_ALLOC_FAILED",
    re.IGNORECASE,
)


class WorkerError(Exception):
    """A foreseen failure, whose message is shown to the user as it stands."""

    kind = "error"


class UnsupportedError(WorkerError):
    kind = "unsupported"


class MissingPackageError(WorkerError):
    kind = "missing"


class InputError(WorkerError):
    kind = "input"


def classify(error: BaseException) -> str:
    if isinstance(error, MemoryError) or _FAILED_ALLOCATION.search(summarize(error)):
        return "out_of_memory"
    if isinstance(error, ModuleNotFoundError):
        return "missing"
    return "error"


def summarize(error: BaseException) -> str:
    text = " ".join(str(error).split())
    if len(text) > MAX_MESSAGE_LENGTH:
        # TensorFlow puts a traceback first, and the cause last.
        text = f"{text[: MAX_MESSAGE_LENGTH // 2]} ... {text[-MAX_MESSAGE_LENGTH // 2 :]}"
    name = type(error).__name__
    return f"{name}: {text}" if text else name
