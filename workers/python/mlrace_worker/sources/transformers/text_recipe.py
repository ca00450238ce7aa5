"""What a bundle must know of a tokenizer besides the graph that is made of it."""

from __future__ import annotations

from typing import Any

from ...errors import UnsupportedError

_SPACE = r"\s\pZ"
_ALONE = r"\pP!-/:-@\[-`{-~\p{Han}"  # BERT's tokenizer makes a word of each of these.
# For RE2. Each matches a word with the space before it, as that pre-tokenizer cuts them.
_WORD_PATTERNS = {
    "BertPreTokenizer": rf"([{_SPACE}]*(?:[{_ALONE}]|[^{_SPACE}{_ALONE}]+))",
    "ByteLevel": rf"('(?:[stmd]|re|ve|ll)|[{_SPACE}]*(?:\pL+|\pN+|[^{_SPACE}\pL\pN]+))",
}
_BETWEEN_SPACES = rf"([{_SPACE}]*[^{_SPACE}]+)"


def pieces(tokenizer: Any, texts: int) -> list[dict[str, int]]:
    """The special tokens around one text or two, and the place of each text among them."""
    if not tokenizer.is_fast:
        raise UnsupportedError(f"a bundle cannot hold a {type(tokenizer).__name__}")
    tokens = tokenizer(*["a"] * texts, return_token_type_ids=True)
    found: list[dict[str, int]] = []
    for token, kind, text in zip(
        tokens["input_ids"], tokens["token_type_ids"], tokens.sequence_ids()
    ):
        piece = {"token": token, "type": kind} if text is None else {"text": text, "type": kind}
        if text is None or piece not in found:
            found.append(piece)
    return found


def word_pattern(tokenizer: Any) -> str:
    kind = type(tokenizer.backend_tokenizer.pre_tokenizer).__name__
    return _WORD_PATTERNS.get(kind, _BETWEEN_SPACES)


def ctc_vocabulary(tokenizer: Any) -> list[str]:
    """The text of each token. The padding token is CTC's blank."""
    texts = {tokenizer.pad_token: "", getattr(tokenizer, "word_delimiter_token", None): " "}
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    lowers = getattr(tokenizer, "do_lower_case", False)
    return [texts.get(token, token.lower() if lowers else token) for token in tokens]
