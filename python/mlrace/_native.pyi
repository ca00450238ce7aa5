from typing import Any, Callable

class Bundle:
    batch: int
    caveat: str
    measured_ms: float
    takes_files: bool
    takes_pairs: bool

    def __init__(self, folder: str) -> None: ...
    def predict(self, examples: list[Any], outputs: bool) -> list[dict[str, Any]]: ...
    def generate(
        self, prompt: str, on_text: Callable[[str], bool], new_tokens: int | None
    ) -> None: ...
