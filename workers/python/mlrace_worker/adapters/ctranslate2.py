"""CTranslate2, through its Python binding: its wheel has no headers. Its whole loop runs in C++."""

from __future__ import annotations

import functools
from typing import Any

from ..errors import UnsupportedError
from ..models import Family, Postprocess
from ..precision import Precision
from ..primitives import Generation
from ..settings import Settings
from ..step import Case, Step
from .model_adapter import ModelAdapter

_COMPUTE_TYPES = {Precision.FP32: "float32", Precision.INT8: "int8_float32"}
_NO_TOKEN = 2**31 - 1


class CTranslate2Adapter(ModelAdapter):
    """The export spells each token as its number, and has no token that ends a text."""

    packages = ("ctranslate2",)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        import ctranslate2

        self._is_decoder = settings.family is Family.DECODER
        runner = ctranslate2.Generator if self._is_decoder else ctranslate2.Translator
        self._runner = runner(
            settings.artifact,
            compute_type=_COMPUTE_TYPES[settings.precision],
            intra_threads=settings.threads,
        )

    def versions(self) -> dict[str, str]:
        return super(ModelAdapter, self).versions()  # It needs none of the source's libraries.

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        raise UnsupportedError("CTranslate2 only generates")

    def generate(self, case: Case) -> Generation:
        import numpy as np

        prompts = [list(map(str, row)) for row in case.arrays()["input_ids"].tolist()]

        def continuations(new_tokens: int) -> Any:
            results = self._decode(prompts, new_tokens)
            rows = [
                one.sequences_ids[0] if self._is_decoder else one.hypotheses[0] for one in results
            ]
            return np.array(rows).astype(np.int64)

        def first_logits(_tokens: Any) -> dict[str, Any]:
            results = self._decode(prompts, 1, return_logits_vocab=True)
            return {"logits": np.stack([np.array(one.logits[0][0]).ravel() for one in results])}

        def score(tokens: Any, kept: int) -> Any:
            return np.array(self._runner.forward_batch(tokens.tolist()))[0, -kept:]

        return Generation(
            lambda count: functools.partial(continuations, count), first_logits, score
        )

    def seal(self, outputs: Any) -> dict[str, Any]:
        ran_in = {name: precision.value for precision, name in _COMPUTE_TYPES.items()}
        compute_type = self._runner.compute_type
        return {
            "precision": ran_in.get(compute_type, compute_type),
            "device": self._runner.device,
            "threads": self.settings.threads,
        }

    def _decode(self, prompts: list[list[str]], count: int, **options: Any) -> Any:
        options.update(beam_size=1, end_token=[_NO_TOKEN])
        if self._is_decoder:
            return self._runner.generate_batch(
                prompts, max_length=count, include_prompt_in_result=False, **options
            )
        return self._runner.translate_batch(
            prompts, max_input_length=0, min_decoding_length=0, max_decoding_length=count, **options
        )


ADAPTER = CTranslate2Adapter
