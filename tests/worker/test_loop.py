import json
import os
import threading

import pytest

from mlrace_worker import tasks
from mlrace_worker.adapters.common.paused_loop import PausedLoop
from mlrace_worker.errors import classify, summarize


def test_greets_first_and_exits_when_the_socket_closes(worker):
    assert worker.greeting == {
        "hello": "mlrace-worker",
        "protocol": 1,
        "capabilities": {"tasks": list(tasks.NAMES), "replicas": True},
    }
    assert worker.hang_up() == 0


def test_a_thread_left_by_the_step_does_not_keep_the_worker_alive(worker):
    worker.load_script("""
        import threading
        threading.Thread(target=threading.Event().wait).start()
        prepare = print
    """)
    assert worker.hang_up() == 0


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("nonsense", "error"),
        ('{"op": "dance"}', "unsupported"),
        ('{"op": "step", "calls": 1}', "error"),
        ('{"op": "load", "adapter": "abacus"}', "unsupported"),
        ('{"op": "load", "adapter": "base"}', "unsupported"),
        ('{"op": "load", "adapter": "torch", "mode": "eager", "task": "base"}', "unsupported"),
        ('{"op": "load", "adapter": "tensorflow", "mode": "lazy"}', "unsupported"),
    ],
)
def test_a_bad_request_is_refused_and_the_next_one_served(worker, line, kind):
    assert worker.send_line(line)["kind"] == kind
    assert worker.ask("probe", modules=[])["ok"]


@pytest.mark.parametrize(
    ("adapter", "mode"), [("torch", "eager"), ("tensorflow", "xla"), ("jax", "jit")]
)
def test_an_absent_framework_is_missing(worker, adapter, mode):
    reply = worker.ask("load", adapter=adapter, mode=mode)
    assert reply == {"ok": False, "kind": "missing", "message": f"{adapter} is not installed"}


def test_a_setting_that_cannot_be_honoured_is_refused(worker):
    reply = worker.ask("load", adapter="torch", mode="eager", device="tpu")
    assert reply["kind"] == "unsupported"
    assert reply["message"] == "device tpu is not supported, only cpu, cuda"


def test_probe_locates_modules(worker):
    assert worker.ask("probe", modules=["json", "absent", "absent.too"])["modules"] == {
        "json": os.path.dirname(json.__file__),
        "absent": None,
        "absent.too": None,
    }


def test_each_call_is_timed_without_freeing_the_previous_outputs(worker):
    worker.start_case("""
        import time
        now = 0
        time.perf_counter_ns = lambda: now

        class SlowToFree:
            def __del__(self):
                global now
                now += 1000

        def step():
            global now
            now += 7
            return SlowToFree()

        def prepare(case):
            return step
    """)
    reply = worker.ask("step", calls=3)
    assert reply["wall_ns"] == [7, 7, 7]
    assert len(reply["cpu_ns"]) == 3


def test_release_frees_a_sealed_case(worker):
    worker.start_case("""
        class Cycle:
            def __del__(self):
                print("freed")

        def prepare(case):
            state = Cycle()
            state.itself = state
            return lambda: state and None
    """)
    worker.ask("step", calls=1)
    worker.ask("seal")
    assert worker.log.read_text() == ""
    worker.ask("release")
    assert worker.log.read_text() == "freed\n"


@pytest.mark.parametrize(
    "start_child",
    ["os.fork() or (time.sleep(60), os._exit(0))", "os.posix_spawnp('sleep', ['sleep', '60'], {})"],
)
def test_a_child_does_not_hide_the_death_of_the_worker(worker, start_child):
    worker.start_case(f"""
        import os, time

        def prepare(case):
            print({start_child}, flush=True)
            return lambda: os._exit(1)
    """)
    child = int(worker.log.read_text())
    try:
        assert worker.ask("step", calls=1) is None
    finally:
        os.kill(child, 9)


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (MemoryError(), "out_of_memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "out_of_memory"),
        (RuntimeError("RESOURCE_EXHAUSTED: Out of memory allocating 8 bytes"), "out_of_memory"),
        (ModuleNotFoundError("No module named 'flax'"), "missing"),
        (ValueError("bad shape"), "error"),
    ],
)
def test_kinds_of_framework_errors(error, kind):
    assert classify(error).value == kind


def test_a_message_is_one_bounded_line():
    assert summarize(ValueError("two\n  lines")) == "ValueError: two lines"
    assert len(summarize(ValueError("x" * 10**6))) < 1100


def test_a_crash_names_its_place(worker):
    worker.start_case(
        "def prepare(case):\n    def step():\n        assert False\n    return step\n"
    )
    assert worker.ask("step", calls=1)["message"] == "AssertionError (my stack.py:3, in step)"


def test_a_paused_loop_runs_a_function_in_its_own_thread():
    def loop(pause):
        while True:
            pause(threading.get_ident())

    paused = PausedLoop(loop)
    assert paused() == paused.run(threading.get_ident) == paused() != threading.get_ident()
