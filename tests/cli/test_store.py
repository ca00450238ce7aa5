"""The store on awkward disks, with damage, and with several users."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import PROGRAM, ROOT, finish

QUICK = "--budget=100ms"


def execute(mlrace, sql):
    with closing(sqlite3.connect(mlrace.home / "results.sqlite")) as store:
        store.executescript(sql)


def read_only(mlrace, *args, status=0):
    """Runs mlrace on a home that it cannot change. Root must first give up ignoring permissions."""
    for path in (mlrace.home, *mlrace.home.glob("results.sqlite*")):
        path.chmod(0o555)
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    process = subprocess.Popen(
        [*as_user, PROGRAM, *args],
        cwd=mlrace.folder,
        env=mlrace.env,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        return finish(process, status)
    finally:
        mlrace.home.chmod(0o755)


def test_read_only_home_can_be_listed_and_shown(mlrace):
    mlrace.home = mlrace.folder / "a home?#%41"
    mlrace.env["MLRACE_HOME"] = str(mlrace.home)
    stack = mlrace.sleeper("a", 1)
    run = mlrace.json("run", stack, QUICK)
    assert run["run"] in read_only(mlrace, "list").stdout
    assert json.loads(read_only(mlrace, "show", "last", "--format=json").stdout) == run
    read_only(mlrace, "report", "last", "--output=report.html")
    assert "check the permissions" in read_only(mlrace, "run", stack, status=1).stderr


def test_read_only_home_shows_what_is_still_in_the_log(mlrace):
    mlrace("run", mlrace.sleeper("a", 1), QUICK)
    with closing(sqlite3.connect(mlrace.home / "results.sqlite")) as store:
        store.executescript("UPDATE runs SET command = 'only in the log'")
        assert "only in the log" in read_only(mlrace, "list").stdout


def test_read_only_store_of_the_first_schema_opens_unchanged(mlrace):
    mlrace.home.mkdir()
    execute(mlrace, (ROOT / "tests/data/stores/v1.sql").read_text())
    before = (mlrace.home / "results.sqlite").read_bytes()
    shown = read_only(mlrace, "show", "last", "--format=json").stdout
    assert (mlrace.home / "results.sqlite").read_bytes() == before
    (mlrace.home / "results.sqlite").chmod(0o644)
    assert json.loads(shown) == mlrace.json("show", "last")


def test_store_on_a_network_keeps_no_write_ahead_log(mlrace):
    mlrace("run", mlrace.sleeper("a", 1), QUICK)
    assert mlrace.query("PRAGMA journal_mode") == [("wal",)]
    mlrace.env["LD_PRELOAD"] = str(ROOT / "build/tests/stand_in/libstand-in-nfs.so")
    mlrace("run", mlrace.sleeper("a", 1), QUICK)
    assert mlrace.query("PRAGMA journal_mode") == [("delete",)]
    assert len(mlrace.json("list")) == 2


def test_error_names_the_remedy_for_its_cause(mlrace):
    mlrace("run", mlrace.sleeper("a", 1), QUICK)
    execute(mlrace, "DROP TABLE cases")
    message = mlrace("show", "last", status=1).stderr
    assert "no such table" in message
    assert "move it aside" in message


@pytest.mark.parametrize("damage", ["substr(outcome, 1, 50)", "'{}'", "'[1]'", "''", "x'ff00'"])
def test_damaged_case_spoils_no_other_and_is_measured_again(mlrace, damage):
    whole = mlrace.json("run", mlrace.sleeper("a", 1), "--batch=1,2,3", QUICK)["cases"]
    execute(mlrace, f"UPDATE cases SET outcome = {damage} WHERE position = 1")
    shown = mlrace("show", "last", "--format=json")
    assert json.loads(shown.stdout)["cases"] == [whole[0], whole[2]]
    assert "without 1 damaged case" in shown.stderr
    assert [case["batch"] for case in mlrace.json("resume", "last")["cases"]] == [1, 2, 3]
    assert "damaged" not in mlrace("show", "last").stderr


def test_two_resumes_under_different_locks_measure_a_case_once(mlrace):
    stack = mlrace.sleeper("a", 20, prepare="open('launches', 'a').write(f'{case.batch} ')")
    mlrace("run", stack, "--batch=1,2", "--protocol=classic", "--repeats=30")
    execute(mlrace, "DELETE FROM cases WHERE position = 1")
    resumes = []
    for name in ("one", "two"):
        mlrace.env["MLRACE_LOCK"] = str(mlrace.folder / name)
        resumes.append(mlrace.start("resume", "last", "--format=json"))
    first, second = (json.loads(finish(resume).stdout) for resume in resumes)
    assert first == second
    assert (mlrace.folder / "launches").read_text().split() == ["1", "2", "2"]
    timed = "SELECT count(*) FROM samples WHERE position = 1 AND phase = 'timed'"
    assert mlrace.query(timed) == [(30,)]
    assert not list(mlrace.home.glob("*.lock"))


def test_simultaneous_imports_of_one_file_store_it_once(mlrace):
    imports = [mlrace.start("import", ROOT / "tests/data/stores/v2.json") for _ in range(12)]
    notes = [finish(one).stderr for one in imports]
    assert sum("Imported" in note for note in notes) == 1
    assert len(mlrace.json("list")) == 1
