"""What is wrong with --data and its flags is found before anything is installed."""

import pytest


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--data=absent.csv"], "there is no file or folder absent.csv"),
        (["--data=some/absent.csv"], "there is no file or folder some/absent.csv"),
        (
            ["--data=a.csv", "--task=forward"],
            "--data is for --task train, lora, generate, predict or serve, not forward",
        ),
        (["--data=a.csv", "--inputs=a.csv"], "takes its examples from --data; drop --inputs"),
        (["--data=a.csv", "--batch=max"], "--batch max needs made-up inputs"),
        (["--data=a.csv", "--text-column=a,b,c"], "one column, or two for pairs"),
        (["--data=a.csv", "--limit=0"], "--limit cannot be '0'"),
        (["--data=a.csv", "--max-drop=1"], "--max-drop cannot be '1'"),
        (["--data=a.csv", "--max-drop=1%", "--max-error=1%", "--precision=int8"], "keep one"),
        (["--max-drop=1%"], "--max-drop needs --data"),
        (["--label-column=y"], "--label-column needs --data"),
    ],
)
def test_refusal(mlrace, flags, message):
    (mlrace.folder / "a.csv").write_text("text\nsome\n")
    assert message in mlrace.refusal("run", "tiny-bert", *flags)


def test_data_means_predict_at_the_examples_own_lengths(mlrace):
    (mlrace.folder / "plans").mkdir()
    (mlrace.folder / "plans/a.csv").write_text("text\nsome\n")
    (mlrace.folder / "plans/plan.toml").write_text('models = "tiny-bert"\ndata = "a.csv"\n')
    (case,) = mlrace.json("run", "--plan=plans/plan.toml", "--dry-run")["cases"]
    assert (case["task"], case["seq"]) == ("predict", None)
