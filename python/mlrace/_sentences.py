"""The calls of sentence-transformers, so that a bundle can take its place in existing code."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Iterable, Sequence

from ._errors import InputError

if TYPE_CHECKING:
    from . import _native

_EXAMPLES_A_CALL = 4096  # An interrupt is heard only between calls.
# These say how the library works, and a bundle has its own tuned way.
_UNNEEDED = ("batch_size", "show_progress_bar", "device", "pool", "chunk_size", "num_workers")
_USUAL = {"precision": "float32", "output_value": "sentence_embedding"}


class SentenceCalls:
    """Those of `SentenceTransformer` for an embedder, and of `CrossEncoder` for a reranker."""

    _native: _native.Bundle

    @property
    def prompts(self) -> dict[str, str]:
        return self._native.prompts

    def encode(
        self,
        inputs: Any = None,
        prompt_name: str | None = None,
        prompt: str | None = None,
        *,
        sentences: Any = None,
        normalize_embeddings: bool = False,
        truncate_dim: int | None = None,
        **options: Any,
    ) -> Any:
        """An array with a row for each text, or one embedding for one text."""
        import numpy as np

        given = sentences if inputs is None else inputs
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        rows = self._rows([given] if is_one else given, prompt_name, prompt, wants_scores=False)
        if len(rows) and truncate_dim:
            rows = np.ascontiguousarray(rows[:, :truncate_dim])
        if len(rows) and normalize_embeddings:
            rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        return _as_asked(rows, is_one, **options)

    def encode_query(
        self,
        inputs: Any = None,
        prompt_name: str | None = None,
        prompt: str | None = None,
        **options: Any,
    ) -> Any:
        """As `encode`, with the model's prompt for queries."""
        return self.encode(inputs, prompt_name or self._first_of("query"), prompt, **options)

    def encode_document(
        self,
        inputs: Any = None,
        prompt_name: str | None = None,
        prompt: str | None = None,
        **options: Any,
    ) -> Any:
        """As `encode`, with the model's prompt for documents."""
        name = prompt_name or self._first_of("document", "passage", "corpus")
        return self.encode(inputs, name, prompt, **options)

    def similarity(self, embeddings1: Any, embeddings2: Any) -> Any:
        """Of each embedding with each other, by the model's own measure, as a NumPy array."""
        import numpy as np

        one, other = (
            np.atleast_2d(np.asarray(side, "float32")) for side in (embeddings1, embeddings2)
        )
        measure = self._native.similarity
        if measure in ("euclidean", "manhattan"):
            order = 2 if measure == "euclidean" else 1
            return -np.stack([np.linalg.norm(other - row, order, axis=1) for row in one])
        if measure == "cosine":
            one, other = (
                side / np.maximum(np.linalg.norm(side, axis=1, keepdims=True), 1e-12)
                for side in (one, other)
            )
        return one @ other.T

    def get_embedding_dimension(self) -> int:
        return len(self.encode("a"))

    get_sentence_embedding_dimension = get_embedding_dimension

    def predict(
        self,
        inputs: Any = None,
        prompt_name: str | None = None,
        prompt: str | None = None,
        *,
        sentences: Any = None,
        apply_softmax: bool = False,
        **options: Any,
    ) -> Any:
        """An array with a score for each pair of texts, or with its logits if there are several."""
        import numpy as np

        pairs = list(sentences if inputs is None else inputs)
        is_one = bool(pairs) and isinstance(pairs[0], str)
        rows = self._rows(
            [pairs] if is_one else map(list, pairs), prompt_name, prompt, wants_scores=True
        )
        if rows.ndim == 2 and rows.shape[1] == 1:
            rows = rows[:, 0]
        elif apply_softmax and len(rows):
            rows = np.exp(rows - rows.max(1, keepdims=True))
            rows /= rows.sum(1, keepdims=True)
        return _as_asked(rows, is_one, **options)

    def rank(
        self,
        query: str,
        documents: Sequence[str],
        top_k: int | None = None,
        return_documents: bool = False,
        **options: Any,
    ) -> list[dict[str, Any]]:
        """The `corpus_id` and `score` of each document, and perhaps its `text`, the best first."""
        scores = self.predict([(query, document) for document in documents], **options)
        if len(scores) and getattr(scores[0], "ndim", 0):
            raise InputError("the model gives several scores, so it cannot rank; call predict")
        found = [
            {"corpus_id": index, "score": score, **({"text": text} if return_documents else {})}
            for index, (score, text) in enumerate(zip(scores, documents))
        ]
        return sorted(found, key=lambda one: -one["score"])[:top_k]

    def _converted(self, example: Any) -> Any:
        raise NotImplementedError

    def _first_of(self, *names: str) -> str | None:
        return next((name for name in names if name in self.prompts), None)

    def _rows(
        self,
        examples: Iterable[Any],
        prompt_name: str | None,
        prompt: str | None,
        *,
        wants_scores: bool,
    ) -> Any:
        import numpy as np

        if prompt is None and prompt_name is not None:
            # The library knows these two names even where the model has saved neither.
            prompt = {"query": "", "document": "", **self.prompts}.get(prompt_name)
            if prompt is None:
                raise InputError(
                    f"the model has no prompt {prompt_name!r}; it has {[*self.prompts]}"
                )
        given = list(map(self._converted, examples))
        values = bytearray()
        for first in range(0, len(given), _EXAMPLES_A_CALL):
            values += self._native.rows(
                given[first : first + _EXAMPLES_A_CALL], prompt, wants_scores
            )
        return np.frombuffer(values, "float32").reshape(len(given), -1) if given else np.array([])


def _as_asked(
    rows: Any,
    is_one: bool,
    convert_to_numpy: bool = True,
    convert_to_tensor: bool = False,
    **options: Any,
) -> Any:
    for name, value in options.items():
        if name not in _UNNEEDED and value not in (None, _USUAL.get(name)):
            raise InputError(f"a bundle does not follow {name}={value!r:.60}; leave it out")
    if convert_to_tensor or not convert_to_numpy:
        import torch

        rows = torch.from_numpy(rows) if convert_to_tensor else list(torch.from_numpy(rows))
    return rows[0] if is_one else rows
