"""Decodes a cell that holds an image or a sound: as a path, as a file's bytes, or as an array."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

IMAGE_TYPES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp"),
    *(".bmp", ".gif", ".tif", ".tiff", ".ppm", ".pgm"),
)
AUDIO_TYPES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff")


def read_image(cell: Any, folder: Path) -> Any:
    """Upright and in RGB, as transformers' pipelines make it."""
    from PIL import Image, ImageOps

    if hasattr(cell, "shape"):
        if cell.dtype != "uint8":
            raise ValueError(f"an image must be an array of uint8, not of {cell.dtype}")
        return Image.fromarray(cell.squeeze()).convert("RGB")
    with Image.open(_file_of(cell, folder)) as image:
        return ImageOps.exif_transpose(image).convert("RGB")


def read_audio(cell: Any, folder: Path, rate: int) -> Any:
    """One channel of floats at `rate`. An array is taken to have that rate already."""
    import soundfile
    import soxr

    if hasattr(cell, "shape"):
        if cell.dtype.kind != "f" or cell.ndim != 1:
            raise ValueError("a sound must be an array of floats with one axis")
        return cell.astype("float32")
    samples, own_rate = soundfile.read(_file_of(cell, folder), dtype="float32", always_2d=True)
    mono = samples.mean(axis=1)
    return mono if own_rate == rate else soxr.resample(mono, own_rate, rate)


def raw(cell: Any, folder: Path) -> Any:
    """The array, the file's bytes or its path."""
    if hasattr(cell, "shape"):
        return cell.squeeze()
    file = _file_of(cell, folder)
    return file.getvalue() if isinstance(file, io.BytesIO) else file


def _file_of(cell: Any, folder: Path) -> Any:
    if isinstance(cell, dict):  # As the `datasets` library stores it.
        cell = cell.get("bytes") or cell.get("path")
    if isinstance(cell, bytes):
        return io.BytesIO(cell)
    path = folder / str(cell).strip()
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path
