"""Ways to make a framework faster.

A worker times these functions, and a recipe holds their source text. So they use nothing but their
framework, each other and the standard library, and they take plain values. One that does not suit
a model raises NotImplementedError.
"""

from __future__ import annotations

from typing import Any, Callable, Iterable

from ..errors import UnsupportedError


class Use:
    """One technique with its settings, which can be both applied and written out."""

    def __init__(self, technique: Callable[..., Any], *settings: Any, **named: Any) -> None:
        self.technique, self._settings, self._named = technique, settings, named

    def __call__(self, *subjects: Any) -> Any:
        try:
            return self.technique(*subjects, *self._settings, **self._named)
        except NotImplementedError as error:
            raise UnsupportedError(str(error)) from None

    def written(self, *subjects: str) -> str:
        named = (f"{name}={value!r}" for name, value in self._named.items())
        arguments = ", ".join([*subjects, *map(repr, self._settings), *named])
        return f"{self.technique.__name__}({arguments})"


def wrap(function: Callable[..., Any], uses: Iterable[Use]) -> Callable[..., Any]:
    """The first is the innermost."""
    for use in uses:
        function = use(function)
    return function
