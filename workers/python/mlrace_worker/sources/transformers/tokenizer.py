"""Loads a model's own tokenizer."""

from __future__ import annotations

from typing import Any

from transformers import AutoTokenizer

from ...errors import InputError, UnsupportedError, summarize
from ..base import Source
from .sentence_model import SentenceModel


def load_tokenizer(source: Source, next_step: str) -> Any:
    """`next_step` is what the user can do if there is none."""
    folder = source.path
    try:
        tokenizer = AutoTokenizer.from_pretrained(
            folder, trust_remote_code=source.trust_remote_code
        )
    except Exception as error:
        if "trust_remote_code" in str(error):
            message = "the tokenizer needs its own code; read it, then pass --trust-remote-code"
        elif isinstance(error, ImportError):
            message = f"its tokenizer needs a package that --pin can add: {summarize(error)}"
        else:
            message = f"the model has no tokenizer that loads; {next_step}"
        raise InputError(message) from error

    # Given no vocabulary, transformers 5 builds a tokenizer that knows only special tokens.
    vocabularies = set(tokenizer.vocab_files_names.values())
    has_vocabulary = any((folder / name).exists() for name in {*vocabularies, "tokenizer.json"})
    if vocabularies and not has_vocabulary:
        raise InputError(f"the model has no tokenizer; {next_step}")
    if SentenceModel(folder, source.config).lowers_case:
        _lower_case_first(tokenizer)
    return tokenizer


def _lower_case_first(tokenizer: Any) -> None:
    from tokenizers import normalizers

    if not tokenizer.is_fast:
        raise UnsupportedError(
            f"mlrace does not follow do_lower_case for a {type(tokenizer).__name__}"
        )
    backend = tokenizer.backend_tokenizer
    own = [backend.normalizer] if backend.normalizer else []
    backend.normalizer = normalizers.Sequence([normalizers.Lowercase(), *own])
