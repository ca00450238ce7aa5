"""Turns the user's texts into tokens with the model's own tokenizer."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from transformers import AutoTokenizer

from ..errors import InputError
from ..messages import Message, handles
from .requests import ModelRequest

_NEXT_STEP = "add the tokenizer's files, or leave out --inputs to use seeded tokens"


@dataclass(frozen=True)
class TokenizeRequest(ModelRequest):
    """The texts, none of which is padded or truncated."""

    texts: Sequence[str] = ()


@handles(TokenizeRequest)
def tokenize(request: TokenizeRequest) -> Message:
    folder = Path(request.model_dir)
    try:
        tokenizer = AutoTokenizer.from_pretrained(
            folder, trust_remote_code=request.trust_remote_code
        )
    except Exception as error:
        if "trust_remote_code" in str(error):
            message = "the tokenizer needs its own code; read it, then pass --trust-remote-code"
        else:
            message = f"the model has no tokenizer that loads; {_NEXT_STEP}"
        raise InputError(message) from error

    # Given no vocabulary, transformers 5 builds a tokenizer that knows only special tokens.
    vocabularies = set(tokenizer.vocab_files_names.values())
    has_vocabulary = any((folder / name).exists() for name in {*vocabularies, "tokenizer.json"})
    if vocabularies and not has_vocabulary:
        raise InputError(f"the model has no tokenizer; {_NEXT_STEP}")

    tokens = tokenizer(request.texts, padding=False, truncation=False)["input_ids"]
    # Decoders often have no padding token. Any will do, since padding is masked.
    candidates = (tokenizer.pad_token_id, tokenizer.eos_token_id, 0)
    return {"tokens": tokens, "pad_token": next(token for token in candidates if token is not None)}
