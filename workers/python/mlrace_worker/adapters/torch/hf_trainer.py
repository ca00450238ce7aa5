"""The steps of --api high, through transformers' Trainer."""

from __future__ import annotations

import itertools
from typing import Any, Callable, Iterator

import torch
import transformers

from ...errors import UnsupportedError
from ...frameworks import require_packages
from ...precision import Precision
from ...primitives import AdamW
from ...settings import Settings
from ...step import Call
from ..common.paused_loop import Pause, PausedLoop
from .choices import Choices


class _KeywordModel(torch.nn.Module):  # type: ignore[misc]
    """Takes a batch by keywords and returns a dict, as Trainer expects of a model."""

    accepts_loss_kwargs = False

    def __init__(self, module: Any, call: Callable[..., Any], output: str) -> None:
        super().__init__()
        self.module, self.call, self.output = module, call, output
        self.latest: Any = None  # Trainer gives its callbacks no step's own loss.

    def forward(self, **batch: Any) -> dict[str, Any]:
        value = self.call(**batch)
        self.latest = value.detach()
        return {self.output: value}

    def train(self, mode: bool = True) -> Any:
        return super().train(False)  # Dropout stays off, as in every stack.


def predict(model: Any, inputs: dict[str, Any], settings: Settings) -> Call:
    """`Trainer.predict` on a data set of one batch."""
    rows = _rows(inputs)
    arguments = _arguments(settings, per_device_eval_batch_size=len(rows))
    by_name = _KeywordModel(model, lambda **batch: model(*map(batch.get, inputs)), "logits")
    trainer = transformers.Trainer(by_name, arguments)
    return lambda: trainer.predict(rows).predictions


def train(loss: Any, batches: list[dict[str, Any]], adamw: AdamW, choices: Choices) -> PausedLoop:
    """`Trainer.train` on the batches in turn for ever, one step a call."""
    settings, options = choices.settings, choices.options
    if options.optimizer or options.accumulation > 1:
        raise UnsupportedError("--api high leaves the optimizer and the batch to Trainer")
    if settings.precision is Precision.MIXED_FP16:
        raise UnsupportedError("Trainer cannot be given the loss scale that mixed-fp16 needs")
    rows = [row for batch in batches for row in _rows(batch)]
    model = _KeywordModel(loss, loss.__call__, "loss")
    # Its own schedule and clipping would make it compute something else than the other stacks.
    arguments = _arguments(
        settings,
        per_device_train_batch_size=len(rows) // len(batches),
        max_steps=10**9,
        learning_rate=adamw.learning_rate,
        adam_beta1=adamw.beta_1,
        adam_beta2=adamw.beta_2,
        adam_epsilon=adamw.epsilon,
        weight_decay=adamw.weight_decay,
        lr_scheduler_type="constant",
        max_grad_norm=0,
    )

    class Rows(torch.utils.data.IterableDataset):  # type: ignore[misc]
        """The batches' examples, repeated without end."""

        def __iter__(self) -> Iterator[dict[str, Any]]:
            return itertools.cycle(rows)

    def loop(pause: Pause) -> None:
        class PauseAfterStep(transformers.TrainerCallback):  # type: ignore[misc]
            """Hands over each step's loss, and waits for the next turn."""

            def on_step_end(self, *_args: Any, **_kwargs: Any) -> None:
                pause(model.latest)

        transformers.Trainer(
            model, arguments, train_dataset=Rows(), callbacks=[PauseAfterStep()]
        ).train()

    return PausedLoop(loop)


def _rows(batch: dict[str, Any]) -> list[dict[str, Any]]:
    """The batch as a list of examples, on the host as a data set is."""
    columns = [tensor.cpu() for tensor in batch.values()]
    return [dict(zip(batch, row)) for row in zip(*columns)]


def _arguments(settings: Settings, **arguments: Any) -> Any:
    require_packages("accelerate")
    return transformers.TrainingArguments(
        output_dir="/",  # Trainer creates this folder, though nothing is saved.
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        use_cpu=not settings.on_gpu,
        remove_unused_columns=False,
        **arguments,
    )
