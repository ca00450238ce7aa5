"""The steps of an image processor or a feature extractor, as numbers that a graph is made from."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
from PIL import Image

from ...errors import UnsupportedError
from ...saved.settings import require_known

_FILE = "preprocessor_config.json"
_FILTERS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic"}  # By Pillow's numbers.
_LEAST_UNCROPPED = 384  # From this size on, ConvNeXt's processor stretches an image.
_NAMES = ("image_processor_type", "feature_extractor_type", "processor_class", "auto_map")
_IMAGE_KEYS = (
    *("do_resize", "size", "resample", "do_center_crop", "crop_size", "crop_pct", "size_divisor"),
    *("max_size", "default_to_square", "use_square_size"),
    # `_colours` finds what these do.
    *("do_rescale", "rescale_factor", "rescale_offset", "do_normalize", "image_mean", "image_std"),
    *("include_top", "do_flip_channel_order", "do_flip_channels", "do_convert_rgb"),
    # These are for targets, or for the layout of a batch.
    *("format", "do_convert_annotations", "do_reduce_labels", "reduce_labels", "do_pad"),
    *("data_format", "return_tensors", "disable_grouping", "image_seq_length"),
)
_SOUND_KEYS = (
    *("feature_size", "sampling_rate", "padding_side", "padding_value", "return_attention_mask"),
    *("n_fft", "hop_length", "chunk_length", "n_samples", "nb_max_frames", "mel_filters"),
)


def of_images(processor: Any) -> dict[str, Any]:
    if hasattr(processor, "data_config"):
        image = _of_timm(processor.data_config)
    else:
        image = _of_transformers(processor.to_dict(), type(processor).__name__)
    if image["filter"] not in _FILTERS.values():
        raise UnsupportedError(f"mlrace does not follow the filter {image['filter']} in {_FILE}")
    image["whitens_transparent"] = _whitens_transparent(processor)
    if reader := getattr(processor, "post_process_object_detection", None):
        most = inspect.signature(reader).parameters.get("top_k")
        image["most_objects"] = most and most.default
    return {"image": image, "steps": _colours(processor)}


def _middle_of(processor: Any, image: Any) -> Any:
    values = processor(images=[image], return_tensors="pt")["pixel_values"][0].double().numpy()
    return values[:, values.shape[1] // 2, values.shape[2] // 2]


def _whitens_transparent(processor: Any) -> bool:
    black = Image.new("RGB", (64, 64))
    opaque = _middle_of(processor, black)
    black.info["transparency"] = (0, 0, 0)
    return not np.array_equal(_middle_of(processor, black), opaque)


def _colours(processor: Any) -> dict[str, Any]:
    """Each class has its own steps, and together they give each channel a scale and an offset."""

    def result_for(colour: tuple[int, ...]) -> Any:
        return _middle_of(processor, Image.new("RGB", (64, 64), colour))

    black = result_for((0, 0, 0))
    gains = np.stack(
        [result_for(tuple(colour)) - black for colour in (255 * np.eye(3, dtype=int)).tolist()]
    )
    channels = np.abs(gains).argmax(0)
    scale = gains[channels, range(len(channels))] / 255
    return {"channels": channels.tolist(), "scale": scale.tolist(), "offset": black.tolist()}


def _of_transformers(config: dict[str, Any], kind: str) -> dict[str, Any]:
    require_known(_FILE, config, (*_NAMES, *_IMAGE_KEYS))
    if kind.startswith("Perceiver") and config.get("do_center_crop"):  # It crops first.
        raise UnsupportedError(f"mlrace does not follow do_center_crop for a {kind}")
    size = dict(config["size"]) if config.get("do_resize") else {}
    crop = dict(config["crop_size"]) if config.get("do_center_crop") else {}
    if size and not size.keys() & {"height", "shortest_edge"}:
        raise UnsupportedError(f"mlrace does not follow size={size} in {_FILE}")
    side, share = size.get("shortest_edge"), config.get("crop_pct")
    if side and kind.startswith("Levit"):
        size = {"shortest_edge": int(256 / 224 * side)}
    elif size and share and kind.startswith("PoolFormer"):
        size = {"shortest_edge": int((side or size["height"]) / share)}
    elif side and share and not crop:
        size = {"height": side, "width": side}
        if side < _LEAST_UNCROPPED:
            size, crop = {"shortest_edge": int(side / share)}, size
    is_yolos = kind.startswith("Yolos")
    return {
        **_sizes(size),
        "longest_rounds_down": "format" in config,  # As the processors for detection do.
        "multiple": -16 if is_yolos and side else config.get("size_divisor") or 1,
        "filter": _FILTERS.get(config.get("resample", 2), config.get("resample")),
        "crop": [crop["height"], crop["width"]] if crop else None,
        "fill": [0, 0, 0],
    }


def _of_timm(config: dict[str, Any]) -> dict[str, Any]:
    crop, mode = config["input_size"][1:], config["crop_mode"]
    height, width = (int(side / config["crop_pct"]) for side in crop)
    sizes = {
        "squash": {"height": height, "width": width},
        "center": {"shortest_edge": height},
        "border": {"longest_edge": height},
    }
    if mode not in sizes or (mode != "squash" and height != width):
        raise UnsupportedError(f"mlrace does not follow crop_mode={mode} for an input of {crop}")
    return {
        **_sizes(sizes[mode]),
        "filter": config["interpolation"],
        "crop": crop,
        "crop_rounds": True,
        "fill": [round(255 * mean) for mean in config["mean"]],
    }


def _sizes(size: dict[str, int]) -> dict[str, Any]:
    return {
        "size": [size["height"], size["width"]] if "height" in size else None,
        "shortest_edge": size.get("shortest_edge"),
        "longest_edge": size.get("longest_edge"),
    }


def of_sounds(extractor: Any) -> dict[str, Any]:
    kind = type(extractor).__name__
    known = (*_NAMES, *_SOUND_KEYS)
    if kind == "Wav2Vec2FeatureExtractor":
        require_known(_FILE, extractor.to_dict(), (*known, "do_normalize"))
        return {"normalizes": extractor.do_normalize}
    if kind == "WhisperFeatureExtractor":
        require_known(_FILE, extractor.to_dict(), known)
        filters = np.asarray(extractor.mel_filters).T.tolist()
        return {"mel_filters": filters, "window": extractor.n_fft, "hop": extractor.hop_length}
    raise UnsupportedError(f"a bundle cannot do the work of a {kind}")
