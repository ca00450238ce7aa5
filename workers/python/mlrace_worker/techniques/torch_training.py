"""A training step in PyTorch."""

from __future__ import annotations

from typing import Any, Callable, Iterable, Sequence

import torch

from ..models.torch_lora import target_modules
from ..primitives import pool


class Loss(torch.nn.Module):  # type: ignore[misc]
    """Cross-entropy, summed by `label_weights`; or without those, the mean squared error."""

    def __init__(
        self, model: Any, output: Callable[..., Any], classifier: Sequence[Any], trains_all: bool
    ) -> None:
        super().__init__()
        self.model, self.output = model, output
        self.classifier = torch.nn.ParameterList(classifier).requires_grad_(False)
        if trains_all:
            self.requires_grad_(True)

    def forward(self, labels: Any, label_weights: Any = None, **inputs: Any) -> Any:
        outputs = self.output(self.model, inputs)
        if self.classifier:
            outputs = pool(outputs, torch.mean) @ self.classifier[0] + self.classifier[1]
        if label_weights is None:
            return torch.nn.functional.mse_loss(outputs.float(), labels)
        logits = outputs.flatten(0, -2).float()
        losses = torch.nn.functional.cross_entropy(logits, labels.flatten(), reduction="none")
        return (losses * label_weights.flatten()).sum()


def add_lora(model: Any, rank: int, seed: int) -> list[str]:
    """Has PEFT adapt the query and value layers, and returns their names."""
    import peft

    targets = target_modules(model)
    torch.manual_seed(seed)
    config = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=targets)
    peft.inject_adapter_in_model(config, model).eval()
    return targets


def make_adamw(weights: Iterable[Any], kind: str, **settings: Any) -> Any:
    """A kind is "fused", "foreach", "loop" or "compiled". They differ only in their kernels."""
    kernels = {"fused": {"fused": True}, "foreach": {"foreach": True}, "loop": {"foreach": False}}
    trained = [weight for weight in weights if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, **settings, **kernels.get(kind, {}))
    if kind == "compiled":
        optimizer.step = torch.compile(optimizer.step, dynamic=False)
    return optimizer


def training_step(
    loss_of: Callable[..., Any],
    optimizer: Any,
    is_mean: bool,
    accumulation: int = 1,
    loss_scale: float | None = None,
) -> Callable[..., Any]:
    """`step(**batch)` makes one update from the whole batch, and returns its loss."""
    device = optimizer.param_groups[0]["params"][0].device.type
    scaler = torch.amp.GradScaler(device, loss_scale or 1, enabled=loss_scale is not None)

    def step(**batch: Any) -> Any:
        torch.compiler.cudagraph_mark_step_begin()  # Compiled graphs may reuse their memory.
        total, rows = 0, len(next(iter(batch.values())))
        for part in zip(*(tensor.chunk(accumulation) for tensor in batch.values())):
            loss = loss_of(**dict(zip(batch, part)))
            if is_mean and len(part[0]) < rows:
                loss = loss * (len(part[0]) / rows)
            scaler.scale(loss).backward()
            total = total + loss.detach()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        return total

    return step
