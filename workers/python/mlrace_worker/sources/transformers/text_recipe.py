"""What a bundle must know of a tokenizer besides the graph that is made of it."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any

from ...saved.fast_tokenizer import as_fast
from ...saved.settings import require_known, settings_in

_SPACE = r"\s\pZ"
_ALONE = r"\pP!-/:-@\[-`{-~\p{Han}"  # BERT's tokenizer makes a word of each of these.
# For RE2. Each matches a word with the space before it, as that pre-tokenizer cuts them.
_WORD_PATTERNS = {
    "BertPreTokenizer": rf"([{_SPACE}]*(?:[{_ALONE}]|[^{_SPACE}{_ALONE}]+))",
    "ByteLevel": rf"('(?:[stmd]|re|ve|ll)|[{_SPACE}]*(?:\pL+|\pN+|[^{_SPACE}\pL\pN]+))",
}
_BETWEEN_SPACES = rf"([{_SPACE}]*[^{_SPACE}]+)"
# Besides a class's own, which go into the tokenizer that is converted: those that do likewise, and
# those that say nothing about one text's tokens.
_KNOWN_KEYS = (
    *("added_tokens_decoder", "add_prefix_space", "add_bos_token", "add_eos_token", "legacy"),
    *("do_lower_case", "do_basic_tokenize", "never_split", "strip_accents", "trim_offsets"),
    *("tokenize_chinese_chars", "keep_accents", "remove_space", "sp_model_kwargs", "errors"),
    *("extra_ids", "from_slow", "use_fast", "backend", "tokenizer_class", "processor_class"),
    *("auto_map", "name_or_path", "is_local", "local_files_only", "model_input_names"),
    *("model_max_length", "max_len", "max_length", "stride", "truncation_strategy", "truncation"),
    *("padding", "padding_side", "pad_to_multiple_of", "pad_token_type_id", "vocab_type"),
    *("chat_template", "use_default_system_prompt", "clean_up_tokenization_spaces"),
    *("spaces_between_special_tokens", "return_attention_mask", "do_subword_tokenize"),
    *("special_tokens_pattern", "token_type_ids_pattern", "token_type_ids_include_special_tokens"),
    "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output",
)


def require_followed(tokenizer: Any, folder: Path) -> None:
    as_fast(tokenizer)
    file = "tokenizer_config.json"
    saved = settings_in(folder, file)
    names_things = [key for key in saved if key.endswith(("_token", "_tokens", "_file"))]
    known = {*_KNOWN_KEYS, *names_things, *inspect.signature(type(tokenizer).__init__).parameters}
    require_known(file, saved, known - {"split_special_tokens"}, {"truncation_side": "right"})


def pieces(tokenizer: Any, texts: int) -> list[dict[str, int]]:
    """The special tokens around one text or two, and the place of each text among them."""
    tokens = as_fast(tokenizer)(*["a"] * texts)
    kinds = tokens.get("token_type_ids", [0] * len(tokens["input_ids"]))
    found: list[dict[str, int]] = []
    for token, kind, text in zip(tokens["input_ids"], kinds, tokens.sequence_ids()):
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
