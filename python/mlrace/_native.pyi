from typing import Any

class Bundle:
    batch: int
    caveat: str
    measured_ms: float
    takes_files: bool

    def __init__(self, folder: str) -> None: ...
    def predict(self, examples: list[Any], outputs: bool) -> list[dict[str, Any]]: ...
