"""Writes a GGUF file with llama.cpp's own converter."""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers

from ..errors import MissingPackageError, UnsupportedError, summarize
from ..messages import Message, handles
from ..models import Family
from ..precision import Precision
from .requests import ExportRequest

_FILE_TYPES = {
    Precision.FP32: "ALL_F32",
    Precision.FP16: "MOSTLY_F16",
    Precision.BF16: "MOSTLY_BF16",
    Precision.INT8: "MOSTLY_Q8_0",
}


@handles(ExportRequest)
def to_gguf(request: ExportRequest) -> Message:
    llama_cpp_source = Path(request.settings.runtime, "source")
    if not llama_cpp_source.is_dir():
        raise MissingPackageError("this llama-cpp-python has no converter; drop --python for it")
    sys.path.insert(0, str(llama_cpp_source))
    import conversion
    import gguf

    config = request.source().transformers_config()
    model_class = transformers.MODEL_FOR_CAUSAL_LM_MAPPING.get(type(config), None)
    if request.family is not Family.DECODER or model_class is None:
        raise UnsupportedError("llama.cpp generates only with a decoder")
    try:
        converter = conversion.get_model_class(model_class.__name__)
    except NotImplementedError:
        raise UnsupportedError(f"llama.cpp has no model for {config.model_type}") from None

    class WithoutTokenizer(converter):  # type: ignore[misc, valid-type]
        """The race is on tokens, and a seeded model has no tokenizer to convert."""

        model_arch = converter.model_arch

        def set_vocab(self) -> None:
            self._set_vocab_none()
            self.gguf_writer.add_vocab_size(config.vocab_size)

        @classmethod
        def filter_tensors(cls, item: tuple[str, Any]) -> Any:
            # GPT-2's older checkpoints hold their causal masks.
            is_mask = item[0].endswith((".attn.bias", ".attn.masked_bias"))
            return None if is_mask else super().filter_tensors(item)

    full_config = {
        **json.loads(config.to_json_string(use_diff=False)),
        "architectures": [model_class.__name__],
    }
    if config.model_type == "gpt2":
        full_config["n_ctx"] = config.n_positions
    file_type = gguf.LlamaFileType[_FILE_TYPES[request.settings.precision]]
    try:
        # The converter reads config.json itself, so it gets a folder where that has the defaults.
        with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
            Path(folder, "config.json").write_text(json.dumps(full_config))
            for weights in Path(request.model_dir).glob("*.safetensors*"):
                Path(folder, weights.name).symlink_to(weights)
            WithoutTokenizer(Path(folder), file_type, Path(request.output)).write()
    except (KeyError, ValueError, NotImplementedError) as error:
        raise UnsupportedError(f"llama.cpp cannot convert it: {summarize(error)}") from error
    return {}
