"""The steps of --api high, through transformers' Trainer."""

from __future__ import annotations

import itertools
from typing import Any, Callable, Iterator

import torch
import transformers

from ... import library, training
from ...errors import UnsupportedError
from ...stepwise import Stepwise
from .. import Settings


class _ByName(torch.nn.Module):  # type: ignore[misc]
    """Takes a batch as Trainer passes it."""

    accepts_loss_kwargs = False

    def __init__(self, module: Any, names: list[str], output: str) -> None:
        super().__init__()
        self.module, self.names, self.output = module, names, output
        self.latest: Any = None

    def forward(self, **batch: Any) -> dict[str, Any]:
        value = self.module(*(batch[name] for name in self.names))
        self.latest = value.detach()
        return {self.output: value}

    def train(self, mode: bool = True) -> Any:
        return super().train(False)  # Dropout stays off, as in every stack.


def predict(backbone: Any, inputs: dict[str, Any], settings: Settings) -> Callable[[], Any]:
    rows = _rows(inputs)
    arguments = _arguments(settings, per_device_eval_batch_size=len(rows))
    trainer = transformers.Trainer(_ByName(backbone, list(inputs), "logits"), arguments)
    return lambda: trainer.predict(rows).predictions


def train(loss: Any, batch: dict[str, Any], settings: Settings) -> Stepwise:
    if settings.precision == "mixed-fp16":
        raise UnsupportedError("Trainer cannot be given the loss scale that mixed-fp16 needs")
    rows = _rows(batch)
    model = _ByName(loss, list(batch), "loss")
    # Its own schedule and clipping would make it compute something else than the other stacks.
    arguments = _arguments(
        settings,
        per_device_train_batch_size=len(rows),
        max_steps=10**9,
        learning_rate=training.LEARNING_RATE,
        adam_epsilon=training.EPSILON,
        weight_decay=training.weight_decay(settings),
        lr_scheduler_type="constant",
        max_grad_norm=0,
    )

    class Rows(torch.utils.data.IterableDataset):  # type: ignore[misc]
        def __iter__(self) -> Iterator[dict[str, Any]]:
            return itertools.cycle(rows)

    def loop(pause: Callable[[Any], None]) -> None:
        class Pause(transformers.TrainerCallback):  # type: ignore[misc]
            def on_step_end(self, *_args: Any, **_kwargs: Any) -> None:
                pause(model.latest)

        transformers.Trainer(model, arguments, train_dataset=Rows(), callbacks=[Pause()]).train()

    return Stepwise(loop)


def _rows(batch: dict[str, Any]) -> list[dict[str, Any]]:
    """On the host, as a data set is."""
    return [dict(zip(batch, row)) for row in zip(*(tensor.cpu() for tensor in batch.values()))]


def _arguments(settings: Settings, **arguments: Any) -> Any:
    library.require_packages("accelerate")
    return transformers.TrainingArguments(
        output_dir="/",  # Trainer creates this folder, though nothing is saved.
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        use_cpu=not settings.on_gpu,
        remove_unused_columns=False,
        **arguments,
    )
