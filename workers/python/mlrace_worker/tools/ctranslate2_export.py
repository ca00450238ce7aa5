"""Converts a model with CTranslate2's own converter."""

from __future__ import annotations

from typing import Any

import torch

from ..errors import UnsupportedError, summarize
from ..messages import Message, handles
from ..models import ModelPart, ModelSpec
from ..precision import Precision
from .number_tokenizer import NumberTokenizer
from .requests import ExportRequest


@handles(ExportRequest)
def to_ctranslate2(request: ExportRequest) -> Message:
    request.import_runtime()
    from ctranslate2.converters import Converter, transformers

    model = request.source().load_torch(ModelSpec(ModelPart.GENERATION, request.family))
    loader = transformers._MODEL_LOADERS.get(type(model.config).__name__)
    if loader is None:
        raise UnsupportedError(f"CTranslate2 has no model for {model.config.model_type}")
    table = model.get_input_embeddings().weight

    class FromModel(Converter):  # type: ignore[misc]
        def _load(self) -> Any:
            return loader(model, NumberTokenizer(len(table)))

    is_int8 = request.settings.precision is Precision.INT8
    try:
        with torch.no_grad():
            FromModel().convert(
                request.output, quantization="int8_float32" if is_int8 else "float32"
            )
    except (NotImplementedError, ValueError, KeyError, AttributeError) as error:
        raise UnsupportedError(f"its converter cannot convert it: {summarize(error)}") from error
    is_tied = model.get_output_embeddings().weight is table
    return {"effective": {"lookup_bytes": 0 if is_tied else table.numel() * (1 if is_int8 else 4)}}
