"""Which of a model's settings for generating a bundle follows. It always decodes greedily."""

from __future__ import annotations

from typing import Any, Mapping

from .settings import require_known

_HARMLESS = (
    # Those of sampling and of beams.
    *("do_sample", "temperature", "top_k", "top_p", "min_p", "top_h", "typical_p"),
    *("epsilon_cutoff", "eta_cutoff", "length_penalty", "early_stopping", "renormalize_logits"),
    # Those that change how an answer is made or returned, and not the answer.
    *("use_cache", "cache_implementation", "cache_config", "disable_compile", "low_memory"),
    *("output_attentions", "output_hidden_states", "output_scores", "output_logits"),
    *("return_dict_in_generate", "transformers_version", "chat_format", "max_window_size"),
    *("num_assistant_tokens", "num_assistant_tokens_schedule", "assistant_confidence_threshold"),
    *("assistant_lookbehind", "target_lookbehind", "prompt_lookup_num_tokens", "trust_remote_code"),
)
_TOKENS = ("bos_token_id", "eos_token_id", "pad_token_id", "max_length", "max_new_tokens")
_PLAIN = dict.fromkeys(
    (
        *("num_beams", "num_beam_groups", "num_return_sequences", "guidance_scale"),
        *("repetition_penalty", "encoder_repetition_penalty"),
    ),
    1,
)


def require_followed(saved: Mapping[str, Any], *followed: str) -> None:
    require_known("generation_config.json", saved, (*_HARMLESS, *_TOKENS, *followed), _PLAIN)
