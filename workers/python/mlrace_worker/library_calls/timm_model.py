"""timm's own model and transform."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import timm
import torch

from .base import LibraryCall, RawExample
from .media import image_of


class TimmModel(LibraryCall):
    name = "timm's transform and model"

    def __init__(self, folder: Path) -> None:
        self.network = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
        settings = timm.data.resolve_model_data_config(self.network)
        self._transform = timm.data.create_transform(**settings)

    def answer(self, examples: Sequence[RawExample], batch: int) -> list[dict[str, Any]]:
        answers = []
        for first in range(0, len(examples), batch):
            images = [self._transform(image_of(one)) for one in examples[first : first + batch]]
            # It has no names for its classes, so the score stands for the class.
            answers += [
                {"score": score}
                for score in self.network(torch.stack(images)).softmax(1).amax(1).tolist()
            ]
        return answers
