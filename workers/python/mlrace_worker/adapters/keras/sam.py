"""Segment Anything from keras-hub, or from keras-cv in Keras 2."""

from __future__ import annotations

import importlib
from typing import Any, Mapping

import keras
import numpy as np

from .. import Settings
from .tables import Config, Rows, Weights

# The Keras encoder normalises its images itself, and transformers' takes them normalised.
_MEAN = np.array([0.485, 0.456, 0.406], "float32")
_DEVIATION = np.array([0.229, 0.224, 0.225], "float32")


def build(settings: Settings, weights: Weights) -> tuple[Any, Rows]:
    config = settings.config
    encoder, prompter, decoder, assemble = (
        _keras_cv_parts if settings.mode == "keras2" else _keras_hub_parts
    )(config["vision_config"], config["mask_decoder_config"], config["prompt_encoder_config"])
    if settings.task == "train":
        return encoder, _encoder_rows(encoder, weights)
    whole = assemble()

    def rows() -> Rows:
        yield from _encoder_rows(encoder, weights)
        yield from _prompt_rows(prompter, weights)
        yield from _decoder_rows(decoder, config["mask_decoder_config"])

    # The first mask is for a single answer; transformers gives the three others.
    return keras.Model(whole.input, whole.output["masks"][:, None, 1:]), rows()


def to_inputs(arrays: Mapping[str, Any], _config: Config) -> Any:
    images = np.ascontiguousarray(np.moveaxis(arrays["pixel_values"], 1, -1) * _DEVIATION + _MEAN)
    if "input_points" not in arrays:
        return images
    # Without a box, the model expects one more point, labelled as none.
    labels = np.pad(arrays["input_labels"][:, 0], ((0, 0), (0, 1)), constant_values=-1)
    return {
        "images": images,
        "points": np.pad(arrays["input_points"][:, 0], ((0, 0), (0, 1), (0, 0))),
        "labels": labels.astype("float32"),
        "boxes": np.zeros((len(images), 0, 2, 2), "float32"),
        "masks": np.zeros((len(images), 0, 256, 256, 1), "float32"),
    }


def _shared_sizes(vision: Config, decoder: Config) -> tuple[dict[str, Any], ...]:
    size = vision["image_size"]
    return (
        {
            "patch_size": vision["patch_size"],
            "num_heads": vision["num_attention_heads"],
            "window_size": vision["window_size"],
        },
        {
            "input_image_size": (size, size),
            "image_embedding_size": (size // vision["patch_size"],) * 2,
        },
        {
            key: decoder[key]
            for key in ("num_multimask_outputs", "iou_head_depth", "iou_head_hidden_dim")
        },
    )


def _keras_hub_parts(vision: Config, mask: Config, prompt: Config) -> tuple[Any, ...]:
    hub: Any = importlib.import_module("keras_hub")
    for_encoder, for_prompter, for_decoder = _shared_sizes(vision, mask)
    encoder = hub.models.ViTDetBackbone(
        hidden_size=vision["hidden_size"],
        num_layers=vision["num_hidden_layers"],
        intermediate_dim=vision["mlp_dim"],
        global_attention_layer_indices=vision["global_attn_indexes"],
        image_shape=(*for_prompter["input_image_size"], 3),
        num_output_channels=vision["output_channels"],
        **for_encoder,
    )
    prompter = hub.layers.SAMPromptEncoder(hidden_size=prompt["hidden_size"], **for_prompter)
    decoder = hub.layers.SAMMaskDecoder(
        hidden_size=mask["hidden_size"],
        embedding_dim=mask["hidden_size"],
        num_layers=mask["num_hidden_layers"],
        intermediate_dim=mask["mlp_dim"],
        num_heads=mask["num_attention_heads"],
        **for_decoder,
    )

    def assemble() -> Any:
        return hub.models.SAMImageSegmenter(hub.models.SAMBackbone(encoder, prompter, decoder))

    return encoder, prompter, decoder, assemble


def _keras_cv_parts(vision: Config, mask: Config, prompt: Config) -> tuple[Any, ...]:
    models: Any = importlib.import_module("keras_cv").models
    for_encoder, for_prompter, for_decoder = _shared_sizes(vision, mask)
    encoder = models.ViTDetBackbone(
        include_rescaling=False,
        embed_dim=vision["hidden_size"],
        depth=vision["num_hidden_layers"],
        mlp_dim=vision["mlp_dim"],
        global_attention_indices=vision["global_attn_indexes"],
        input_shape=(*for_prompter["input_image_size"], 3),
        out_chans=vision["output_channels"],
        **for_encoder,
    )
    prompter = models.SAMPromptEncoder(embed_dim=prompt["hidden_size"], **for_prompter)
    transformer = models.TwoWayTransformer(
        embed_dim=mask["hidden_size"],
        depth=mask["num_hidden_layers"],
        mlp_dim=mask["mlp_dim"],
        num_heads=mask["num_attention_heads"],
    )
    decoder = models.SAMMaskDecoder(
        transformer_dim=mask["hidden_size"], transformer=transformer, **for_decoder
    )

    def assemble() -> Any:
        return models.SegmentAnythingModel(
            backbone=encoder, prompt_encoder=prompter, mask_decoder=decoder
        )

    return encoder, prompter, decoder, assemble


def _weighted(layer: Any) -> list[Any]:
    """The innermost layers that have weights, in the order in which they run."""
    inner = getattr(layer, "layers", None) or [
        getattr(layer, name) for name in ("dense_net", "mlp_block") if hasattr(layer, name)
    ]
    if inner:
        return [leaf for part in inner for leaf in _weighted(part)]
    return [layer] if layer.weights else []


def _in_order(layer: Any, at: str, *names: str) -> Rows:
    return ((part, f"{at}{name}") for part, name in zip(_weighted(layer), names))


def _encoder_rows(encoder: Any, weights: Weights) -> Rows:
    patches, positions, *blocks, neck = (layer for layer in encoder.layers if layer.weights)
    yield patches.projection, "vision_encoder.patch_embed.projection"
    yield positions.pos_embed, weights["vision_encoder.pos_embed"]
    for index, block in enumerate(blocks):
        at, attention = f"vision_encoder.layers.{index}", block.attention
        yield block.layer_norm1, f"{at}.layer_norm1"
        yield block.layer_norm2, f"{at}.layer_norm2"
        yield attention.qkv, f"{at}.attn.qkv"
        yield attention.projection, f"{at}.attn.proj"
        (relative,) = (part for part in attention._flatten_layers() if hasattr(part, "rel_pos_h"))
        yield relative.rel_pos_h, weights[f"{at}.attn.rel_pos_h"]
        yield relative.rel_pos_w, weights[f"{at}.attn.rel_pos_w"]
        yield from _in_order(block.mlp_block, f"{at}.mlp.", "lin1", "lin2")
    yield from _in_order(
        neck, "vision_encoder.neck.", "conv1", "layer_norm1", "conv2", "layer_norm2"
    )


def _prompt_rows(prompter: Any, weights: Weights) -> Rows:
    """Those of points; no step has a box or a mask."""
    tied = (
        "shared_image_embedding.positional_embedding",
        "prompt_encoder.shared_embedding.positional_embedding",
    )
    frequencies = weights[tied[0] if tied[0] in weights else tied[1]]
    yield prompter.positional_embedding_layer.positional_encoding_gaussian_matrix, frequencies
    yield prompter.background_point_embed, "prompt_encoder.point_embed.0"
    yield prompter.foreground_point_embed, "prompt_encoder.point_embed.1"
    yield prompter.not_a_point_embed, "prompt_encoder.not_a_point_embed"
    yield prompter.no_mask_embed, "prompt_encoder.no_mask_embed"


def _decoder_rows(decoder: Any, config: Config) -> Rows:
    def attention(layer: Any, at: str) -> Rows:
        parts = (layer.query_proj, layer.key_proj, layer.value_proj, layer.out_proj)
        return ((part, f"{at}.{name}_proj") for part, name in zip(parts, ("q", "k", "v", "out")))

    def perceptron(layer: Any, at: str) -> Rows:
        hidden = (f"layers.{index}" for index in range(len(_weighted(layer)) - 2))
        return _in_order(layer, f"mask_decoder.{at}.", "proj_in", *hidden, "proj_out")

    yield decoder.iou_token, "mask_decoder.iou_token"
    yield decoder.mask_tokens, "mask_decoder.mask_tokens"
    yield from _in_order(
        decoder.output_upscaling, "mask_decoder.upscale_", "conv1", "layer_norm", "conv2"
    )
    yield from perceptron(decoder.iou_prediction_head, "iou_prediction_head")
    for index, layer in enumerate(decoder.output_hypernetworks_mlps):
        yield from perceptron(layer, f"output_hypernetworks_mlps.{index}")
    transformer, start = decoder.transformer, "mask_decoder.transformer"
    yield from attention(
        transformer.final_attention_token_to_image, f"{start}.final_attn_token_to_image"
    )
    yield transformer.final_layer_norm, f"{start}.layer_norm_final_attn"
    for index, layer in enumerate(transformer.layers):
        at = f"{start}.layers.{index}"
        yield from attention(layer.self_attention, f"{at}.self_attn")
        for way in ("token_to_image", "image_to_token"):
            yield from attention(getattr(layer, f"cross_attention_{way}"), f"{at}.cross_attn_{way}")
        yield from _in_order(layer.mlp_block, f"{at}.mlp.", "lin1", "lin2")
        for name in ("layer_norm1", "layer_norm2", "layer_norm3", "layer_norm4"):
            getattr(layer, name).epsilon = config["layer_norm_eps"]
            yield getattr(layer, name), f"{at}.{name}"
