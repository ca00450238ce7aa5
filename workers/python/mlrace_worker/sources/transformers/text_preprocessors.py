"""Texts, pairs, words to tag and questions, through the model's own tokenizer."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import re
import unicodedata
from pathlib import Path
from typing import Any, Sequence

from ...data.columns import Wanted
from ...data.preprocessor import SEQ, Encoded, ModelInput, Preprocessor
from ...errors import InputError, UnsupportedError
from ...models.head import AnswerKind
from ..base import Source
from . import text_recipe
from .pooling import settings_in
from .tokenizer import load_tokenizer

_NO_LIMIT = 10**6  # A tokenizer without a limit gives a huge one.
_FILLINGS = {"input_ids": "tokens", "attention_mask": "ones", "token_type_ids": "zeros"}


class Tokenizer:
    """Loads the model's tokenizer when it is first needed, which it is not for made-up inputs."""

    def __init__(self, source: Source) -> None:
        self._source = source

    @functools.cached_property
    def loaded(self) -> Any:
        return load_tokenizer(self._source, "add the tokenizer's files to the model")


class Texts(Preprocessor):
    """One text, or a pair of them."""

    truncation = "longest_first"
    answers_in_words = False

    def __init__(
        self, source: Source, tokenizer: Tokenizer, answer: AnswerKind, side_inputs: Sequence[str]
    ) -> None:
        self._source = source
        self._tokenizer = tokenizer
        self._names = ["input_ids", *side_inputs]
        self._takes_pairs = answer not in (
            AnswerKind.EMBEDDING,
            AnswerKind.ENTITIES,
            AnswerKind.TEXT,
        )
        self._max_tokens = _NO_LIMIT
        self._prompt = ""
        self._lowers = False
        # XLNet sums a text up in its last position.
        self.pads_left = source.config.get("model_type") == "xlnet" and type(self) is Texts

    def inputs(self) -> dict[str, ModelInput]:
        return {name: ModelInput((SEQ,), (0,), _FILLINGS[name]) for name in self._names}

    def columns(self) -> Wanted:
        pairs = [("text", "text_pair")] if self._takes_pairs else []
        return Wanted([*pairs, ("text",)], ("label", "labels"))

    def start(self, max_tokens: int | None) -> None:
        own = settings_in(self._source.path, "sentence_bert_config.json")
        prompts = settings_in(self._source.path, "config_sentence_transformers.json")
        self._prompt = prompts.get("prompts", {}).get(prompts.get("default_prompt_name"), "")
        self._lowers = own.get("do_lower_case", False)
        usual = own.get("max_seq_length") or self._tokenizer.loaded.model_max_length
        self._max_tokens = min(max_tokens or _NO_LIMIT, usual)

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        if len(cells) > 1 and not self._takes_pairs:
            raise InputError("the model reads one text, not a pair; give one --text-column")
        first, *second = (
            _text_of(cell).lower() if self._lowers else _text_of(cell) for cell in cells
        )
        encoded = self._tokenize(self._prompt + first, *second)[0]
        return dataclasses.replace(encoded, raw=[*map(_text_of, cells)])

    def recipe(self) -> dict[str, Any]:
        tokenizer = self._tokenizer.loaded
        if self._lowers and tokenizer("A")["input_ids"] != tokenizer("a")["input_ids"]:
            raise UnsupportedError("a bundle cannot lower the case of a text for its tokenizer")
        rules = {
            "single": text_recipe.pieces(tokenizer, 1),
            "pair": text_recipe.pieces(tokenizer, 2) if self._takes_pairs else [],
            "max_tokens": self._max_tokens,
            "cuts_second": self.truncation == "only_second",
            "prompt": self._prompt,
            "word_pattern": text_recipe.word_pattern(tokenizer) if self.answers_in_words else "",
            "pad_token": self.pad_values()["input_ids"],
            "pads_left": self.pads_left,
        }
        return {"reads": "text", "text": rules}

    def pad_values(self) -> dict[str, int]:
        """The model's own, since a decoder's head looks for it. Else any, as padding is masked."""
        tokenizer = self._tokenizer.loaded
        known = (self._source.config.get("pad_token_id"), tokenizer.pad_token_id, 0)
        return {"input_ids": next(token for token in known if token is not None and token >= 0)}

    def _tokenize(self, *texts: Any, **options: Any) -> tuple[Encoded, Any]:
        tokenize = functools.partial(
            self._tokenizer.loaded,
            *texts,
            return_attention_mask=True,
            return_token_type_ids=True,
            verbose=False,
            **options,
        )
        tokens = tokenize()
        is_long = len(tokens["input_ids"]) > self._max_tokens
        if is_long:
            tokens = tokenize(truncation=self.truncation, max_length=self._max_tokens)
        if not tokens["input_ids"]:
            raise ValueError("its text has no tokens")
        raw = [text if isinstance(text, str) else " ".join(text) for text in texts]
        return Encoded({name: tokens[name] for name in self._names}, is_long, raw=raw), tokens


class Words(Texts):
    """A text whose words each get a tag. With labels, there must be one for each word."""

    answers_in_words = True

    def columns(self) -> Wanted:
        return Wanted([("tokens",), ("text",)], ("label", "labels", "ner_tags", "tags"))

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        if len(cells) > 1:
            raise InputError("the model reads one text, not a pair; give one --text-column")
        (cell,) = cells
        if not isinstance(cell, list) and not has_label:
            return _with_words(*self._tokenize(_text_of(cell)), _text_of(cell), sequence=0)
        words = [str(word) for word in cell] if isinstance(cell, list) else _text_of(cell).split()
        encoded, tokens = self._tokenize(words, is_split_into_words=True)
        encoded.words = [f" {word}" for word in words]
        encoded.word_of_token = [-1 if word is None else word for word in tokens.word_ids()]
        return encoded


class Questions(Texts):
    """A question, and the context that holds its answer."""

    truncation = "only_second"
    answers_in_words = True

    def columns(self) -> Wanted:
        return Wanted([("question", "context")], ("label", "answers", "answer"))

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        if len(cells) != 2:
            raise InputError("the model reads two texts; give --text-column QUESTION,CONTEXT")
        question, context = map(_text_of, cells)
        return _with_words(*self._tokenize(question, context), context, sequence=1)


def _text_of(cell: Any) -> str:
    if not isinstance(cell, (str, int, float)):
        raise ValueError(f"it holds a {type(cell).__name__}, not a text")
    return re.sub("[\ud800-\udfff]", "\ufffd", str(cell))  # JSON can spell half of a character.


def _with_words(encoded: Encoded, tokens: Any, text: str, sequence: int) -> Encoded:
    """Cuts `text`, the first or second of a pair, into the tokenizer's words."""
    encoded.word_of_token = [
        word if own == sequence else -1
        for own, word in zip(tokens.sequence_ids(), tokens.word_ids())
    ]
    ends = [0] * (max(encoded.word_of_token) + 1)
    spans = [one for one in zip(encoded.word_of_token, tokens.encodings[0].offsets) if one[0] >= 0]
    starts = {len(text), *(start for _, (start, _) in spans)}
    for word, (_, end) in spans:
        while end not in starts and unicodedata.category(text[end]) == "Mn":
            end += 1  # An accent that the tokenizer has stripped is still part of its word.
        ends[word] = end
    ends = list(itertools.accumulate(ends, max))  # A word may have no token.
    encoded.words = [text[start:end] for start, end in zip([0, *ends], ends)]
    return encoded
