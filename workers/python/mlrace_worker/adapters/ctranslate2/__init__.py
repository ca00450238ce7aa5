"""CTranslate2, through its Python binding: its wheel has no headers. Its whole loop runs in C++."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from ...errors import UnsupportedError
from ...models import Family, Postprocess
from ...precision import Precision
from ...primitives import Generation
from ...settings import Settings
from ...step import Case, Step
from ..model_adapter import ModelAdapter

if TYPE_CHECKING:
    from ...recipes.writer import RecipeWriter

COMPUTE_TYPES = {Precision.FP32: "float32", Precision.INT8: "int8_float32"}


def runner_name(settings: Settings) -> str:
    return "Generator" if settings.family is Family.DECODER else "Translator"


class CTranslate2Adapter(ModelAdapter):
    """The export spells each token as its number, and has no token that ends a text."""

    packages = ("ctranslate2",)

    @classmethod
    def recipe_writer(cls, settings: Settings) -> RecipeWriter:
        from .recipe import CTranslate2Recipe

        return CTranslate2Recipe(settings)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        import ctranslate2

        self._runner = getattr(ctranslate2, runner_name(settings))(
            settings.artifact,
            compute_type=COMPUTE_TYPES[settings.precision],
            intra_threads=settings.threads,
        )

    def versions(self) -> dict[str, str]:
        return super(ModelAdapter, self).versions()  # It needs none of the source's libraries.

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        raise UnsupportedError("CTranslate2 only generates")

    def generate(self, case: Case) -> Generation:
        import numpy as np

        from ...techniques.ctranslate2_calls import decode, last_logits, new_tokens_in

        runner, prompts = self._runner, case.arrays()["input_ids"].tolist()

        def continuations(new_tokens: int) -> Any:
            return np.array(new_tokens_in(decode(runner, prompts, new_tokens)), np.int64)

        def first_logits(_tokens: Any) -> dict[str, Any]:
            results = decode(runner, prompts, 1, return_logits_vocab=True)
            return {"logits": np.stack([np.array(one.logits[0][0]).ravel() for one in results])}

        return Generation(
            lambda count: functools.partial(continuations, count),
            first_logits,
            functools.partial(last_logits, runner),
        )

    def seal(self, outputs: Any) -> dict[str, Any]:
        ran_in = {name: precision.value for precision, name in COMPUTE_TYPES.items()}
        compute_type = self._runner.compute_type
        return {
            "precision": ran_in.get(compute_type, compute_type),
            "device": self._runner.device,
            "threads": self.settings.threads,
        }


ADAPTER = CTranslate2Adapter
