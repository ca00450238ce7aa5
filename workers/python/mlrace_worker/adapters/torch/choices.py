"""Which techniques a contender's settings stand for. Its worker and its recipe both ask here."""

from __future__ import annotations

from typing import Any

from ...errors import UnsupportedError
from ...messages import parse
from ...models import ModelPart
from ...precision import Precision
from ...primitives import AdamW
from ...settings import Settings
from ...techniques import Use
from ...techniques import torch_blocks as blocks
from ...techniques import torch_calls as calls
from ...techniques import torch_cuda as cuda
from ...techniques import torch_decoding as decoding
from ...techniques import torch_tokens as tokens
from ...techniques import torch_training as training
from ...techniques import torch_weights as weights
from .modes import Mode, Options, find_mode

_GROUPS = {"trimmed": 1, "grouped": 4}
KERNELS = {
    "flash": "FLASH_ATTENTION",
    "efficient": "EFFICIENT_ATTENTION",
    "cudnn": "CUDNN_ATTENTION",
    "math": "MATH",
}


class Choices:
    """Refuses the settings that do not go together."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.mode = find_mode(settings.mode)
        self.options = options = parse(Options, settings.options)
        self.trains = settings.task.part is ModelPart.TRAINING
        self.generates = settings.task.part is ModelPart.GENERATION
        self.compiles_blocks = self.mode is Mode.COMPILE and options.compile == "blocks"
        self.compiles_whole = self.mode is Mode.COMPILE and not self.compiles_blocks
        # Without its padding, each batch has a shape of its own.
        self.any_shape = options.shapes == "dynamic" or options.tokens != "padded"
        self.compile_mode = options.mode or ("reduce-overhead" if self.generates else "default")
        self.optimizer = options.optimizer or ("compiled" if self.compiles_whole else "fused")
        if refusal := self._refusal():
            raise UnsupportedError(refusal)

    @property
    def uses_torchao(self) -> bool:
        """PyTorch's own int8 is eager, and its one scale for each activation ruins a decoder."""
        settings = self.settings
        has_own = not (self.generates or settings.on_gpu or self.mode is Mode.COMPILE)
        return settings.precision.is_quantized and not (
            settings.precision is Precision.INT8 and has_own
        )

    @property
    def weight_dtype(self) -> str:
        """With fp32 activations, torchao's kernels take up to fifty times as long."""
        precision = self.settings.precision
        is_narrow = precision is not Precision.INT8 or self.settings.on_gpu
        return "bfloat16" if precision.is_quantized and is_narrow else precision.weight_dtype

    def placement(self, **named: Any) -> Use:
        return Use(weights.place_weights, self.settings.device.value, self.weight_dtype, **named)

    def for_model(self) -> dict[str, Use]:
        """They change it in place, in order. Each returns the value of its key in `effective`."""
        options, uses = self.options, {}
        if self.uses_torchao:
            # A decoder's activations have outliers that 8 bits cannot hold.
            activations = self.settings.on_gpu and not self.generates
            precision = self.settings.precision.value
            uses["quantized_share"] = Use(
                weights.quantize_with_torchao, precision, activations=activations
            )
        elif self.settings.precision is Precision.INT8:
            uses["quantized_share"] = Use(weights.quantize_dynamically)
        if options.layout == "channels-last":
            uses["channels_last_layers"] = Use(weights.channels_last)
        if self.compiles_blocks:
            uses["compiled_blocks"] = Use(
                blocks.compile_blocks, self.compile_mode, any_shape=self.any_shape
            )
        if options.tokens == "packed":
            uses["packed_blocks"] = Use(tokens.pack_tokens)
        elif options.tokens in _GROUPS:
            uses["length_groups"] = Use(tokens.group_by_length, groups=_GROUPS[options.tokens])
        if options.checkpointing:
            uses["checkpointed_blocks"] = Use(blocks.checkpoint_blocks)
        return uses

    def context(self) -> list[Use]:
        """What any call of the model runs within."""
        settings, uses = self.settings, []
        if settings.precision.is_mixed:
            keeps = {"keeps_casts": True} if self._keeps_casts else {}
            dtype = settings.precision.compute_dtype
            uses.append(Use(calls.mixed_precision, settings.device.value, dtype, **keeps))
        if self.options.kernel in KERNELS:
            uses.append(Use(calls.with_attention_kernel, KERNELS[self.options.kernel]))
        return uses

    def for_forward(self) -> list[Use]:
        """What wraps a module's `forward`, in inference or in training."""
        inner = []
        if self.compiles_whole:
            inner.append(Use(calls.compiled, self.compile_mode, any_shape=self.any_shape))
        elif self.mode is Mode.SCRIPT:
            inner.append(Use(calls.traced))
        if self.trains:  # Autocast around compiled code would reach into its backward pass.
            is_autocast = self.settings.precision.is_mixed
            return self.context()[:is_autocast] + inner + self.context()[is_autocast:]
        outer = [Use(cuda.graphed)] if self.mode is Mode.GRAPHS else []
        return inner + self.context() + outer

    def for_decoding(self) -> list[Use]:
        """They change in place how a model generates."""
        uses = [Use(decoding.keep_casts)] if self._keeps_casts else []
        if self.mode is Mode.COMPILE:
            uses.append(Use(decoding.decode_compiled, self.compile_mode))
        elif self.mode is Mode.GRAPHS:
            uses.append(Use(decoding.decode_graphed))
        return uses

    def adamw(self, **settings: Any) -> Use:
        capturable = {"capturable": True} if self.mode is Mode.GRAPHS else {}
        return Use(training.make_adamw, self.optimizer, **capturable, **settings)

    def step(self, adamw: AdamW) -> Use:
        named: dict[str, Any] = {}
        if self.options.accumulation > 1:
            named["accumulation"] = self.options.accumulation
        if self.settings.precision is Precision.MIXED_FP16:
            named["loss_scale"] = adamw.fp16_loss_scale
        return Use(training.training_step, **named)

    def for_step(self) -> list[Use]:
        """What wraps a whole training step."""
        return [Use(cuda.graphed, has_effects=True)] if self.mode is Mode.GRAPHS else []

    @property
    def _keeps_casts(self) -> bool:
        return self.generates and self.settings.precision.is_mixed and self.mode is Mode.EAGER

    def _refusal(self) -> str | None:
        options, settings = self.options, self.settings
        if self.mode is Mode.SCRIPT and (self.trains or self.generates):
            return f"TorchScript cannot trace {'an optimizer' if self.trains else 'a generation'}"
        if self.mode is Mode.GRAPHS and settings.replicas > 1:
            return "mlrace captures no CUDA graph across replicas"
        if options.checkpointing and options.kernel in KERNELS:
            return "checkpointing would compute a block again with another attention kernel"
        if self.generates and (self.compiles_blocks or options.tokens != "padded"):
            return "a generation compiles as a whole, and its prompts have no padding"
        if not self.trains and (
            options.optimizer or options.checkpointing or options.accumulation > 1
        ):
            return "optimizer, checkpointing and accumulation are for training"
        return None
