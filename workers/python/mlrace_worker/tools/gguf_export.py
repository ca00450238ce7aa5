"""Writes a GGUF file with llama.cpp's own converter."""

from __future__ import annotations

import json
import re
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

import torch
import transformers

from ..config_names import with_older_names
from ..errors import MissingPackageError, UnsupportedError, summarize
from ..messages import Message, handles
from ..models import Family
from ..precision import Precision
from . import gguf_gaps
from .requests import ExportRequest

_LAYER_COUNTS = ("num_hidden_layers", "num_decoder_layers")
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
    if request.family is Family.SEQ2SEQ:
        model_class = transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING.get(type(config), None)
    if request.family is Family.OTHER:
        model_class = transformers.MODEL_MAPPING.get(type(config), None)
    if model_class is None:
        raise UnsupportedError(f"llama.cpp has no model for {config.model_type}")
    try:
        converter = conversion.get_model_class(model_class.__name__)
    except NotImplementedError:
        raise UnsupportedError(f"llama.cpp has no model for {config.model_type}") from None

    fields = with_older_names(json.loads(config.to_json_string(use_diff=False)))
    fields = gguf_gaps.as_converter_reads({**fields, "architectures": [model_class.__name__]})
    gguf_gaps.require_supported(fields)

    counts = [getattr(config.get_text_config(), key, 0) or 0 for key in _LAYER_COUNTS]
    most_layers = max(counts) or sys.maxsize

    class Converter(converter):  # type: ignore[misc, valid-type]
        """The race is on tokens, so it does without a tokenizer that is absent or unknown."""

        model_arch = converter.model_arch
        hparams: dict[str, Any]
        has_tokenizer = False

        def set_vocab(self) -> None:
            if self.has_tokenizer:
                super().set_vocab()
                return
            self._set_vocab_none()
            self.gguf_writer.add_vocab_size(config.vocab_size)

        def get_vocab_base_pre(self, tokenizer: Any) -> str:
            # The converter knows only the published vocabularies, whatever their way of splitting.
            if gguf_gaps.splits_as_gpt2(tokenizer):
                return "gpt-2"
            return str(super().get_vocab_base_pre(tokenizer))

        def set_gguf_parameters(self) -> None:
            # The converter has transformers read the config, which takes the older names out again.
            self.hparams = {**fields, **self.hparams}
            super().set_gguf_parameters()
            gguf_gaps.add_settings(self.gguf_writer, fields)

        def modify_tensors(self, *stored: Any) -> Iterator[tuple[str, Any]]:
            for name, weight in super().modify_tensors(*stored):
                yield name, gguf_gaps.rescaled(name, weight, fields)

        @classmethod
        def filter_tensors(cls, item: tuple[str, Any]) -> Any:
            # GPT-2's older checkpoints hold their causal masks.
            is_mask = item[0].endswith((".attn.bias", ".attn.masked_bias"))
            # Under --layers, the file still holds the rest.
            layer = re.search(r"\.(\d+)\.", item[0])
            is_cut = layer is not None and int(layer[1]) >= most_layers
            return None if is_mask or is_cut else super().filter_tensors(item)

    file_type = gguf.LlamaFileType[_FILE_TYPES[request.settings.precision]]

    def convert(tokenizer_files: Sequence[Path]) -> None:
        # The converter reads config.json itself, so it gets a folder where that has the defaults.
        with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
            Path(folder, "config.json").write_text(json.dumps(fields))
            if not tokenizer_files:
                gguf_gaps.write_tokenizer(Path(folder), fields)
            for file in [*tokenizer_files, *Path(request.model_dir).glob("*.safetensors*")]:
                Path(folder, file.name).symlink_to(file)
            own = Converter(Path(folder), file_type, Path(request.output))
            own.has_tokenizer = bool(tokenizer_files)
            own.write()

    try:
        _with_tokenizer_if_possible(convert, Path(request.model_dir))
    except (KeyError, ValueError, NotImplementedError, FileNotFoundError) as error:
        raise UnsupportedError(f"mlrace cannot export it to GGUF: {summarize(error)}") from error
    if request.settings.precision is not Precision.INT8:
        return {}
    return {"effective": {"quantized_share": _quantized_share(gguf.GGUFReader(request.output))}}


def _with_tokenizer_if_possible(convert: Callable[[Sequence[Path]], None], folder: Path) -> None:
    """llama.cpp's own programs can read only a file that has one."""
    patterns = (
        "*token*",
        "*vocab*",
        "merges.txt",
        "*.model",
        "chat_template.jinja",
        "modules.json",
        "*_Pooling",
    )
    files = sorted({file for pattern in patterns for file in folder.glob(pattern)})
    try:
        convert(files)
    except Exception:
        if not files:
            raise
        traceback.print_exc()
        convert([])


def _quantized_share(file: Any) -> float:
    """The converter leaves a matrix in fp16 unless its rows are whole blocks of 32."""
    total = sum(tensor.n_elements for tensor in file.tensors)
    quantized = sum(one.n_elements for one in file.tensors if one.tensor_type.name == "Q8_0")
    if not quantized:
        raise UnsupportedError("it has no weights whose rows are whole blocks of 32, as Q8_0 needs")
    return round(float(quantized / total), 3)
