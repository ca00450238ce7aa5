"""What mlrace keeps from other users, from its children, and from a stranger's plan."""

import json
import signal
import stat

import pytest

from harness import finish, wait_until

BRIEFLY = ("--protocol=classic", "--repeats=2")
SECRETS = ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "MLRACE_API_KEY", "OPENAI_API_KEY")


def test_no_child_inherits_a_secret(mlrace):
    mlrace.env.update(dict.fromkeys(SECRETS, "hush"), TOKENIZERS_PARALLELISM="false")
    for name in ("program", "uv"):
        (mlrace.folder / name).write_text(f"#!/bin/sh\nenv > {mlrace.folder}/{name}.seen\nexit 1\n")
        (mlrace.folder / name).chmod(0o755)
    script = mlrace.stack("script", prepare="Path('script.seen').write_text(str(os.environ))")
    mlrace("run", script, "--stack=program=./program", *BRIEFLY, status=1)
    mlrace.env["MLRACE_UV"] = str(mlrace.folder / "uv")
    mlrace("run", "tiny-bert", "--stack=torch", status=1)
    for name in ("script", "program", "uv"):
        seen = (mlrace.folder / f"{name}.seen").read_text()
        assert ("TOKENIZERS_PARALLELISM" in seen, "hush" in seen) == (True, False), name


def test_store_and_scratch_are_the_users_alone(mlrace):
    def open_to_others():
        paths = [*mlrace.home.glob("results.sqlite*"), mlrace.home / "cache/scratch"]
        return [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]

    mlrace("run", mlrace.sleeper("a", 1), *BRIEFLY, umask=0)
    assert open_to_others() == []
    (mlrace.home / "results.sqlite").chmod(0o644)
    (mlrace.home / "cache/scratch").chmod(0o755)
    mlrace("run", mlrace.sleeper("a", 1), *BRIEFLY)
    assert open_to_others() == []


def test_scratch_is_emptied_after_a_kill(mlrace):
    process = mlrace.start(
        "run", mlrace.stack("a", "Path('began').write_text('1'); time.sleep(99)")
    )
    mlrace.wait_for("began")
    (place,) = (path for path in (mlrace.home / "cache/scratch").iterdir() if path.is_dir())
    (place / "examples.jsonl").write_text("private")
    process.kill()
    finish(process, status=-signal.SIGKILL)
    wait_until(lambda: not place.exists())


def test_deleted_run_leaves_no_trace(mlrace):
    kept = mlrace.json("run", mlrace.sleeper("other", 1), *BRIEFLY)["run"]
    gone = mlrace.json("run", mlrace.sleeper("zyzzyva", 1), *BRIEFLY)["run"]
    assert "there is no run 'none'" in mlrace.refusal("delete", gone, "none")
    assert mlrace("delete", "last", gone).stdout == f"Deleted run {gone}\n"
    assert [one["run"] for one in mlrace.json("list")] == [kept]
    assert mlrace.query("SELECT DISTINCT run FROM samples") == [(kept,)]
    assert not any(b"zyzzyva" in path.read_bytes() for path in mlrace.home.glob("results.*"))


@pytest.fixture
def plan(mlrace):
    def write(text):
        (mlrace.folder / "plans").mkdir(exist_ok=True)
        (mlrace.folder / "plans/plan.toml").write_text(text)
        return "--plan=plans/plan.toml"

    return write


def test_plan_cannot_trust_code(mlrace, plan):
    flag = plan('models = "tiny-bert"\ntrust-remote-code = true')
    assert "plan.toml:2: a plan cannot trust" in mlrace.refusal("run", flag, "--dry-run")
    assert mlrace.json("run", flag, "--dry-run", "--trust-remote-code")["cases"]


def test_plan_cannot_send_a_key(mlrace, plan, mock):
    server = mock()
    mlrace.env.update(PASSWORD="hush", MLRACE_API_KEY="hush")
    flag = plan(f'stack = "a={server.url}"\nset = "a:key_variable=PASSWORD"')
    assert "a plan cannot send a variable" in mlrace.refusal("run", flag)
    assert server.keys == set()
    flag = plan('stack = "a=https://models.invalid/v1"')
    assert "only the plan names the URL of a" in mlrace.refusal("run", flag, "--dry-run")
    mlrace("run", flag, "--dry-run", "--set=a:key_variable=MLRACE_API_KEY")


def test_plan_writes_only_near_itself(mlrace, plan, tmp_path_factory):
    victim = tmp_path_factory.mktemp("elsewhere") / "notes.json"
    victim.write_text("mine")
    mlrace.sleeper("a", 1)
    (mlrace.folder / "link.json").symlink_to(victim)
    (mlrace.folder / "dangling.json").symlink_to(victim.with_name("new.json"))

    def writing(output):
        return plan(f'stack = "a=../a.py"\noutput = "{output}"')

    far = f"../../{victim.parent.name}/notes.json"
    for output in (victim, far, "../link.json", "../dangling.json"):
        assert "a plan writes only within" in mlrace.refusal("run", writing(output), *BRIEFLY)
    assert victim.read_text() == "mine"
    mlrace("run", writing(victim), *BRIEFLY, f"--output={victim}")
    mlrace("run", writing("../near.json"), *BRIEFLY)
    for path in (victim, mlrace.folder / "near.json"):
        assert json.loads(path.read_text())["cases"]
