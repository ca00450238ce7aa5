"""`import mlrace`, on stacks that need no framework."""

import signal
import time
from pathlib import Path

from harness import finish


def stacks_of(*flags):
    return [flag.removeprefix("--stack=") for flag in flags]


def test_results_are_those_of_the_command_line(mlrace):
    stacks = stacks_of(mlrace.sleeper("slow", 6), mlrace.sleeper("quick", 1))
    seen = mlrace.python(f"""
        run = mlrace.run(stacks={stacks}, batch=[1, 2], set=["slow:a=1,2"], rounds=12, launches=1)
        result = run.cases[1].results[0]
        print(json.dumps({{
            "dict": run.to_dict(),
            "fastest": run.cases[0].verdict.fastest,
            "result": [result.name, result.status, result.latency_ms.median, result.quality],
            "table": run.to_pandas()[["batch", "name"]].values.tolist(),
            "text": repr(run),
            "page": run._repr_html_(),
            "stored": [mlrace.runs()[0].run, mlrace.show().to_dict() == run.to_dict()],
        }}))
    """)
    stored = mlrace.json("show", "last")
    assert seen["dict"] == stored
    assert stored["plan"]["contenders"][0]["options"] == {"a": "1,2"}
    assert seen["fastest"] == ["quick"]
    median = stored["cases"][1]["results"][0]["latency_ms"]["median"]
    assert seen["result"] == ["slow", "ok", median, None]
    assert seen["table"] == [[1, "slow"], [1, "quick"], [2, "slow"], [2, "quick"]]
    assert seen["text"] == mlrace("show", "last").stdout
    assert seen["page"].count("<") == 2  # The report is the frame's text.
    assert seen["stored"] == [stored["run"], True]


def test_errors_have_the_command_lines_messages(mlrace):
    messages = mlrace.python("""
        found = []
        for call in [
            lambda: mlrace.run("tiny-bert", stacks="torhc"),
            lambda: mlrace.run("tiny-bert", bach=1),
            lambda: mlrace.show("--help"),
            lambda: mlrace.tune("tiny-bert", output="out", batch=(1, 2)),
            lambda: mlrace.run(3),
            lambda: mlrace.run("tiny-bert", inputs=([[1.0]],)),
        ]:
            try:
                call()
            except mlrace.InputError as error:
                found.append(f"mlrace: {error}")
        print(json.dumps(found))
    """)
    assert messages[:4] == [
        mlrace.refusal("run", "tiny-bert", "--stack=torhc"),
        mlrace.refusal("run", "tiny-bert", "--bach=1"),
        mlrace.refusal("show", "--", "--help"),
        mlrace.refusal("tune", "tiny-bert", "--output=out", "--batch=1,2"),
    ]
    assert messages[4].endswith("a torch.nn.Module or a keras.Model, not 3")
    assert "go with a live model" in messages[5]


def test_failed_stack_is_a_result_and_progress_can_be_silenced(mlrace):
    stacks = stacks_of(mlrace.stack("bad", "raise ValueError('no')"))
    code = f"print(mlrace.run(stacks={stacks}, progress=%s).cases[0].results[0].status)"
    shown, silent = (finish(mlrace.start_python(code % on), 0) for on in (True, False))
    assert shown.stdout == silent.stdout == "crashed\n"
    assert "[1/1]" in shown.stderr
    assert silent.stderr == ""


def test_interrupt_stops_the_workers_and_keeps_the_run(mlrace):
    step = (
        "Path('pid.new').write_text(str(os.getpid())); os.rename('pid.new', 'pid'); time.sleep(99)"
    )
    stacks = stacks_of(mlrace.stack("stuck", step))
    process = mlrace.start_python(f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            mlrace.run(stacks={stacks})
        except KeyboardInterrupt:
            print(mlrace.show().complete)
    """)
    while not (mlrace.folder / "pid").exists():
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert finish(process, 0).stdout == "False\n"
    assert not Path("/proc", (mlrace.folder / "pid").read_text()).exists()
