"""What PyTorch in fp32 answers to the prompts that a server is checked with."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import torch

from ..errors import UnsupportedError
from ..messages import Message, handles
from ..models import Family, ModelPart, ModelSpec
from ..models.head import AnswerKind
from ..models.torch_model import PositionalModel
from . import chat
from .prompts import end_tokens
from .requests import ModelRequest

_RIVALS = 10


@dataclass(frozen=True)
class AnswerRequest(ModelRequest):
    """See `complete_greedily`, `embed` and `score_texts` in docs/protocol.md."""

    prompts: Sequence[str] = ()
    queries: Sequence[str] = ()
    new_tokens: int = 0
    chat: bool = False


@handles(AnswerRequest)
def complete_greedily(request: AnswerRequest) -> Message:
    tokenizer = request.source().tokenizer("add the tokenizer's files")
    if request.chat and not tokenizer.chat_template:
        raise UnsupportedError("the model has no chat template")
    model = request.source().load_torch(ModelSpec(ModelPart.GENERATION, Family.DECODER))
    ends = end_tokens(tokenizer, Path(request.model_dir))

    def text_of(tokens: list[int]) -> str:
        return str(
            tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        )

    def steps_of(prompt: str) -> list[Any]:
        tokens = chat.tokens(tokenizer, prompt) if request.chat else tokenizer.encode(prompt)
        steps = []
        start = len(text_of(tokens))
        for _ in range(request.new_tokens):
            logits = model(torch.tensor([tokens]), use_cache=False).logits[0, -1]
            best, size = logits.topk(_RIVALS), logits.square().mean().sqrt()
            steps.append(
                [
                    {
                        "text": text_of([*tokens, token])[start:],
                        "margin": float((best.values[0] - logit) / size),
                        "ends": token in ends,
                    }
                    for logit, token in zip(best.values, best.indices.tolist())
                ]
            )
            tokens.append(int(best.indices[0]))
            if tokens[-1] in ends:
                break
        return steps

    with torch.inference_mode():
        return {"answers": [{"steps": steps_of(prompt)} for prompt in request.prompts]}


@handles(AnswerRequest)
def embed(request: AnswerRequest) -> Message:
    tokenizer = request.source().tokenizer("add the tokenizer's files")
    if (head := request.source().head()).answer is not AnswerKind.EMBEDDING:
        raise UnsupportedError(f"the model is for {head.name}, and has no embedding of its own")
    whole = request.source().load_torch(ModelSpec(ModelPart.WHOLE))
    model = PositionalModel(whole, ("input_ids", "attention_mask"))

    def embedding_of(prompt: str) -> Any:
        ids = torch.tensor([tokenizer.encode(prompt)])
        return model(ids, torch.ones_like(ids))[0].tolist()

    with torch.inference_mode():
        return {"answers": [{"embedding": embedding_of(prompt)} for prompt in request.prompts]}


@handles(AnswerRequest)
def score_texts(request: AnswerRequest) -> Message:
    tokenizer = request.source().tokenizer("add the tokenizer's files")
    head = request.source().head()
    kinds = [AnswerKind.SCORE] if request.queries else [AnswerKind.CLASS, AnswerKind.CLASSES]
    if head.answer not in kinds:
        raise UnsupportedError(f"the model is for {head.name}, and has no such scores")
    whole = request.source().load_torch(ModelSpec(ModelPart.WHOLE))

    def scores_of(*texts: str) -> Any:
        inputs = tokenizer(*texts, return_tensors="pt")
        logits = PositionalModel(whole, tuple(inputs))(*inputs.values())[0].double()
        scores = logits.softmax(-1) if head.answer is AnswerKind.CLASS else logits.sigmoid()
        if request.queries:
            return scores.tolist()
        return [score for _, score in sorted(zip(head.labels, scores.tolist()))]

    examples = zip(request.queries, request.prompts) if request.queries else zip(request.prompts)
    with torch.inference_mode():
        return {"answers": [{"scores": scores_of(*texts)} for texts in examples]}
