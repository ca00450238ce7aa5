"""What is the same in every framework's generation. See docs/tasks.md."""

from __future__ import annotations

from typing import Any, Callable

from .adapters import Case, Settings, Step, shapes_of


def start_token(settings: Settings) -> int:
    """What the decoder of an encoder-decoder begins with."""
    return int(settings.config.get("decoder_start_token_id") or 0)


def greedy(settings: Settings, new_tokens: int, **extra: Any) -> Any:
    """A transformers GenerationConfig with none of the checkpoint's own penalties and stops."""
    from transformers import GenerationConfig

    return GenerationConfig(
        max_new_tokens=new_tokens,
        do_sample=False,
        num_beams=1,
        use_cache=True,
        pad_token_id=0,
        decoder_start_token_id=start_token(settings),
        **extra,
    )


def prompt_inputs(case: Case, settings: Settings) -> dict[str, Any]:
    """The arrays of the forward pass whose last logits choose the first new token."""
    import numpy as np

    arrays = case.arrays()
    if settings.family != "decoder":
        arrays["decoder_input_ids"] = np.full((case.batch, 1), start_token(settings))
    return arrays


def step(
    case: Case, bind: Callable[[int], Callable[[], Any]], judge_by: Callable[[Any], dict[str, Any]]
) -> Step:
    """`bind(n)` makes the call for n tokens, and `judge_by(new tokens)` gives the `logits`."""
    new_tokens = case.new_tokens or 1
    logits: dict[str, Any] = {}

    def evidence(sequences: Any) -> dict[str, Any]:
        tokens = sequences[:, -new_tokens:]
        if not logits:
            logits.update(judge_by(tokens))
        return {"tokens": tokens, **logits}

    first_token = bind(1) if new_tokens > 1 else None
    return Step(bind(new_tokens), shapes_of(case.inputs), first_token, evidence)
