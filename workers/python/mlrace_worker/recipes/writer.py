"""What the recipes of all frameworks have in common."""

from __future__ import annotations

import functools
import hashlib
import textwrap
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Mapping

from .. import sources
from ..errors import InputError, UnsupportedError
from ..frameworks import Framework
from ..models import ModelPart, ModelSpec
from ..models.model_code import ModelCode
from ..primitives import TrainingRecipe
from ..settings import Api, Settings
from ..step import Case
from ..techniques import Use
from .excerpts import Excerpts

_FILE = '''\
"""A fast way to run a model with {framework}, written by mlrace.

    import recipe

    model = recipe.load()  # The model that was raced, or else:
    model = recipe.optimize(your_model)

Run this file to time a few steps.
"""

from __future__ import annotations

{standard}
{variables}
{imports}

HERE = Path(__file__).resolve().parent
{constants}


{interface}


def load(path=MODEL):
    """The model that was raced, optimized."""
    return optimize(load_plain(path))


def load_plain(path=MODEL):
{load}
    return model
{techniques}

# The rest is the step that mlrace times, as in `mlrace run MODEL --stack mine=recipe.py`.


{step}


def main():
    rng = np.random.default_rng(0)
    inputs = {{
        name: np.full(shape, fill) if "int" in kind else rng.uniform(0, 0.02, shape).astype(kind)
        for name, (shape, kind, fill) in EXAMPLE.items()
    }}
    step = prepare(types.SimpleNamespace(inputs=inputs, model_dir=None, seed=0))
    times = []
    for _ in range(8):
        start = time.perf_counter()
        {wait}
        times.append(time.perf_counter() - start)
    later = statistics.median(times[3:]) * 1000
    print(f"The first step took {{times[0]:.2f}} s, and a later one {{later:.2f}} ms.")


if __name__ == "__main__":
    main()
'''


class RecipeWriter(ABC):
    """Its `forward`, `predictor`, `train` and `generate` mirror an adapter's primitives.

    Each gives the text of `prepare(case)`, and one that a stack does not override is refused.
    """

    framework: ClassVar[Framework | None]  # None for Keras.
    title: ClassVar[str]
    wait = "step()"  # A statement that makes one step, and waits for its end.

    def __init__(self, settings: Settings) -> None:
        if settings.api is not Api.LOW or settings.replicas > 1:
            raise UnsupportedError("a recipe holds a step of --api low, without replicas")
        self.settings = settings
        self.source = sources.find(settings.model_dir, settings.trust_remote_code)
        self.constants: dict[str, Any] = {}
        self.variables: dict[str, str] = {}  # Those that the framework reads at import.
        self.before_loading = self.after_loading = ""
        self._called: list[Any] = []
        self.case, self._revision = Case(1), ""

    def write(self, case: Case, model: str, revision: str, folder: str) -> str:
        """`model` is a folder or a Hub id. Any other file that it needs goes into `folder`."""
        self.case = case
        self.constants.update(MODEL=model)
        self._revision = revision
        step = self.settings.task.write_step(self, case)
        interface = self.interface()
        self.constants["EXAMPLE"] = _examples_of(case.arrays())
        locate = f"revision = {revision!r} if path == MODEL else None\n" if revision else ""
        if self.code.convert:
            if not folder:
                raise InputError("this recipe needs a copy of the model beside it; add --output")
            converted = self._name_of_copy()
            self.code.convert(Path(folder) / converted)
            locate = f'converted = HERE / "{converted}"\n'
        variables = "".join(f"os.environ.setdefault{one!r}\n" for one in self.variables.items())
        parts = {
            "framework": self.title,
            "constants": "\n".join(_assigned(*one) for one in self.constants.items()),
            "variables": variables and f"\n{variables}",
            "interface": interface.strip(),
            "load": indented(locate + self.before_loading + self.code.load + self.after_loading),
            "step": step.strip(),
            "wait": self.wait,
        }
        own_text = _FILE.format(standard="", imports="", techniques="", **parts)
        excerpts = Excerpts([*self._called, *self.code.calls], own_text)
        techniques = excerpts.definitions()
        return _FILE.format(
            standard=excerpts.imports(standard=True),
            imports=excerpts.imports(standard=False),
            techniques=techniques and f"\n\n{techniques}\n",
            **parts,
        )

    @property
    def generates(self) -> bool:
        return self.settings.task.part is ModelPart.GENERATION

    @abstractmethod
    def interface(self) -> str:
        """The text of `optimize`, and of whatever else its user calls."""

    def forward(self) -> str:
        raise self._lacks("a forward pass")

    def predictor(self) -> str:
        raise self._lacks("a whole model")

    def train(self, recipe: TrainingRecipe) -> str:
        raise self._lacks("training")

    def add_lora(self) -> None:
        raise self._lacks("LoRA")

    def generate(self) -> str:
        raise self._lacks("generation")

    def spec(self) -> ModelSpec:
        settings = self.settings
        attention = settings.options.get("attention")
        return ModelSpec(
            settings.task.part, settings.family, settings.precision, attention, settings.config
        )

    @functools.cached_property
    def code(self) -> ModelCode:
        return self.model_code()

    def model_code(self) -> ModelCode:
        return self.source.write_loader(self.framework, self.spec(), bool(self._revision))

    def input_names(self) -> list[str]:
        """Those of the case's that the model takes."""
        taken = self.code.input_names
        return [one for one in self.case.inputs if taken is None or one in taken]

    def written(self, use: Use, *subjects: str) -> str:
        """The text of the call. The recipe then holds the technique."""
        self.holds(use.technique)
        return use.written(*subjects)

    def holds(self, *functions: Any) -> None:
        self._called += functions

    def dtype_check(self, found: str, remedy: str) -> str:
        """For a framework whose models keep the dtype that they were made in."""
        dtype = self.settings.precision.compute_dtype
        if dtype == "float32":
            return ""
        return f"\n    if {found} != {dtype!r}:\n        raise ValueError({remedy!r})"

    def output_function(self) -> str:
        return f"def output(model, inputs):\n{indented(self.code.output)}\n\n\n"

    def _name_of_copy(self) -> str:
        """Recipes of other models may lie in the same folder."""
        settings = self.settings
        kind = (settings.model_dir, self.title, settings.mode, settings.precision.value)
        return f"converted-{hashlib.sha256(repr(kind).encode()).hexdigest()[:8]}"

    def _lacks(self, step: str) -> UnsupportedError:
        return UnsupportedError(f"mlrace writes no recipe for {step} with {self.title}")


def indented(text: str) -> str:
    return textwrap.indent(text.strip("\n"), "    ")


def _assigned(name: str, value: Any) -> str:
    if not isinstance(value, dict):
        return f"{name} = {value!r}"
    return "\n".join([f"{name} = {{", *(f"    {k!r}: {v!r}," for k, v in value.items()), "}"])


def _examples_of(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Each one's shape, its type, and a whole number that it may hold."""
    return {
        name: (array.shape, array.dtype.name, min(1, int(array.max(initial=0))))
        for name, array in arrays.items()
    }
