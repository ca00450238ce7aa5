"""What transformers' `generate` needs in each of its frameworks."""

from __future__ import annotations

from typing import Any

from ...models import Family
from ...settings import Settings
from ...step import Case


def prompt_inputs(case: Case, settings: Settings) -> dict[str, Any]:
    """The arrays of the forward pass whose last logits choose the first new token."""
    import numpy as np

    arrays = case.arrays()
    if settings.family is not Family.DECODER:
        arrays["decoder_input_ids"] = np.full((case.batch, 1), start_token(settings))
    return arrays


def start_token(settings: Settings) -> int:
    """What the decoder of an encoder-decoder begins with."""
    return int(settings.config.get("decoder_start_token_id") or 0)


def text_inputs(tokens: Any) -> dict[str, Any]:
    """The arrays of a decoder's forward pass over tokens without padding."""
    import numpy as np

    return {"input_ids": tokens, "attention_mask": np.ones_like(tokens)}
