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
from ...data.preprocessor import SEQ, Encoded, ModelInput, Preprocessor, Search
from ...errors import InputError
from ...models.head import AnswerKind
from ..base import Source
from . import text_recipe
from .sentence_model import SentenceModel
from .sentence_modules import PROMPT_MASK
from .tokenizer import load_tokenizer

_NO_LIMIT = 10**6  # A tokenizer without a limit gives a huge one.
_DOCUMENT_PROMPTS = ("document", "passage", "corpus")
NULL_WORD = -2  # Of the token at which a model points if it has no answer.
_FILLINGS = {"input_ids": "tokens", "attention_mask": "ones"}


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
    longest_window = _NO_LIMIT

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
        self._sentences = SentenceModel(source.path, source.config)
        # XLNet sums a text up in its last position.
        self.pads_left = source.config.get("model_type") == "xlnet" and type(self) is Texts

    def inputs(self) -> dict[str, ModelInput]:
        return {
            name: ModelInput((SEQ,), (0,), _FILLINGS.get(name, "zeros")) for name in self._names
        }

    def columns(self) -> Wanted:
        pairs = [("text", "text_pair")] if self._takes_pairs else []
        return Wanted([*pairs, ("text",)], ("label", "labels"))

    def start(self, max_tokens: int | None, prompt_name: str = "") -> None:
        self._prompt = self._sentences.prompt(prompt_name)
        usual = self._sentences.max_tokens or self._tokenizer.loaded.model_max_length
        self._max_tokens = min(max_tokens or _NO_LIMIT, usual, self.longest_window)

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        if len(cells) > 1 and not self._takes_pairs:
            raise InputError("the model reads one text, not a pair; give one --text-column")
        return self.encode_with_prompt([*map(_text_of, cells)], self._prompt)

    def encode_with_prompt(self, texts: Sequence[str], prompt: str) -> Encoded:
        encoded = self._tokenize(prompt + texts[0], *texts[1:])[0]
        if prompt and PROMPT_MASK in self._names:
            own = self._tokenize(prompt)[0].arrays["input_ids"]
            count = len(own) - (own[-1] in self._tokenizer.loaded.all_special_ids)
            mask = encoded.arrays[PROMPT_MASK]
            mask[:count] = [1] * len(mask[:count])
        return dataclasses.replace(encoded, raw=list(texts), prompt=prompt)

    def search_settings(self) -> Search:
        prompts = self._sentences.prompts
        for_documents = next(
            (prompts[name] for name in _DOCUMENT_PROMPTS if name in prompts), self._prompt
        )
        return Search(
            self._prompt,
            prompts.get("query", self._prompt),
            for_documents,
            self._sentences.similarity,
        )

    def overlap(self) -> int | None:
        """How many tokens two windows of a long text share. None if such a text is cut."""
        return None

    def recipe(self) -> dict[str, Any]:
        tokenizer = self._tokenizer.loaded
        text_recipe.require_followed(tokenizer, self._source.path)
        rules = {
            "single": text_recipe.pieces(tokenizer, 1),
            "pair": text_recipe.pieces(tokenizer, 2) if self._takes_pairs else [],
            "max_tokens": self._max_tokens,
            "overlap": self.overlap(),
            "cuts_second": self.truncation == "only_second",
            "prompt": self._prompt,
            "prompts": self._sentences.prompts,
            "similarity": self._sentences.similarity,
            "word_pattern": self.word_pattern(),
            "pad_token": self.pad_values()["input_ids"],
            "pads_left": self.pads_left,
            "null_token": tokenizer.cls_token_id,
        }
        return {"reads": "text", "text": rules}

    def word_pattern(self) -> str:
        """For an answer that is made of the example's own words."""
        return ""

    def pad_values(self) -> dict[str, int]:
        """The model's own, since a decoder's head looks for it. Else any, as padding is masked."""
        tokenizer = self._tokenizer.loaded
        known = (self._source.config.get("pad_token_id"), tokenizer.pad_token_id, 0)
        return {"input_ids": next(token for token in known if token is not None and token >= 0)}

    def _tokenize(self, *texts: Any, **options: Any) -> tuple[Encoded, list[Any]]:
        """With the tokenizer's encoding of each window, if the text may have several."""
        tokenize = functools.partial(
            self._tokenizer.loaded,
            *texts,
            return_attention_mask=True,
            verbose=False,
            **options,
        )
        raw = [text if isinstance(text, str) else " ".join(text) for text in texts]
        cutting = {"truncation": self.truncation, "max_length": self._max_tokens}
        if (overlap := self.overlap()) is not None:
            if len(texts) == 2:
                overlap = min(overlap, self._room_after(texts[0]) - 1)
            tokens = tokenize(**cutting, stride=overlap, return_overflowing_tokens=True)
            first, *later = (
                self._inputs_among({name: rows[window] for name, rows in tokens.items()})
                for window in range(len(tokens["input_ids"]))
            )
            return Encoded(first, raw=raw, later=later), tokens.encodings
        tokens = tokenize()
        is_long = len(tokens["input_ids"]) > self._max_tokens
        if is_long:
            tokens = tokenize(**cutting)
        if not tokens["input_ids"]:
            raise ValueError("its text has no tokens")
        return Encoded(self._inputs_among(tokens), is_long, raw=raw), []

    def _inputs_among(self, tokens: Any) -> dict[str, Any]:
        """A model whose tokenizer gives no token types takes them to be 0."""
        return {name: tokens.get(name, [0] * len(tokens["input_ids"])) for name in self._names}

    def _room_after(self, question: str) -> int:
        tokenizer = self._tokenizer.loaded
        taken = len(tokenizer.tokenize(question)) + tokenizer.num_special_tokens_to_add(pair=True)
        if taken >= self._max_tokens:
            raise ValueError("its question leaves no room for the context")
        return int(self._max_tokens - taken)


class Words(Texts):
    """A text whose words each get a tag. With labels, there must be one for each word."""

    def columns(self) -> Wanted:
        return Wanted([("tokens",), ("text",)], ("label", "labels", "ner_tags", "tags"))

    def overlap(self) -> int:
        return self._max_tokens // 4

    def word_pattern(self) -> str:
        tokenizer = self._tokenizer.loaded
        return text_recipe.word_pattern(tokenizer) if _marks_subwords(tokenizer) else r"( *[^ ]+)"

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        if len(cells) > 1:
            raise InputError("the model reads one text, not a pair; give one --text-column")
        (cell,) = cells
        if not isinstance(cell, list) and not has_label:
            text = _text_of(cell)
            encoded = _with_words(*self._tokenize(text), text, sequence=0)
            return encoded if _marks_subwords(self._tokenizer.loaded) else _between_spaces(encoded)
        words = [str(word) for word in cell] if isinstance(cell, list) else _text_of(cell).split()
        encoded, windows = self._tokenize(words, is_split_into_words=True)
        encoded.words = [f" {word}" for word in words]
        encoded.word_of_token = [
            -1 if word is None else word for one in windows for word in one.word_ids
        ]
        return encoded


class Questions(Texts):
    """A question, and the context that holds its answer."""

    truncation = "only_second"
    longest_window = 384  # This and the overlap are those of transformers' pipeline.

    def columns(self) -> Wanted:
        return Wanted([("question", "context")], ("label", "answers", "answer"))

    def overlap(self) -> int:
        return min(self._max_tokens // 2, 128)

    def word_pattern(self) -> str:
        return text_recipe.word_pattern(self._tokenizer.loaded)

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        if len(cells) != 2:
            raise InputError("the model reads two texts; give --text-column QUESTION,CONTEXT")
        question, context = map(_text_of, cells)
        encoded, windows = self._tokenize(question, context)
        encoded = _with_words(encoded, windows, context, sequence=1)
        tokens = (token for window in windows for token in window.ids)
        null_token = self._tokenizer.loaded.cls_token_id
        encoded.word_of_token = [
            NULL_WORD if token == null_token and word < 0 else word
            for token, word in zip(tokens, encoded.word_of_token)
        ]
        return encoded


def _text_of(cell: Any) -> str:
    if not isinstance(cell, (str, int, float)):
        raise ValueError(f"it holds a {type(cell).__name__}, not a text")
    return re.sub("[\ud800-\udfff]", "\ufffd", str(cell))  # JSON can spell half of a character.


def _marks_subwords(tokenizer: Any) -> bool:
    """If it does not, transformers' pipeline takes all between two spaces for one word."""
    return bool(getattr(tokenizer.backend_tokenizer.model, "continuing_subword_prefix", None))


def _between_spaces(encoded: Encoded) -> Encoded:
    words: list[str] = []
    numbers = []
    for word in encoded.words:
        if not words or (word.startswith(" ") and words[-1].strip(" ")):
            words.append("")
        words[-1] += word
        numbers.append(len(words) - 1)
    encoded.words = words
    encoded.word_of_token = [word if word < 0 else numbers[word] for word in encoded.word_of_token]
    return encoded


def _with_words(encoded: Encoded, windows: Sequence[Any], text: str, sequence: int) -> Encoded:
    """Cuts `text`, the first or second of a pair, into the tokenizer's words."""
    encoded.word_of_token = [
        word if own == sequence else -1
        for window in windows
        for own, word in zip(window.sequence_ids, window.word_ids)
    ]
    ends = [0] * (max(encoded.word_of_token, default=-1) + 1)
    offsets = (offset for window in windows for offset in window.offsets)
    spans = [one for one in zip(encoded.word_of_token, offsets) if one[0] >= 0]
    starts = {len(text), *(start for _, (start, _) in spans)}
    for word, (_, end) in spans:
        while end not in starts and unicodedata.category(text[end]) == "Mn":
            end += 1  # An accent that the tokenizer has stripped is still part of its word.
        ends[word] = max(ends[word], end)
    ends = list(itertools.accumulate(ends, max))  # A word may have no token.
    encoded.words = [text[start:end] for start, end in zip([0, *ends], ends)]
    return encoded
