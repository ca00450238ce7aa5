"""A tokenizer as the `tokenizers` library describes one, which is what a bundle can hold."""

from __future__ import annotations

import re
from typing import Any

from ..errors import UnsupportedError


def as_fast(tokenizer: Any) -> Any:
    if tokenizer.is_fast:
        return tokenizer
    if type(tokenizer).__name__ == "EsmTokenizer":
        return _of_proteins(tokenizer)
    raise UnsupportedError(f"a bundle cannot hold a {type(tokenizer).__name__}")


def _of_proteins(own: Any) -> Any:
    """Each token of the vocabulary is cut out, and what lies between two is unknown."""
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    vocabulary = own.get_vocab()
    twin = Tokenizer(models.WordLevel(vocabulary, own.unk_token))
    known = "|".join(map(re.escape, sorted(vocabulary, key=len, reverse=True)))
    twin.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(r"[\s\p{Z}]+"), "removed"),
            pre_tokenizers.Split(Regex(known), "isolated"),
        ]
    )
    start, end = own.cls_token, own.eos_token
    twin.post_processor = processors.TemplateProcessing(
        f"{start} $A {end}",
        f"{start} $A {end} $B {end}",
        [(one, vocabulary[one]) for one in (start, end)],
    )
    return PreTrainedTokenizerFast(tokenizer_object=twin, **own.special_tokens_map)
