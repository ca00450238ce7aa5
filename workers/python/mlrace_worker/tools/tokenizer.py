"""Turns texts into tokens and back, with the model's own tokenizer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

from .. import data
from ..data import columns, sampling
from ..errors import InputError
from ..messages import Message, handles
from . import chat
from .requests import ModelRequest

_NEXT_STEP = "add the tokenizer's files, or leave out --inputs to use seeded tokens"
_ADD_FILES = "add the tokenizer's files"
# No tokenizer packs more of an ordinary text into a token, so the rest need not be read.
_MOST_CHARACTERS_A_TOKEN = 16
_MOST_PROMPTS = 10_000
_MOST_CHARACTERS_OF_PROMPTS = 1_000_000  # So that they fit in one message, however they are spelt.


@dataclass(frozen=True)
class TokenizeRequest(ModelRequest):
    """The texts, none of which is padded or truncated."""

    texts: Sequence[str] = ()
    is_framed: bool = False  # Whether mlrace puts the special tokens around each itself.


@dataclass(frozen=True)
class ReadTextRequest(ModelRequest):
    """See `read_text` in docs/protocol.md."""

    files: Sequence[str] = ()
    input_columns: Sequence[str] = ()
    limit: int | None = None
    seed: int = 0
    most_tokens: int = 0


@dataclass(frozen=True)
class DetokenizeRequest(ModelRequest):
    """The end of a prompt, and then its continuations."""

    tokens: Sequence[Sequence[int]] = ()


@dataclass(frozen=True)
class SaveTokenizerRequest(ModelRequest):
    """The folder to save it in."""

    output: str = ""


@handles(SaveTokenizerRequest)
def save_tokenizer(request: SaveTokenizerRequest) -> Message:
    try:
        tokenizer = request.source().tokenizer(_ADD_FILES)
    except InputError:  # A backbone's bundle does without.
        return {}
    tokenizer.save_pretrained(request.output)
    return {}


@handles(TokenizeRequest)
def tokenize(request: TokenizeRequest) -> Message:
    tokenizer = request.source().tokenizer(_NEXT_STEP)
    tokens = tokenizer(
        request.texts, padding=False, truncation=False, add_special_tokens=not request.is_framed
    )["input_ids"]
    # Decoders often have no padding token. Any will do, since padding is masked.
    candidates = (tokenizer.pad_token_id, tokenizer.eos_token_id, 0)
    return {"tokens": tokens, "pad_token": next(token for token in candidates if token is not None)}


@handles(ReadTextRequest)
def read_text(request: ReadTextRequest) -> Message:
    tokenizer = request.source().tokenizer(_ADD_FILES)
    texts: list[str] = []
    room = _MOST_CHARACTERS_A_TOKEN * request.most_tokens
    for text in _sample(request, request.limit) if request.limit else _texts_in(request):
        texts.append(text[:room])
        if (room := room - len(text) - 1) <= 0:
            break

    def plain(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False))

    frame = chat.frame(tokenizer)
    return {
        "tokens": plain("\n".join(texts))[: request.most_tokens],
        "start": chat.start_tokens(tokenizer),
        "chat": frame and {"before": plain(frame.before), "after": plain(frame.after)},
    }


@handles(ReadTextRequest)
def read_prompts(request: ReadTextRequest) -> Message:
    count = characters = 0
    for text in _texts_in(request):
        count, characters = count + 1, characters + len(text)
    wanted = min(count, request.limit or count)
    fitting = max(1, _MOST_CHARACTERS_OF_PROMPTS * count // max(characters, 1))
    size = min(wanted, fitting, _MOST_PROMPTS)
    texts: list[str] = []
    room = _MOST_CHARACTERS_OF_PROMPTS
    for text in sampling.sample(_texts_in(request), count, size, request.seed):
        if len(text) <= room:
            texts.append(text)
            room -= len(text)
    if count and not texts:
        raise InputError(
            f"a prompt has over {_MOST_CHARACTERS_OF_PROMPTS:,} characters; shorten it"
        )
    return {"texts": texts, "is_cut_short": len(texts) < wanted}


@handles(TokenizeRequest)
def count_tokens(request: TokenizeRequest) -> Message:
    tokens = request.source().tokenizer(_ADD_FILES)(
        request.texts, add_special_tokens=False, truncation=False
    )
    return {"counts": [len(one) for one in tokens["input_ids"]]}


@handles(DetokenizeRequest)
def detokenize(request: DetokenizeRequest) -> Message:
    """A token's text may depend on those before it, as its leading space does."""
    tokenizer = request.source().tokenizer(_ADD_FILES)
    prompt, *continuations = request.tokens

    def text_of(tokens: Sequence[int]) -> str:
        known = [token for token in tokens if 0 <= token < len(tokenizer)]
        return str(tokenizer.decode(known, clean_up_tokenization_spaces=False))

    start = text_of(prompt)
    return {"texts": [start, *(text_of([*prompt, *one])[len(start) :] for one in continuations)]}


def _sample(request: ReadTextRequest, size: int) -> Iterator[str]:
    count = sum(1 for _ in _texts_in(request))
    return sampling.sample(_texts_in(request), count, size, request.seed)


def _texts_in(request: ReadTextRequest) -> Iterator[str]:
    wanted = columns.Wanted([request.input_columns or ["text"]], labels=())
    for path in map(Path, request.files):
        if path.is_dir():
            raise InputError(f"{path} is a folder; give a file of texts")
        table = data.read_file(path, wanted)
        chosen = columns.choose(path, table.columns, wanted).inputs
        for row, column in ((row, column) for row in table.rows for column in chosen):
            yield from _text_in(row.cells.get(column), f"{row.place} of {path}")


def _text_in(cell: Any, place: str) -> Iterator[str]:
    """An empty cell has none."""
    if isinstance(cell, (list, dict, bytes)):
        raise InputError(f"{place} holds no plain text; choose another column with --text-column")
    if cell is not None and (text := str(cell).replace("\r\n", "\n").strip()):
        yield text
