"""One bundle through C++, Python and a pipe, and its memory against that of an earlier release."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import language_models
import shipping
import shipping_data
from bench import PROGRAM, ROOT, Bench, build_against_library, load_bundle
from waiting import REVISION, other_program

NAMES = ("classifier", "resnet")
TURNS = 7


def _tuned(bench: Bench, program: Path, name: str, folder: Path) -> Path:
    shipping.prepare_rivals(name)
    workload = shipping.WORKLOADS[name]
    flags = (f"--data={shipping.data_of(name, 'tuned')}", f"--max-drop={workload.limit:.0%}")
    command = (program, "tune", workload.model, *flags, "--batch=16", "--budget=30s")
    env = {**bench.env, "MLRACE_HOME": f"{folder}-store"}  # Releases cannot share a store.
    if not folder.exists():
        subprocess.run([*command, f"--output={folder}"], env=env, capture_output=True, check=True)
    return folder


def _examples(name: str) -> list[str]:
    examples = [str(one) for one in shipping_data.read(shipping.data_of(name, "timed"))[0]]
    return examples * 10 if shipping.WORKLOADS[name].form else examples


def _lines(examples: list[str]) -> str:
    return "".join(f"{one}\n" for one in examples)


@contextmanager
def _conversation(*command: str | Path) -> Iterator[Callable[[list[str]], None]]:
    """Gives a function that writes lines to the program, and waits for as many."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def write(lines: list[str]) -> None:
            assert process.stdin
            process.stdin.write(_lines(lines).encode())
            process.stdin.flush()

        def ask(lines: list[str]) -> None:
            assert process.stdout
            if len(lines) == 1:
                write(lines)
            else:  # Or both pipes would fill.
                threading.Thread(target=write, args=(lines,)).start()
            for _ in lines:
                if not process.stdout.readline():
                    raise SystemExit(f"{command[0]} has ended")

        yield ask


def _seconds_by_interface(bundle: Path, timer: str, calls: list[list[str]]) -> dict[str, float]:
    file = bundle.with_name("examples.txt")
    file.write_text("".join(map(_lines, calls)))
    model = load_bundle(bundle)
    with ExitStack() as stack:
        cpp = stack.enter_context(_conversation(timer, bundle, file, str(len(calls[0]))))
        pipe = stack.enter_context(_conversation(PROGRAM, "predict", bundle))
        ways: dict[str, Callable[[], object]] = {
            "C++": lambda: cpp([""]),
            "Python": lambda: list(map(model, calls)),
            "a pipe": lambda: list(map(pipe, calls)),
        }
        times: dict[str, list[float]] = {way: [] for way in ways}
        for _ in range(1 + TURNS):
            for way, answer in ways.items():
                time.sleep(0.3)  # For the threads of the one before to stop spinning.
                start = time.perf_counter()
                answer()
                times[way].append(time.perf_counter() - start)
    return {way: median(seconds[1:]) for way, seconds in times.items()}


def _compare(bench: Bench, label: str, bundle: Path, timer: str, calls: list[list[str]]) -> None:
    seconds = _seconds_by_interface(bundle, timer, calls)
    ratios = {way: own / seconds["C++"] for way, own in seconds.items()}
    bench.report(
        f"{label}, {len(calls[0])} a call: {seconds['C++'] / len(calls) * 1000:.1f} ms, "
        + ", ".join(f"{way} {ratio:.2f}" for way, ratio in ratios.items()),
        holds=max(ratios.values()) <= 1.1,
    )


def measure(bench: Bench) -> None:
    timer = build_against_library(bench, "bundle_timer")
    for name in (*NAMES, "embedder"):
        bundle, examples = _tuned(bench, PROGRAM, name, bench.folder / name), _examples(name)
        for calls in ([[one] for one in examples[:64]], [examples]):
            _compare(bench, name, bundle, timer, calls)


def measure_decoder(bench: Bench) -> None:
    timer, bundle = build_against_library(bench, "bundle_timer"), language_models.chat_bundle(bench)
    reviews = [str(one) for one in shipping_data.read(ROOT / "examples/more-reviews.csv")[0]][:4]
    contexts = (ROOT / "data/prose.txt").read_text().splitlines()[:4]
    _compare(bench, "short prompts", bundle, timer, [[one] for one in reviews])
    _compare(bench, "long prompts", bundle, timer, [[f"{one} Summarize." for one in contexts]])


def measure_memory(bench: Bench) -> None:
    """Each release tunes a bundle, and answers the same examples with it."""

    def peak_mib(program: Path, name: str, label: str) -> float:
        bundle = _tuned(bench, program, name, bench.folder / label)
        file = bench.folder / "examples.txt"
        file.write_text(_lines(_examples(name)))
        with file.open() as lines:
            command = (program, "predict", bundle)
            process = subprocess.Popen(command, stdin=lines, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{program} could not answer")
        return usage.ru_maxrss / 1024

    for name in NAMES:
        ours = peak_mib(PROGRAM, name, name)
        theirs = peak_mib(other_program(REVISION), name, f"{name}-{REVISION}")
        text = f"{name}: {ours:.0f} MiB against {theirs:.0f} at {REVISION}: {ours / theirs:.2f}"
        bench.report(text, holds=ours <= 1.25 * theirs)
