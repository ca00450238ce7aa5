"""Reads the rules by which a bundle tokenizes plain text without its graph."""

from __future__ import annotations

import json
import string
from typing import Any

from ..messages import Message

FILE = "word_pieces.json"


def rules_of(tokenizer: Any) -> Message | None:
    """None unless it is BERT's kind of tokenizer, and punctuation gives its added tokens away."""
    saved = json.loads(tokenizer.backend_tokenizer.to_str())
    model, normalizer = saved["model"], saved["normalizer"] or {}
    kinds = (normalizer.get("type"), (saved["pre_tokenizer"] or {}).get("type"), model["type"])
    if kinds != ("BertNormalizer", "BertPreTokenizer", "WordPiece"):
        return None
    marks = {
        next((letter for letter in token["content"] if letter in string.punctuation), "")
        for token in saved["added_tokens"]
    }
    if "" in marks or model["unk_token"] not in model["vocab"]:
        return None
    vocabulary = [""] * (max(model["vocab"].values()) + 1)
    for piece, token in model["vocab"].items():
        if piece.isascii():
            vocabulary[token] = piece
    return {
        "vocabulary": vocabulary,
        "prefix": model["continuing_subword_prefix"],
        "unknown": model["vocab"][model["unk_token"]],
        "longest_word": model["max_input_chars_per_word"],
        "lowers": normalizer["lowercase"],
        "marks": "".join(sorted(marks)),
    }
