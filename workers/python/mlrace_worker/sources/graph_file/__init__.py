"""The user's own ONNX, OpenVINO, TorchScript, PT2, SavedModel or GGUF file."""

from __future__ import annotations

from typing import Any, Mapping

from ...errors import ErrorKind, InputError, classify, summarize
from ..base import Source


class GraphFile(Source):
    """Only native workers run one, so Python has only to say what it takes."""

    @classmethod
    def recognises(cls, config: Mapping[str, Any]) -> bool:
        return not config  # Every other model comes with a config.json.

    def inspect(self, file_format: str, reader: str) -> dict[str, Any]:
        from .readers import READERS

        read = READERS[reader]
        try:
            return read(str(self.path))
        except Exception as error:
            if classify(error) is not ErrorKind.ERROR:
                raise
            raise InputError(
                f"{self.path} cannot be read as {file_format}: {summarize(error)}"
            ) from error


SOURCE = GraphFile
