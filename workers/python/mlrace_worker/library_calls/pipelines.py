"""transformers' pipelines."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Sequence

import numpy as np
import transformers

from .base import CallSettings, LibraryCall, RawExample, best_class, over_a_half
from .media import image_of, sound_of
from .without_pipelines import Generator, Reader


class _Pipeline(LibraryCall):
    task: str

    def __init__(self, folder: Path, trust_remote_code: bool, settings: CallSettings) -> None:
        self.name = f"transformers' {self.task} pipeline"
        self._settings = settings
        self._pipeline = transformers.pipeline(
            self.task,
            str(folder),
            device="cpu",
            dtype="float32",
            trust_remote_code=trust_remote_code,
        )
        self.network, self.tokenizer = self._pipeline.model, self._pipeline.tokenizer
        if self.tokenizer and settings.max_tokens:
            self.tokenizer.model_max_length = min(
                self.tokenizer.model_max_length, settings.max_tokens
            )

    def answer(self, examples: Sequence[RawExample], batch: int) -> list[dict[str, Any]]:
        can_pad = (
            self._settings.reads not in ("text", "pair") or self.tokenizer.pad_token_id is not None
        )
        inputs = [self._input(one) for one in examples]
        found = self._pipeline(inputs, batch_size=batch if can_pad else 1, **self._options())
        return [self._answer(*one) for one in zip(found, inputs)]

    def _input(self, example: RawExample) -> Any:
        if self._settings.reads == "image":
            return image_of(example)
        if self._settings.reads == "audio":
            return sound_of(example, self._pipeline.feature_extractor.sampling_rate)
        first, *second = example.texts
        return {"text": first, "text_pair": second[0]} if second else first

    def _options(self) -> dict[str, Any]:
        return {}

    def _answer(self, found: Any, given: Any) -> dict[str, Any]:
        raise NotImplementedError


class _Classes(_Pipeline):
    def _options(self) -> dict[str, Any]:
        needs_all = self._settings.answer in ("classes", "scores")
        return {"top_k": self.network.config.num_labels if needs_all else 2}

    def _answer(self, found: Any, given: Any) -> dict[str, Any]:
        kind = self._settings.answer
        if kind == "classes":
            return over_a_half("labels", found)
        if kind == "score":
            return {"score": found[0]["score"]}
        return {"labels": found} if kind == "scores" else best_class(found)


class TextClasses(_Classes):
    task = "text-classification"

    def _options(self) -> dict[str, Any]:
        return {**super()._options(), "truncation": True}


class ImageClasses(_Classes):
    task = "image-classification"


class SoundClasses(_Classes):
    task = "audio-classification"


class ZeroShot(_Classes):
    task = "zero-shot-image-classification"

    def _options(self) -> dict[str, Any]:
        return {"candidate_labels": list(self._settings.labels)}


class Tags(_Pipeline):
    task = "token-classification"

    def __init__(self, folder: Path, trust_remote_code: bool, settings: CallSettings) -> None:
        super().__init__(folder, trust_remote_code, settings)
        names = self.network.config.id2label  # The pipeline knows only the marks B and I.
        for number, name in names.items():
            names[number] = re.sub("^[SU]-", "B-", re.sub("^[EL]-", "I-", name))

    def _options(self) -> dict[str, Any]:
        return {"aggregation_strategy": "first", "stride": self.tokenizer.model_max_length // 4}

    def _answer(self, found: Any, given: Any) -> dict[str, Any]:
        if len(self.tokenizer(given, verbose=False)["input_ids"]) > self.tokenizer.model_max_length:
            # A window may start within a word, which a bundle gives whole.
            return {
                "entities": [{"label": one["entity_group"], "score": one["score"]} for one in found]
            }
        return {
            "entities": [
                {
                    "label": one["entity_group"],
                    "score": one["score"],
                    "text": given[one["start"] : one["end"]].strip(),
                }
                for one in found
            ]
        }


class Objects(_Pipeline):
    task = "object-detection"

    def _options(self) -> dict[str, Any]:
        self._pipeline._get_bounding_box = lambda box: box.tolist()  # It would cut them to pixels.
        return {"threshold": 0.4}

    def _answer(self, found: Any, given: Any) -> dict[str, Any]:
        return over_a_half("objects", found)


class TextFeatures(_Pipeline):
    task = "feature-extraction"

    def answer(self, examples: Sequence[RawExample], batch: int) -> list[dict[str, Any]]:
        return super().answer(examples, 1)  # It would give the padding's features too.

    def _options(self) -> dict[str, Any]:
        return {"truncation": True, "return_tensors": True}

    def _answer(self, found: Any, given: Any) -> dict[str, Any]:
        return {"embedding": found[0].mean(0).numpy()}


class ImageFeatures(_Pipeline):
    task = "image-feature-extraction"

    def _options(self) -> dict[str, Any]:
        return {"return_tensors": True}

    def _answer(self, found: Any, given: Any) -> dict[str, Any]:
        features = np.asarray(found[0])
        return {"embedding": features.mean((1, 2)) if features.ndim == 3 else features[0]}


class Speech(_Pipeline):
    task = "automatic-speech-recognition"

    def __init__(self, folder: Path, trust_remote_code: bool, settings: CallSettings) -> None:
        super().__init__(folder, trust_remote_code, settings)
        self.generates = settings.answer == "text"

    def _options(self) -> dict[str, Any]:
        if not self.generates:
            return {}
        seconds = getattr(self._pipeline.feature_extractor, "chunk_length", None)
        greedy = {"num_beams": 1, "do_sample": False}
        return {"chunk_length_s": seconds, "ignore_warning": True, "generate_kwargs": greedy}

    def _answer(self, found: Any, given: Any) -> dict[str, Any]:
        return {"text": found["text"].strip()}


def find(folder: Path, trust_remote_code: bool, settings: CallSettings) -> LibraryCall:
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=trust_remote_code)
    medium = "text" if settings.reads == "pair" else settings.reads
    classifiers = {"text": TextClasses, "image": ImageClasses, "audio": SoundClasses}
    is_zero_shot = hasattr(config, "text_config") and "For" not in (config.architectures or [""])[0]
    call: Any = {
        "entities": Tags,
        "span": Reader,
        "boxes": Objects,
        "ctc": Speech,
        "text": Speech if medium == "audio" else Generator,
        "embedding": TextFeatures if medium == "text" else ImageFeatures,
    }.get(settings.answer, ZeroShot if is_zero_shot and medium == "image" else classifiers[medium])
    found: LibraryCall = call(folder, trust_remote_code, settings)
    return found
