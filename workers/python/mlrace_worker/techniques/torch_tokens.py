"""Ways to spend less on the padding of a transformers model. Padded places come out as zeros."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import torch
from torch.utils._pytree import tree_map

from .torch_blocks import repeated_blocks


def pack_tokens(model: Any) -> int:
    """Runs each block on the real tokens alone, and spreads them out only for attention."""
    import transformers

    transformers.AttentionInterface.register("packed", _attend_packed)
    masks = transformers.AttentionMaskInterface()
    transformers.AttentionMaskInterface.register("packed", masks["sdpa"])
    body = _text_model(model)
    if body.config._attn_implementation not in ("sdpa", "packed"):
        raise NotImplementedError("packed tokens need sdpa attention")
    body.set_attn_implementation("packed")
    if body.config._attn_implementation != "packed":
        raise NotImplementedError(f"{body.config.model_type} takes no other attention than its own")
    blocks = repeated_blocks(body)
    for block in blocks:
        block.forward = _on_real_tokens(block.forward)
    return len(blocks)


def _on_real_tokens(forward: Any) -> Any:
    names = list(inspect.signature(forward).parameters)

    @functools.wraps(forward)
    def call(*args: Any, **kwargs: Any) -> Any:
        given: Any = {**dict(zip(names, args)), **kwargs}
        hidden, mask = given[names[0]], given.get("attention_mask")
        others = ("past_key_values", "layer_past", "encoder_hidden_states")
        rows, length = hidden.shape[:2]
        has_mask = torch.is_tensor(mask) and mask.dtype == torch.bool
        has_mask = has_mask and mask.shape == (rows, 1, length, length)
        if not has_mask or any(given.get(name) is not None for name in others):
            return forward(*args, **kwargs)
        if not hasattr(mask, "real_tokens"):  # Those that may attend to themselves.
            mask.real_tokens = mask[:, 0].diagonal(0, 1, 2).flatten().nonzero()[:, 0]
        real = mask.real_tokens

        def packed(tensor: Any) -> Any:
            return tensor.expand(rows, -1, -1).flatten(0, 1).index_select(0, real)[None]

        given[names[0]] = packed(hidden)
        if given.get("position_embeddings") is not None:
            given["position_embeddings"] = tuple(map(packed, given["position_embeddings"]))
        outputs = forward(**given, real_tokens=real)
        if torch.is_tensor(outputs):
            return _spread(outputs[0], real, rows, length)
        return (_spread(outputs[0][0], real, rows, length), *outputs[1:])

    return call


def _attend_packed(module: Any, query: Any, key: Any, value: Any, mask: Any, **kwargs: Any) -> Any:
    from transformers.integrations.sdpa_attention import sdpa_attention_forward

    real = kwargs.pop("real_tokens", None)
    if real is None:
        return sdpa_attention_forward(module, query, key, value, mask, **kwargs)
    rows, length = mask.shape[0], mask.shape[-1]
    query, key, value = (
        _spread(one[0].transpose(0, 1), real, rows, length).transpose(1, 2)
        for one in (query, key, value)
    )
    output, _ = sdpa_attention_forward(module, query, key, value, mask, **kwargs)
    return output.flatten(0, 1).index_select(0, real)[None], None


def _spread(tokens: Any, real: Any, rows: int, length: int) -> Any:
    padded = tokens.new_zeros(rows * length, *tokens.shape[1:])
    return padded.index_copy_(0, real, tokens).unflatten(0, (rows, length))


def group_by_length(model: Any, groups: int) -> int:
    """Runs the rows of a batch in groups of like length, each padded only to its own longest.

    The batch stays the same, and so do its loss and its gradients.
    """
    body = _text_model(model)
    forward = body.forward
    names = list(inspect.signature(forward).parameters)

    @functools.wraps(forward)
    def call(*args: Any, **kwargs: Any) -> Any:
        given: Any = {**dict(zip(names, args)), **kwargs}
        mask, wants_cache = given.get("attention_mask"), given.get("use_cache")
        if wants_cache is None and any(getattr(one, "is_causal", 0) for one in body.modules()):
            wants_cache = getattr(body.config, "use_cache", False)
        has_others = given.get("past_key_values") is not None or given.get("output_attentions")
        if wants_cache or has_others or not torch.is_tensor(mask) or mask.ndim != 2:
            return forward(*args, **kwargs)
        rows, length = mask.shape
        ends, order = ((mask > 0) * torch.arange(1, length + 1, device=mask.device)).amax(1).sort()

        def run(group: Any, end: int) -> Any:
            def cut(one: Any) -> Any:
                if not torch.is_tensor(one) or one.shape[1:2] != (length,):
                    return one
                return (one[group] if len(one) == rows else one)[:, :end]

            return forward(**{name: cut(one) for name, one in given.items()})

        def joined(*parts: Any) -> Any:
            if not torch.is_tensor(parts[0]):
                return parts[0]
            if parts[0].ndim == 3:
                pad = torch.nn.functional.pad
                parts = tuple(pad(one, (0, 0, 0, length - one.shape[1])) for one in parts)
            return torch.cat(parts)[order.argsort()]

        shares = zip(order.chunk(groups), ends.chunk(groups))
        return tree_map(joined, *(run(group, max(1, int(own[-1]))) for group, own in shares))

    body.forward = call
    return groups


def _text_model(model: Any) -> Any:
    """The transformers backbone within a model."""
    for module in model.modules():
        is_backbone = getattr(module, "base_model", None) is module
        if is_backbone and module.main_input_name == "input_ids":
            if not module.config.is_encoder_decoder:
                return module
            break
    raise NotImplementedError("only a transformers encoder or decoder of text has padding to spare")
