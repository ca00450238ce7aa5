"""What stands around a text in a language model's prompt."""

from __future__ import annotations

from typing import Any, NamedTuple

_MESSAGE = "MLRACEMESSAGE"
_DATE_MARK = "\x1e"


class Frame(NamedTuple):
    """A chat template's text around one message of the user's, up to the start of the reply."""

    before: str
    after: str
    trims: bool = False  # Whether it drops the spaces around the message.


def frame(tokenizer: Any, marks_dates: bool = False) -> Frame | None:
    """With `marks_dates`, each date is left as its format between two marks, for a bundle."""
    if not getattr(tokenizer, "chat_template", None):
        return None
    messages = [{"role": "user", "content": f"\t{_MESSAGE}\t"}]
    clock = {"strftime_now": lambda form: f"{_DATE_MARK}{form}{_DATE_MARK}"} if marks_dates else {}
    text = tokenizer.apply_chat_template(
        messages, tokenize=False, add_generation_prompt=True, **clock
    )
    trims = f"\t{_MESSAGE}\t" not in text
    parts = text.split(_MESSAGE if trims else f"\t{_MESSAGE}\t")
    return Frame(parts[0], parts[1], trims) if len(parts) == 2 else None


def start_tokens(tokenizer: Any) -> list[int]:
    """The special tokens that the tokenizer puts before a plain text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    mask = encoded["special_tokens_mask"]
    return list(encoded["input_ids"][: mask.index(0) if 0 in mask else 0])


def tokens(tokenizer: Any, message: str) -> list[int]:
    """Of a chat's one message, up to the start of the reply."""
    messages = [{"role": "user", "content": message}]
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    return list(tokenizer.encode(text, add_special_tokens=False))


def markers(tokenizer: Any) -> dict[str, int]:
    """The tokens that give a chat its structure. Not every template marks its own as special."""
    template = str(tokenizer.chat_template)
    return {
        token.content: number
        for number, token in tokenizer.added_tokens_decoder.items()
        if token.special or (len(token.content.strip()) > 2 and token.content in template)
    }
