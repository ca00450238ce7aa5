"""Builds a decoder with onnxruntime-genai's own model builder."""

from __future__ import annotations

import json
import math
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import onnx
import transformers

from ..errors import UnsupportedError, summarize
from ..messages import Message, handles
from ..precision import Precision
from .number_tokenizer import NumberTokenizer
from .onnx_sizes import lookup_bytes
from .requests import ExportRequest

_GROUPS_A_SHARE = 8192  # Few enough to stay in a core's cache.


@handles(ExportRequest)
def to_genai(request: ExportRequest) -> Message:
    request.import_runtime()
    sys.path.append(str(Path(request.settings.runtime, "models")))  # It is written as a script.
    import builder

    config = request.source().transformers_config()
    model_class = transformers.MODEL_FOR_CAUSAL_LM_MAPPING.get(type(config), None)
    lacks_model = UnsupportedError(f"onnxruntime-genai has no model for {config.model_type}")
    if model_class is None:
        raise lacks_model
    config.architectures = [model_class.__name__]
    output = Path(request.output)
    try:
        _build(builder, request, config, output.parent)
    except (NotImplementedError, ValueError, KeyError, AttributeError) as error:
        if "model is not currently supported" in str(error):  # It names a temporary folder.
            raise lacks_model from error
        raise UnsupportedError(
            f"its model builder cannot convert it: {summarize(error)}"
        ) from error
    _remove_stops(output)
    graph = onnx.load(output.with_name("model.onnx"), load_external_data=False).graph
    return {"effective": {"lookup_bytes": lookup_bytes(graph)}}


def _build(builder: Any, request: ExportRequest, config: Any, output: Path) -> None:
    precision = request.settings.precision
    options = [f"hf_remote={str(request.trust_remote_code).lower()}", "hf_token=false"]
    # As in the other quantizers, the head keeps 8 bits. With its default method, the builder then
    # writes a broken graph for tied embeddings.
    if precision is Precision.INT4:
        options += ["matmul_mixed_precision=last_matmul:int8", "algo_config=k_quant"]
    tokenizer = NumberTokenizer(config.get_text_config().vocab_size)
    without_tokenizer = mock.patch.object(
        transformers.AutoTokenizer, "from_pretrained", return_value=tokenizer
    )
    with ExitStack() as stack:
        for patch in (without_tokenizer, _older_gemma(builder), _parallel_k_quant()):
            stack.enter_context(patch)
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=output))
        config.save_pretrained(folder)
        for file in Path(request.model_dir).iterdir():
            if file.suffix == ".py" or ".safetensors" in file.name:
                Path(folder, file.name).symlink_to(file)
        arguments = (None, folder, str(output), precision.value, "cpu", f"{folder}/cache")
        builder.create_model(*arguments, **builder.parse_extra_options(*arguments, options))


def _older_gemma(builder: Any) -> Any:
    """Its Gemma 3 reads the rotary settings as transformers 4 had them."""
    original = builder.Gemma3Model.__init__

    def initialize(model: Any, config: Any, *arguments: Any) -> None:
        if type(model) is builder.Gemma3Model:
            config.rope_local_base_freq = config.rope_parameters["sliding_attention"]["rope_theta"]
            config.rope_parameters = config.rope_parameters["full_attention"]
        original(model, config, *arguments)

    return mock.patch.object(builder.Gemma3Model, "__init__", initialize)


def _parallel_k_quant() -> Any:
    """Its quantizer takes each matrix whole on one core, although the groups are independent."""
    from onnxruntime.quantization.neural_compressor import weight_only

    def quantize(weights: Any, bits: int, group_size: int) -> tuple[Any, ...]:
        groups = weights.reshape(-1, group_size)
        shares = np.array_split(groups, math.ceil(len(groups) / _GROUPS_A_SHARE))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            done = pool.map(
                lambda share: weight_only.quant_tensor_k_quant_cpu(share, bits, group_size), shares
            )
            return tuple(np.concatenate(pieces) for pieces in zip(*done))

    return mock.patch.object(weight_only, "quant_tensor_k_quant_cuda", quantize)


def _remove_stops(path: Path) -> None:
    """No token is padding. The runtime insists on one that ends a text, so it gets the rarest."""
    config = json.loads(path.read_text())
    config["model"].update(eos_token_id=config["model"]["vocab_size"] - 1, pad_token_id=-1)
    config["search"].update(do_sample=False, num_beams=1, repetition_penalty=1, min_length=0)
    path.write_text(json.dumps(config, indent=2))
