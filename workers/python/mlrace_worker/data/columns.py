"""Finds the columns that hold a model's input and its label."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple, Sequence

from ..errors import InputError

_MOST_LISTED = 20


class Wanted(NamedTuple):
    """The columns that a model would take, by their names in any letter case."""

    inputs: Sequence[Sequence[str]]  # Alternatives, the best first. Each has one or two columns.
    labels: Sequence[str]  # Alternatives, likewise.
    needs_label: bool = False  # The user has named it.
    file_types: Sequence[str] = ()  # The extensions of the files that the model reads, if any.

    def inputs_among(self, columns: Sequence[str]) -> Sequence[str] | None:
        present = set(map(plain, columns))
        return next((one for one in self.inputs if present.issuperset(map(plain, one))), None)

    def has_label_among(self, columns: Sequence[str]) -> bool:
        """Beside the inputs, whose name a label may share."""
        others = set(map(plain, columns)).difference(map(plain, self.inputs_among(columns) or ()))
        return not others.isdisjoint(map(plain, self.labels))


class Chosen(NamedTuple):
    """Columns, as the file spells them."""

    inputs: Sequence[str]
    label: str | None


def plain(name: str) -> str:
    return name.strip().casefold()


def choose(path: Path, columns: Sequence[str], wanted: Wanted) -> Chosen:
    def spelt(name: str) -> str | None:
        matches = [one for one in columns if one == name] or [
            one for one in columns if plain(one) == plain(name)
        ]
        if len(matches) > 1:
            raise InputError(
                f"{path} has {len(matches)} columns named '{name}'; rename all but one"
            )
        return matches[0] if matches else None

    def lacks(name: str, flag: str) -> InputError:
        listed = ", ".join(f"'{one[:40]}'" for one in columns[:_MOST_LISTED])
        more = " and more" if len(columns) > _MOST_LISTED else ""
        return InputError(f"{path} has no column '{name}', only {listed}{more}; choose with {flag}")

    inputs = []
    for name in wanted.inputs_among(columns) or min(wanted.inputs, key=len):
        if (found := spelt(name)) is None:
            raise lacks(name, "--text-column")
        inputs.append(found)
    label = next((one for one in map(spelt, wanted.labels) if one and one not in inputs), None)
    if label is None and wanted.needs_label:
        raise lacks(wanted.labels[0], "--label-column")
    return Chosen(inputs, label)
