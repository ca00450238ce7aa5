"""What every reader of data gives."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from ..errors import InputError


class Row(NamedTuple):
    """One example, as the file has it."""

    place: str  # As the user would look it up: "row 17", or a file's name.
    cells: Mapping[str, Any]


class Table(NamedTuple):
    """A file or folder of examples. Its rows are read as they are asked for."""

    path: Path
    columns: Sequence[str]
    rows: Iterator[Row]
    # For a column of numbers that stand for classes, the names that the file gives those.
    class_names: Mapping[str, Sequence[str]] = {}
    size: int | None = None  # The number of rows, if that is known without reading them.
    skipped: Sequence[str] = ()  # The files of a folder that the model cannot read.

    @property
    def folder(self) -> Path:
        """Where the paths in its cells start from."""
        return self.path if self.path.is_dir() else self.path.parent


def text_lines(path: Path) -> Iterator[str]:
    """With their endings, which a quoted cell may need. mlrace's LineReader has the same rule."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for line in file:
                if "\0" in line:  # As in UTF-16.
                    raise InputError(f"{path} holds a NUL, so it is not UTF-8 text; save it anew")
                yield line
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def filled_lines(path: Path) -> Iterator[tuple[str, str]]:
    """The place and the text of each line that is not blank, without its outer spaces."""
    for number, line in enumerate(text_lines(path), 1):
        if text := line.strip(" \t\r\n"):
            yield f"line {number}", text
