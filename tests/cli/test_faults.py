"""A contender that misbehaves costs one row."""

import pytest

from harness import by_name, state_of, statuses

QUICK = ("--budget", "200ms")


def holding(mib):
    return f"ballast = b'x' * ({mib} << 20); globals()['kept'] = ballast"


@pytest.mark.parametrize(
    ("step", "status", "reason"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "crashed", "killed by SIGKILL"),
        ("if calls == 12: os.kill(os.getpid(), signal.SIGSEGV)", "crashed", "killed by SIGSEGV"),
        ("if calls == 12: raise ValueError('late')", "crashed", "ValueError: late"),
        ("sys.exit(0)", "crashed", "SystemExit"),
        ("os.write(3, b'junk\\n')", "crashed", "nonsense: junk"),
        ("return 'text'", "crashed", "str"),
        ("return [float('nan')]", "wrong_output", "NaN"),
        ("return [[1.0]] * 3", "wrong_output", "3x1"),
        ("b'x' * (300 << 20)", "out_of_memory", "over the memory limit of 200 MiB"),
        ("this is not Python at all!", "crashed", "SyntaxError"),
    ],
)
def test_fault_costs_one_row(mlrace, step, status, reason):
    case = mlrace.case(
        mlrace.stack("good"),
        mlrace.stack("bad", step),
        "--memory-limit=200M",
        *QUICK,
        status=int(status != "out_of_memory"),
    )
    bad = case["results"]["bad"]
    assert statuses(case) == {"good": "ok", "bad": status}
    assert reason in bad["reason"]
    assert bad["ratio"]["value"] is None
    assert bad["latency_ms"]["median"] is None
    assert (case["verdict"]["kind"], case["verdict"]["fastest"]) == ("single", ["good"])


def test_worker_that_hangs_and_ignores_sigterm_is_killed(mlrace):
    stubborn = """
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        Path('pid').write_text(str(os.getpid()))
        time.sleep(1000)
    """
    # The good one is paused for longer than the timeout meanwhile, which must not count.
    case = mlrace.case(
        mlrace.stack("good"), mlrace.stack("bad", stubborn), "--timeout=1.5s", *QUICK, status=1
    )
    assert statuses(case) == {"good": "ok", "bad": "timeout"}
    assert state_of(mlrace.wait_for("pid")) is None


def test_memory_of_a_workers_children_counts(mlrace):
    hungry = """
        code = 'import time; x = b"x" * (300 << 20); time.sleep(100)'
        subprocess.run([sys.executable, '-c', code])
    """
    case = mlrace.case(mlrace.stack("a", hungry), "--memory-limit=200M", status=1)
    assert statuses(case) == {"a": "out_of_memory"}
    assert case["verdict"]["kind"] == "none"


def test_memory_that_forked_children_share_counts_once(mlrace):
    forks = f"""
        {holding(100)}
        for _ in range(4):
            if os.fork() == 0:
                time.sleep(100)
    """
    case = mlrace.case(mlrace.stack("a", prepare=forks), "--memory-limit=200M", *QUICK)
    assert 100 < case["results"]["a"]["peak_rss_mib"] < 150


def test_flood_of_output_leaves_the_json_whole(mlrace):
    flood = "print('x' * 5_000_000); print('y' * 5_000_000, file=sys.stderr)"
    assert statuses(mlrace.case(mlrace.stack("a", prepare=flood), *QUICK)) == {"a": "ok"}


def test_middle_case_that_aborts_leaves_the_others_saved(mlrace):
    stack = mlrace.stack("a", "if case.batch == 2: os.abort()")
    mlrace("run", stack, "--batch", "1,2,3", *QUICK, status=1)
    cases = mlrace.json("show", "last")["cases"]
    assert [statuses(by_name(case))["a"] for case in cases] == ["ok", "crashed", "ok"]


def test_idle_worker_and_its_children_are_paused(mlrace):
    spinner = """
        child = subprocess.Popen([sys.executable, '-c', 'while True: pass'], start_new_session=True)
        Path('pids').write_text(f'{os.getpid()} {child.pid}')
    """
    watcher = """
        for pid in Path('pids').read_text().split():
            assert '(stopped)' in Path(f'/proc/{pid}/status').read_text()
    """
    case = mlrace.case(mlrace.sleeper("a", 5, spinner), mlrace.stack("b", watcher), *QUICK)
    assert statuses(case) == {"a": "ok", "b": "ok"}


def test_peak_memory_is_each_cases_own(mlrace):
    stack = mlrace.stack("a", prepare=holding("100 // case.batch"))
    one, ten = mlrace.json("run", stack, "--batch", "1,10", *QUICK)["cases"]
    difference = one["results"][0]["peak_rss_mib"] - ten["results"][0]["peak_rss_mib"]
    assert difference == pytest.approx(90, abs=3)


@pytest.mark.parametrize(
    ("limit", "schedule"), [("1G", "interleaved"), ("200M", "grouped"), ("120M", "alternating")]
)
def test_contenders_that_do_not_fit_together_still_race(mlrace, limit, schedule):
    stacks = [mlrace.sleeper(name, ms, holding(60)) for name, ms in (("a", 6), ("b", 1), ("c", 12))]
    case = mlrace.case(*stacks, "--memory-limit", limit, "--budget=1s")
    assert case["schedule"] == schedule
    assert set(statuses(case).values()) == {"ok"}
    assert all(result["ratio"]["value"] for result in case["results"].values())
    assert ("did not fit" in " ".join(case["verdict"]["caveats"])) == (schedule != "interleaved")
