"""Opens an image or a sound as a user of transformers would."""

from __future__ import annotations

from typing import Any

from .base import RawExample


def image_of(example: RawExample) -> Any:
    from PIL import Image
    from transformers.image_utils import load_image

    return load_image(
        Image.fromarray(example.media.astype("uint8")) if example.arrays else example.media
    )


def sound_of(example: RawExample, rate: int) -> Any:
    """The pipelines would start ffmpeg for a file, which few machines have."""
    import soundfile
    import soxr

    if example.arrays:
        return example.media
    channels, own_rate = soundfile.read(example.media, dtype="float32", always_2d=True)
    return soxr.resample(channels.mean(1), own_rate, rate) if own_rate != rate else channels.mean(1)
