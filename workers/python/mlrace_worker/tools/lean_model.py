"""Changes a transformer so that its trace does less work for the same answers."""

from __future__ import annotations

import contextlib
import inspect
import traceback
from typing import Any, Callable, Iterator, Sequence

import torch
import transformers

from ..techniques.torch_blocks import repeated_blocks
from .exporting import Exportable

Attend = Callable[..., Any]  # An attention function of transformers.

PACKED = "packed tokens"
PACKED_PRODUCTS = "packed products"  # For a model whose attention cannot be replaced.
FIRST_TOKEN = "first token"
_NAME = "lean"
_MOST_ERROR = 1e-5


def attend_plainly(_layer: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any) -> Any:
    if (repeats := int(query.shape[1]) // int(key.shape[1])) > 1:
        key, value = (part.repeat_interleave(repeats, 1) for part in (key, value))
    scale = float(options.get("scaling") or int(query.shape[3]) ** -0.5)
    scores = query @ key.transpose(2, 3) * scale
    weights = (scores if mask is None else scores + mask).softmax(-1)
    return (weights @ value).transpose(1, 2), None


def with_padding(model: Exportable) -> Exportable:
    """The example's last row becomes a short one."""
    mask = model.inputs.get("attention_mask")
    if mask is None or mask.ndim != 2:
        return model
    mask = mask.clone()
    mask[-1, mask.shape[1] // 2 + 1 :] = 0
    return model._replace(inputs={**model.inputs, "attention_mask": mask})


def rewrites_that_agree(model: Exportable, packs: bool) -> list[str]:
    """Each is tried on the example, which must have padding, and falls away unless it agrees."""
    expected = _real_part(model, model.module(*model.arguments))

    def agrees(rewrites: Sequence[str]) -> bool:
        try:
            with rewritten(model, rewrites, attend_plainly):
                error = _real_part(model, model.module(*model.arguments)) - expected
        except Exception:  # A model may fail in any way on shapes that it does not expect.
            traceback.print_exc()
            return False
        return bool(error.norm() <= _MOST_ERROR * expected.norm())

    packings = (PACKED, PACKED_PRODUCTS) if packs and "attention_mask" in model.inputs else ()
    found = next(([one] for one in packings if agrees([one])), [])
    # With a prompt that is left out, the first token that counts differs from text to text.
    may_read_first = model.is_whole and "prompt_mask" not in model.inputs
    if may_read_first and PACKED_PRODUCTS not in found and agrees([*found, FIRST_TOKEN]):
        found.append(FIRST_TOKEN)
    return found


def _real_part(model: Exportable, output: Any) -> Any:
    mask = model.inputs.get("attention_mask")
    has_places = mask is not None and output.ndim > 2 and output.shape[:2] == mask.shape
    return output[mask > 0] if has_places else output  # type: ignore[operator]


@contextlib.contextmanager
def rewritten(model: Exportable, rewrites: Sequence[str], attend: Attend) -> Iterator[None]:
    """Within it, the model runs with these rewrites, and with `attend` if it has any of them."""
    with contextlib.ExitStack() as undo:
        if not rewrites:
            yield
            return
        blocks = repeated_blocks(model.module)
        rewriter = _Rewriter(attend, PACKED in rewrites)

        def replace(module: Any, forward: Callable[..., Any]) -> None:
            module.forward = forward
            undo.callback(delattr, module, "forward")

        if {PACKED, PACKED_PRODUCTS} & set(rewrites):
            place = list(model.inputs).index("attention_mask")
            hook = model.module.register_forward_pre_hook(
                lambda _module, inputs: rewriter.find_tokens(inputs[place])
            )
            undo.callback(hook.remove)
        if PACKED_PRODUCTS in rewrites:
            for layer in (one for block in blocks for one in block.modules()):
                if isinstance(layer, torch.nn.Linear):
                    replace(layer, rewriter.product(layer.forward))
        else:
            undo.enter_context(_attending_with(model.module, rewriter.attend))
            for block in blocks:
                is_first, is_last = block is blocks[0], block is blocks[-1]
                only_first = is_last and FIRST_TOKEN in rewrites
                replace(block, rewriter.block(block.forward, is_first, is_last, only_first))
        yield


@contextlib.contextmanager
def _attending_with(module: Any, attend: Attend) -> Iterator[None]:
    transformers.AttentionInterface.register(_NAME, attend)
    transformers.AttentionMaskInterface.register(_NAME, transformers.masking_utils.eager_mask)
    model = next(one for one in module.modules() if isinstance(one, transformers.PreTrainedModel))
    before = model.config._attn_implementation
    model.set_attn_implementation(_NAME)
    try:
        if model.config._attn_implementation != _NAME:
            raise NotImplementedError("it has an attention of its own")
        yield
    finally:
        model.set_attn_implementation(before)


class _Rewriter:
    """Packed tokens lie in one row, one text after another."""

    def __init__(self, attend: Attend, packs: bool) -> None:
        self._attend, self._packs = attend, packs
        self._rows: Any = None
        self._length: Any = None
        self._real: Any = None  # For each packed token, its place among the padded ones.
        self._places: Any = None  # And the other way round.
        self._packed_input: Any = None  # The latest, for products that share it.
        self._keys_and_values: Any = None
        self._reads_first = False

    def find_tokens(self, mask: Any) -> None:
        self._rows, self._length = mask.shape
        is_real = mask.reshape(-1) > 0
        self._real = is_real.nonzero()[:, 0]
        # A padded place gets the token before it, which nothing reads there.
        self._places = (is_real.long().cumsum(0) - 1).clamp(min=0)
        self._packed_input = None

    def product(self, forward: Callable[..., Any]) -> Callable[..., Any]:
        def call(values: Any) -> Any:
            if values.ndim != 3 or values.shape[:2] != (self._rows, self._length):
                return forward(values)
            if self._packed_input is None or self._packed_input[0] is not values:
                self._packed_input = (values, self._pack(values))
            return self._spread(forward(self._packed_input[1]))

        return call

    def block(
        self, forward: Callable[..., Any], is_first: bool, is_last: bool, only_first: bool
    ) -> Callable[..., Any]:
        names = list(inspect.signature(forward).parameters)

        def run(given: dict[str, Any], hidden: Any, positions: Callable[[Any], Any]) -> Any:
            own = {**given, names[0]: hidden}
            if given.get("position_embeddings") is not None:
                own["position_embeddings"] = tuple(map(positions, given["position_embeddings"]))
            return forward(**own)

        def call(*args: Any, **kwargs: Any) -> Any:
            given = {**dict(zip(names, args)), **kwargs}
            hidden = given[names[0]]
            if self._packs and is_first:
                hidden = self._pack(hidden)
            outputs = run(given, hidden, self._pack if self._packs else lambda one: one)
            if only_first:
                # That pass gave the keys and the values. The exporter drops the rest of it.
                self._reads_first = True
                outputs = run(given, self._first_tokens(hidden), lambda one: one[:, :1])
                self._reads_first = False
            elif self._packs and is_last:
                is_bare = torch.is_tensor(outputs)
                spread = self._spread(outputs if is_bare else outputs[0])
                outputs = spread if is_bare else (spread, *outputs[1:])
            return outputs

        return call

    def attend(
        self, layer: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any
    ) -> Any:
        if self._reads_first:
            own_mask = None if mask is None else mask[:, :, :1]
            return self._attend(layer, query, *self._keys_and_values, own_mask, **options)
        if self._packs:
            query, key, value = (
                self._spread(one.transpose(1, 2)).transpose(1, 2) for one in (query, key, value)
            )
        self._keys_and_values = (key, value)
        output, _ = self._attend(layer, query, key, value, mask, **options)
        return (self._pack(output) if self._packs else output), None

    def _pack(self, padded: Any) -> Any:
        widths = [int(extent) for extent in padded.shape[2:]]
        if int(padded.shape[0]) == 1:  # The rows share their positions.
            padded = padded.expand(self._rows, *[-1] * (padded.ndim - 1))
        return padded.reshape(1, -1, *widths).index_select(1, self._real)

    def _spread(self, packed: Any) -> Any:
        widths = [int(extent) for extent in packed.shape[2:]]
        return packed.index_select(1, self._places).reshape(self._rows, self._length, *widths)

    def _first_tokens(self, hidden: Any) -> Any:
        if not self._packs:
            return hidden[:, :1]
        firsts = self._places.reshape(self._rows, self._length)[:, 0]
        return hidden.index_select(1, firsts).reshape(self._rows, 1, int(hidden.shape[2]))
