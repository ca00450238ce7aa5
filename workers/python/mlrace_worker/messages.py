"""Parses the protocol's JSON messages into dataclasses, so that no raw message travels further."""

from __future__ import annotations

import dataclasses
import functools
from enum import Enum
from typing import Any, Callable, Dict, Iterable, Mapping, TypeVar

from .errors import UnsupportedError

Message = Dict[str, Any]

_Request = TypeVar("_Request")
_Choice = TypeVar("_Choice", bound=Enum)


def parse(request_class: type[_Request], message: Mapping[str, Any]) -> _Request:
    """Fills a dataclass from the keys of its fields' names.

    An absent key or a null leaves the default, and an unknown key is ignored. A field whose
    default is an enum's member gets a member; `parsed_with` and `switch` convert other fields.
    """
    values = {}
    for field in dataclasses.fields(request_class):  # type: ignore[arg-type]
        value = message.get(field.name)
        if value is None:
            continue
        if isinstance(field.default, Enum):
            value = parse_choice(type(field.default), field.name, value)
        elif "parser" in field.metadata:
            value = field.metadata["parser"](value)
        values[field.name] = value
    return request_class(**values)


def parsed_with(parser: Callable[[Any], Any], default: Any) -> Any:
    """A dataclass field that `parser` makes from its JSON value, or else from `default`."""
    return dataclasses.field(default_factory=lambda: parser(default), metadata={"parser": parser})


def switch(default: bool | None = None) -> Any:
    """A dataclass field for an option that --set gives as the word true or false."""
    return dataclasses.field(default=default, metadata={"parser": lambda word: word == "true"})


def parse_choice(choices: type[_Choice], setting: str, word: str) -> _Choice:
    """The member whose value is `word`. Any other word is refused as unsupported."""
    try:
        return choices(word)
    except ValueError:
        raise unsupported_choice(setting, word, (choice.value for choice in choices)) from None


def unsupported_choice(setting: str, word: str, supported: Iterable[str]) -> UnsupportedError:
    return UnsupportedError(f"{setting} {word} is not supported, only {', '.join(supported)}")


def handles(
    request_class: type[_Request],
) -> Callable[[Callable[[_Request], Message]], Callable[[Message], Message]]:
    """Decorates a function of a typed request, which then takes the raw message."""

    def decorate(handler: Callable[[_Request], Message]) -> Callable[[Message], Message]:
        @functools.wraps(handler)
        def parse_and_handle(message: Message) -> Message:
            return handler(parse(request_class, message))

        return parse_and_handle

    return decorate
