"""Builds the training steps of a PyTorch model."""

from __future__ import annotations

import functools
from typing import Any, Callable, Mapping

import torch

from ...models import Objective, torch_model
from ...models.torch_streaming import StreamedWeight
from ...primitives import AdamW, Training, TrainingBatch, TrainingRecipe
from ...settings import Api
from ...step import Call, shapes_of
from ...techniques import wrap
from ...techniques.torch_training import Loss
from . import ddp, hf_trainer
from .choices import Choices


def build(
    model: Any, recipe: TrainingRecipe, choices: Choices
) -> tuple[Training, dict[str, Any], Callable[[Call], Any]]:
    """The steps, their keys of `effective`, and what runs a function in the steps' thread."""
    torch.set_grad_enabled(True)
    switches = torch_model.cache_off(model)

    def output(module: Any, inputs: Mapping[str, Any]) -> Any:
        return module(**inputs, **switches)[0]

    classifier = [torch_model.place(model, array) for array in recipe.classifier]
    loss = Loss(model, output, classifier, recipe.trains_all_weights)
    loss.forward = wrap(loss.forward, choices.for_forward())  # type: ignore[method-assign]
    batches = [_place(model, batch) for batch in recipe.batches]
    facts: dict[str, Any] = {
        "trainable_parameters": sum(one.numel() for one in loss.parameters() if one.requires_grad)
    }

    def named_weights() -> list[tuple[str, Any]]:
        """But for those that stay in their file, where nothing can move them."""
        return [one for one in loss.named_parameters() if not isinstance(one[1], StreamedWeight)]

    shapes = shapes_of({name: batches[0][name] for name in batches[0] if "label" not in name})
    if choices.settings.api is Api.HIGH:
        loop = hf_trainer.train(loss, batches, recipe.optimizer, choices)
        return (
            Training([loop] * len(batches), shapes, named_weights),
            {**facts, "replicas": 1},
            loop.run,
        )
    calls = _own_loop(loss, batches, recipe, choices, facts)
    facts["replicas"] = ddp.world_size()
    return Training(calls, shapes, named_weights), facts, lambda function: function()


def adamw_settings(adamw: AdamW) -> dict[str, Any]:
    """In PyTorch's words."""
    return {
        "lr": adamw.learning_rate,
        "betas": (adamw.beta_1, adamw.beta_2),
        "eps": adamw.epsilon,
        "weight_decay": adamw.weight_decay,
    }


def _place(model: Any, batch: TrainingBatch) -> dict[str, Any]:
    """The first target is named `labels` whatever the objective, as Trainer expects."""
    targets = (torch.tensor(target, device=model.device) for target in batch.targets)
    inputs = torch_model.place_inputs(model, batch.inputs)
    return {**inputs, **dict(zip(("labels", "label_weights"), targets))}


def _own_loop(
    loss: Any,
    batches: list[dict[str, Any]],
    recipe: TrainingRecipe,
    choices: Choices,
    facts: dict[str, Any],
) -> list[Call]:
    settings, loss_of = choices.settings, loss
    is_mean = recipe.objective is Objective.MEAN_SQUARED_ERROR
    optimizer = choices.adamw(**adamw_settings(recipe.optimizer))(loss.parameters())
    if settings.replicas > 1:
        ddp.join(settings)
        loss_of = ddp.wrap(loss, is_mean)
        batches = [ddp.own_rows(batch, settings) for batch in batches]
    step = wrap(choices.step(recipe.optimizer)(loss_of, optimizer, is_mean), choices.for_step())

    kinds = (kind for kind in ("fused", "foreach") if optimizer.defaults[kind])
    is_compiled = hasattr(optimizer.step, "_torchdynamo_orig_callable")
    facts["optimizer"] = "compiled" if is_compiled else next(kinds, "loop")
    facts["accumulation"] = len(batches[0]["labels"].chunk(choices.options.accumulation))
    calls: list[Call] = [functools.partial(step, **batch) for batch in batches]
    return [ddp.with_mean_loss(call) for call in calls] if settings.replicas > 1 else calls
