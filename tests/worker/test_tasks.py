"""The steps that the tasks build, on an adapter without a framework."""

import zlib

import pytest

from mlrace_worker import tasks
from mlrace_worker.adapters.model_adapter import ModelAdapter
from mlrace_worker.arrays import to_tensor
from mlrace_worker.errors import UnsupportedError
from mlrace_worker.models import ModelPart
from mlrace_worker.primitives import Generation, Training
from mlrace_worker.settings import Settings
from mlrace_worker.sources.description import Description, InputSpec
from mlrace_worker.step import Case, Step
from mlrace_worker.tools.describe import to_reply

WEIGHTS = {"query.weight": [1.0], "query.lora_A": [2.0]}


class ForwardOnly(ModelAdapter):
    def forward(self, case, postprocess=None):
        return Step(lambda: "hidden state", {})

    def seal(self, outputs):
        return {}


class Complete(ForwardOnly):
    def train(self, recipe):
        self.recipe = recipe
        return Training([lambda: 0.5], {}, WEIGHTS.items)

    def add_lora(self, rank):
        self.rank = rank

    def generate(self, case):
        return Generation(lambda new_tokens: lambda: new_tokens, lambda tokens: {})


@pytest.fixture
def load(tmp_path):
    def load(task, model_type="bert", adapter_class=Complete):
        (tmp_path / "config.json").write_text(f'{{"model_type": "{model_type}"}}')
        settings = Settings("toy", model_dir=str(tmp_path), task=tasks.find(task), rank=3)
        return adapter_class(settings)

    return load


def checksums(*names):
    return [zlib.crc32(to_tensor(WEIGHTS[name]).data) for name in names]


def test_training_expects_every_weight_to_move(load):
    adapter = load("train")
    step = adapter.prepare(Case(batch=1))
    assert step.to_compare(step.call()) == {
        "loss": 0.5,
        "trained_weights": checksums(*WEIGHTS),
        "frozen_weights": [],
    }
    assert adapter.recipe.trains_all_weights


def test_lora_expects_only_its_matrices_to_move(load):
    adapter = load("lora")
    compared = adapter.prepare(Case(batch=1)).to_compare(0.5)
    assert compared["trained_weights"] == checksums("query.lora_A")
    assert compared["frozen_weights"] == checksums("query.weight")
    assert (adapter.rank, adapter.recipe.trains_all_weights) == (3, False)


@pytest.mark.parametrize(("model_type", "decay"), [("bert", 0.01), ("sam", 0), ("diffusion", 0)])
def test_an_image_encoder_trains_without_decay(load, model_type, decay):
    adapter = load("train", model_type)
    adapter.prepare(Case(batch=1))
    assert adapter.recipe.optimizer.weight_decay == decay


def test_generation_times_the_first_token_apart_if_there_are_more(load):
    step = load("generate").prepare(Case(batch=1, new_tokens=5))
    assert (step.call(), step.first_token()) == (5, 1)
    assert load("generate").prepare(Case(batch=1, new_tokens=1)).first_token is None


@pytest.mark.parametrize(
    ("task", "lacking"), [("train", "training"), ("lora", "LoRA"), ("generate", "generation")]
)
def test_a_task_is_unsupported_where_its_primitive_is_lacking(load, task, lacking):
    with pytest.raises(UnsupportedError, match=f"^the toy adapter has no {lacking}$"):
        load(task, adapter_class=ForwardOnly).prepare(Case(batch=1))


@pytest.mark.parametrize("takes_lora", [False, True])
def test_a_task_gets_the_inputs_of_its_part_if_it_applies_to_the_model(takes_lora):
    own_inputs = {ModelPart.TRAINING: {"x": InputSpec((4,), pattern=[1])}}
    reply = to_reply(Description(1, {}, own_inputs=own_inputs, takes_lora=takes_lora))
    names = ["train", "lora"] if takes_lora else ["train"]
    assert reply["tasks"] == {
        name: [{"name": "x", "shape": (4,), "pattern": [1]}] for name in names
    }
