"""Writes a seeded model's checkpoint, without ever holding its large weights."""

from __future__ import annotations

import functools
import math
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from ... import checkpoint, tensors
from ..deferred_draws import DeferredDraws, Draw, carry_out

_ONE_SHARD = 2**60  # Bytes.
_DTYPES = {torch.float32: "F32", torch.bfloat16: "BF16"}


def save(model: Any, draws: DeferredDraws, output: Path) -> None:
    """Only save_pretrained gives the weights the names that they have in published checkpoints.

    So it saves the model with a small stand-in for each weight that is yet to be drawn. If it
    does more to one than rename it, as it splits a mixture's experts, all are drawn in memory.
    """
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        draft = Path(folder, checkpoint.WEIGHTS_FILE)
        with suppress(_ReshapedError):
            _replace_stand_ins(draft, _save_with_stand_ins(model, draws, draft), output)
            return

        draws.fill(model.state_dict().values())
        model.save_pretrained(folder, max_shard_size=_ONE_SHARD)
        draft.rename(output)


class _ReshapedError(Exception):
    """A stand-in has not come through as it was."""


def _save_with_stand_ins(model: Any, draws: DeferredDraws, draft: Path) -> dict[str, Draw]:
    """Returns the draw for each stand-in, by its name in the file."""
    state = model.state_dict()
    stand_ins: dict[int, tuple[Any, Draw]] = {}  # Tied weights share one.
    for name, weight in state.items():
        if draw := draws.draw_of(weight):
            if not weight.is_contiguous() or weight.shape != draw.tensor.shape:
                raise _ReshapedError
            count = 2**weight.ndim
            values = torch.arange(count, dtype=torch.float64) + len(stand_ins) * 1000
            state[name] = stand_ins.setdefault(id(draw), (values.view([2] * weight.ndim), draw))[0]

    try:
        model.save_pretrained(draft.parent, state_dict=state, max_shard_size=_ONE_SHARD)
    except Exception as error:
        raise _ReshapedError from error

    by_content = {one.numpy().tobytes(): draw for one, draw in stand_ins.values()}
    saved = {name: one for name, one in tensors.index(str(draft)).items() if one.dtype == "F64"}
    found = {name: by_content.get(bytes(one.read().data)) for name, one in saved.items()}
    if {id(draw) for draw in found.values()} != set(stand_ins):
        raise _ReshapedError
    return {name: draw for name, draw in found.items() if draw}


def _replace_stand_ins(draft: Path, draws: dict[str, Draw], output: Path) -> None:
    stored = tensors.index(str(draft))
    layout = {name: (one.dtype, one.shape, one.size) for name, one in stored.items()}
    for name, draw in draws.items():
        layout[name] = (_DTYPES[draw.tensor.dtype], tuple(draw.tensor.shape), draw.tensor.nbytes)
    # The widest types first, so that each is aligned.
    names = sorted(layout, key=lambda name: layout[name][2] // max(1, math.prod(layout[name][1])))
    header, offsets = tensors.header({name: layout[name] for name in reversed(names)}, "pt")

    with output.open("wb") as file:

        def write(offset: int, start: int, values: Any) -> None:
            data = memoryview(values.view(torch.uint8).numpy())
            offset += start * values.element_size()
            while data:  # On a full disk, a write is first cut short, and only the next one fails.
                written = os.pwrite(file.fileno(), data, offset)
                data, offset = data[written:], offset + written

        file.write(header)
        for name in stored.keys() - draws.keys():
            file.seek(offsets[name])
            file.write(stored[name].read().data)
        file.flush()
        carry_out((draw, functools.partial(write, offsets[name])) for name, draw in draws.items())
