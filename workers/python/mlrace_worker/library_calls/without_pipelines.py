"""The heads whose pipelines transformers 5 has dropped, through its tokenizers and models."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import torch
import transformers

from .base import NEAR, CallSettings, LibraryCall, RawExample
from .media import image_of


class Reader(LibraryCall):
    """It has the defaults of the question-answering pipeline in transformers 4.57."""

    name = "transformers' tokenizer and model"

    def __init__(self, folder: Path, trust_remote_code: bool, settings: CallSettings) -> None:
        trust = {"trust_remote_code": trust_remote_code}
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **trust)
        self.network = transformers.AutoModelForQuestionAnswering.from_pretrained(
            folder, dtype="float32", **trust
        )
        self._window = min(384, self.tokenizer.model_max_length, settings.max_tokens or 384)

    def answer(self, examples: Sequence[RawExample], batch: int) -> list[dict[str, Any]]:
        return [self._answer(*example.texts) for example in examples]

    def _answer(self, question: str, context: str) -> dict[str, Any]:
        asked = len(self.tokenizer.tokenize(question)) + self.tokenizer.num_special_tokens_to_add(
            True
        )
        windows = self.tokenizer(
            question,
            context,
            truncation="only_second",
            max_length=self._window,
            stride=min(128, self._window // 2, self._window - asked - 1),
            return_overflowing_tokens=True,
        )
        names = [name for name in self.tokenizer.model_input_names if name in windows]
        found: dict[str, dict[str, Any]] = {}
        for index, window in enumerate(windows.encodings):
            logits = self.network(**{name: torch.tensor([windows[name][index]]) for name in names})
            for first, last, score in self._spans(window, logits):
                start = window.word_to_chars(window.token_to_word(first), 1)[0]
                text = context[
                    start : window.word_to_chars(window.token_to_word(last), 1)[1]
                ].strip()
                found.setdefault(text.lower(), {"text": text, "score": 0})["score"] += score
        ranked = sorted(found.values(), key=lambda one: -one["score"])
        is_near = len(ranked) > 1 and ranked[1]["score"] > (1 - NEAR) * ranked[0]["score"]
        return {"score": ranked[0]["score"]} if is_near else next(iter(ranked), {"text": ""})

    def _spans(self, window: Any, logits: Any) -> list[tuple[int, int, float]]:
        """The 12 likeliest of at most 15 tokens. The token for no answer takes its share first."""
        in_context = torch.tensor([sequence == 1 for sequence in window.sequence_ids])
        counts = in_context | torch.tensor(
            [one == self.tokenizer.cls_token_id for one in window.ids]
        )
        start, end = (
            one[0].masked_fill(~counts, -torch.inf).softmax(0) * in_context
            for one in (logits.start_logits, logits.end_logits)
        )
        pairs = torch.outer(start, end).triu().tril(14).flatten().nan_to_num()
        scores, places = pairs.topk(min(12, len(pairs)))
        return [
            (*divmod(at, len(start)), score)
            for at, score in zip(places.tolist(), scores.tolist())
            if score > 0
        ]


class Generator(LibraryCall):
    """Text to text, or an image to text."""

    name, generates = "transformers' generate", True

    def __init__(self, folder: Path, trust_remote_code: bool, settings: CallSettings) -> None:
        trust = {"trust_remote_code": trust_remote_code}
        self._spelling = transformers.AutoTokenizer.from_pretrained(folder, **trust)
        if settings.reads == "image":
            self._processor = transformers.AutoImageProcessor.from_pretrained(folder, **trust)
            auto_class = transformers.AutoModelForImageTextToText
        else:
            self.tokenizer, auto_class = self._spelling, transformers.AutoModelForSeq2SeqLM
            limit = self.tokenizer.model_max_length
            self.tokenizer.model_max_length = min(limit, settings.max_tokens or limit)
        self.network = auto_class.from_pretrained(folder, dtype="float32", **trust)
        saved = self.network.generation_config
        stated = saved.max_length - 1 if saved.max_length not in (None, 20) else 256
        self._new_tokens = saved.max_new_tokens or min(stated, 256)

    def answer(self, examples: Sequence[RawExample], batch: int) -> list[dict[str, Any]]:
        answers = []
        for first in range(0, len(examples), batch):
            some = examples[first : first + batch]
            if self.tokenizer:
                texts = [one.texts[0] for one in some]
                inputs = self.tokenizer(
                    texts,
                    padding=True,
                    truncation=True,
                    return_token_type_ids=False,
                    return_tensors="pt",
                )
            else:
                inputs = self._processor(images=[*map(image_of, some)], return_tensors="pt")
            most = self._new_tokens if some[0].has_firm_answer else 1
            tokens = self.network.generate(**inputs, do_sample=False, max_new_tokens=most)
            texts = self._spelling.batch_decode(tokens, skip_special_tokens=True)
            answers += [{"text": text.strip()} for text in texts]
        return answers
