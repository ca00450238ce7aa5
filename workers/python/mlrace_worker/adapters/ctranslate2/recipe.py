"""The recipe of a CTranslate2 contender."""

from __future__ import annotations

import functools
import shutil

from ...models.model_code import ModelCode
from ...recipes.writer import RecipeWriter
from ...techniques import ctranslate2_calls
from . import COMPUTE_TYPES, runner_name

_OPTIMIZE = '''\
def optimize(model, end=None):
    """From what `load_plain` gives to `generate(new_tokens, input_ids)`, which is greedy.

    That takes a list of token ids for each prompt, without padding, and returns the new ones. It
    stops at the token `end`.
    """
    return lambda new_tokens, input_ids: new_tokens_in(decode(model, input_ids, new_tokens, end))
'''
_GENERATION = """\
def prepare(case):
    model, prompts = load_plain(), case.inputs["input_ids"].tolist()
    generate = optimize(model)

    def step(new_tokens={new_tokens}):
        return np.array(generate(new_tokens, prompts))

    step.score = functools.partial(last_logits, model)
    return step
"""


class CTranslate2Recipe(RecipeWriter):
    """It has a copy of the converted model beside it."""

    framework = None
    title = "CTranslate2"

    def interface(self) -> str:
        return _OPTIMIZE

    def generate(self) -> str:
        calls = ctranslate2_calls
        self.holds(calls.decode, calls.new_tokens_in, calls.last_logits)
        return _GENERATION.format(new_tokens=self.case.new_tokens)

    def model_code(self) -> ModelCode:
        settings = self.settings
        loading = (
            f"model = ctranslate2.{runner_name(settings)}(\n"
            f"    str(converted), compute_type={COMPUTE_TYPES[settings.precision]!r},"
            f" intra_threads={settings.threads}\n)"
        )
        copy = functools.partial(shutil.copytree, settings.artifact, dirs_exist_ok=True)
        return ModelCode(loading, "", convert=copy)
