"""Segment Anything from keras-hub, or from keras-cv in Keras 2."""

from __future__ import annotations

import importlib
import itertools
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple

import keras
import numpy as np

from ...checkpoint import Checkpoint
from ...models import ModelPart, ModelSpec
from ...models.keras_model import IS_KERAS_2, KerasModel
from ...models.keras_weights import WeightMap, Weights, build_and_load
from . import keras_weight_map

Config = Mapping[str, Any]

# The Keras encoder normalises its images itself, and transformers' takes them normalised.
_MEAN = np.array([0.485, 0.456, 0.406], "float32")
_DEVIATION = np.array([0.229, 0.224, 0.225], "float32")


class _KerasSam(KerasModel):
    """The whole model, or its image encoder, which takes no points."""

    def to_inputs(self, arrays: Mapping[str, Any]) -> Any:
        normalised = np.moveaxis(arrays["pixel_values"], 1, -1)
        images = np.ascontiguousarray(normalised * _DEVIATION + _MEAN)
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


class _Parts(NamedTuple):
    """SAM's three parts in one of the two libraries."""

    image_encoder: Any
    prompt_encoder: Any
    mask_decoder: Any
    assemble: Callable[[], Any]  # Builds the whole model, which training does without.


def load(folder: Path, spec: ModelSpec) -> KerasModel:
    weights = Checkpoint(folder)
    return _KerasSam(build_and_load(lambda: _build(spec, weights), weights))


def _build(spec: ModelSpec, weights: Weights) -> tuple[Any, WeightMap]:
    config, decoder_config = spec.config, spec.config["mask_decoder_config"]
    make_parts = _keras_cv_parts if IS_KERAS_2 else _keras_hub_parts
    parts = make_parts(config["vision_config"], decoder_config, config["prompt_encoder_config"])
    encoder_map = keras_weight_map.image_encoder(parts.image_encoder, weights)
    if spec.part is ModelPart.TRAINING:
        return parts.image_encoder, encoder_map

    whole = parts.assemble()
    # The first mask is for a single answer; transformers gives the three others.
    masks = whole.output["masks"][:, None, 1:]
    weight_map = itertools.chain(
        encoder_map,
        keras_weight_map.prompt_encoder(parts.prompt_encoder, weights),
        keras_weight_map.mask_decoder(parts.mask_decoder, decoder_config),
    )
    return keras.Model(whole.input, masks), weight_map


def _shared_sizes(vision: Config, decoder: Config) -> tuple[dict[str, Any], ...]:
    """The arguments of each of the three parts that both libraries name alike."""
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


def _keras_hub_parts(vision: Config, mask: Config, prompt: Config) -> _Parts:
    hub: Any = importlib.import_module("keras_hub")
    for_encoder, for_prompt, for_decoder = _shared_sizes(vision, mask)
    encoder = hub.models.ViTDetBackbone(
        hidden_size=vision["hidden_size"],
        num_layers=vision["num_hidden_layers"],
        intermediate_dim=vision["mlp_dim"],
        global_attention_layer_indices=vision["global_attn_indexes"],
        image_shape=(*for_prompt["input_image_size"], 3),
        num_output_channels=vision["output_channels"],
        **for_encoder,
    )
    prompt_encoder = hub.layers.SAMPromptEncoder(hidden_size=prompt["hidden_size"], **for_prompt)
    decoder = hub.layers.SAMMaskDecoder(
        hidden_size=mask["hidden_size"],
        embedding_dim=mask["hidden_size"],
        num_layers=mask["num_hidden_layers"],
        intermediate_dim=mask["mlp_dim"],
        num_heads=mask["num_attention_heads"],
        **for_decoder,
    )

    def assemble() -> Any:
        return hub.models.SAMImageSegmenter(
            hub.models.SAMBackbone(encoder, prompt_encoder, decoder)
        )

    return _Parts(encoder, prompt_encoder, decoder, assemble)


def _keras_cv_parts(vision: Config, mask: Config, prompt: Config) -> _Parts:
    models: Any = importlib.import_module("keras_cv").models
    for_encoder, for_prompt, for_decoder = _shared_sizes(vision, mask)
    encoder = models.ViTDetBackbone(
        include_rescaling=False,
        embed_dim=vision["hidden_size"],
        depth=vision["num_hidden_layers"],
        mlp_dim=vision["mlp_dim"],
        global_attention_indices=vision["global_attn_indexes"],
        input_shape=(*for_prompt["input_image_size"], 3),
        out_chans=vision["output_channels"],
        **for_encoder,
    )
    prompt_encoder = models.SAMPromptEncoder(embed_dim=prompt["hidden_size"], **for_prompt)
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
            backbone=encoder, prompt_encoder=prompt_encoder, mask_decoder=decoder
        )

    return _Parts(encoder, prompt_encoder, decoder, assemble)
