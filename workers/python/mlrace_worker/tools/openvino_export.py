"""Turns a graph into OpenVINO's own format, and quantizes it."""

from __future__ import annotations

import math
from typing import Any

import openvino

from .. import tensors
from ..errors import UnsupportedError, summarize
from ..messages import Message, handles
from ..models import ModelPart
from ..precision import Precision
from . import calibration
from .openvino_sizes import lookup_bytes
from .requests import ExportRequest, Int8Method

_GROUP = 32
# How much of the activations' range moves into the weights. With NNCF's own 0.95, encoders have
# 1.4 to 3 times the error.
_SMOOTHING = 0.7


@handles(ExportRequest)
def to_openvino(request: ExportRequest) -> Message:
    try:
        model = openvino.Core().read_model(request.graph)
    except RuntimeError as error:
        raise UnsupportedError(f"OpenVINO cannot read the graph: {summarize(error)}") from error
    _restore_input_names(model, request.inputs)
    effective: dict[str, float] = {}
    if request.settings.precision.is_quantized:
        total = _count_weights(model, "f32")
        model = _quantized(model, request)
        quantized = _count_weights(model, "u8", "i8", "u4", "i4")
        if not quantized:
            raise UnsupportedError("the graph has no weights to quantize")
        effective["quantized_share"] = round(min(quantized / total, 1), 3)
        effective["lookup_bytes"] = lookup_bytes(model)
    openvino.save_model(model, request.output, compress_to_fp16=False)
    return {"effective": effective}


def _restore_input_names(model: Any, example: str) -> None:
    """OpenVINO names an input after a first node that it drops, such as Dropout."""
    names = list(tensors.index(example))
    known = {name for port in model.inputs for name in port.names}
    for port, name in zip(model.inputs, names if len(names) == len(model.inputs) else ()):
        if name not in known and port.names.isdisjoint(names):
            port.tensor.set_names({name})


def _quantized(model: Any, request: ExportRequest) -> Any:
    import nncf

    if request.settings.precision is Precision.INT4:
        # NNCF leaves the table of tokens and the last layer in 8 bits.
        adjust = nncf.AdvancedCompressionParameters(
            group_size_fallback_mode=nncf.GroupSizeFallbackMode.IGNORE
        )
        mode = nncf.CompressWeightsMode.INT4_ASYM
        model = nncf.compress_weights(
            model, mode=mode, group_size=_GROUP, advanced_parameters=adjust
        )
        if not _count_weights(model, "u4"):
            raise UnsupportedError(f"it has no weights whose rows are whole groups of {_GROUP}")
        return model
    learns = request.settings.int8 is Int8Method.STATIC or request.settings.keep
    if learns and request.settings.task.part is ModelPart.GENERATION:
        raise UnsupportedError("a graph that generates cannot be calibrated")
    kept = _kept_layers(model, request)
    if request.settings.int8 is Int8Method.STATIC:
        return _quantized_statically(model, kept, request)
    # Where the CPU has the instructions, the runtime then quantizes activations as it runs.
    return nncf.compress_weights(model, ignored_scope=nncf.IgnoredScope(names=kept))


def _quantized_statically(model: Any, kept: list[str], request: ExportRequest) -> Any:
    import nncf
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    taken = [port.any_name for port in model.inputs]
    rows = [{name: row[name] for name in taken} for row in calibration.rows_in(request.inputs)]
    has_attention = any(node.get_type_name() == "Softmax" for node in model.get_ops())
    # The runtime would turn them back into fp32 at each load, and keep that copy.
    tables = [
        node.get_friendly_name()
        for node in model.get_ops()
        if node.get_type_name() == "Gather"
        and node.input_value(0).get_node().get_type_name() == "Constant"
    ]
    is_full = request.settings.bits == 8
    return nncf.quantize(
        model,
        nncf.Dataset(rows),
        subset_size=len(rows),
        model_type=nncf.ModelType.TRANSFORMER if has_attention else None,
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.IgnoredScope(names=[*kept, *tables], validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.DISABLE if is_full else nncf.OverflowFix.ENABLE,
            smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(matmul=_SMOOTHING),
            # Its default, the mean of the examples' extremes, clips the outliers that matter.
            activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX,
            disable_bias_correction=True,  # It leaves the error as it is, or raises it.
        ),
    )


def _kept_layers(model: Any, request: ExportRequest) -> list[str]:
    if not request.settings.keep:
        return []
    layers = [
        node
        for node in model.get_ordered_ops()
        if node.get_type_name() in ("MatMul", "Convolution")
        and node.input_value(1).get_node().get_type_name() == "Constant"
    ]
    shown = openvino.Model([node.input_value(0) for node in layers], model.get_parameters())
    compiled = openvino.compile_model(shown, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})

    def observe(row: calibration.Row) -> list[Any]:
        outputs = compiled([row[port.any_name] for port in model.inputs])
        return [outputs[index] for index in range(len(layers))]

    names = [node.get_friendly_name() for node in layers]
    rows = calibration.rows_in(request.inputs)
    return calibration.most_sensitive(names, request.settings.keep, rows, observe)


def _count_weights(model: Any, *types: str) -> int:
    """Those of these types, without the zero points that NNCF adds."""
    return sum(
        math.prod(node.get_output_shape(0))
        for node in model.get_ops()
        if node.get_type_name() == "Constant"
        and node.get_output_element_type(0).get_type_name() in types
        and not node.get_friendly_name().endswith("/zero_point")
    )
