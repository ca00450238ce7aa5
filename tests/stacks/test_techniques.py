"""A technique changes the time of a step, and nothing that it computes."""

import json

import pytest

from checks import assert_all_match, run, stacks_with, write_data

TEXTS = ["a b", "c d e f g h a b c d e f g h", "b", "e f g"] * 4


@pytest.fixture(scope="module")
def found(made_by):
    return json.loads((made_by("try_techniques.py") / "found.json").read_text())


def test_outputs_and_gradients_stay_and_padding_costs_nothing(found):
    for name, one in found["techniques"].items():
        assert one["error"] < 1e-5, name
        assert one["work"] < 0.5 or name.startswith("checkpointed"), name
    assert all(one["error"] < 1e-5 for one in found["on the left"])


def test_accumulation_and_each_optimizer_learn_the_same(found):
    plain, *others = found["losses"]
    assert plain[-1] < plain[0] / 1.5
    assert others == [pytest.approx(plain, rel=1e-5)] * 3


def test_replayed_graphs_compute_the_same(found):
    graphs = found["graphs"]
    assert (graphs["forward"], graphs["replays"]) == (0, 4)
    assert graphs["losses"] == pytest.approx(found["losses"][0], rel=1e-6)


def test_replayed_steps_give_the_same_text_within_a_window_too(found):
    # Of eight tokens, the prompt gives one, and so does the warm-up unless the cache is kept.
    assert found["by step"] == {kind: [True, 6 + 6 + 7 + 6] for kind in found["by step"]}
    assert found["by pass"] == [True, 0]  # A growing cache gets no graph.


def with_options(stack, **named):
    flags = [f"--set={name}:{one}" for name, options in named.items() for one in options.split()]
    return [f"{name}={stack}" for name in named], flags


def test_options_are_read_back(mlrace, config):
    stacks, flags = with_options(
        "torch",
        packed="tokens=packed checkpointing=true",
        parted="tokens=grouped accumulation=2 optimizer=foreach kernel=math",
        wrong="layout=channels-last",
    )
    case = run(mlrace, config("distilbert"), stacks, "--task=train", "--batch=4", *flags)
    packed, parted, wrong = case["results"].values()
    assert (wrong["status"], wrong["reason"]) == ("unsupported", "the model has no convolution")
    assert {packed["agreement"]["state"], parted["agreement"]["state"]} == {"match"}
    expected = {
        "packed_blocks": 2,
        "checkpointed_blocks": 2,
        "optimizer": "fused",
    }
    assert packed["effective"].items() >= expected.items()
    expected = {"length_groups": 4, "accumulation": 2, "optimizer": "foreach", "kernel": "math"}
    assert parted["effective"].items() >= expected.items()


@pytest.mark.full
def test_blocks_share_their_compiled_code(mlrace, config):
    stacks, flags = with_options("torch-compile", blocks="compile=blocks layout=channels-last")
    case = run(mlrace, config("vit"), stacks, *flags)
    assert_all_match(case, ["blocks"])
    expected = {"compiled_blocks": 2, "compiled_graphs": 1, "channels_last_layers": 1}
    assert case["results"]["blocks"]["effective"].items() >= expected.items()


@pytest.mark.full
@pytest.mark.parametrize("api", ["low", "high"])
def test_every_stack_trains_on_the_users_texts(mlrace, heads, api):
    data = write_data(mlrace.folder, text=TEXTS, label=list("xyzx") * 4)
    stacks = [one for one in stacks_with("tasks", "train") if one in stacks_with("apis", api)]
    stacks = [one for one in stacks if one not in ("keras2", "tf-xla")]
    case = run(
        mlrace, heads / "classifier", stacks, "--task=train", data, "--batch=4", f"--api={api}"
    )
    assert_all_match(case, stacks)
    assert (case["data"]["examples"], case["data"]["batches"], case["seq"]) == (16, 4, None)
