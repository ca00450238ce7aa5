"""The loss, the adapters and the optimizer step in PyTorch."""

from __future__ import annotations

from typing import Any, Callable, Sequence

import torch

from ... import library, torch_model, training
from ...tensors import Tensor
from .. import Settings
from . import replica
from .modes import Eager


class Loss(torch.nn.Module):  # type: ignore[misc]
    """The model's inputs and then the targets in, the loss out."""

    def __init__(
        self,
        model: Any,
        input_names: Sequence[str],
        head: Sequence[Tensor],
        autocast: Callable[[Callable[..., Any]], Callable[..., Any]],
    ) -> None:
        super().__init__()
        self.backbone = torch_model.Backbone(model, input_names)
        self.head = torch.nn.ParameterList(torch_model.to_input(t.to_numpy(), model) for t in head)
        self._logits = autocast(self._compute_logits)

    def forward(self, *batch: Any) -> Any:
        count = len(self.backbone.input_names)
        inputs, targets = batch[:count], batch[count:]
        if len(targets) == 1:
            return torch.nn.functional.mse_loss(self._logits(*inputs).float(), targets[0])
        labels, weights = targets
        logits = self._logits(*inputs).flatten(0, -2).float()
        losses = torch.nn.functional.cross_entropy(logits, labels.flatten(), reduction="none")
        return (losses * weights.flatten()).sum()

    def _compute_logits(self, *inputs: Any) -> Any:
        outputs = self.backbone(*inputs)
        if not self.head:
            return outputs
        return training.pool(outputs, torch.mean) @ self.head[0] + self.head[1]


def to_targets(targets: Sequence[Tensor], device: Any) -> dict[str, Any]:
    placed = (torch.tensor(target.to_numpy(), device=device) for target in targets)
    return dict(zip(training.TARGETS, placed))


def choose_weights(loss: Loss, settings: Settings) -> dict[str, Any]:
    """Makes the task's weights trainable, and says which they are."""
    loss.requires_grad_(settings.task == "train")
    effective: dict[str, Any] = {}
    if settings.task == "lora":
        library.require_packages("peft")
        import peft

        model = loss.backbone.model
        targets = torch_model.lora_targets(model)
        torch.manual_seed(settings.seed)
        config = peft.LoraConfig(r=settings.rank, lora_alpha=settings.rank, target_modules=targets)
        peft.inject_adapter_in_model(config, model).eval()
        is_fused = not torch_model.FUSED_ATTENTION.isdisjoint(targets)
        effective["lora_layers"] = "query, key and value as one" if is_fused else "query and value"
    effective["trainable_parameters"] = sum(w.numel() for w in loss.parameters() if w.requires_grad)
    return effective


def bind(loss: Loss, batch: dict[str, Any], mode: Eager, settings: Settings) -> Callable[[], Any]:
    optimizer = torch.optim.AdamW(
        [weight for weight in loss.parameters() if weight.requires_grad],
        training.LEARNING_RATE,
        (training.BETA_1, training.BETA_2),
        training.EPSILON,
        training.weight_decay(settings),
        fused=not mode.fuses_optimizer,
    )
    is_scaled = settings.precision == "mixed-fp16"
    scaler = torch.amp.GradScaler(settings.device, training.LOSS_SCALE, enabled=is_scaled)
    # DDP averages the gradients, and all but a mean squared error are sums over the whole batch.
    factor = 1 if settings.regresses else settings.replicas
    if settings.replicas > 1:
        replica.join(settings)
        loss, batch = replica.wrap(loss), replica.share_of(batch, settings)
    compute_loss = mode.compile(loss)  # Its backward pass is compiled with it.
    optimizer.step = mode.compile(optimizer.step)

    def call() -> Any:
        mode.begin_step()
        value = compute_loss(*batch.values())
        if factor > 1:
            value = value * factor
        scaler.scale(value).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        return value.detach()

    return replica.averaged(call) if settings.replicas > 1 else call
