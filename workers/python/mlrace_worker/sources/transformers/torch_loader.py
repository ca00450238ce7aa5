"""Builds transformers' PyTorch model."""

from __future__ import annotations

from typing import Any

import torch
import transformers

from ... import checkpoint, signatures
from ...errors import InputError, UnsupportedError, summarize
from ...frameworks import Framework
from ...models import ModelSpec
from ...models.torch_streaming import stream_into
from ..base import Source
from .auto_classes import auto_class

_RELEASE = tuple(int(part) for part in transformers.__version__.split(".")[:2])
_DTYPE_KEYWORD = "dtype" if _RELEASE >= (4, 56) else "torch_dtype"
_BACKBONE = ModelSpec()
_DTYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}


def from_config(
    config: Any,
    trust_remote_code: bool,
    spec: ModelSpec = _BACKBONE,
    dtype: Any = torch.float32,
) -> Any:
    """The model with fresh weights."""
    _require_model(config, trust_remote_code)
    try:
        model = auto_class(Framework.TORCH, spec).from_config(
            config, trust_remote_code=trust_remote_code, **{_DTYPE_KEYWORD: dtype}
        )
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(f"config.json describes no valid model: {summarize(error)}") from error
    return model.eval()


def from_checkpoint(source: Source, spec: ModelSpec) -> Any:
    """The model with the checkpoint's weights, of which none may be missing or misshapen."""
    dtype = getattr(torch, spec.precision.weight_dtype)
    return _streamed(source, spec, dtype) if spec.streams_to else _loaded(source, spec, dtype)


def _streamed(source: Source, spec: ModelSpec, dtype: Any) -> Any:
    """The loader leaves weights in their file, so long as it is asked for their own type."""
    index = checkpoint.index(source.path)
    stored_dtype = _DTYPES[max(index.values(), key=lambda one: one.size).dtype]
    narrow = _loaded(source, spec, stored_dtype)
    stored = narrow.state_dict()
    # The loader has rounded any that the file holds in another type than the rest.
    exact = checkpoint.Checkpoint(source.path, narrow.base_model_prefix)
    for name in stored:
        key = checkpoint.backbone_name(name, narrow.base_model_prefix)
        if key in exact and _DTYPES.get(exact.dtype_of(key), stored_dtype) != stored_dtype:
            stored[name] = torch.tensor(exact[key])

    # Built anew, since the constants that a model computes are rounded to its type too.
    with torch.nn.modules.module.register_module_parameter_registration_hook(_without_memory):
        model = without_pooler(from_config(narrow.config, source.trust_remote_code, spec, dtype))
    stream_into(model, stored, dtype, torch.device(spec.streams_to))
    return model


def _without_memory(_module: Any, _name: str, weight: Any) -> Any:
    return weight if weight.is_meta else torch.nn.Parameter(weight.to("meta"), requires_grad=False)


def _loaded(source: Source, spec: ModelSpec, dtype: Any) -> Any:
    config = source.transformers_config()
    config.output_attentions = config.output_hidden_states = False
    _require_model(config, source.trust_remote_code)
    checkpoint.index(source.path)  # Names a missing or truncated file more clearly than the loader.
    try:
        model, report = auto_class(Framework.TORCH, spec).from_pretrained(
            str(source.path),
            config=config,
            **{_DTYPE_KEYWORD: dtype},
            attn_implementation=spec.attention,
            trust_remote_code=source.trust_remote_code,
            use_safetensors=True,
            ignore_mismatched_sizes=True,  # Refused below, with the weight's name.
            output_loading_info=True,
        )
    except ValueError as error:
        if "scaled_dot_product_attention" not in str(error):
            raise
        raise UnsupportedError(f"{config.model_type} has no sdpa attention") from error

    # Some releases list names, and others tuples of a name and two shapes.
    misshapen = [key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]]
    if misshapen:
        raise InputError(f"the shape of {min(misshapen)} in the checkpoint contradicts config.json")
    # Marian's positions are sines, which it does not save.
    computed = ("embed_positions.weight",) if config.model_type == "marian" else ()
    missing = (key for key in report["missing_keys"] if not key.endswith(computed))
    checkpoint.require_none_missing(filter(_is_used, missing))
    return without_pooler(model).eval().requires_grad_(False)


def _is_used(weight_name: str) -> bool:
    """wav2vec2's mask embedding is only for its pre-training, and checkpoints leave it out."""
    return not weight_name.startswith("pooler.") and not weight_name.endswith("masked_spec_embed")


def without_pooler(model: Any) -> Any:
    """No step uses BERT's pooler, and many checkpoints have none."""
    if signatures.takes(type(model).__init__, "add_pooling_layer"):
        model.pooler = None
    return model


def _require_model(config: Any, trust_remote_code: bool) -> None:
    """Refuses a config that has no PyTorch class, or only one in code that is not trusted."""
    if type(config) in transformers.MODEL_MAPPING:
        return
    if "AutoModel" not in getattr(config, "auto_map", {}):
        raise UnsupportedError(f"transformers has no PyTorch backbone for {config.model_type}")
    if not trust_remote_code:
        raise InputError("the model needs its own code; read it, then pass --trust-remote-code")
