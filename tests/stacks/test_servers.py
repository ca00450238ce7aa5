"""Real servers, which mlrace installs, starts and stops, on a tiny model."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import finish, statuses, wait_until

BRIEFLY = ("--task=serve", "--seq=24", "--new-tokens=6", "--window=0.5s", "--rounds=2")


@pytest.fixture(scope="session")
def chat(made_by):
    return made_by("make_decoder.py") / "chat"


def processes_of(mlrace):
    """Those that have inherited its home, whatever became of their parents."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if os.fsencode(f"MLRACE_HOME={mlrace.home}\0") in (folder / "environ").read_bytes():
                found.append((folder / "cmdline").read_bytes())
        except OSError:
            continue
    return found


def assert_served_alike(case):
    assert set(statuses(case).values()) == {"ok"}, case["results"]
    for result in case["results"].values():
        serving = result["serving"]
        assert result["agreement"]["state"] in ("match", "close")
        assert serving["sent"] == serving["completed"] > 0
        assert min(result["peak_rss_mib"], result["load_ms"], len(result["versions"])) > 0


def test_two_real_servers_agree_with_pytorch_and_are_stopped(mlrace, chat, mock):
    (mlrace.folder / "prompts.txt").write_text("The river rose.\n\nBread {port} and salt\n")
    babbler = mock()
    stacks = f"--stack=transformers-serve,ollama,babbler={babbler.url}"
    flags = [flag for flag in BRIEFLY if "--seq" not in flag]
    case = mlrace.case(chat, *flags, stacks, "--data=prompts.txt", "--concurrency=2", status=1)
    assert "the reference clearly has" in case["results"].pop("babbler")["reason"]
    assert_served_alike(case)
    forced = case["results"]["transformers-serve"]["serving"]
    assert forced["output_tokens"] == 6 * forced["completed"]
    assert not any("Not like for like" in one for one in case["verdict"]["caveats"])
    assert processes_of(mlrace) == []


def test_server_is_asked_for_the_model_by_its_nearest_name(mlrace, chat, mock):
    server = mock(models=["distilchat", "acme/chat-large", "acme/Chat"])
    mlrace.case(chat, *BRIEFLY, f"--stack=one={server.url}", status=1)
    assert {one["model"] for one in server.requests} == {"acme/Chat"}


@pytest.mark.full
@pytest.mark.parametrize("endpoint", ["completions", "chat"])
def test_models_own_penalty_on_repeats_is_undone(mlrace, chat, endpoint):
    model = shutil.copytree(chat, mlrace.folder / "model")
    (model / "generation_config.json").write_text('{"repetition_penalty": 50.0}')
    flags = ("--stack=transformers-serve", f"--endpoint={endpoint}")
    assert_served_alike(mlrace.case(model, *BRIEFLY, *flags))


def test_server_that_dies_at_its_start_says_why(mlrace, chat):
    program = mlrace.folder / "server"
    program.write_text("#!/bin/sh\necho 'error: no such kernel'; echo bye; exit 3\n")
    program.chmod(0o755)
    case = mlrace.case(chat, *BRIEFLY, "--stack=ollama", "--set=ollama:program=./server", status=1)
    assert (
        case["results"]["ollama"]["reason"]
        == "the server exited with status 3: error: no such kernel"
    )


@pytest.mark.full
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_server_outlives_mlrace(mlrace, chat, stop):
    mlrace.case(chat, *BRIEFLY, "--stack=ollama")
    process = mlrace.start("run", chat, *BRIEFLY[:3], "--stack=a=ollama,b=ollama")
    wait_until(lambda: sum(b"runner" in line for line in processes_of(mlrace)) >= 2)
    process.send_signal(stop)
    finish(process, status=130 if stop == signal.SIGINT else -stop)
    wait_until(lambda: processes_of(mlrace) == [])


@pytest.mark.full
def test_llama_server_does_the_work_asked_for_at_any_precision(mlrace, chat):
    case = mlrace.case(chat, *BRIEFLY, "--stack=llama-server,llama-server@int8", "--rate=20")
    assert_served_alike(case)
    for result in case["results"].values():
        window = result["serving"]["windows"][0]
        assert (window["prompt_tokens"], window["output_tokens"]) == (24 * 10, 6 * 10)


@pytest.mark.full
def test_embedding_servers_agree_with_the_models_pooling(mlrace):
    case = mlrace.case("sentence-transformers/all-MiniLM-L6-v2", "--task=serve", "--rounds=2")
    assert case["results"].pop("transformers-serve")["status"] == "unsupported"
    assert_served_alike(case)
    assert case["new_tokens"] is None
