"""The set-up requests. Each is the function of its name, which parses its own request."""

from __future__ import annotations

import importlib
from typing import Callable

from .. import sources
from ..errors import UnsupportedError
from ..frameworks import Framework, locate_package, require_packages, torch_runtime
from ..imports import Layer, set_variables
from ..messages import Message

Tool = Callable[[Message], Message]

# Each op's module. They are imported on demand, since no environment has the packages for all.
_PLAIN_TOOLS = {
    "probe": "probe",
    "hub_files": "hub",
    "hub_download": "hub",
    "hub_dataset": "hub_data",
    "inspect": "describe",
    "read_arrays": "numpy_files",
    "own_metric": "own_metric",
    "expose": "expose",
    "quantize": "onnx_quantize",
    "quantize_gguf": "gguf_quantize",
    "read_text": "tokenizer",
    "read_prompts": "tokenizer",
    "count_tokens": "tokenizer",
    "detokenize": "tokenizer",
    "save_tokenizer": "tokenizer",
    "prompt_recipe": "prompts",
    "spell": "prompts",
    "to_openvino": "openvino_export",
    "to_processor": "processor_export",
    "time_products": "products",
    "write_recipe": "recipes",
    "to_saved_model": "tensorflow_export",
}
_TORCH_TOOLS = {
    "describe": "describe",
    "count": "count",
    "seed": "weights",
    "convert": "weights",
    "merge_adapter": "adapter",
    "snapshot": "own_code",
    "make_inputs": "own_code",
    "tokenize": "tokenizer",
    "complete_greedily": "reference_answers",
    "embed": "reference_answers",
    "score_texts": "reference_answers",
    "encode": "examples",
    "decode": "examples",
    "recipe": "examples",
    "ask_library": "library_answers",
    "time_library": "library_answers",
    "export": "onnx_export",
    "to_torchscript": "torch_export",
    "to_aoti": "torch_export",
    "to_gguf": "gguf_export",
    "to_openvino_decoder": "openvino_decoder",
    "to_genai": "genai_export",
    "to_ctranslate2": "ctranslate2_export",
}


def imports(request: Message) -> list[Layer]:
    """What the request shares with the PyTorch stacks. A tokenizer imports PyTorch, if it can."""
    op = request["op"]
    reads_text = _PLAIN_TOOLS.get(op) in ("tokenizer", "prompts") and locate_package("torch")
    if op not in _TORCH_TOOLS and not reads_text:
        return []
    return [torch_runtime.LAYER, *sources.imports(request["model_dir"] or "", Framework.TORCH)]


def find(op: str) -> Tool:
    """Imports the op's module, and the libraries that it needs."""
    module = _PLAIN_TOOLS.get(op) or _TORCH_TOOLS.get(op)
    if module is None:
        raise UnsupportedError(f"the Python worker does not know the request {op}")
    if op in _TORCH_TOOLS:
        require_packages("torch", "transformers")
        set_variables([torch_runtime.LAYER])
    tool: Tool = getattr(importlib.import_module(f"{__name__}.{module}"), op)
    return tool
