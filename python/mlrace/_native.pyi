from typing import Any, Callable

class Bundle:
    batch: int
    caveat: str
    measured_ms: float
    prompts: dict[str, str]
    similarity: str
    takes_files: bool
    takes_pairs: bool

    def __init__(self, folder: str) -> None: ...
    def predict(self, examples: list[Any], outputs: bool) -> list[dict[str, Any]]: ...
    def rows(self, examples: list[Any], prompt: str | None, wants_scores: bool) -> bytearray: ...
    def generate(
        self, prompt: str, on_text: Callable[[str], bool], new_tokens: int | None
    ) -> None: ...
