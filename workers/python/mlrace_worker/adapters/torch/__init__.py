"""PyTorch: eager, traced with TorchScript, compiled with Inductor, or replayed as CUDA graphs."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Callable, ContextManager

from ... import frameworks, sources
from ...errors import UnsupportedError
from ...frameworks import Framework, inductor, torch_runtime
from ...imports import Layer
from ...messages import Message, parse
from ...models import Postprocess
from ...passes import Predictor
from ...precision import Precision
from ...primitives import Generation, Training, TrainingRecipe
from ...profiling import Note, Profile
from ...settings import Api, Settings
from ...step import Call, Case, Step, shapes_of
from ...techniques import wrap
from ..model_adapter import ModelAdapter
from .modes import Mode, Options, find_mode

if TYPE_CHECKING:
    from ...recipes.writer import RecipeWriter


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
            *([inductor.LAYER] if find_mode(settings.mode) is Mode.COMPILE else []),
            Layer(trainer),
        ]

    @classmethod
    def recipe_writer(cls, settings: Settings) -> RecipeWriter:
        from .recipe import TorchRecipe

        return TorchRecipe(settings)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        options = parse(Options, settings.options)
        self._mode = find_mode(settings.mode)
        frameworks.require_packages("torch", "transformers")
        spec = self.model_spec(options.attention)
        if options.weights == "streamed" and self.source.can_stream:
            spec = spec._replace(streams_to=settings.device.value)
        self.source.check(Framework.TORCH, spec)
        import torch

        from . import weights
        from .choices import Choices

        self._choices = Choices(settings)
        if self._mode is Mode.COMPILE:
            inductor.start(settings, options.freezing)
        elif self._mode is Mode.SCRIPT:
            _mask_without_vmap()
        torch_runtime.start(settings)
        torch.set_grad_enabled(False)
        self._model = model = self.source.load_torch(spec)
        self._in_step_thread: Callable[[Call], Any] = lambda function: function()
        if not spec.streams_to:
            self._choices.placement(copied=weights.release_from_file())(model)
        self.step_facts.update({key: use(model) for key, use in self._choices.for_model().items()})
        if settings.precision is Precision.INT8 and not self._choices.uses_torchao:
            if not weights.is_quantized(model.base_model):  # A quantized head does not count.
                raise UnsupportedError("the model has no Linear layers to quantize")
            self.step_facts["quantized_share"] = weights.quantized_share(model)
        self.step_facts.update(weights.sizes(model))

    def forward(self, case: Case, postprocess: Postprocess | None = None) -> Step:
        from ...models import torch_model
        from . import hf_trainer

        inputs = torch_model.place_inputs(self._model, case.inputs)
        model: Any = torch_model.PositionalModel(self._model, list(inputs), postprocess)
        if self.settings.api is Api.HIGH:
            model.forward = wrap(model.forward, self._choices.for_forward())
            call = hf_trainer.predict(model, inputs, self.settings)
        else:
            call = functools.partial(self._for_inference(model), *inputs.values())
        return Step(call, shapes_of(inputs))

    def constant(self, array: Any) -> Any:
        from ...models import torch_model

        return torch_model.place(self._model, array)

    def predictor(self, case: Case) -> Predictor:
        from ...models import torch_model

        model = torch_model.PositionalModel(self._model, list(case.inputs))
        function = self._for_inference(model)
        return Predictor(
            place=functools.partial(torch_model.place_inputs, self._model),
            # A CUDA graph writes each output over the one before.
            call=lambda inputs: function(*inputs.values()).clone(),
        )

    def train(self, recipe: TrainingRecipe) -> Training:
        from . import training

        built, facts, self._in_step_thread = training.build(self._model, recipe, self._choices)
        self.step_facts.update(facts)
        return built

    def add_lora(self, rank: int) -> None:
        from ...models.torch_lora import FUSED_QKV
        from ...techniques.torch_training import add_lora

        frameworks.require_packages("peft")
        is_fused = FUSED_QKV.intersection(add_lora(self._model, rank, self.settings.seed))
        layers = "query, key and value as one" if is_fused else "query and value"
        self.step_facts["lora_layers"] = layers

    def generate(self, case: Case) -> Generation:
        from .generation import build_generation

        return build_generation(self._model, case, self._choices)

    def profile(self, call: Call) -> Profile:
        from ...profiling import torch_modules, torch_profile

        if self._mode is not Mode.EAGER:  # A hook that is added now would not run.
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
        from . import read_back

        return {
            **read_back.of_model(self._model, self._choices),
            **torch_runtime.read_back(self._model.device),
            **self.step_facts,
            # Inductor keeps its CUDA graphs by thread.
            **self._in_step_thread(lambda: read_back.of_mode(self._choices)),
        }

    def release(self) -> None:
        if self._mode is Mode.COMPILE:
            inductor.reset()
        torch_runtime.release()

    def _for_inference(self, module: Any) -> Callable[..., Any]:
        import torch

        function = wrap(module.forward, self._choices.for_forward())
        if self._mode in (Mode.COMPILE, Mode.SCRIPT):
            return function  # Autograd is off already, and inference mode would only add guards.
        wrapped: Callable[..., Any] = torch.inference_mode()(function)
        return wrapped


def _mask_without_vmap() -> None:
    """transformers 4.57 builds causal masks with vmap, which the tracer cannot follow."""
    import transformers

    if transformers.__version__.startswith("4.57."):
        from transformers.integrations.executorch import sdpa_mask_without_vmap

        transformers.AttentionMaskInterface.register("sdpa", sdpa_mask_without_vmap)


ADAPTER = TorchAdapter
