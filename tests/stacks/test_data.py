"""What a user sees of their data, and what mlrace keeps of it."""

import json
import re

import pytest

from checks import BRIEFLY, assert_all_match, assert_quality, run, write_data
from harness import by_name, statuses

SECRET = "zyzzyva"


def test_quality_decides_below_fp32_and_the_data_stays_private(mlrace, heads, answers):
    texts = [f"{SECRET} {text}" for text in answers["texts"]]
    data = write_data(mlrace.folder, text=[*texts, "a " * 600])
    # It ignores its inputs, in a precision that earns it no limit on its tensors.
    (mlrace.folder / "lazy.py").write_text(
        "import numpy as np\n"
        "def prepare(case):\n"
        "    return lambda inputs: np.float16([[0, 0, 1]] * len(inputs['input_ids']))\n"
    )
    stacks = "--stack=torch,lazy=./lazy.py"
    flags = ("--precision=bf16", "--max-drop=7%", *BRIEFLY)
    done = mlrace("run", heads / "classifier", data, stacks, *flags, status=1)
    assert re.search(rf'\n  line \d+: (bad|fair) -> good, for "{SECRET} ', done.stderr)
    assert "1 of the 31 examples was too long, and truncated." in done.stdout
    assert "That takes at least 67 examples, and these can show 14.0% at best." in done.stderr
    assert "Not shown to be within --max-drop 7%, and timed only briefly: torch." in done.stdout
    assert ("Take" in done.stdout, "accuracy" in done.stdout) == (False, False)

    (case,) = map(by_name, mlrace.json("show", "last", status=0)["cases"])
    assert statuses(case) == {"torch": "unproven", "lazy": "wrong_output"}
    lazy = case["results"]["lazy"]
    assert lazy["reason"].endswith("over --max-drop 7%")
    assert lazy["quality"]["drop_low"] < lazy["quality"]["drop"] < lazy["quality"]["drop_high"]
    assert lazy["quality"]["drop"] == pytest.approx(1 - lazy["quality"]["same_answers"])

    mlrace("report", "last")
    assert "same answers" in (mlrace.folder / "report.html").read_text()
    shared = mlrace.json("share", "last")
    assert shared["cases"][0]["data"]["truncated"] == 1
    assert str(mlrace.folder) not in json.dumps(shared)
    kept = [
        mlrace.folder / "report.html",
        *(one for one in mlrace.home.rglob("*") if one.is_file()),
    ]
    assert [path for path in kept if SECRET.encode() in path.read_bytes()] == []


def test_texts_of_inputs_are_read_again_and_never_stored(mlrace, heads):
    (mlrace.folder / "texts.txt").write_text(f"{SECRET} one\rtwo\r")
    case = run(mlrace, heads / "classifier", ["torch"], "--inputs=texts.txt")
    assert case["texts"]["given"] == 2
    assert not any(SECRET.encode() in one.read_bytes() for one in mlrace.home.glob("results.*"))
    (mlrace.folder / "texts.txt").write_text("three\n")
    assert "texts.txt has changed since the run began" in mlrace.refusal("explain", "last")


def test_unknown_label_is_refused_before_any_race(mlrace, heads):
    (mlrace.folder / "dev.csv").write_text("text,label\na,GOOD\nb,2\nc,great\n")
    assert mlrace.refusal("run", heads / "classifier", "--data=dev.csv") == (
        "mlrace: row 4 of dev.csv has the label 'great', which the model does not know; "
        "use bad, fair or good, or 0 to 2"
    )


@pytest.mark.full
def test_examples_that_calibrate_do_not_judge(mlrace, heads):
    data = f"--data={heads}/validation-00000-of-00001.parquet"
    flags = ("--precision=int8", "--set=onnxruntime:int8=smoothed", "--max-drop=50%")
    case = run(mlrace, heads / "classifier", ["onnxruntime"], data, *flags)
    quality = case["results"]["onnxruntime"]["quality"]
    assert (case["data"]["calibration"], quality["examples"], quality["reference"]) == (7, 23, 1)


@pytest.mark.full
def test_unreadable_image_is_named(mlrace, heads):
    (mlrace.folder / "pets").mkdir()
    (mlrace.folder / "pets/broken.png").write_text("no picture")
    assert "cannot use broken.png of" in mlrace.refusal("run", heads / "vit", "--data=pets")


@pytest.mark.full
def test_without_data_the_head_runs_on_made_up_inputs(mlrace, heads):
    stacks = ("torch", "onnxruntime", "jax")
    case = run(mlrace, heads / "classifier", stacks, "--task=predict", "--seq=12")
    assert_all_match(case, stacks)
    assert (case["seq"], case["data"], case["results"]["jax"]["quality"]) == (12, None, None)


@pytest.mark.parametrize(
    ("model", "answered"),
    [("wrapped", "classifier"), pytest.param("adapter", "adapter", marks=pytest.mark.full)],
)
def test_checkpoint_that_needs_unwrapping_or_merging(mlrace, heads, answers, model, answered):
    assert answers["adapter"] != answers["classifier"]
    data = write_data(mlrace.folder, text=answers["texts"], label=answers[answered])
    assert_quality(run(mlrace, heads / model, ["torch"], data, "--seq=100"), "accuracy", 1)
