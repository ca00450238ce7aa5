"""Turns the user's texts into tokens with the model's own tokenizer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from ..messages import Message, handles
from .requests import ModelRequest

_NEXT_STEP = "add the tokenizer's files, or leave out --inputs to use seeded tokens"


@dataclass(frozen=True)
class TokenizeRequest(ModelRequest):
    """The texts, none of which is padded or truncated."""

    texts: Sequence[str] = ()


@handles(TokenizeRequest)
def tokenize(request: TokenizeRequest) -> Message:
    tokenizer = request.source().tokenizer(_NEXT_STEP)
    tokens = tokenizer(request.texts, padding=False, truncation=False)["input_ids"]
    # Decoders often have no padding token. Any will do, since padding is masked.
    candidates = (tokenizer.pad_token_id, tokenizer.eos_token_id, 0)
    return {"tokens": tokens, "pad_token": next(token for token in candidates if token is not None)}
