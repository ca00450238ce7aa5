"""The frameworks are searched, and the winner is handed over as a file that needs only them."""

import json
import os
import subprocess
import sys

import pytest

from checks import SHARP, predict, run, write_data
from harness import ROOT, statuses

OWN_ENVIRONMENTS = ("torchax", "executorch", "keras2", "ctranslate2")
MISREAD = {
    "tied-llama": {
        "model_type": "llama",
        "tie_word_embeddings": True,
        "rope_parameters": {"rope_type": "default", "rope_theta": 500000.0},
    },
    "windowed-mistral": {"model_type": "mistral", "sliding_window": 5},
}
KERAS_MODEL = """
import keras
def build():
    layers = keras.layers
    return keras.Sequential([keras.Input((8, 8, 3)), layers.Conv2D(4, 3), layers.Flatten()])
"""
WITH_TRAINER = """
import sys, torch, transformers as hf
import recipe
folder = sys.argv[1]
tokenizer = hf.AutoTokenizer.from_pretrained(folder)
rows = [{**tokenizer("a b c " * (1 + n % 5)), "label": n % 3} for n in range(128)]
def losses(optimize, **arguments):
    still = dict(hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    config = hf.AutoConfig.from_pretrained(folder, num_hidden_layers=2, **still)
    torch.manual_seed(0)
    model = optimize(hf.AutoModelForSequenceClassification.from_config(config))
    arguments = hf.TrainingArguments("out", logging_steps=1, save_strategy="no", **arguments)
    trainer = hf.Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer)
    trainer.train()
    return torch.tensor([one["loss"] for one in trainer.state.log_history[:-1]])
plain = losses(lambda model: model, per_device_train_batch_size=64, use_cpu=True)
ours = losses(recipe.optimize, **recipe.training_arguments())
torch.testing.assert_close(ours, plain, rtol=0.03, atol=0)
assert not [name for name in sys.modules if "mlrace" in name]
"""
WITH_FIT = """
import recipe, keras, numpy as np, net
x = np.random.default_rng(0).normal(size=(32, 8, 8, 3)).astype("float32")
model = recipe.optimize(net.build(), loss="mse", steps_per_execution=2)
losses = model.fit(x, np.zeros((32, 144)), batch_size=8, epochs=3, verbose=0).history["loss"]
assert keras.backend.backend() == "jax" and model.jit_compile and losses[-1] < losses[0]
"""


def alone(python, *arguments, folder):
    """Without mlrace's paths and variables."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [python, *arguments], cwd=folder, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def tuned(mlrace, *arguments):
    """Beside other tests, noise may get a recipe refused for its time. Nothing else may."""
    process = mlrace.start("tune", *arguments, "--output=fast", "--format=json")
    printed, errors = process.communicate()
    assert printed, errors
    tuning = json.loads(printed)
    assert process.returncode == (0 if tuning["recipe"] else 1)
    assert tuning["recipe"] or tuning["fault"].startswith("it takes "), tuning["sentence"]
    return tuning


def test_training_recipe_leaves_out_the_padding_and_serves_trainer(mlrace, heads, python_of):
    # Padding must be most of a step. In a small batch, eager attention gains as much.
    texts = ["a b c d " * (30 if row % 64 == 0 else 1) for row in range(128)]
    data = write_data(mlrace.folder, text=texts, label=["x", "y"] * 64)
    (mlrace.folder / "fast").mkdir()
    (mlrace.folder / "fast/recipe.py").write_text("# Edited by its user.")
    flags = ("--task=train", data, "--batch=64", "--stack=torch", "--threads=1", "--seq=64")
    sizes = ("num_hidden_layers=2", "hidden_size=128", "intermediate_size=512")
    flags += ("--weights=random", *(f"--override={size}" for size in sizes))
    # The search leaves out what would not fit, and beside other tests each entrant may take 15 s.
    tuning = tuned(mlrace, heads / "classifier", *flags, "--budget=4m")

    first, *_, last = tuning["ladder"]
    assert (first["name"], last["name"]) == ("torch", tuning["winner"]["name"])
    assert tuning["winner"]["options"].get("tokens") in ("packed", "grouped"), tuning["excluded"]
    assert last["gain"]["value"] > 1
    assert last["pays_after"] >= 1
    if tuning["recipe"]:
        assert tuning["recipe_over_winner"]["value"] <= 1.05
        assert (mlrace.folder / "fast/recipe.previous.py").read_text() == "# Edited by its user."
    else:
        assert (mlrace.folder / "fast/recipe.py").read_text() == "# Edited by its user."
        (mlrace.folder / "fast/recipe.unchecked.py").rename(mlrace.folder / "fast/recipe.py")
    folder = (mlrace.folder / "fast").rename(mlrace.folder / "moved")
    alone(python_of("torch"), "-c", WITH_TRAINER, heads / "classifier", folder=folder)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.full, id="-".join(values[:3]))


@pytest.mark.parametrize(
    ("model", "stack", "task", "flags"),
    [
        ("bert", "jax", "forward", "--set=jax:attention=fused"),
        slow("bert", "jax", "train", ""),
        slow("bert", "tf-xla", "forward", ""),
        slow("bert", "keras-jax", "forward", ""),
        slow("bert", "tf", "train", "--precision=mixed-bf16"),
        slow("gpt2", "tf-xla", "train", ""),
        slow("bert", "keras-jax", "train", ""),
        slow("gpt2", "keras-tf", "train", ""),
        slow("llama", "keras-jax", "lora", ""),
        slow("keras", "keras-torch", "train", "--precision=mixed-bf16"),
        slow("bert", "torch-script", "forward", ""),
        slow("bert", "torch", "forward", "--precision=int8"),
        slow("llama", "torch", "lora", ""),
        slow("llama", "torch-compile", "generate", "--new-tokens=4"),
        slow("t5", "torch", "generate", "--new-tokens=4"),
        slow("resnet", "torch", "forward", "--precision=bf16 --set=torch:layout=channels-last"),
        slow("diffusion", "torch", "forward", "--set=torch:layout=channels-last"),
        slow("sam", "torch", "train", ""),
        slow("tagger", "torch", "predict", ""),
        slow("classifier", "tf", "predict", ""),
        slow("module", "torch", "train", "--set=torch:accumulation=2"),
        slow("keras", "keras-tf", "forward", ""),
        slow("keras", "keras-torch", "forward", ""),
        slow("bert", "keras-jax", "forward", "--precision=int8"),
        *(slow("gpt2", one, "generate", "--new-tokens=4") for one in ("tf-xla", "keras2")),
        *(slow("t5", one, "generate", "--new-tokens=4") for one in ("jax", "tf", "ctranslate2")),
        *(slow("llama", one, "generate", "--new-tokens=4") for one in ("keras-jax", "ctranslate2")),
        *(slow("bert", one, "forward", "") for one in ("torchax", "executorch", "keras2")),
        *(slow("classifier", one, "predict", "") for one in ("torchax", "executorch")),
        slow("bert", "keras2", "train", ""),
        # A port that is loaded plainly computes another model from these.
        slow("tied-llama", "jax", "generate", "--new-tokens=4"),
        slow("windowed-mistral", "tf", "forward", ""),
    ],
)
def test_recipe_of_a_stored_run_runs_alone_and_agrees(
    mlrace, request, python_of, model, stack, task, flags
):
    if model == "keras":
        path = mlrace.folder / "net.py"
        path.write_text(KERAS_MODEL)
    elif model in MISREAD:
        path = mlrace.folder / "misread.json"
        path.write_text(json.dumps({**SHARP, "vocab_size": 99, **MISREAD[model]}))
    elif model == "module":
        path = ROOT / "examples/model.py"
    elif model in ("tagger", "classifier"):
        path = request.getfixturevalue("heads") / model
    else:
        path = request.getfixturevalue("config")(model)
    shared = (f"--task={task}", "--batch=2", "--seq=12", *flags.split())
    run(mlrace, path, [stack], *shared)
    mlrace("recipe", "last", "--output=recipe.py")
    environment = "jax" if "jax" in stack else "tensorflow" if "tf" in stack else "torch"
    python = python_of(stack if stack in OWN_ENVIRONMENTS else environment)

    assert "and a later one" in alone(python, "recipe.py", folder=mlrace.folder)
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F", "recipe.py"]
    assert subprocess.run(lint, cwd=mlrace.folder, check=False).returncode == 0
    case = run(mlrace, path, [stack, "mine=recipe.py"], *shared, f"--python=mine:{python}")
    assert statuses(case) == {stack: "ok", "mine": "ok"}
    assert case["results"]["mine"]["agreement"]["state"] in ("match", "close")
    if stack in ("jax", "torch-compile"):
        assert any((mlrace.folder / "compile-cache").iterdir())


@pytest.mark.full
def test_recipes_in_one_folder_keep_their_own_models_and_stop_at_an_end(mlrace, config, python_of):
    for name in ("gpt2", "llama"):
        run(mlrace, config(name), ["ctranslate2"], "--task=generate", "--seq=8", "--new-tokens=4")
        mlrace("recipe", "last", f"--output={name}_recipe.py")
    script = """
import gpt2_recipe, llama_recipe
prompts = [[5, 6, 7], [8, 9]]
first, second = (one.load()(6, prompts) for one in (gpt2_recipe, llama_recipe))
assert first != second and [len(row) for row in first + second] == [6] * 4
assert second == [llama_recipe.load()(6, [one])[0] for one in prompts]
end = second[0][3]
ended = llama_recipe.optimize(llama_recipe.load_plain(), end)(6, prompts)
assert ended[0] == second[0][: second[0].index(end)], (ended, second)
"""
    alone(python_of("ctranslate2"), "-c", script, folder=mlrace.folder)


@pytest.mark.full
def test_backend_of_a_keras_model_is_tuned_for_fit(mlrace, python_of):
    (mlrace.folder / "net.py").write_text(KERAS_MODEL)
    tuning = tuned(mlrace, "net.py", "--task=train", "--stack=keras-torch,keras-jax", "--budget=3m")
    assert tuning["winner"]["stack"] == "keras-jax"  # Eager Keras takes many times as long.
    written = tuning["recipe"] or mlrace.folder / "fast/recipe.unchecked.py"
    os.rename(written, mlrace.folder / "recipe.py")
    alone(python_of("jax"), "-c", WITH_FIT, folder=mlrace.folder)


@pytest.mark.full
def test_search_ends_within_its_budget_and_names_what_it_left(mlrace):
    tuning = tuned(mlrace, "tiny-bert", "--stack=torch,torch-compile", "--budget=40s")
    assert tuning["search_s"] < 40
    assert tuning["winner"]["stack"] == "torch"
    assert {"--budget" in one["reason"] for one in tuning["excluded"]} == {True}


@pytest.mark.full
def test_live_module_comes_back_optimized(mlrace, python_of):
    packages = next(python_of("torch").parents[1].glob("lib/python*/site-packages"))
    same = mlrace.python(
        """
        import torch
        net = torch.nn.Sequential(torch.nn.Conv2d(3, 32, 3), torch.nn.Conv2d(32, 32, 3)).eval()
        x = torch.randn(2, 3, 64, 64)
        expected = net(x).detach()
        tuning = mlrace.tune(net, inputs=(x,), stacks="torch", output="fast", budget="90s")
        ours = tuning.optimize(net), tuning.load()
        print(json.dumps([torch.allclose(one(x), expected, atol=1e-5) for one in ours]))
        """,
        packages,
    )
    assert same == [True, True]


@pytest.mark.full
def test_bundle_of_aotinductor_lies_beside_the_recipe(mlrace, heads, answers):
    data = write_data(mlrace.folder, text=answers["texts"])
    flags = ("--stack=torch,torch-aoti", "--batch=4", "--threads=1", "--budget=60s")
    tuning = tuned(mlrace, heads / "classifier", data, *flags)
    assert tuning["bundle"] == str(mlrace.folder / "fast/bundle"), tuning["beside"]["sentence"]

    bundle = (mlrace.folder / "fast/bundle").rename(mlrace.folder / "out")
    manifest = json.loads((bundle / "bundle.json").read_text())
    assert list(manifest["requires_installed"]) == ["torch"]
    assert sum(one["bytes"] for name, one in manifest["files"].items() if "/lib" in name) < 2e8
    expected = answers["classifier"]
    assert [one["label"] for one in predict(mlrace, lines=answers["texts"])] == expected
    in_python = f"[one['label'] for one in mlrace.load('out')({answers['texts']!r})]"
    assert mlrace.python(f"print(json.dumps({in_python}))") == expected
