"""The recipe of a PyTorch contender."""

from __future__ import annotations

from typing import Any

from ...frameworks import Framework, torch_runtime
from ...models import Objective
from ...precision import Precision
from ...primitives import TrainingRecipe
from ...recipes.writer import RecipeWriter, indented
from ...settings import Settings
from ...techniques import Use, torch_calls, torch_training
from ..common.generation import start_token
from .choices import Choices
from .modes import Mode
from .training import adamw_settings

_PLACE = """\
def place(arrays):
    return {{
{lines}
    }}


"""
_INFERENCE = """\
def prepare(case):
    model, own = load(case.model_dir or MODEL), place(case.inputs)

    @torch.{without_autograd}()
    def step(inputs=own):
        return output(model, inputs)

    step.place = place
    return step
"""
_TRAINING = """\
def prepare(case):
    model, own = load_plain(case.model_dir or MODEL), place(case.inputs)
    head = [torch.tensor(one) for name, one in case.inputs.items() if name.startswith("head_")]
    loss = optimize(Loss(model, output, head, trains_all={trains_all}))
    update = optimize_step(loss, loss.parameters(), is_mean={is_mean}, **ADAMW)

    def step(batch=own):
        return update(**batch)

    step.place = place
    return step
"""
_OWN_LOOP = '''

def optimize_step(loss_of, weights, is_mean=True, **adamw):
    """For your own loop. `step(**batch)` makes one update, and returns `loss_of(**batch)`."""
{body}
    return step


def training_arguments():
    """For transformers' Trainer: `TrainingArguments(..., **training_arguments())`."""
    return {{
{arguments}
    }}
'''
_GENERATION = """\
def prepare(case):
    model, inputs = load(case.model_dir or MODEL), place(case.inputs)
    model.generation_config.update(**GREEDY)

    @torch.{without_autograd}()
    def step(new_tokens={new_tokens}):
        return model.generate(**inputs, max_new_tokens=new_tokens)[:, -new_tokens:]

    @torch.no_grad()
    def score(tokens, kept):
        return model(torch.tensor(tokens, device=model.device), use_cache=False)[0][0, -kept:]

    step.score = score
    return step
"""
_CLASS_TARGETS = ("labels", "label_weights")
# These undo what a checkpoint's own settings could change in a greedy generation.
_GREEDY = {
    "do_sample": False,
    "num_beams": 1,
    "repetition_penalty": 1.0,
    "no_repeat_ngram_size": 0,
    "eos_token_id": None,
    "forced_bos_token_id": None,
    "forced_eos_token_id": None,
    "pad_token_id": 0,
}


class TorchRecipe(RecipeWriter):
    """Its `optimize` changes a module in place."""

    framework = Framework.TORCH
    title = "PyTorch"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._choices = Choices(settings)
        self._for_training = ""
        if settings.on_gpu:
            self.wait = "step()\n        torch.cuda.synchronize()"

    def interface(self) -> str:
        choices, lines = self._choices, []
        if self.settings.on_gpu:
            lines.append(self.written(torch_runtime.cuda_settings(self.settings)))
        if choices.mode is Mode.COMPILE:
            cache = Use(torch_calls.configure_inductor, freezing=choices.options.freezing)
            lines.append(self.written(cache, 'str(HERE / "compile-cache")'))
        if not choices.trains:
            lines.append("model.eval().requires_grad_(False)")
        in_place = [choices.placement(), *choices.for_model().values()]
        around = choices.for_forward()
        if choices.generates:
            in_place, around = in_place + choices.for_decoding(), choices.context()
        if choices.weight_dtype != "float32" and self._has_float_inputs():
            around.append(Use(torch_calls.with_inputs_in, choices.weight_dtype))
        lines += [self.written(use, "model") for use in in_place]
        lines += [f"model.forward = {self.written(use, 'model.forward')}" for use in around]
        body = indented("\n".join([*lines, "return model"]))
        summary = '"""Changes a torch.nn.Module in place, and returns it."""'
        return f"def optimize(model):\n    {summary}\n{body}\n{self._for_training}"

    def forward(self) -> str:
        is_eager = self._choices.mode in (Mode.EAGER, Mode.GRAPHS)
        step = _INFERENCE.format(without_autograd="inference_mode" if is_eager else "no_grad")
        return self.output_function() + self._place() + step

    def predictor(self) -> str:
        return self.forward()

    def train(self, recipe: TrainingRecipe) -> str:
        choices = self._choices
        optimizer = self.written(choices.adamw(), "weights")[:-1] + ", **adamw)"
        step = self.written(choices.step(recipe.optimizer), "loss_of", "optimizer", "is_mean")
        lines = [f"optimizer = {optimizer}", f"step = {step}"]
        lines += [f"step = {self.written(use, 'step')}" for use in choices.for_step()]
        arguments = (f"        {key!r}: {value!r}," for key, value in self._arguments().items())
        self._for_training = _OWN_LOOP.format(
            body=indented("\n".join(lines)), arguments="\n".join(arguments)
        )
        self.constants["ADAMW"] = adamw_settings(recipe.optimizer)
        self.holds(torch_training.Loss)
        is_mean = recipe.objective is Objective.MEAN_SQUARED_ERROR
        inputs = {name: name for name in self.input_names() if name in recipe.batches[0].inputs}
        targets = {"labels": "targets"} if is_mean else {one: one for one in _CLASS_TARGETS}
        place = self._place({**inputs, **targets})
        step = _TRAINING.format(trains_all=recipe.trains_all_weights, is_mean=is_mean)
        return self.output_function() + place + step

    def add_lora(self) -> None:
        lora = Use(torch_training.add_lora, rank=self.settings.rank or 1, seed=self.settings.seed)
        self.after_loading = f"\n{self.written(lora, 'model')}"

    def generate(self) -> str:
        start = {"decoder_start_token_id": start_token(self.settings)}
        self.constants["GREEDY"] = {**_GREEDY, **start}
        without_autograd = "no_grad" if self._choices.for_decoding() else "inference_mode"
        return self._place() + _GENERATION.format(
            without_autograd=without_autograd, new_tokens=self.case.new_tokens
        )

    def _arguments(self) -> dict[str, Any]:
        """Their batch is the one that was raced, however it is parted."""
        settings, precision = self.settings, self.settings.precision
        parts = self._choices.options.accumulation
        if self.case.batch % parts:
            parts = 1
        is_fused = self._choices.optimizer in ("fused", "compiled")
        return {
            "per_device_train_batch_size": self.case.batch // parts,
            "gradient_accumulation_steps": parts,
            "optim": "adamw_torch_fused" if is_fused else "adamw_torch",
            "bf16": precision is Precision.MIXED_BF16,
            "fp16": precision is Precision.MIXED_FP16,
            "use_cpu": not settings.on_gpu,
        }

    def _has_float_inputs(self) -> bool:
        arrays = self.case.arrays()
        return any(arrays[name].dtype.kind == "f" for name in self.input_names())

    def _place(self, names: dict[str, str] | None = None) -> str:
        """`names` gives each argument's name among the case's arrays."""
        device = self.settings.device.value
        lines = (
            f"        {argument!r}: torch.tensor(arrays[{name!r}], device={device!r}),"
            for argument, name in (names or {one: one for one in self.input_names()}).items()
        )
        return _PLACE.format(lines="\n".join(lines))
