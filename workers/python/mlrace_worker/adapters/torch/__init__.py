"""PyTorch: eager, traced with TorchScript, or compiled with Inductor."""

from __future__ import annotations

import functools
from typing import Any, Callable, ContextManager

from ... import frameworks, precision, sources
from ...errors import UnsupportedError
from ...frameworks import Framework, torch_runtime
from ...imports import Layer
from ...messages import Message, parse
from ...models import ModelPart, Postprocess
from ...passes import Predictor
from ...precision import Precision
from ...primitives import Generation, Training, TrainingRecipe
from ...profiling import Note, Profile
from ...settings import Api, Settings
from ...step import Call, Case, Step, shapes_of
from ..model_adapter import ModelAdapter
from .modes import Options, find_mode


class TorchAdapter(ModelAdapter):
    """Its eager mode in fp32 is the reference for every other stack."""

    packages = ("torch", "transformers", "peft", "accelerate", "torchao")
    has_process_per_replica = True
    keeps_channels_last = False

    @classmethod
    def imports(cls, settings: Settings) -> list[Layer]:
        trainer = ["transformers.trainer"] if settings.api is Api.HIGH else []
        return [
            torch_runtime.LAYER,
            *sources.imports(settings.model_dir, Framework.TORCH),
            *find_mode(settings.mode).imports,
            Layer(trainer),
        ]

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        options = parse(Options, settings.options)
        mode_class = find_mode(settings.mode)
        frameworks.require_packages("torch", "transformers")
        spec = self.model_spec(options.attention)
        if options.weights == "streamed" and self.source.can_stream:
            spec = spec._replace(streams_to=settings.device.value)
        self.source.check(Framework.TORCH, spec)
        self._mode = mode_class(settings, options)
        torch_runtime.start(settings)
        # PyTorch's own int8 has one scale for each activation, which ruins a decoder.
        self._uses_torchao = settings.precision is Precision.INT4 or (
            settings.precision is Precision.INT8 and spec.part is ModelPart.GENERATION
        )
        if settings.precision is Precision.INT8 and settings.on_gpu and not self._uses_torchao:
            raise UnsupportedError("PyTorch's dynamic int8 runs only on the CPU")

        import torch

        from . import weights

        torch.set_grad_enabled(False)
        self._model = self.source.load_torch(spec)
        self._in_step_thread: Callable[[Call], Any] = lambda function: function()
        if not spec.streams_to:
            weights.copy_to_device(self._model, settings.device)
        if self._uses_torchao:
            from . import torchao_weights

            self.step_facts["quantized_share"] = torchao_weights.quantize(
                self._model, settings.precision
            )
        elif settings.precision is Precision.INT8:
            weights.quantize(self._model)
            self.step_facts["quantized_share"] = weights.quantized_share(self._model)
        self.step_facts.update(weights.sizes(self._model))

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        from ...models import torch_model
        from . import hf_trainer

        inputs = torch_model.place_inputs(self._model, case.inputs)
        model = torch_model.PositionalModel(self._model, list(inputs), postprocess)
        if self.settings.api is Api.HIGH:
            call = hf_trainer.predict(self._mode.compile(model), inputs, self.settings)
        else:
            call = functools.partial(self._mode.forward_function(model), *inputs.values())
        return Step(self._autocast(call), shapes_of(inputs))

    def constant(self, array: Any) -> Any:
        from ...models import torch_model

        return torch_model.place(self._model, array)

    def predictor(self, case: Case) -> Predictor:
        from ...models import torch_model

        model = torch_model.PositionalModel(self._model, list(case.inputs))
        function = self._autocast(self._mode.forward_function(model))
        return Predictor(
            place=functools.partial(torch_model.place_inputs, self._model),
            # A CUDA graph writes each output over the one before.
            call=lambda inputs: function(*inputs.values()).clone(),
        )

    def train(self, recipe: TrainingRecipe) -> Training:
        import torch

        from ...models import torch_model
        from . import ddp, hf_trainer, training

        self._mode.begin_training()
        torch.set_grad_enabled(True)
        inputs = torch_model.place_inputs(self._model, recipe.inputs)
        loss = training.Loss(self._model, list(inputs), recipe, self._autocast)
        batch = {**inputs, **training.place_targets(recipe, self._model.device)}
        trainable = sum(weight.numel() for weight in training.trainable_weights(loss))
        call: Call
        if self.settings.api is Api.HIGH:
            compiled = self._mode.compile(loss)
            call = loop = hf_trainer.train(compiled, batch, recipe.optimizer, self.settings)
            self._in_step_thread = loop.run
        else:
            call = training.build_call(loss, batch, recipe, self._mode, self.settings)
        self.step_facts.update(trainable_parameters=trainable, replicas=ddp.world_size())
        return Training(call, shapes_of(inputs), loss.named_weights)

    def add_lora(self, rank: int) -> None:
        from . import training

        self.step_facts["lora_layers"] = training.add_lora(self._model, rank, self.settings.seed)

    def generate(self, case: Case) -> Generation:
        from .generation import build_generation

        return build_generation(self._model, case, self._mode, self.settings, self._autocast)

    def profile(self, call: Call) -> Profile:
        from ...profiling import torch_modules, torch_profile

        if not self._mode.runs_hooks:
            return torch_profile.record(call)
        with torch_modules.following(self._model, torch_profile.mark):
            return torch_profile.record(call)

    def outline(self, call: Call) -> list[Message]:
        from ...profiling.outline import outline

        return outline(self._model, call)

    def watching(self, note: Note) -> ContextManager[None]:
        from ...profiling import torch_modules

        return torch_modules.watching(self._model, note)

    def seal(self, outputs: Any) -> dict[str, Any]:
        import torch

        from . import weights

        if self._uses_torchao or weights.is_quantized(self._model):
            ran_in = self.settings.precision.value
        else:
            # The dtype of a product shows whether autocast has taken effect.
            one = torch.ones(1, 1, dtype=self._model.dtype, device=self._model.device)
            ran_in = precision.read_back(one.dtype, self._autocast(torch.mm)(one, one).dtype)
        attention = self._model.config._attn_implementation
        cache_length = getattr(self._model, "_previous_max_cache_length", None)
        return {
            "precision": ran_in,
            **({"attention": attention} if attention else {}),
            **({"static_cache_length": cache_length} if cache_length else {}),
            **torch_runtime.read_back(self._model.device),
            **self.step_facts,
            # Inductor keeps its CUDA graphs by thread.
            **self._in_step_thread(self._mode.seal),
        }

    def release(self) -> None:
        self._mode.release()
        torch_runtime.release()

    def _autocast(
        self, function: Callable[..., Any], keeps_casts: bool = False
    ) -> Callable[..., Any]:
        """Makes `function` compute in the lower dtype of a mixed precision.

        With `keeps_casts`, a weight is cast once for each call of it, and not for each use.
        """
        import torch

        if not self.settings.precision.is_mixed:
            return function
        dtype = getattr(torch, self.settings.precision.compute_dtype)
        autocast = torch.autocast(self.settings.device.value, dtype, cache_enabled=keeps_casts)
        wrapped: Callable[..., Any] = autocast(function)
        return wrapped


ADAPTER = TorchAdapter
