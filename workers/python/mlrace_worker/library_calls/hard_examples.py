"""Examples that a processor is likely to get wrong, made for the model at hand."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np

from .base import CallSettings, RawExample

_MOST_ADDED_TOKENS = 8
_ORIENTATION = 0x0112


def texts(usual: Sequence[str], tokenizer: Any, settings: CallSettings) -> list[RawExample]:
    added = [one.content for one in tokenizer.added_tokens_decoder.values() if not one.special]
    added = added[:: max(1, len(added) // _MOST_ADDED_TOKENS)][:_MOST_ADDED_TOKENS]
    given = [*usual, *(f"Take {word} or {word.swapcase()}, but not {word}s" for word in added)]
    is_pair = settings.reads == "pair"
    # Where words end is open to doubt in such texts, and a generated text is slow to make.
    is_firm = settings.answer not in ("entities", "span", "text")
    return [
        RawExample(
            f'"{text[:60]}"',
            ["What is this?"] * is_pair + [text],
            is_hard=True,
            has_firm_answer=is_firm,
        )
        for text in given
        # The libraries differ on an empty second text, and none answers a text without tokens.
        if (text or not is_pair) and tokenizer(text, verbose=False)["input_ids"]
    ]


def images(folder: Path, settings: CallSettings) -> list[RawExample]:
    from PIL import Image

    generator = np.random.default_rng(0)

    def picture(width: int, height: int, channels: int = 3) -> Any:
        blotches = generator.integers(0, 256, (6, 6, channels), "uint8")
        return Image.fromarray(blotches).resize((width, height), Image.Resampling.BICUBIC)

    def turned(orientation: int) -> Any:
        exif = Image.Exif()
        exif[_ORIENTATION] = orientation
        return exif

    deep = np.asarray(picture(70, 60).convert("L")).astype("uint16") * 2
    saved: dict[str, tuple[Any, dict[str, Any]]] = {
        "wide.jpg": (picture(701, 150), {}),
        "tall.webp": (picture(97, 400), {}),
        "rotated.jpg": (picture(120, 90), {"exif": turned(6)}),
        "rotated.png": (picture(90, 61), {"exif": turned(8)}),
        "transparent.png": (picture(80, 80, 4), {}),
        "transparent.gif": (picture(64, 48).quantize(8), {"transparency": 1}),
        "palette.png": (picture(48, 64).quantize(8), {"transparency": 2}),
        "16-bit.png": (Image.fromarray(deep), {}),
    }
    for name, (image, options) in saved.items():
        image.save(folder / name, **options)
    is_firm = settings.answer != "text"
    return [
        RawExample(f"mlrace's {name}", [str(folder / name)], is_hard=True, has_firm_answer=is_firm)
        for name in saved
    ]


def sounds(folder: Path, settings: CallSettings) -> list[RawExample]:
    import soundfile

    generator = np.random.default_rng(0)
    # Only a model that generates hears a long sound in windows.
    seconds = 35 if settings.answer == "text" else 4
    saved = {"stereo.wav": (44_100, 1, 2), "long.flac": (16_000, seconds, 1)}
    for name, (rate, length, channels) in saved.items():
        times = np.arange(rate * length)[:, None] / rate
        tones = (
            np.sin(2 * np.pi * times * generator.uniform(200, 900, channels)) * np.sin(times) ** 2
        )
        soundfile.write(folder / name, 0.3 * tones + generator.normal(0, 0.02, tones.shape), rate)
    is_firm = settings.answer not in ("text", "ctc")
    return [
        RawExample(f"mlrace's {name}", [str(folder / name)], is_hard=True, has_firm_answer=is_firm)
        for name in saved
    ]
