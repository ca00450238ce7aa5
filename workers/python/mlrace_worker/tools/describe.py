"""Says what a model takes, without loading its weights."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Sequence

from .. import sources, tasks
from ..errors import UnsupportedError
from ..messages import Message, handles
from ..models.head import Head
from ..sources.description import Description
from .requests import ModelRequest


@dataclass(frozen=True)
class DescribeRequest(ModelRequest):
    """`inputs` are those that mlrace can make by their names."""

    inputs: Sequence[str] = ()
    with_head: bool = False


@dataclass(frozen=True)
class InspectRequest:
    """A graph file, and the package that reads its format."""

    graph: str
    format: str
    reader: str


@handles(DescribeRequest)
def describe(request: DescribeRequest) -> Message:
    source = request.source()
    reply = to_reply(source.describe(request.inputs))
    if request.with_head:
        try:
            reply.update(_head_to_reply(source.head()))
        except UnsupportedError as error:
            reply["why_no_head"] = str(error)
    return {**reply, "family": source.family} if source.family else reply


@handles(InspectRequest)
def inspect(request: InspectRequest) -> Message:
    return sources.find_without_config(request.graph).inspect(request.format, request.reader)


def to_reply(model: Description) -> Message:
    """The reply to `describe` in docs/protocol.md."""
    reply = {
        "parameters": model.parameters,
        "config": model.config,
        "family": model.family.value,
        "inputs": model.inputs,
        "vocab_size": model.vocab_size,
        "special_tokens": model.special_tokens,
        "max_tokens": model.max_tokens,
        "width": model.width,
        "takes_lora": model.takes_lora,
    }
    if model.outputs:
        reply["outputs"] = [one._asdict() for one in model.outputs]
    if model.own_inputs:
        reply["tasks"] = _inputs_by_task(model)
    if model.decoder:
        reply["decoder"] = asdict(model.decoder)
    if model.trained_parameters is not None:
        reply["trained_parameters"] = model.trained_parameters
    return reply


def _head_to_reply(head: Head) -> Message:
    inputs = head.preprocessor.inputs().items()
    return {
        "head": {
            "name": head.name,
            "answer": head.answer.value,
            "labels": head.labels,
            "pads_exactly": head.pads_exactly,
            "activation": head.activation,
            "judged_in": head.judged_in,
        },
        "head_inputs": [{"name": name, **one._asdict()} for name, one in inputs],
    }


def _inputs_by_task(model: Description) -> Message:
    """Each task that the model can do gets the inputs of the part that it runs."""
    by_task = {}
    for task in map(tasks.find, tasks.NAMES):
        if task.part in model.own_inputs and task.applies_to(model):
            inputs = model.own_inputs[task.part]
            by_task[task.name] = [{"name": name, **asdict(spec)} for name, spec in inputs.items()]
    return by_task
