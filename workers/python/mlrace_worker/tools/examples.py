"""Turns the user's data into a model's inputs, and the tokens that it answers with into text."""

from __future__ import annotations

import functools
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from .. import sources
from ..data import retrieval
from ..data.encoder import Encoder
from ..data.search_encoder import SearchEncoder
from ..data.store import ExampleStore
from ..errors import InputError, UnsupportedError
from ..messages import Message, handles
from ..models.head import AnswerKind, Head
from .requests import ModelRequest

_SECONDS_A_REPLY = 1
_MOST_NAMED = 5  # Of the files that are skipped.


@dataclass(frozen=True)
class EncodeRequest(ModelRequest):
    """See `encode` in docs/protocol.md."""

    files: Sequence[str] = ()
    input_columns: Sequence[str] = ()
    label_column: str = ""
    limit: int | None = None
    seed: int = 0
    max_tokens: int | None = None
    output: str = ""
    keeps_raw: bool = False
    prompt_name: str = ""
    spare: int = 0
    for_training: bool = False


@dataclass(frozen=True)
class RecipeRequest(ModelRequest):
    """See `recipe` in docs/protocol.md."""

    labels: Sequence[str] = ()
    max_tokens: int | None = None
    prompt_name: str = ""


@dataclass(frozen=True)
class DecodeRequest(ModelRequest):
    """A list of tokens for each text."""

    tokens: Sequence[Sequence[int]] = ()


_under_way: dict[str, Iterator[Message]] = {}  # By the output folder.


@handles(EncodeRequest)
def encode(request: EncodeRequest) -> Message:
    """Works for a moment, so that mlrace can show progress. It asks again until all is `done`."""
    replies = _under_way.pop(request.output, None) or _encode_all(request)
    reply = next(replies)
    if not reply["done"]:
        _under_way[request.output] = replies
    return reply


@handles(DecodeRequest)
def decode(request: DecodeRequest) -> Message:
    to_text = _head_of(request.model_dir, request.trust_remote_code).decode
    if to_text is None:
        raise UnsupportedError("the model does not answer in tokens")
    return {"texts": [to_text(tokens) for tokens in request.tokens]}


@handles(RecipeRequest)
def recipe(request: RecipeRequest) -> Message:
    head = request.source().head()
    if head.take_labels:
        head.take_labels(request.labels)
    head.preprocessor.start(request.max_tokens, request.prompt_name)
    labels = head.token_texts() if head.token_texts else request.labels
    return {"recipe": {**head.preprocessor.recipe(), "labels": labels}}


@functools.lru_cache(maxsize=1)
def _head_of(model_dir: str, trust_remote_code: bool) -> Head:
    return sources.find(model_dir, trust_remote_code).head()


def _collection_in(
    files: Sequence[Path], head: Head, request: EncodeRequest
) -> retrieval.Collection | None:
    can_search = head.answer in (AnswerKind.EMBEDDING, AnswerKind.SCORE)
    if not can_search or request.input_columns or request.label_column:
        return None
    wanted = head.preprocessor.columns()
    ready_made = (next(iter(head.preprocessor.inputs())),)
    collection = retrieval.find(files, wanted._replace(inputs=[*wanted.inputs, ready_made]))
    if collection is None:
        return None
    head.preprocessor.start(request.max_tokens, request.prompt_name)
    return collection.sampled(request.limit, request.seed) if request.limit else collection


def _encode_all(request: EncodeRequest) -> Iterator[Message]:
    head = request.source().training_head() if request.for_training else request.source().head()
    files = [Path(file) for file in request.files]
    encoder: Encoder | SearchEncoder
    judgements = None
    if collection := _collection_in(files, head, request):
        encoder = SearchEncoder(head, collection)
        examples, judgements = encoder.examples(request.spare, request.seed), encoder.judgements()
    else:
        columns = (request.input_columns, request.label_column)
        encoder = Encoder(head, files, *columns, request.max_tokens, request.prompt_name)
        examples = encoder.examples(request.limit and request.limit + request.spare, request.seed)
    count = 0
    replied = time.monotonic()
    with ExampleStore(Path(request.output), request.keeps_raw) as store:
        for count, example in enumerate(examples, 1):
            store.add(example)
            if time.monotonic() - replied > _SECONDS_A_REPLY:
                yield {"done": False, "examples": count}
                replied = time.monotonic()
    if not count:
        raise InputError(f"{files[0]} holds no examples")
    skipped = [name for names in encoder.skipped.values() for name in names]
    yield {
        "done": True,
        "skipped": len(skipped),
        "first_skipped": [
            os.fsencode(name).decode(errors="replace") for name in skipped[:_MOST_NAMED]
        ],
        "examples": count,
        "labels": encoder.labels,
        "retrieval": judgements,
        "seconds_each": encoder.seconds_each(),
        "pad_values": head.preprocessor.pad_values(),
        "pads_left": head.preprocessor.pads_left,
        "special_tokens": list(head.special_tokens()),
    }
