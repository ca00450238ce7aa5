"""Makes OpenVINO graphs of a model's pre- and post-processing, for a bundle."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, Sequence

import openvino
from openvino import opset15 as ops

from ..errors import UnsupportedError, summarize
from ..messages import Message, handles
from ..saved.fast_tokenizer import as_fast
from . import media_graphs, word_pieces
from .requests import ModelRequest

_PADDED_OUTPUTS = ("input_ids", "attention_mask")
_RAGGED_OUTPUTS = ("row_begins", "row_ends", "tokens")


@dataclass(frozen=True)
class ProcessorRequest(ModelRequest):
    """See `to_processor` in docs/protocol.md."""

    recipe: Mapping[str, Any] = field(default_factory=dict)
    inputs: Sequence[str] = ()
    decodes: bool = False
    adds_special_tokens: bool = True
    output: str = ""


@handles(ProcessorRequest)
def to_processor(request: ProcessorRequest) -> Message:
    graphs, added = {}, []
    reads_text = request.recipe["reads"] == "text"
    if reads_text or request.decodes:
        own = as_fast(request.source().tokenizer("add the tokenizer's files to the model"))
        tokenizer, detokenizer = _convert(own, request)
        if reads_text and request.adds_special_tokens:
            added = _misread_added_tokens(own, tokenizer)
            if rules := word_pieces.rules_of(own):
                Path(request.output, word_pieces.FILE).write_text(json.dumps(rules))
        graphs["encoder"] = _from_bytes(tokenizer)
        if detokenizer:
            graphs["decoder"] = _to_bytes(detokenizer)
    if not reads_text:
        graphs["encoder"] = media_graphs.encoder(request.recipe, request.inputs)
    for name, graph in graphs.items():
        openvino.save_model(graph, Path(request.output, f"{name}.xml"), compress_to_fp16=False)
    return {"added_tokens": added}


def _misread_added_tokens(tokenizer: Any, graph: Any) -> list[Message]:
    """The bundle finds these itself. The graph misses many that were added to a vocabulary."""
    run = openvino.compile_model(graph.clone(), "CPU")
    normalizer = tokenizer.backend_tokenizer.normalizer
    lowers = normalizer is not None and "a" in normalizer.normalize_str("A")
    found = []
    for number, token in tokenizer.added_tokens_decoder.items():
        text = f"a {token.content} {token.content.swapcase()}{token.content}a"
        if run([text])["input_ids"][0].tolist() != tokenizer(text)["input_ids"]:
            found.append(
                {
                    "text": token.content,
                    "token": number,
                    "ignores_case": token.normalized and lowers,
                    **{key: getattr(token, key) for key in ("lstrip", "rstrip", "single_word")},
                }
            )
    return found


def _convert(tokenizer: Any, request: ProcessorRequest) -> tuple[Any, Any]:
    from .tokenizer_graph import convert

    tokenizer.padding_side = "right"
    # A prompt gets its special tokens from the bundle, and its continuation keeps its spaces.
    for_prompts = {"add_special_tokens": False, "clean_up_tokenization_spaces": False}
    options = {} if request.adds_special_tokens else for_prompts
    try:
        graphs = convert(tokenizer, with_detokenizer=request.decodes, truncation=False, **options)
    except Exception as error:
        raise UnsupportedError(
            f"openvino-tokenizers cannot convert its tokenizer: {summarize(error)}"
        ) from error
    if not request.decodes:
        return _stateless(graphs), None
    return _stateless(graphs[0]), _stateless(graphs[1])


def _stateless(graph: Any) -> Any:
    """The library keeps its switches as state, which the C interface cannot reach."""
    for node in graph.get_ops():
        if node.get_type_name() == "ReadValue":
            node.output(0).replace(node.input_value(0))
    return graph


# OpenVINO's C interface cannot read a tensor of strings, and ends one that it makes at a zero byte.


def _from_bytes(tokenizer: Any) -> Any:
    types = {"begins": "int32", "ends": "int32", "bytes": "uint8"}
    parts = [media_graphs.parameter(name, [-1], dtype) for name, dtype in types.items()]
    (texts,) = tokenizer.get_parameters()
    strings = ops.string_tensor_pack(*parts).output(0)
    for reader in texts.output(0).get_target_inputs():
        node = reader.get_node()
        if node.get_type_name() != "StringTensorUnpack":
            reader.replace_source_output(strings)
            continue
        for output, part in zip(node.outputs(), parts):
            for user in output.get_target_inputs():
                user.replace_source_output(part.output(0))
    padded = [tokenizer.output(name) for name in _PADDED_OUTPUTS]
    return openvino.Model(_before_padding(padded[0]) or padded, parts)


def _before_padding(input_ids: Any) -> list[Any]:
    """Each node costs more than a sentence does, and a third of them only pad."""
    node = input_ids.get_node()
    while node.get_type_name() in ("Result", "Convert"):
        node = node.input_value(0).get_node()
    if node.get_type_name() != "RaggedToDense":
        return []
    outputs = node.input_values()[: len(_RAGGED_OUTPUTS)]
    for output, name in zip(outputs, _RAGGED_OUTPUTS):
        output.tensor.set_names({name})
    return list(outputs)


def _to_bytes(detokenizer: Any) -> Any:
    """It is given one row of tokens, so all the bytes are that row's text."""
    detokenizer.input(0).tensor.set_names({"tokens"})
    strings = detokenizer.get_results()[0].input_value(0)
    text = ops.string_tensor_unpack(strings).output(2)
    return openvino.Model([text], detokenizer.get_parameters())
