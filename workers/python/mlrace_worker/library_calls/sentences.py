"""sentence-transformers' own classes."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any, Sequence

from sentence_transformers import CrossEncoder, SentenceTransformer

from .base import CallSettings, LibraryCall, RawExample


class _SentenceCall(LibraryCall):
    model_class: Any

    def __init__(self, folder: Path, trust_remote_code: bool, settings: CallSettings) -> None:
        self._model = self.model_class(
            str(folder),
            device="cpu",
            trust_remote_code=trust_remote_code,
            model_kwargs={"dtype": "float32"},
        )
        if settings.max_tokens:
            self._model.max_seq_length = min(self._model.max_seq_length, settings.max_tokens)
        self._prompt_name = settings.prompt_name or None
        self.network, self.tokenizer = self._model[0].auto_model, self._model.tokenizer

    def answer(self, examples: Sequence[RawExample], batch: int) -> list[dict[str, Any]]:
        answers = []
        for prompt, alike in itertools.groupby(examples, lambda example: example.prompt):
            chosen = {"prompt_name": self._prompt_name} if prompt is None else {"prompt": prompt}
            answers += self._call([one.texts for one in alike], batch_size=batch, **chosen)
        return answers

    def _call(self, texts: Sequence[Sequence[str]], **options: Any) -> list[dict[str, Any]]:
        raise NotImplementedError


class Embedder(_SentenceCall):
    name, model_class = "SentenceTransformer.encode", SentenceTransformer

    def _call(self, texts: Sequence[Sequence[str]], **options: Any) -> list[dict[str, Any]]:
        embeddings = self._model.encode([text for (text,) in texts], **options)
        return [{"embedding": embedding} for embedding in embeddings]


class Reranker(_SentenceCall):
    name, model_class = "CrossEncoder.predict", CrossEncoder

    def _call(self, texts: Sequence[Sequence[str]], **options: Any) -> list[dict[str, Any]]:
        return [{"score": score} for score in self._model.predict(list(texts), **options)]
