"""Images and audio, through the model's own processor."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np
import transformers
from PIL import Image

from ...data import media
from ...data.columns import Wanted
from ...data.preprocessor import Encoded, ModelInput, Preprocessor
from ...errors import InputError, UnsupportedError
from ..base import Source
from . import media_recipe
from .text_preprocessors import Tokenizer

_FILE_COLUMNS = (("file_name",), ("file",), ("path",))
_LEAST_SECONDS = 0.05  # A shorter sound is narrower than a model's first convolutions.


class Images(Preprocessor):
    """Resized, cropped and normalised as the model's image processor says."""

    def __init__(self, source: Source, side_inputs: Sequence[str] = ()) -> None:
        self._processor = _load(transformers.AutoImageProcessor, source)
        self._names = ["pixel_values", *side_inputs]

    def inputs(self) -> dict[str, ModelInput]:
        sizes = ((640, 480), (300, 500))
        return _inputs_of(*(self._arrays(Image.new("RGB", size)) for size in sizes))

    def columns(self) -> Wanted:
        inputs = [("image",), ("images",), ("img",), *_FILE_COLUMNS]
        return Wanted(inputs, ("label", "labels", "objects", "text"), file_types=media.IMAGE_TYPES)

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        image = media.read_image(_only(cells), folder)
        return Encoded(self._arrays(image), size=image.size, raw=media.raw(cells[0], folder))

    def recipe(self) -> dict[str, Any]:
        return {"reads": "image", **media_recipe.of_images(self._processor)}

    def _arrays(self, image: Any) -> dict[str, Any]:
        arrays = _first_rows(self._processor(images=[image], return_tensors="pt"), self._names)
        if "pixel_values" not in arrays:
            raise UnsupportedError(f"its {type(self._processor).__name__} makes no pixel_values")
        return arrays


class ImagesAndPrompts(Images):
    """Each image with a prompt for every class, which the model encodes in each call."""

    def __init__(self, source: Source, tokenizer: Tokenizer) -> None:
        super().__init__(source)
        self._tokenizer = tokenizer
        # SigLIP was trained on prompts of full length, and pools the last position.
        self._padding = "max_length" if source.config["model_type"] == "siglip" else True
        self._prompts: dict[str, Any] = {}

    def inputs(self) -> dict[str, ModelInput]:
        fillings = {"input_ids": "tokens", "attention_mask": "ones"}
        prompts = {name: ModelInput((3, 8), (0, 1), filling) for name, filling in fillings.items()}
        return {**super().inputs(), **prompts}

    def take_labels(self, labels: Sequence[str]) -> None:
        prompts = [f"This is a photo of {label}." for label in labels]
        tokens = self._tokenizer.loaded(prompts, padding=self._padding, truncation=True)
        ids = np.array(tokens["input_ids"])
        mask = tokens["attention_mask"] if self._padding is True else np.ones_like(ids)
        self._prompts = {"input_ids": ids, "attention_mask": mask}

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        image = super().encode(cells, folder, has_label)
        return Encoded({**image.arrays, **self._prompts}, raw=image.raw)

    def recipe(self) -> dict[str, Any]:
        prompts = {name: np.asarray(array).tolist() for name, array in self._prompts.items()}
        return {**super().recipe(), "constants": prompts}


class Audio(Preprocessor):
    """Mixed to one channel, resampled, and given to the model's feature extractor."""

    def __init__(self, source: Source, side_inputs: Sequence[str], is_speech: bool) -> None:
        self._extractor = _load(transformers.AutoFeatureExtractor, source)
        self._rate = self._extractor.sampling_rate
        self._names = ["input_values", "input_features", *side_inputs]
        self._most = getattr(self._extractor, "n_samples", None)  # Whisper hears 30 s.
        # A third, as in transformers' pipeline. A classifier hears only the start.
        self._overlap = self._most // 3 if self._most and is_speech else None
        self._labels = ("transcription", "label", "text", "sentence") if is_speech else ("label",)

    def inputs(self) -> dict[str, ModelInput]:
        noise = np.random.default_rng(0).normal(0, 0.1, 5 * self._rate).astype("float32")
        return _inputs_of(self._arrays(noise), self._arrays(noise[: self._rate]))

    def columns(self) -> Wanted:
        return Wanted([("audio",), *_FILE_COLUMNS], self._labels, file_types=media.AUDIO_TYPES)

    def encode(self, cells: Sequence[Any], folder: Path, has_label: bool) -> Encoded:
        samples = media.read_audio(_only(cells), folder, self._rate)
        if len(samples) < _LEAST_SECONDS * self._rate:
            raise ValueError(f"it is shorter than {_LEAST_SECONDS} s")
        most, raw = self._most or len(samples), media.raw(cells[0], folder)
        if self._overlap is None:
            return Encoded(self._arrays(samples), len(samples) > most, raw=raw)
        starts = range(0, max(len(samples) - self._overlap, 1), most - self._overlap)
        first, *later = (self._arrays(samples[start : start + most]) for start in starts)
        return Encoded(first, raw=raw, later=later)

    def recipe(self) -> dict[str, Any]:
        least = int(_LEAST_SECONDS * self._rate)
        rules = {"rate": self._rate, "least": least, "most": self._most, "overlap": self._overlap}
        return {"reads": "audio", "sound": rules, "steps": media_recipe.of_sounds(self._extractor)}

    def _arrays(self, samples: Any) -> dict[str, Any]:
        features = self._extractor(samples, sampling_rate=self._rate, return_tensors="pt")
        return _first_rows(features, self._names)


def _load(auto_class: Any, source: Source) -> Any:
    try:
        return auto_class.from_pretrained(source.path, trust_remote_code=source.trust_remote_code)
    except OSError as error:
        raise UnsupportedError("the model has no preprocessor_config.json; add it") from error


def _only(cells: Sequence[Any]) -> Any:
    if len(cells) > 1:
        raise InputError("the model reads one file, not a pair; give one --text-column")
    return cells[0]


def _first_rows(batch: Any, names: Sequence[str]) -> dict[str, Any]:
    return {name: batch[name][0].numpy() for name in names if name in batch}


def _inputs_of(one: dict[str, Any], other: dict[str, Any]) -> dict[str, ModelInput]:
    """From two examples of different sizes, whose shapes show which axes are free."""
    return {
        name: ModelInput(
            array.shape,
            tuple(
                axis for axis in range(array.ndim) if array.shape[axis] != other[name].shape[axis]
            ),
            "noise" if array.dtype.kind == "f" else "ones",
        )
        for name, array in one.items()
    }
