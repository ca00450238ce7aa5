import json
import socket

import pytest

from results import case, failure, result, write_run

TOKEN = "hf_" + "k" * 30


@pytest.mark.parametrize("file", ["out.json", "out.html", "out.md", "out.csv"])
def test_shared_run_holds_nothing_of_its_owner(mlrace, file):
    mlrace.env.update(USER="quenby", MY_API_KEY="opensesame42")
    message = f"quenby@{socket.gethostname()}: {TOKEN} opensesame42 in {mlrace.folder}/data"
    stacks = (mlrace.sleeper("a", 1), mlrace.stack("b", f"raise OSError({message!r})"))
    mlrace("run", *stacks, "--set=a:password=swordfish", "--budget=1s", status=1)
    mlrace("share", "last", f"--output={file}")
    shared = (mlrace.folder / file).read_text()
    for private in ("quenby", TOKEN, "opensesame42", "swordfish", mlrace.folder.name):
        assert private not in shared
    assert "OSError" in shared


def test_shared_run_keeps_its_figures_and_samples_and_can_be_imported(mlrace):
    original = mlrace.json("run", mlrace.sleeper("a", 1), mlrace.sleeper("b", 5), "--budget=1s")
    samples = len(mlrace.query("SELECT * FROM samples"))
    mlrace("share", "last", "--output=shared.json")
    shared = json.loads((mlrace.folder / "shared.json").read_text())
    assert shared["cases"] == original["cases"]
    assert shared["machine"] == {**original["machine"], "host": ""}
    assert len(shared["samples"]) == samples
    mlrace("import", "shared.json")
    assert len(mlrace.query("SELECT * FROM samples")) == 2 * samples


@pytest.mark.parametrize(
    ("reason", "shared"),
    [
        ("no /home/ann/models/bert, ann", "no [folder]/bert, [user]"),
        ("GET https://ann:pw@hub.example.org/x failed", "GET [address] failed"),
        ("ask ann@example.org at 192.0.2.7", "ask [address] at [address]"),
        ("HF_TOKEN=abc new_tokens=5", "HF_TOKEN=[private] new_tokens=5"),
        ("on node-17 of Node-17.example", "on [host] of [host]"),
        ("12 samples/s in owner/name 2.9.1", "12 samples/s in owner/name 2.9.1"),
        ("cannot read /srv/my dir/Secret Client/a.txt: gone", "cannot read [folder]/a.txt: gone"),
        ("No such file: '/srv/Acme, Inc. (old)/my a.txt'", "No such file: '[folder]/my a.txt'"),
        ("/srv/a.json is not of owner/name", "[folder]/a.json is not of owner/name"),
        ("copy /srv/a to /opt/b", "copy [folder]/a to [folder]/b"),
        ("read /write, and/or 1 / 2", "read /write, and/or 1 / 2"),
    ],
)
def test_message_loses_what_is_private_and_no_more(mlrace, reason, shared):
    machine = {"host": "node-17.example"}
    file = write_run(mlrace, "a", case(failure("torch", reason=reason)), machine=machine)
    assert mlrace.json("share", file)["cases"][0]["results"][0]["reason"] == shared


def test_models_in_two_folders_stay_two(mlrace):
    cases = (case(result("torch"), model=f"/srv/{folder}/bert") for folder in ("one", "two"))
    shared = mlrace.json("share", write_run(mlrace, "a", *cases))
    assert [one["model"] for one in shared["cases"]] == ["[folder]/bert", "[folder2]/bert"]


@pytest.mark.parametrize("folder", ["my dir/Secret Client", "Bob's, Inc. (old)/Secret; Client: é"])
@pytest.mark.parametrize("is_absolute", [True, False])
def test_every_path_in_a_command_loses_its_folders(mlrace, folder, is_absolute):
    (mlrace.folder / folder).mkdir(parents=True)
    (mlrace.folder / folder / "plan.toml").write_text('budget = "100ms"\n')
    place = mlrace.folder / folder if is_absolute else folder
    stack = mlrace.stack("a", f"raise OSError({f'no {mlrace.folder / folder}/other.bin here'!r})")
    paths = ("--output", f"{place}/o.json", f"--plan={place}/plan.toml")
    mlrace("run", stack, *paths, "--set", f"a:data={mlrace.folder / folder}/x.bin", status=1)
    shared = mlrace.json("share", "last")
    for private in ("my dir", "Bob", "Inc", "Secret", "Client"):
        assert private not in json.dumps(shared)
    assert "--output '[folder]/o.json' '--plan=[folder]/plan.toml'" in shared["command"]
    assert "no [folder]/other.bin here" in shared["cases"][0]["results"][0]["reason"]


def test_name_that_only_looks_like_a_path_stays(mlrace):
    one = case(result("in /a/b order"), model="owner/name", workload="/chat/completions")
    (shared,) = mlrace.json("share", write_run(mlrace, "a", one))["cases"]
    assert (shared["model"], shared["workload"]) == ("owner/name", "/chat/completions")
    assert shared["results"][0]["name"] == "in /a/b order"
