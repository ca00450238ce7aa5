"""Builds the PyTorch model, for the adapter and the set-up tools alike."""

from __future__ import annotations

from typing import Any, Sequence

import torch
import transformers

from . import checkpoint, library, torch_sam
from .errors import InputError, UnsupportedError, summarize
from .tensors import Tensor
from .torch_part import Part

_RELEASE = tuple(int(part) for part in transformers.__version__.split(".")[:2])
_DTYPE_KEYWORD = "dtype" if _RELEASE >= (4, 56) else "torch_dtype"

_QUERY_AND_VALUE = {
    *("query", "value", "q", "v", "q_lin", "v_lin"),
    *("q_proj", "v_proj", "query_proj", "value_proj"),
}
FUSED_ATTENTION = {"c_attn", "query_key_value", "qkv_proj", "qkv", "Wqkv", "in_proj"}


class Backbone(torch.nn.Module):  # type: ignore[misc]
    """Positional tensors in, the hidden state or the logits out, as tracers and exporters need."""

    def __init__(self, model: Any, input_names: Sequence[str]) -> None:
        super().__init__()
        self.model = model
        self.input_names = tuple(input_names)
        cache_switches = library.accepted(model.forward, ("use_cache", "use_mems"))
        self.switches = dict.fromkeys(cache_switches, False)
        self.eval()

    def forward(self, *inputs: Any) -> Any:
        named = dict(zip(self.input_names, inputs))
        return self.model(**named, **self.switches)[0]


def accepted_inputs(model: Any, inputs: dict[str, Tensor]) -> dict[str, Any]:
    names = inputs if isinstance(model, Part) else library.accepted(model.forward, inputs)
    return {name: to_input(inputs[name].to_numpy(), model) for name in names}


def to_input(array: Any, model: Any) -> Any:
    tensor = torch.tensor(array, device=model.device)
    return tensor.to(model.dtype) if tensor.is_floating_point() else tensor


def family_of(config: Any) -> str:
    """See `family` in docs/protocol.md."""

    def has(family: str) -> bool:
        auto_class = library.auto_class("", family)
        own_classes = getattr(config, "auto_map", {})
        return type(config) in auto_class._model_mapping or auto_class.__name__ in own_classes

    if getattr(config, "is_encoder_decoder", False):
        return next((family for family in ("speech", "seq2seq") if has(family)), "encoder")
    # BERT and XLNet have causal classes too, but their checkpoints look both ways.
    looks_both_ways = (
        type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING or config.model_type == "xlnet"
    )
    # Transformer-XL's adaptive softmax is no head that the other libraries share.
    is_plain = not looks_both_ways and config.model_type != "transfo-xl"
    return "decoder" if has("decoder") and is_plain else "encoder"


def lora_targets(model: Any) -> list[str]:
    """The names of the query and value layers, or else of the one that holds them with the key."""
    names = {
        name.rpartition(".")[2] for name, layer in model.named_modules() if hasattr(layer, "weight")
    }
    return sorted(names & _QUERY_AND_VALUE or names & FUSED_ATTENTION)


def from_config(
    config: Any,
    trust_remote_code: bool,
    language_head: str | None = None,
    dtype: Any = torch.float32,
) -> Any:
    _require_model(config, trust_remote_code)
    auto_class = library.auto_class("", language_head)
    try:
        model = auto_class.from_config(
            config, trust_remote_code=trust_remote_code, **{_DTYPE_KEYWORD: dtype}
        )
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(f"config.json describes no valid model: {summarize(error)}") from error
    return model.eval()


def from_checkpoint(
    model_dir: str,
    trust_remote_code: bool,
    dtype: Any,
    attention: str | None,
    language_head: str | None = None,
    trains: bool = False,
) -> Any:
    if library.is_pipeline(model_dir):
        library.require_packages("diffusers")
        from . import torch_diffusion

        return torch_diffusion.load(model_dir, dtype, trains)
    config = library.load_config(model_dir, trust_remote_code)
    config.output_attentions = config.output_hidden_states = False
    _require_model(config, trust_remote_code)
    checkpoint.index(model_dir)  # Names a missing or truncated file more clearly than the loader.
    try:
        model, report = library.auto_class("", language_head).from_pretrained(
            model_dir,
            config=config,
            **{_DTYPE_KEYWORD: dtype},
            attn_implementation=attention,
            trust_remote_code=trust_remote_code,
            use_safetensors=True,
            ignore_mismatched_sizes=True,  # Refused below, with the weight's name.
            output_loading_info=True,
        )
    except ValueError as error:
        if "scaled_dot_product_attention" not in str(error):
            raise
        raise UnsupportedError(f"{config.model_type} has no sdpa attention") from error

    misshapen = [key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]]
    if misshapen:
        raise InputError(f"the shape of {min(misshapen)} in the checkpoint contradicts config.json")
    library.require_weights(key for key in report["missing_keys"] if not key.startswith("pooler."))
    if config.model_type == "sam":
        return torch_sam.part(model, trains)
    return without_pooler(model).eval().requires_grad_(False)


def without_pooler(model: Any) -> Any:
    if library.takes(type(model).__init__, "add_pooling_layer"):
        model.pooler = None
    return model


def _require_model(config: Any, trust_remote_code: bool) -> None:
    if type(config) in transformers.MODEL_MAPPING:
        return
    if "AutoModel" not in getattr(config, "auto_map", {}):
        raise UnsupportedError(f"transformers has no PyTorch backbone for {config.model_type}")
    if not trust_remote_code:
        raise InputError("the model needs its own code; read it, then pass --trust-remote-code")
