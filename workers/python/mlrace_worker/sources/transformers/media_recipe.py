"""The steps of an image processor or a feature extractor, as numbers that a graph is made from."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...errors import UnsupportedError

_FILTERS = {2: "bilinear", 3: "bicubic"}  # By Pillow's numbers.
_LEAST_UNCROPPED = 384  # From this size on, ConvNeXt's processor stretches an image.


def of_images(processor: Any) -> dict[str, Any]:
    is_timm = hasattr(processor, "data_config")
    recipe = _of_timm(processor.data_config) if is_timm else _of_transformers(processor.to_dict())
    if recipe["image"]["filter"] not in _FILTERS.values():
        raise UnsupportedError("a bundle resizes images only by a bilinear or bicubic filter")
    return recipe


def _of_transformers(config: dict[str, Any]) -> dict[str, Any]:
    size = dict(config["size"]) if config.get("do_resize") else {}
    crop = dict(config["crop_size"]) if config.get("do_center_crop") else {}
    if config.get("crop_pct") and not crop and (side := size.get("shortest_edge")):
        size = {"height": side, "width": side}
        if side < _LEAST_UNCROPPED:
            size, crop = {"shortest_edge": int(side / config["crop_pct"])}, size
    if size and not size.keys() & {"height", "shortest_edge"}:
        raise UnsupportedError(f"a bundle cannot resize an image to {size}")
    normalizes = config.get("do_normalize")
    image = {
        **_sizes(size),
        "filter": _FILTERS.get(config.get("resample", 2)),
        "crop": [crop["height"], crop["width"]] if crop else None,
        "crop_rounds": False,
    }
    steps = {
        "scale": config["rescale_factor"] if config.get("do_rescale") else 1,
        "mean": config["image_mean"] if normalizes else 0,
        "std": config["image_std"] if normalizes else 1,
    }
    return {"image": image, "steps": steps}


def _of_timm(config: dict[str, Any]) -> dict[str, Any]:
    crop = config["input_size"][1:]
    height, width = (int(side / config["crop_pct"]) for side in crop)
    keeps_aspect = config["crop_mode"] == "center" and height == width
    image = {
        **_sizes({"shortest_edge": height} if keeps_aspect else {"height": height, "width": width}),
        "filter": config["interpolation"],
        "crop": crop,
        "crop_rounds": True,
    }
    steps = {"scale": 1 / 255, "mean": config["mean"], "std": config["std"]}
    return {"image": image, "steps": steps}


def _sizes(size: dict[str, int]) -> dict[str, Any]:
    return {
        "size": [size["height"], size["width"]] if "height" in size else None,
        "shortest_edge": size.get("shortest_edge"),
        "longest_edge": size.get("longest_edge"),
    }


def of_sounds(extractor: Any) -> dict[str, Any]:
    kind = type(extractor).__name__
    if kind == "Wav2Vec2FeatureExtractor":
        return {"normalizes": extractor.do_normalize}
    if kind == "WhisperFeatureExtractor":
        filters = np.asarray(extractor.mel_filters).T.tolist()
        return {"mel_filters": filters, "window": extractor.n_fft, "hop": extractor.hop_length}
    raise UnsupportedError(f"a bundle cannot do the work of a {kind}")
