"""Generation with transformers' PyTorch models."""

from __future__ import annotations

import copy
import functools
from typing import Any

import torch
from transformers import GenerationMixin

from ... import signatures
from ...models import Family, torch_model
from ...primitives import Generation
from ...settings import Settings
from ...step import Call, Case
from ...techniques import wrap
from ...techniques.greedy import greedy_config
from ..common.generation import prompt_inputs, start_token
from .choices import Choices

_TOP_TOKENS = 64  # How many of each position's likeliest tokens can count as a near-tie.


def build_generation(model: Any, case: Case, choices: Choices) -> Generation:
    """Its logits include each position's likeliest tokens, since PyTorch is the reference."""
    settings = choices.settings
    inputs = torch_model.place_inputs(model, case.inputs)
    # Or the checkpoint's own would fill in whatever the call's config leaves unset.
    model.generation_config = greedy_config(start_token(settings), 1, disable_compile=True)
    _forget_static_cache(model)
    for use in choices.for_decoding():
        use(model)
    autocast = functools.partial(wrap, uses=choices.context())
    without_autograd = torch.no_grad() if choices.for_decoding() else torch.inference_mode()

    def build_call(new_tokens: int) -> Call:
        config = copy.copy(model.generation_config)
        config.max_new_tokens = new_tokens

        # The base class's, since Whisper's own adds language detection and chunking.
        def call() -> Any:
            return GenerationMixin.generate(model, generation_config=config, **inputs)

        return autocast(without_autograd(call))

    def logits_and_near_ties(tokens: Any) -> dict[str, Any]:
        logits = autocast(_logits_of)(model, case, settings, tokens).float()
        vocab_size = logits.shape[-1]
        top = logits.topk(min(_TOP_TOKENS, vocab_size))
        return {
            "logits": logits[:, 0].clone(),
            "top_tokens": top.indices,
            "top_logits": top.values,
            "logits_rms": torch.linalg.vector_norm(logits, dim=-1) / vocab_size**0.5,
        }

    def score(tokens: Any, kept: int) -> Any:
        last_only = dict.fromkeys(signatures.accepted(model.forward, ["logits_to_keep"]), kept)
        forward = autocast(torch.no_grad()(model.__call__))
        return forward(torch_model.place(model, tokens), use_cache=False, **last_only)[0][0, -kept:]

    return Generation(build_call, logits_and_near_ties, score)


def _forget_static_cache(model: Any) -> None:
    """transformers never shortens it, so each token would attend over an earlier case's length."""
    for name in ("_previous_max_cache_length", "_cache"):  # The second is version 4's.
        vars(model).pop(name, None)


def _logits_of(model: Any, case: Case, settings: Settings, tokens: Any) -> Any:
    """The logits that chose each of the new `tokens`, from one pass without a cache."""
    arrays = prompt_inputs(case, settings)
    inputs = {name: torch_model.place(model, array) for name, array in arrays.items()}
    continued = "input_ids" if settings.family is Family.DECODER else "decoder_input_ids"
    inputs[continued] = torch.cat([inputs[continued], tokens[:, :-1]], dim=1)
    inputs.pop("attention_mask", None)  # A prompt has no padding.
    return model(**inputs, use_cache=False)[0][:, -tokens.shape[1] :]
