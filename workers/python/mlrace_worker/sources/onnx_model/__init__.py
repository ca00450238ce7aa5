"""An ONNX file as a whole model, with the head and processor that the files beside it describe."""

from __future__ import annotations

import functools
import json
import os
from typing import TYPE_CHECKING, Any, Sequence

from ...errors import UnsupportedError
from ...models.head import AnswerKind
from ..base import Source
from ..transformers import TransformersSource, head_kinds

if TYPE_CHECKING:
    from ...models.head import Head
    from ..description import Description
    from .graph import Graph


class OnnxModelSource(Source):
    """Its folder has links to the `graph`, and to the `published` folder if that has a config."""

    model_type = "onnx_model"

    @functools.cached_property
    def _graph(self) -> Graph:
        from .graph import Graph

        return Graph(os.readlink(self.path / "graph"))

    @functools.cached_property
    def _published(self) -> Source | None:
        folder = self.path / "published"
        if not folder.exists():
            return None
        config = json.loads((folder / "config.json").read_bytes())
        return TransformersSource(folder, config, self.trust_remote_code)

    def describe(self, offered_inputs: Sequence[str]) -> Description:
        from ..description import Description

        if self._published:
            return self._published.describe(offered_inputs)
        return Description(self._graph.count_weights(), config={})

    def head(self) -> Head:
        if not self._published:
            return self._graph.head_of_arrays()
        head = self._published.head()
        if unknown := set(self._graph.inputs) - set(head.preprocessor.inputs()):
            raise UnsupportedError(f"its processor does not make the graph's input {min(unknown)}")
        if head.answer is AnswerKind.TEXT or head.take_labels:
            raise UnsupportedError(f"for {head.name}, give the checkpoint and not its graph")
        has_mask = "attention_mask" in self._graph.inputs
        return head._replace(pads_exactly=head.pads_exactly and has_mask)

    def tokenizer(self, next_step: str) -> Any:
        if not self._published:
            return super().tokenizer(next_step)
        return self._published.tokenizer(next_step)

    def onnx_graph(self) -> Any:
        if not self._published:
            return self._graph.finished(lambda outputs, inputs, xp: outputs.logits)
        return self._graph.finished(head_kinds.find(self._published).finish)


SOURCE = OnnxModelSource
