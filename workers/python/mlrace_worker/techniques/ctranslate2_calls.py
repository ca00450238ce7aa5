"""Greedy generation in CTranslate2, on a model whose tokens are spelled as their numbers."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

_NO_TOKEN = 2**31 - 1


def decode(
    runner: Any, prompts: Sequence[Any], new_tokens: int, end: int | None = None, **options: Any
) -> Any:
    """CTranslate2's results, from a Generator or a Translator."""
    spelled = [[str(int(token)) for token in row] for row in prompts]
    options.update(beam_size=1, end_token=[_NO_TOKEN if end is None else end])
    if hasattr(runner, "translate_batch"):
        options.update(max_input_length=0, min_decoding_length=0, max_decoding_length=new_tokens)
        return runner.translate_batch(spelled, **options)
    options.update(max_length=new_tokens, include_prompt_in_result=False)
    results: dict[int, Any] = {}
    # In one batch, what a prompt has beyond the shortest would count as generated.
    for length in set(map(len, spelled)):
        rows = [row for row, prompt in enumerate(spelled) if len(prompt) == length]
        results.update(zip(rows, runner.generate_batch([spelled[row] for row in rows], **options)))
    return [results[row] for row in range(len(spelled))]


def new_tokens_in(results: Sequence[Any]) -> list[list[int]]:
    rows = (one.sequences[0] if hasattr(one, "sequences") else one.hypotheses[0] for one in results)
    return [[int(token) for token in row] for row in rows]


def last_logits(runner: Any, tokens: Any, kept: int) -> Any:
    """Those at the last `kept` positions of one text."""
    return np.array(runner.forward_batch(tokens.tolist()))[0, -kept:]
