"""Makes the examples by which an embedder or a reranker is judged in retrieval."""

from __future__ import annotations

import dataclasses
import time
from typing import Any, Iterator, Sequence

import numpy as np

from ..models.head import AnswerKind, Head
from . import sampling
from .retrieval import Collection
from .store import Example

_PREVIEW = 200


class SearchEncoder:
    """An embedder gets the queries and then the documents. A reranker gets each query's pairs."""

    def __init__(self, head: Head, collection: Collection) -> None:
        self._head, self._collection = head, collection
        self._search = head.preprocessor.search_settings()
        self._is_embedder = head.answer is AnswerKind.EMBEDDING
        self._candidates = [] if self._is_embedder else list(collection.candidates())
        self._seconds, self._count = 0.0, 0
        self.labels: Sequence[str] = head.labels
        self.skipped: dict[Any, Sequence[str]] = {}

    def examples(self, spare: int, seed: int) -> Iterator[Example]:
        """They end with `spare` repeats, since none can be set apart to calibrate."""
        items = list(self._items())
        items += sampling.sample(items[:], len(items), spare, seed)
        inputs = self._head.preprocessor.inputs()
        for number, (place, texts, prompt) in enumerate(items, 1):
            began = time.perf_counter()
            encoded = self._head.preprocessor.encode_with_prompt(texts, prompt)
            self._seconds, self._count = self._seconds + time.perf_counter() - began, number
            arrays = {
                name: np.asarray(encoded.arrays[name], one.dtype) for name, one in inputs.items()
            }
            preview = " | ".join(text[:_PREVIEW] for text in texts)
            yield Example(
                place, preview, dataclasses.replace(encoded, arrays=arrays), None, (), number
            )

    def seconds_each(self) -> float:
        return self._seconds / self._count

    def judgements(self) -> dict[str, Any]:
        """See `retrieval` in docs/protocol.md."""
        queries, documents, grades = self._collection
        places = {name: len(queries) + index for index, name in enumerate(documents)}
        listed, first = [], 0
        for index, query in enumerate(queries):
            if self._is_embedder:
                span = {"first": len(queries), "count": len(documents)}
            else:
                places = {name: first + at for at, name in enumerate(self._candidates[index])}
                span = {"first": first, "count": len(places)}
                first += len(places)
            relevant = [
                {"example": places.get(name), "grade": grade}
                for name, grade in grades[query].items()
                if grade > 0
            ]
            listed.append({**span, "relevant": relevant})
        return {"queries": listed, "similarity": self._search.similarity}

    def _items(self) -> Iterator[tuple[str, list[str], str]]:
        queries, documents, _ = self._collection
        if not self._is_embedder:
            for (query, text), names in zip(queries.items(), self._candidates):
                for name in names:
                    yield (
                        f"query {query[:40]}",
                        [text, documents[name]],
                        self._search.default_prompt,
                    )
            return
        for name, text in queries.items():
            yield f"query {name[:40]}", [text], self._search.query_prompt
        for name, text in documents.items():
            yield f"document {name[:40]}", [text], self._search.document_prompt
