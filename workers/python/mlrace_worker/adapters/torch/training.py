"""The loss, LoRA and the optimizer step in PyTorch."""

from __future__ import annotations

from typing import Any, Sequence

import torch

from ...frameworks import require_packages
from ...models import Objective, torch_lora, torch_model
from ...models.torch_streaming import StreamedWeight
from ...precision import Precision
from ...primitives import TrainingRecipe, pool
from ...settings import Settings
from ...step import Call
from . import ddp
from .modes import Eager, Wrapper


class Loss(torch.nn.Module):  # type: ignore[misc]
    """The model's inputs and then the targets in, the loss out."""

    def __init__(
        self, model: Any, input_names: Sequence[str], recipe: TrainingRecipe, autocast: Wrapper
    ) -> None:
        super().__init__()
        self.backbone = torch_model.PositionalModel(model, input_names)
        self.classifier = torch.nn.ParameterList(
            torch_model.place(model, array) for array in recipe.classifier
        )
        self._is_regression = recipe.objective is Objective.MEAN_SQUARED_ERROR
        self._predict = autocast(self._predict_without_autocast)
        # The model comes frozen, but for what add_lora has put in.
        if recipe.trains_all_weights:
            self.requires_grad_(True)
        else:
            self.classifier.requires_grad_(False)

    def forward(self, *batch: Any) -> Any:
        count = len(self.backbone.input_names)
        inputs, targets = batch[:count], batch[count:]
        if self._is_regression:
            return torch.nn.functional.mse_loss(self._predict(*inputs).float(), targets[0])
        labels, weights = targets
        logits = self._predict(*inputs).flatten(0, -2).float()
        losses = torch.nn.functional.cross_entropy(logits, labels.flatten(), reduction="none")
        return (losses * weights.flatten()).sum()

    def named_weights(self) -> list[tuple[str, Any]]:
        """But for those that stay in their file, where nothing can move them."""
        return [one for one in self.named_parameters() if not isinstance(one[1], StreamedWeight)]

    def _predict_without_autocast(self, *inputs: Any) -> Any:
        outputs = self.backbone(*inputs)
        if not self.classifier:
            return outputs
        return pool(outputs, torch.mean) @ self.classifier[0] + self.classifier[1]


def place_targets(recipe: TrainingRecipe, device: Any) -> dict[str, Any]:
    """The first is named `labels` whatever the objective, as Trainer expects."""
    placed = (torch.tensor(target, device=device) for target in recipe.targets)
    return dict(zip(("labels", "label_weights"), placed))


def trainable_weights(loss: Loss) -> list[Any]:
    return [weight for weight in loss.parameters() if weight.requires_grad]


def add_lora(model: Any, rank: int, seed: int) -> str:
    """Has PEFT put in trainable matrices. Returns which layers have them, in words."""
    require_packages("peft")
    import peft

    targets = torch_lora.target_modules(model)
    torch.manual_seed(seed)
    config = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=targets)
    peft.inject_adapter_in_model(config, model).eval()
    is_fused = any(target in torch_lora.FUSED_QKV for target in targets)
    return "query, key and value as one" if is_fused else "query and value"


def build_call(
    loss: Loss, batch: dict[str, Any], recipe: TrainingRecipe, mode: Eager, settings: Settings
) -> Call:
    """One step of a hand-written training loop."""
    adamw = recipe.optimizer
    optimizer = torch.optim.AdamW(
        trainable_weights(loss),
        adamw.learning_rate,
        (adamw.beta_1, adamw.beta_2),
        adamw.epsilon,
        adamw.weight_decay,
        fused=None if mode.fuses_optimizer else True,  # False would turn off `foreach` too.
    )
    is_scaled = settings.precision is Precision.MIXED_FP16
    scaler = torch.amp.GradScaler(settings.device.value, adamw.fp16_loss_scale, enabled=is_scaled)
    # DDP averages the replicas' gradients. That is right for a mean, but the cross-entropy is a
    # weighted sum over the whole batch.
    factor = settings.replicas if recipe.objective is Objective.CROSS_ENTROPY else 1
    if settings.replicas > 1:
        ddp.join(settings)
        loss, batch = ddp.wrap(loss), ddp.own_rows(batch, settings)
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

    return ddp.with_mean_loss(call) if settings.replicas > 1 else call
