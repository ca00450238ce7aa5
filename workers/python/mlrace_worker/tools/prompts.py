"""What a bundle that generates must do around its model, and what it is checked against."""

from __future__ import annotations

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from .. import sources
from ..messages import Message, handles
from ..saved import generation_settings
from ..saved.settings import settings_in
from . import chat
from .requests import ModelRequest


@dataclass(frozen=True)
class PromptRequest(ModelRequest):
    """See `prompt_recipe` and `spell` in docs/protocol.md."""

    chat: bool = False
    prompt: str = ""
    tokens: Sequence[int] = ()


@handles(PromptRequest)
def prompt_recipe(request: PromptRequest) -> Message:
    tokenizer = _tokenizer_of(request.model_dir, request.trust_remote_code)
    saved = settings_in(Path(request.model_dir), "generation_config.json")
    generation_settings.require_followed(saved, "repetition_penalty", "suppress_tokens")
    frame = chat.frame(tokenizer, marks_dates=True) if request.chat else None
    recipe = {
        "reads": "text",
        **(frame or chat.Frame("", ""))._asdict(),
        "start_tokens": [] if frame else chat.start_tokens(tokenizer),
        "markers": chat.markers(tokenizer) if frame else {},
        "end_tokens": end_tokens(tokenizer, Path(request.model_dir)),
        "repetition_penalty": saved.get("repetition_penalty") or 1,
        "suppress_tokens": saved.get("suppress_tokens") or [],
    }
    return {"recipe": recipe}


@handles(PromptRequest)
def spell(request: PromptRequest) -> Message:
    tokenizer = _tokenizer_of(request.model_dir, request.trust_remote_code)
    if request.chat:
        prompt = chat.tokens(tokenizer, request.prompt)
    else:
        prompt = chat.start_tokens(tokenizer) + tokenizer.encode(
            request.prompt, add_special_tokens=False
        )
    decode = functools.partial(
        tokenizer.decode, skip_special_tokens=True, clean_up_tokenization_spaces=False
    )
    return {
        "prompt_tokens": prompt,
        "markers": chat.markers(tokenizer) if request.chat else {},
        "text": decode([*prompt, *request.tokens])[len(decode(prompt)) :],
    }


@functools.lru_cache(maxsize=1)
def _tokenizer_of(model_dir: str, trust_remote_code: bool) -> Any:
    return sources.find(model_dir, trust_remote_code).tokenizer("add the tokenizer's files")


def end_tokens(tokenizer: Any, folder: Path) -> list[int]:
    """A chat model may end its turn with another token than its config names."""
    ends = {tokenizer.eos_token_id}
    for file in (folder / "config.json", folder / "generation_config.json"):
        named = json.loads(file.read_bytes()).get("eos_token_id") if file.exists() else None
        ends.update(named if isinstance(named, list) else [named])
    return sorted(token for token in ends if isinstance(token, int))
