"""Asks a model's own library for the answers that a bundle must give, and times it."""

from __future__ import annotations

import functools
import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np
import torch

from .. import sources, tensors
from ..arrays import to_tensor
from ..library_calls import hard_examples
from ..library_calls.base import CallSettings, LibraryCall, RawExample
from ..messages import Message, handles
from .requests import ModelRequest

_SECONDS_OF_EXAMPLES = 10


@dataclass(frozen=True)
class LibraryRequest(ModelRequest):
    """See `ask_library` and `time_library` in docs/protocol.md."""

    reads: str = ""
    answer: str = ""
    labels: Sequence[str] = ()
    max_tokens: int | None = None
    prompt_name: str = ""
    examples: Sequence[Mapping[str, Any]] = ()
    hard_texts: Sequence[str] = ()
    output: str = ""
    batch: int = 1
    threads: int = 1

    def call(self) -> LibraryCall | None:
        return _load(self.model_dir, self.trust_remote_code, self.settings())

    def settings(self) -> CallSettings:
        return CallSettings(
            self.reads, self.answer, tuple(self.labels), self.max_tokens, self.prompt_name
        )

    def raw_examples(self) -> list[RawExample]:
        def arrays_of(one: Mapping[str, Any]) -> dict[str, Any]:
            stored = tensors.to_arrays(tensors.read(one["arrays"])) if one["arrays"] else {}
            return {name: stored[name] for name in one["array_names"]}

        return [
            RawExample(one["name"], one["texts"], arrays_of(one), one["prompt"])
            for one in self.examples
        ]


@handles(LibraryRequest)
def ask_library(request: LibraryRequest) -> Message:
    call, folder = request.call(), Path(request.output)
    if call is None:
        return {}
    cases: list[Message] = []
    began = time.monotonic()
    for example in request.raw_examples() or call.own_examples(folder):
        cases.append(_case(call, example, folder / f"case-{len(cases)}"))
        if len(cases) >= request.batch and time.monotonic() - began > _SECONDS_OF_EXAMPLES:
            break
    for example in _hard_examples(call, request):
        cases.append(_case(call, example, folder / f"case-{len(cases)}"))
    return {"library": call.name, "cases": cases}


@handles(LibraryRequest)
def time_library(request: LibraryRequest) -> Message:
    call, examples = request.call(), request.raw_examples()
    assert call is not None
    torch.set_num_threads(request.threads)
    calls = [examples] if request.batch > 1 else [[one] for one in examples]
    with torch.inference_mode():
        began = time.perf_counter()
        for some in calls:
            call.answer(some, request.batch)
        return {"seconds": time.perf_counter() - began}


@functools.lru_cache(maxsize=1)
def _load(model_dir: str, trust_remote_code: bool, settings: CallSettings) -> LibraryCall | None:
    return sources.find(model_dir, trust_remote_code).library_call(settings)


def _hard_examples(call: LibraryCall, request: LibraryRequest) -> list[RawExample]:
    if request.reads in ("text", "pair"):
        return hard_examples.texts(request.hard_texts, call.tokenizer, request.settings())
    if request.reads == "arrays":
        return []
    make = hard_examples.images if request.reads == "image" else hard_examples.sounds
    return make(Path(request.output), request.settings())


def _case(call: LibraryCall, example: RawExample, stem: Path) -> Message:
    def saved(arrays: Mapping[str, Any], part: object) -> str:
        path = f"{stem}-{part}.safetensors"
        tensors.write(path, {name: to_tensor(array) for name, array in arrays.items()})
        return path

    with call.recording() as windows, torch.inference_mode():
        (answer,) = call.answer([example], 1)
    plain = json.loads(json.dumps(answer, default=lambda value: np.asarray(value).tolist()))
    return {
        "name": example.name,
        "texts": example.texts,
        "arrays": saved(example.arrays, "given") if example.arrays else None,
        "array_names": list(example.arrays),
        "prompt": example.prompt,
        "is_hard": example.is_hard,
        "answer": plain if example.has_firm_answer else {},
        "windows": [saved(window, index) for index, window in enumerate(windows)],
    }
