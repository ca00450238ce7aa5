"""Writes the recipe of a contender."""

from __future__ import annotations

from dataclasses import dataclass

from .. import adapters
from ..imports import set_variables
from ..messages import Message, parse
from ..settings import Settings
from ..step import Case


@dataclass(frozen=True)
class WriteRecipeRequest:
    """See `write_recipe` in docs/protocol.md."""

    hub_id: str = ""
    revision: str = ""
    folder: str = ""


def write_recipe(message: Message) -> Message:
    request = parse(WriteRecipeRequest, message)
    settings, case = parse(Settings, message["load"]), parse(Case, message["prepare"])
    adapter = adapters.find(settings.adapter)
    set_variables(adapter.imports(settings))
    model = request.hub_id or settings.model_dir
    writer = adapter.recipe_writer(settings)
    return {"text": writer.write(case, model, request.revision, request.folder)}
