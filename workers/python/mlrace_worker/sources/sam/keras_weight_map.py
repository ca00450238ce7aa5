"""Where the weights of transformers' SAM go in that of keras-hub or keras-cv."""

from __future__ import annotations

from typing import Any, Mapping

from ...models.keras_weights import WeightMap, Weights


def _layers_with_weights(layer: Any) -> list[Any]:
    """The innermost layers that have weights, in the order in which they run."""
    inner = getattr(layer, "layers", None) or [
        getattr(layer, name) for name in ("dense_net", "mlp_block") if hasattr(layer, name)
    ]
    if inner:
        return [leaf for part in inner for leaf in _layers_with_weights(part)]
    return [layer] if layer.weights else []


def _in_order(layer: Any, path: str, *names: str) -> WeightMap:
    """For a stack of layers that have no names of their own in Keras."""
    return ((part, f"{path}{name}") for part, name in zip(_layers_with_weights(layer), names))


def image_encoder(encoder: Any, weights: Weights) -> WeightMap:
    patches, positions, *blocks, neck = (layer for layer in encoder.layers if layer.weights)
    yield patches.projection, "vision_encoder.patch_embed.projection"
    yield positions.pos_embed, weights["vision_encoder.pos_embed"]
    for index, block in enumerate(blocks):
        path, attention = f"vision_encoder.layers.{index}", block.attention
        yield block.layer_norm1, f"{path}.layer_norm1"
        yield block.layer_norm2, f"{path}.layer_norm2"
        yield attention.qkv, f"{path}.attn.qkv"
        yield attention.projection, f"{path}.attn.proj"
        (relative,) = (part for part in attention._flatten_layers() if hasattr(part, "rel_pos_h"))
        yield relative.rel_pos_h, weights[f"{path}.attn.rel_pos_h"]
        yield relative.rel_pos_w, weights[f"{path}.attn.rel_pos_w"]
        yield from _in_order(block.mlp_block, f"{path}.mlp.", "lin1", "lin2")
    yield from _in_order(
        neck, "vision_encoder.neck.", "conv1", "layer_norm1", "conv2", "layer_norm2"
    )


def prompt_encoder(encoder: Any, weights: Weights) -> WeightMap:
    """Only the weights for points, since no step has a box or a mask."""
    # The two are tied, so a file may have either.
    name = "shared_image_embedding.positional_embedding"
    if name not in weights:
        name = "prompt_encoder.shared_embedding.positional_embedding"
    frequencies = weights[name]
    yield encoder.positional_embedding_layer.positional_encoding_gaussian_matrix, frequencies
    yield encoder.background_point_embed, "prompt_encoder.point_embed.0"
    yield encoder.foreground_point_embed, "prompt_encoder.point_embed.1"
    yield encoder.not_a_point_embed, "prompt_encoder.not_a_point_embed"
    yield encoder.no_mask_embed, "prompt_encoder.no_mask_embed"


def mask_decoder(decoder: Any, config: Mapping[str, Any]) -> WeightMap:
    """Also gives the layer norms the config's epsilon, which Keras hard-codes."""

    def attention(layer: Any, path: str) -> WeightMap:
        parts = (layer.query_proj, layer.key_proj, layer.value_proj, layer.out_proj)
        return ((part, f"{path}.{name}_proj") for part, name in zip(parts, ("q", "k", "v", "out")))

    def mlp(layer: Any, path: str) -> WeightMap:
        hidden = (f"layers.{index}" for index in range(len(_layers_with_weights(layer)) - 2))
        return _in_order(layer, f"mask_decoder.{path}.", "proj_in", *hidden, "proj_out")

    yield decoder.iou_token, "mask_decoder.iou_token"
    yield decoder.mask_tokens, "mask_decoder.mask_tokens"
    yield from _in_order(
        decoder.output_upscaling, "mask_decoder.upscale_", "conv1", "layer_norm", "conv2"
    )
    yield from mlp(decoder.iou_prediction_head, "iou_prediction_head")
    for index, layer in enumerate(decoder.output_hypernetworks_mlps):
        yield from mlp(layer, f"output_hypernetworks_mlps.{index}")
    transformer, start = decoder.transformer, "mask_decoder.transformer"
    yield from attention(
        transformer.final_attention_token_to_image, f"{start}.final_attn_token_to_image"
    )
    yield transformer.final_layer_norm, f"{start}.layer_norm_final_attn"
    for index, layer in enumerate(transformer.layers):
        path = f"{start}.layers.{index}"
        yield from attention(layer.self_attention, f"{path}.self_attn")
        for way in ("token_to_image", "image_to_token"):
            yield from attention(
                getattr(layer, f"cross_attention_{way}"), f"{path}.cross_attn_{way}"
            )
        yield from _in_order(layer.mlp_block, f"{path}.mlp.", "lin1", "lin2")
        for name in ("layer_norm1", "layer_norm2", "layer_norm3", "layer_norm4"):
            getattr(layer, name).epsilon = config["layer_norm_eps"]
            yield getattr(layer, name), f"{path}.{name}"
