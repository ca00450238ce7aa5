"""For a converter that insists on a tokenizer. The race is on tokens, and a model may have none."""

from __future__ import annotations


class NumberTokenizer:
    """Spells each token as its number."""

    bos_token = eos_token = unk_token = pad_token = "0"
    bos_token_id = eos_token_id = pad_token_id = 0
    additional_special_tokens = ()
    chat_template = None

    def __init__(self, size: int) -> None:
        self._size = size

    def get_vocab(self) -> dict[str, int]:
        return {str(token): token for token in range(self._size)}

    def convert_ids_to_tokens(self, token: int) -> str:
        return str(token)

    def convert_tokens_to_ids(self, token: str) -> int:
        return int(token)

    def save_pretrained(self, _folder: str) -> None:
        """It has no files."""
