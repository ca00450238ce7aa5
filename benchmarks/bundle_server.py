"""A bundle's server against Infinity, against its own bundle, and under too much load.

Both servers compute in fp32, on all cores, and one runs at a time.
"""

import asyncio
import base64
import contextlib
import csv
import itertools
import json
import random
import re
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from bench import PROGRAM, ROOT, Bench, install, load_bundle, run_tool

MODELS = {
    "embeddings": "sentence-transformers/all-MiniLM-L6-v2",
    "rerank": "cross-encoder/ms-marco-MiniLM-L6-v2",
}
INFINITY = (
    *("infinity-emb[server,torch,optimum,logging]==0.0.77", "optimum[onnxruntime]==1.24.0"),
    *("transformers==4.48.3", "torch==2.6.0", "click==8.1.8", "pyarrow==19.0.1", "datasets==3.3.2"),
)
DATA = ROOT / "examples/more-reviews.csv"
with DATA.open() as rows:
    TEXTS = [row[0] for row in csv.reader(rows)][1:]
MOST_P99_MS = 100
SOAK_SECONDS = 600


class Server(NamedTuple):
    process: subprocess.Popen[bytes]
    port: int
    ready_s: float

    def mib(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) / 1024


def _request(path: str, body: Any = None) -> bytes:
    data = b"" if body is None else json.dumps(body).encode()
    method = "GET" if body is None else "POST"
    return (
        f"{method} {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(data)}\r\n\r\n".encode()
        + data
    )


def _embedding_request(texts: list[str]) -> bytes:
    return _request("/v1/embeddings", {"input": texts, "encoding_format": "base64"})


def _length_in(head: bytes) -> int:
    return int(re.findall(rb"(?i)content-length: (\d+)", head)[0])


def _ask(connection: socket.socket, request: bytes) -> None:
    connection.sendall(request)
    head, _, body = connection.recv(1 << 16).partition(b"\r\n\r\n")
    if not head.startswith(b"HTTP/1.1 200"):
        raise ConnectionError(head)
    if missing := _length_in(head) - len(body):
        connection.recv(missing, socket.MSG_WAITALL)


@contextlib.contextmanager
def _started(bench: Bench, *command: str | Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = bench.folder / "server.log"
    silent = {"DO_NOT_TRACK": "1", "INFINITY_ANONYMOUS_USAGE_STATS": "0"}
    start = time.monotonic()
    with log.open("w") as file:
        process = subprocess.Popen(
            [*command, "--host=127.0.0.1", f"--port={port}"],
            cwd=bench.folder,
            env=bench.env | silent,
            stdout=file,
            stderr=file,
        )
    try:
        while process.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as one:
                _ask(one, _request("/health"))
                break
            time.sleep(0.01)
        else:
            raise SystemExit(f"{command} ended:\n{log.read_text()[-3000:]}")
        yield Server(process, port, time.monotonic() - start)
    finally:
        process.terminate()
        process.wait()


def _bundle(bench: Bench, endpoint: str) -> Path:
    bundle, data = bench.folder / f"{endpoint}-bundle", ROOT / "examples/reviews.csv"
    if bundle.exists():
        return bundle
    if endpoint == "rerank":
        data = bench.folder / "pairs.jsonl"
        pairs = ({"text": "Is it worth the money?", "text_pair": text} for text in TEXTS[:96])
        data.write_text("\n".join(map(json.dumps, pairs)))
    goal = ("--goal=serve", f"--slo=latency={MOST_P99_MS}ms")
    tuning = bench.mlrace("tune", MODELS[endpoint], f"--data={data}", *goal, f"--output={bundle}")
    bench.note(f"{tuning['sentence']} Its server has the {tuning['served']['name']} settings.")
    return bundle


def _load(bench: Bench, url: str, endpoint: str, *flags: str) -> Any:
    stack = (f"--stack=server={url}", f"--endpoint={endpoint}", f"--data={DATA}")
    (case,) = bench.cases(*stack, "--rounds=1", *flags)
    return case["results"][0]


def _highest_rate(bench: Bench, url: str, endpoint: str) -> float:
    """To within 5%, by bisection. Each try has at least 5 s and 700 requests."""
    low, high = 25.0, 3200.0
    while high / low > 1.05:
        rate = (low * high) ** 0.5
        result = _load(
            bench, url, endpoint, f"--rate={rate:.0f}", f"--window={max(5, 700 / rate):.1f}s"
        )
        holds = not result["serving"]["failed"] and result["latency_ms"]["p99"] <= MOST_P99_MS
        low, high = (rate, high) if holds else (low, rate)
    return low


def _figures(bench: Bench, endpoint: str, *command: str | Path) -> dict[str, float]:
    with _started(bench, *command) as server:
        url = f"http://127.0.0.1:{server.port}/v1"
        lone = _load(bench, url, endpoint, "--concurrency=1", "--window=5s")["latency_ms"]["median"]
        mib = server.mib("VmHWM")  # Before any queue has grown.
        rate = _highest_rate(bench, url, endpoint)
    return {"rate": rate, "lone ms": lone, "ready s": server.ready_s, "MiB": mib}


def measure_infinity(bench: Bench) -> None:
    programs = install(bench, "infinity", *INFINITY) / "bin"
    for endpoint, model in MODELS.items():
        graph = bench.folder / f"{endpoint}-onnx"
        kind = "text-classification" if endpoint == "rerank" else "feature-extraction"
        export = ("export", "onnx", "--library-name=transformers", f"--task={kind}")
        run_tool(programs / "optimum-cli", *export, f"--model={model}", graph)
        found = {"mlrace": _figures(bench, endpoint, PROGRAM, "serve", _bundle(bench, endpoint))}
        for engine, source in (("torch", model), ("optimum", graph)):
            flags: tuple[str, ...] = (
                f"--model-id={source}",
                f"--engine={engine}",
                "--device=cpu",
                "--dtype=float32",
            )
            quick = ("--no-model-warmup", "--log-level=error")
            flags += ("--url-prefix=/v1",) if endpoint == "embeddings" else ()
            found[engine] = _figures(
                bench, endpoint, programs / "infinity_emb", "v2", *flags, *quick
            )
        for name, figures in found.items():
            bench.note(
                f"{endpoint}, {name}: "
                + ", ".join(f"{key} {value:.4g}" for key, value in figures.items())
            )
        own = found.pop("mlrace")
        rate = own["rate"] / max(one["rate"] for one in found.values())
        lone, mib = (
            own[key] / min(one[key] for one in found.values()) for key in ("lone ms", "MiB")
        )
        bench.report(f"{endpoint}: {rate:.2f}x Infinity's rate", holds=rate >= 2)
        bench.report(f"{endpoint}: {lone:.2f} of its lone latency", holds=lone <= 0.5)
        bench.report(f"{endpoint}: {mib:.2f} of its memory", holds=mib <= 0.25)
        bench.report(f"{endpoint}: ready in {own['ready s']:.2f} s", holds=own["ready s"] <= 1)


def _seconds(call: Any, *arguments: Any) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def _served_in_bulk(server: Server) -> None:
    """All the texts, in requests of 64 from four clients."""

    def ask(first: int) -> None:
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            _ask(connection, _embedding_request(TEXTS[first : first + 64]))

    with ThreadPoolExecutor(4) as clients:
        list(clients.map(ask, range(0, len(TEXTS), 64)))


def measure_overhead(bench: Bench) -> None:
    """Medians over ten alternating turns. A pause lets the other side's threads go to sleep."""
    bundle = _bundle(bench, "embeddings")
    model, texts = load_bundle(bundle), TEXTS[:200]
    requests = [_embedding_request([text]) for text in texts]
    added, shares = [], []
    with _started(bench, PROGRAM, "serve", bundle) as server:
        for _ in range(10):
            alone = median(_seconds(model, [text]) for text in texts)
            direct = _seconds(model, TEXTS)
            time.sleep(0.5)
            with socket.create_connection(("127.0.0.1", server.port)) as connection:
                added.append(median(_seconds(_ask, connection, one) for one in requests) - alone)
            shares.append(direct / _seconds(_served_in_bulk, server))
            time.sleep(0.5)
    share, ms = median(shares), 1000 * median(added)
    bench.report(f"{share:.0%} of the bundle's own throughput", holds=share >= 0.9)
    bench.report(f"{ms:.2f} ms added to a lone request", holds=ms < 0.3)


async def _soak(
    server: Server, expected: Any, texts_a_second: float
) -> tuple[Counter[str], list[float]]:
    size, chance = 32, random.Random(0)
    outcomes: Counter[str] = Counter()

    async def ask(first: int, hangs_up: bool) -> None:
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
            with contextlib.closing(writer):
                writer.write(_embedding_request(TEXTS[first : first + size]))
                if hangs_up:
                    await asyncio.sleep(chance.random() / 10)
                    outcomes["hung up"] += 1
                    return
                head = await reader.readuntil(b"\r\n\r\n")
                body = json.loads(await reader.readexactly(_length_in(head)))
        except (OSError, EOFError):
            outcomes["cut off"] += 1
            return
        outcomes[head.split()[1].decode()] += 1
        if "data" in body:
            found = [
                np.frombuffer(base64.b64decode(one["embedding"]), "<f4") for one in body["data"]
            ]
            outcomes["wrong"] += not np.allclose(found, expected[first : first + size], atol=1e-4)

    memory = []
    start = time.monotonic()
    async with asyncio.TaskGroup() as clients:
        for due in itertools.takewhile(
            lambda at: at < SOAK_SECONDS, itertools.count(0, size / texts_a_second)
        ):
            await asyncio.sleep(start + due - time.monotonic())
            clients.create_task(ask(chance.randrange(len(TEXTS) - size), chance.random() < 0.1))
            memory.append(server.mib("VmRSS"))
    return outcomes, memory


def measure_soak(bench: Bench) -> None:
    """Memory is the most in the last fifth of the time, over that in the second fifth."""
    bundle = _bundle(bench, "embeddings")
    expected = load_bundle(bundle).encode(TEXTS)
    with _started(bench, PROGRAM, "serve", bundle) as server:
        capacity = len(TEXTS) / min(_seconds(_served_in_bulk, server) for _ in range(3))
        outcomes, memory = asyncio.run(_soak(server, expected, 2 * capacity))
        has_lived = server.process.poll() is None
    _, early, *_, late = map(max, np.array_split(memory, 5))
    is_right = outcomes["200"] > 0 and set(+outcomes) <= {"200", "429", "hung up"}
    bench.report(
        f"at {2 * capacity:.0f} texts a second: {dict(outcomes)}", holds=has_lived and is_right
    )
    bench.report(f"{early:.0f} MiB, and then {late:.0f} MiB", holds=late <= 1.02 * early)
