"""The two halves of an encoder-decoder's greedy generation, as modules that can be traced."""

from __future__ import annotations

from typing import Any, Sequence

import torch
import transformers

from .. import signatures
from ..saved import generation_settings

_FOLLOWED = (
    *("decoder_start_token_id", "forced_bos_token_id", "forced_eos_token_id"),
    *("suppress_tokens", "begin_suppress_tokens", "forced_decoder_ids"),
    # Whisper's. The last three are for timestamps, which must be off.
    *("language", "task", "lang_to_id", "task_to_id", "is_multilingual", "no_timestamps_token_id"),
    *("alignment_heads", "max_initial_timestamp_index", "prev_sot_token_id"),
)


def require_greedy(config: Any) -> None:
    generation_settings.require_followed(config.to_diff_dict(), *_FOLLOWED)


def forced_tokens(model: Any) -> list[list[int]]:
    """For each of the first positions, the tokens among which the model must choose."""
    config = model.generation_config
    if not hasattr(config, "no_timestamps_token_id"):
        first = config.forced_bos_token_id
        return [] if first is None else [[first]]
    if not getattr(config, "is_multilingual", False):
        return [[config.no_timestamps_token_id]]
    language = getattr(config, "language", None)  # Otherwise Whisper detects it.
    code = transformers.models.whisper.tokenization_whisper.TO_LANGUAGE_CODE.get(language, language)
    known = config.lang_to_id.get(f"<|{code}|>") or config.lang_to_id.get(code)
    task = config.task_to_id[getattr(config, "task", None) or "transcribe"]
    if language is None and getattr(config, "task", None) is None:  # As older checkpoints say them.
        pairs = getattr(config, "forced_decoder_ids", None)
        forced = dict(pairs or getattr(model.config, "forced_decoder_ids", None) or ())
        known, task = forced.get(1), forced.get(2) or task
    return [
        [known] if known else [*config.lang_to_id.values()],
        [task],
        [config.no_timestamps_token_id],
    ]


def most_steps(model: Any) -> int:
    """Whisper does not count its forced tokens among the new ones."""
    config = model.generation_config
    is_whisper = hasattr(config, "no_timestamps_token_id")
    return int(config.max_new_tokens) + (len(forced_tokens(model)) if is_whisper else 0)


def _new_cache(past: Sequence[Any]) -> Any:
    """`update` only makes each layer; its concatenation must stay out of the graph."""
    cache = transformers.DynamicCache()
    for index in range(len(past) // 2):
        keys, values = past[2 * index : 2 * index + 2]
        cache.update(keys, values, index)
        cache.layers[index].keys, cache.layers[index].values = keys, values
    return cache


def _contents(cache: Any) -> list[Any]:
    return [part for layer in cache.layers for part in (layer.keys, layer.values)]


def _decode(model: Any, tokens: Any, hidden: Any, mask: Any, cache: Any) -> Any:
    """One token sees all before it, so its mask hides nothing, and a trace may fix no branch."""
    name = "cache" if signatures.takes(model.forward, "cache") else "past_key_values"
    # At its whole length: from 16 tokens on, OpenVINO misreads a mask that it should broadcast.
    mask_of_past = torch.zeros(1, 1, 1, cache.get_seq_length() + 1)
    return model(
        encoder_outputs=transformers.modeling_outputs.BaseModelOutput(last_hidden_state=hidden),
        **({} if mask is None else {"attention_mask": mask}),
        decoder_input_ids=tokens,
        decoder_attention_mask=mask_of_past,
        use_cache=True,
        **{name: cache},
    ).logits[:, -1]


class Encode(torch.nn.Module):  # type: ignore[misc]
    """From the inputs to the first token, the hidden states, and each layer's cross-attention."""

    def __init__(self, model: Any, input_names: Sequence[str]) -> None:
        super().__init__()
        self.model, self.input_names = model, input_names
        self.eval()

    def forward(self, *inputs: Any) -> tuple[Any, ...]:
        named = dict(zip(self.input_names, inputs))
        hidden = self.model.get_encoder()(**named)[0]
        start = self.model.generation_config.decoder_start_token_id
        tokens = torch.ones_like(hidden[:, :1, 0], dtype=torch.long) * start
        cache = transformers.EncoderDecoderCache(_new_cache(()), _new_cache(()))
        _decode(self.model, tokens, hidden, named.get("attention_mask"), cache)
        cross = _contents(cache.cross_attention_cache)
        # The decoder's own cache starts empty, in the same layout.
        return (tokens, hidden, cross[0][:, :, :0], *cross)


class Step(torch.nn.Module):  # type: ignore[misc]
    """Chooses one token for each row. A row that has ended gets padding."""

    def __init__(self, model: Any, has_mask: bool) -> None:
        super().__init__()
        self.model, self.has_mask = model, has_mask
        config = model.generation_config
        forced = forced_tokens(model)
        # A row for each forced position, one for the first free one, and one for all the rest.
        self.bias = torch.zeros(len(forced) + 2, model.get_output_embeddings().out_features)
        for position, tokens in enumerate(forced):
            self.bias[position] = -torch.inf
            self.bias[position, tokens] = 0
        self.bias[-2:, config.suppress_tokens or []] = -torch.inf
        self.bias[-2, config.begin_suppress_tokens or []] = -torch.inf
        self.ends = torch.tensor(config.eos_token_id).reshape(1, -1)
        self.last, self.forced_end = most_steps(model) - 1, config.forced_eos_token_id
        self.pad = config.pad_token_id or 0
        self.eval()

    def forward(self, position: Any, tokens: Any, ended: Any, *rest: Any) -> tuple[Any, ...]:
        """`rest` has the encoder's mask, if any, its hidden states, and the two caches."""
        mask, hidden, *caches = rest if self.has_mask else (None, *rest)
        own, cross = _new_cache(caches[: len(caches) // 2]), _new_cache(caches[len(caches) // 2 :])
        cache = transformers.EncoderDecoderCache(own, cross)
        logits = _decode(self.model, tokens, hidden, mask, cache)
        row = torch.minimum(position, torch.tensor(len(self.bias) - 1)).reshape(1)
        chosen = (logits + self.bias.index_select(0, row)).argmax(-1, keepdim=True)
        if isinstance(self.forced_end, int):
            chosen = torch.where(position == self.last, self.forced_end, chosen)
        chosen = chosen * (1 - ended) + self.pad * ended
        ended = torch.maximum(ended, (chosen == self.ends).long().sum(-1, keepdim=True))
        return ((1 - ended).sum() > 0, chosen, ended, *_contents(own), chosen[:, 0])
