"""The parts that scripts/test runs in the background."""

import subprocess

import pytest

from harness import ROOT, state_of, wait_until


def script(folder, body):
    start = f'source "$0/lib.sh"; root=$PWD; source "$0/parts.sh"\n{body}'
    command = ["bash", "-c", start, ROOT / "scripts"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)


def test_parts_run_at_once_and_print_in_one_piece(tmp_path):
    body = """
        first() { echo one; touch began; until [[ -e ended ]]; do sleep 0.01; done; echo two; }
        second() { until [[ -e began ]]; do sleep 0.01; done; echo three; touch ended; }
        start first first; start second second; await first second"""
    done = script(tmp_path, body)
    assert (done.returncode, done.stdout) == (0, "one\ntwo\nthree\n")


def test_first_failing_command_fails_its_part_and_the_script(tmp_path):
    body = """
        piped() { false | cat; echo unreached; }
        start bad piped; start good echo fine; await bad good; echo unreached"""
    done = script(tmp_path, body)
    assert (done.returncode, done.stdout) == (1, "fine\n")
    assert "error: failed: bad;" in done.stderr


def test_idle_part_has_the_lowest_priority_and_can_fail(tmp_path):
    done = script(tmp_path, "start_idle bad sh -c 'nice; exit 1'; await bad")
    assert (done.returncode, done.stdout) == (1, "19\n")


@pytest.mark.parametrize("start", ["start", "start_idle"])
def test_no_part_outlives_a_script_that_fails(tmp_path, start):
    body = f"""
        {start} long sh -c 'sh -c "echo \\$\\$ >pid; exec sleep 1000"; true'
        until [[ -s pid ]]; do sleep 0.01; done; exit 3"""
    assert script(tmp_path, body).returncode == 3
    wait_until(lambda: state_of(int((tmp_path / "pid").read_text())) is None)
