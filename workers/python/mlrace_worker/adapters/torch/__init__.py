"""PyTorch: eager, traced with TorchScript, or compiled with Inductor."""

from __future__ import annotations

from typing import Any, Callable

from ... import generation, library, memory, precision, runtimes, training
from ...errors import UnsupportedError
from .. import Case, ModelAdapter, Settings, Step, shapes_of
from .modes import MODES

_TOP_TOKENS = 64  # How many of each position's likeliest tokens can count as a near-tie.


class TorchAdapter(ModelAdapter):
    packages = ("torch", "transformers", "diffusers", "peft", "accelerate")
    needs_a_process_a_replica = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.require(mode=tuple(MODES))
        library.select_framework("torch")
        self._mode = MODES[settings.mode](settings)
        runtimes.start_torch(settings)
        import torch

        torch.set_grad_enabled(settings.task in ("train", "lora"))
        self._model = _load_model(settings)
        self._training: dict[str, Any] = {}

    def forward(self, case: Case) -> Step:
        from ... import torch_model
        from . import trainer

        inputs = torch_model.accepted_inputs(self._model, case.inputs)
        backbone = torch_model.Backbone(self._model, list(inputs))
        if self.settings.api == "high":
            call = trainer.predict(self._mode.compile(backbone), inputs, self.settings)
        else:
            call = self._mode.bind(backbone, tuple(inputs.values()))
        return Step(self._autocast(call), shapes_of(inputs))

    def train(self, case: Case) -> Step:
        from ... import torch_model
        from . import learner, replica, trainer

        own, targets, head = training.split(case.inputs)
        inputs = torch_model.accepted_inputs(self._model, own)
        loss = learner.Loss(self._model, list(inputs), head, self._autocast)
        self._training = learner.choose_weights(loss, self.settings)
        batch = {**inputs, **learner.to_targets(targets, self._model.device)}
        call: Callable[[], Any]
        if self.settings.api == "high":
            call = trainer.train(self._mode.compile(loss), batch, self.settings)
        else:
            call = learner.bind(loss, batch, self._mode, self.settings)
        self._training["replicas"] = replica.count()
        return training.step(call, loss.named_parameters, shapes_of(inputs), self.settings)

    def generate(self, case: Case) -> Step:
        import torch
        from transformers import GenerationMixin

        from ... import torch_model

        model = self._model
        inputs = torch_model.accepted_inputs(model, case.inputs)
        model.generation_config = generation.greedy(self.settings, 1)

        def bind(new_tokens: int) -> Callable[[], Any]:
            config = generation.greedy(self.settings, new_tokens, **self._mode.generation())

            # The base class's, since Whisper's own adds language detection and chunking.
            def call() -> Any:
                return GenerationMixin.generate(model, generation_config=config, **inputs)

            return self._autocast(self._mode.without_autograd(call))

        def judge_by(tokens: Any) -> dict[str, Any]:
            logits = self._autocast(self._logits_behind)(case, tokens).float()
            top = logits.topk(min(_TOP_TOKENS, logits.shape[-1]))
            return {
                "logits": logits[:, 0].clone(),
                "top_tokens": top.indices,
                "top_logits": top.values,
                "logits_rms": torch.linalg.vector_norm(logits, dim=-1) / logits.shape[-1] ** 0.5,
            }

        return generation.step(case, bind, judge_by)

    def seal(self, outputs: Any) -> dict[str, Any]:
        import torch

        probe = torch.ones(1, 1, dtype=self._model.dtype, device=self._model.device)
        word = precision.read_back(probe.dtype, self._autocast(torch.mm)(probe, probe).dtype)
        return {
            "precision": "int8" if _is_quantized(self._model) else word,
            "attention": self._model.config._attn_implementation,
            **runtimes.read_torch(self._model.device),
            **self._training,
            **self._mode.seal(),
        }

    def release(self) -> None:
        self._mode.release()

    def _autocast(self, function: Callable[..., Any]) -> Callable[..., Any]:
        import torch

        if not self.settings.precision.startswith("mixed-"):
            return function
        dtype = getattr(torch, precision.compute_type(self.settings.precision))
        autocast = torch.autocast(self.settings.device, dtype, cache_enabled=False)
        wrapped: Callable[..., Any] = autocast(function)
        return wrapped

    def _logits_behind(self, case: Case, tokens: Any) -> Any:
        """The logits of every new token, from one pass without a cache."""
        import torch

        from ... import torch_model

        arrays = generation.prompt_inputs(case, self.settings)
        inputs = {name: torch_model.to_input(array, self._model) for name, array in arrays.items()}
        grown = "input_ids" if self.settings.family == "decoder" else "decoder_input_ids"
        inputs[grown] = torch.cat([inputs[grown], tokens[:, :-1]], dim=1)
        inputs.pop("attention_mask", None)  # A prompt has no padding.
        return self._model(**inputs, use_cache=False)[0][:, -tokens.shape[1] :]


def _load_model(settings: Settings) -> Any:
    import torch

    from ... import torch_model

    if settings.family == "diffusion" and settings.options.get("attention") == "eager":
        raise UnsupportedError("diffusers has only sdpa attention")
    if settings.precision == "int8" and settings.on_gpu:
        raise UnsupportedError("PyTorch's dynamic int8 runs only on the CPU")
    model = torch_model.from_checkpoint(
        settings.model_dir,
        settings.trust_remote_code,
        dtype=getattr(torch, precision.weight_type(settings.precision)),
        attention=settings.options.get("attention"),
        language_head=settings.language_head,
        trains=settings.task == "train",
    )
    # The loader leaves weights mapped from the file, unaligned for vector loads.
    mapped = memory.MappedFiles()
    for weight in model.parameters():
        original, weight.data = weight.data, weight.data.to(settings.device, copy=True)
        mapped.evict(original.data_ptr(), original.numel() * original.element_size())
    model.to(settings.device)  # Its buffers.
    if settings.precision == "int8":
        from torch.ao import quantization

        layers = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
        quantization.quantize_dynamic(model, layers, inplace=True)
        if not _is_quantized(model.base_model):
            raise UnsupportedError(f"{model.config.model_type} has no Linear layers to quantize")
    return model


def _is_quantized(model: Any) -> bool:
    return any(".quantized." in type(layer).__module__ for layer in model.modules())


ADAPTER = TorchAdapter
