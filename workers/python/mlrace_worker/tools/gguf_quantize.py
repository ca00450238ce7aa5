"""Quantizes a GGUF file with llama.cpp's own quantizer."""

from __future__ import annotations

import ctypes
import os

import llama_cpp

from ..errors import UnsupportedError
from ..messages import Message, handles
from ..precision import Precision
from .requests import ExportRequest


@handles(ExportRequest)
def quantize_gguf(request: ExportRequest) -> Message:
    precision = request.settings.precision
    name = "Q4_K_M" if precision is Precision.INT4 else precision.value.upper()
    parameters = llama_cpp.llama_model_quantize_default_params()
    parameters.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{name}")
    paths = map(os.fsencode, (request.graph, request.output))
    if llama_cpp.llama_model_quantize(*paths, ctypes.byref(parameters)) != 0:
        raise UnsupportedError(f"llama.cpp cannot quantize it to {name}; --verbose shows why")
    return {}
