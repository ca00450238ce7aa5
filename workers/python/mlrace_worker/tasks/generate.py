"""One whole greedy generation, of a forced length."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import UnsupportedError
from ..models import Family, ModelPart
from ..primitives import Primitives
from ..step import Case, Step, shapes_of
from .base import Task

if TYPE_CHECKING:
    from ..recipes.writer import RecipeWriter


class Generate(Task):
    """mlrace compares the new tokens, and the logits that chose the first of them."""

    part = ModelPart.GENERATION

    def build_step(self, adapter: Primitives, case: Case) -> Step:
        generation = adapter.generate(case)
        new_tokens = case.new_tokens or 1
        logits: dict[str, Any] = {}

        def tokens_and_logits(sequences: Any) -> dict[str, Any]:
            tokens = sequences[:, -new_tokens:]
            if not logits:  # They take a forward pass, which must not recur once sealed.
                logits.update(generation.logits(tokens))
            return {"tokens": tokens, **logits}

        # The timed call is built last, since an adapter reads back the latest that it compiled.
        first_token = generation.build_call(1) if new_tokens > 1 else None
        call = generation.build_call(new_tokens)
        return Step(
            call, shapes_of(case.inputs), first_token, tokens_and_logits, score=generation.score
        )

    def write_step(self, writer: RecipeWriter, case: Case) -> str:
        # The raced step leaves out the tokens that Whisper is made to begin with.
        if writer.settings.family is Family.SPEECH:
            raise UnsupportedError("mlrace writes no recipe for generation from speech")
        return writer.generate()


TASK = Generate
