"""Input as people write it, and more of it than anybody should."""

import json
import resource
import shutil
import subprocess

import pandas
import pytest

from harness import PROGRAM, ROOT

BRIEFLY = ("--rounds=1", "--budget=0.1s")


def test_lists_ranges_and_units_are_read_as_typed_in_any_locale_and_folder(mlrace):
    mlrace.folder /= "Größe 模型"
    mlrace.folder.mkdir()
    mlrace.env.update(HOME=str(mlrace.folder), LC_ALL="de_DE.UTF-8")
    mlrace.sleeper("a", 1)
    flags = ("--batch=3..12, 4,", "--precision=Float16", "--timeout=2m", "--memory-limit=8GB")
    run = mlrace.json("run", "--stack=a=~/a.py", *flags, *BRIEFLY)
    assert [case["batch"] for case in run["cases"]] == [3, 6, 12, 4]
    assert run["cases"][0]["precision"] == "fp16"
    assert (run["plan"]["timeout_s"], run["plan"]["memory_limit_bytes"]) == (120, 8 * 2**30)


def test_csv_is_tidy_in_pandas(mlrace):
    stacks = (mlrace.sleeper("a", 1), mlrace.stack("b", "raise ValueError('one,\\n\"two\"')"))
    mlrace("run", *stacks, "--batch=1,2", *BRIEFLY, "--output=results.csv", status=1)
    table = pandas.read_csv(mlrace.folder / "results.csv")
    rows = table[["batch", "name", "status"]].to_numpy().tolist()
    assert rows == [[1, "a", "ok"], [1, "b", "crashed"], [2, "a", "ok"], [2, "b", "crashed"]]
    assert table["latency_median_ms"].isna().tolist() == [False, True] * 2
    assert (table["latency_median_ms"].dtype, table["fastest"].dtype) == (float, bool)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("re", ["recipe", "resume", "report"]),
        ("run --fail-if-s", ["--fail-if-slower"]),
        ("run --stack torch-s", ["torch-script"]),
        ("run gpt2 --verbose --device ", ["cpu", "cuda"]),
        ("run --verbose tiny", ["tiny-bert"]),
        ("show --output ", []),
    ],
)
def test_bash_completes_commands_options_and_values(mlrace, line, offered):
    script = f"""{mlrace("completion", "bash").stdout}
        COMP_WORDS=(mlrace "$@"); COMP_CWORD=$#; _mlrace; echo "${{COMPREPLY[@]}}"
    """
    words = subprocess.check_output(["bash", "-c", script, "-", *line.split(" ")], text=True)
    assert words.split() == offered


def test_every_command_has_help_with_an_example(mlrace):
    listing = mlrace("--help").stdout.partition("Subcommands:\n")[2].partition("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines() if line[2] != " "]
    assert len(commands) > 10
    for command in commands:
        options, _, examples = mlrace(command, "--help").stdout.partition("Examples:")
        assert "mlrace " in examples
        assert max(map(len, (listing + "\n" + options).splitlines())) <= 100


def keys(count):
    return json.dumps({"model_type": "bert", **dict.fromkeys(range(count), 0)})


@pytest.mark.parametrize(
    ("command", "content", "cause"),
    [
        (["run", "--plan=big"], lambda: "# " + "x" * 2**21, "1 MiB"),
        (["run", "--plan=big"], lambda: "a." * 400_000 + "a = 1", "5000 dots"),
        (["run", "--plan=big"], lambda: "a = " + "[" * 100_000, "nested"),
        (["run", "--plan=big"], lambda: f"seq = {[*range(1, 100_002)]}", "at most 100000"),
        (["run", "big.json"], lambda: '{"a":' * 100_000, "nested more than 100 deep"),
        (["run", "big.json"], lambda: keys(40_000), "more than 32768 keys"),
        (["import", "big"], lambda: '{"a":' * 100_000, "nested more than 100 deep"),
        (["import", "big"], lambda: '{"a":[' + "0," * 10_000_002, "more than 10000000 values"),
        (["import", "big"], lambda: "model,1x8\n" + "a,1\n" * 100_001, "more than 100000 figures"),
        (["import", "big"], lambda: "," * 30_000_000, "cells"),
        (["import", "/dev/zero"], str, "128 MiB"),
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(mlrace, command, content, cause):
    for name in ("big", "big.json"):
        (mlrace.folder / name).write_text(content())

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))

    assert cause in mlrace(*command, status=2, preexec_fn=cap_memory).stderr


@pytest.mark.parametrize("plan", sorted((ROOT / "tests/data/plans").glob("*.toml")))
def test_plan_of_an_earlier_release_makes_the_same_cases(mlrace, plan):
    shutil.copy(plan, mlrace.folder)
    mlrace.sleeper("step", 1)
    run = mlrace.json("run", "--plan", plan.name)
    cases = [[case[key] for key in ("workload", "task", "batch", "seq")] for case in run["cases"]]
    assert cases == json.loads(plan.with_suffix(".json").read_text())


def test_support_table_is_the_catalogues():
    table = subprocess.check_output([ROOT / "scripts/support_table.py", PROGRAM], text=True)
    assert (ROOT / "docs/support.md").read_text().startswith(table)


@pytest.mark.parametrize("mib", [5, 17])
def test_huge_config_is_refused_by_its_own_limit(mlrace, mib):
    (mlrace.folder / "huge.json").write_text(" " * (mib << 20) + "{}")
    assert "larger than 4 MiB" in mlrace.refusal("run", "huge.json", "--dry-run")


def test_dry_run_does_not_say_that_what_cannot_run_fits(mlrace):
    def outlook(*args):
        return mlrace.json("run", *args, "--dry-run")["cases"][0]["outlook"]

    assert outlook("tiny-bert", "--stack=jax") == "fits"
    assert outlook("openai-gpt", "--stack=jax") == "unsupported"
    assert outlook("tiny-bert", "--stack=jax", "--precision=int8") == "unsupported"
    assert outlook("tiny-bert", "--stack=jax,torch", "--precision=int8") == "fits"


def test_image_is_not_taken_for_badly_encoded_text(mlrace):
    (mlrace.folder / "cat.PNG").write_bytes(b"\x89PNG\r\n\x1a\n\0")
    assert "is an image" in mlrace.refusal("run", "tiny-bert", "--inputs=cat.PNG")
