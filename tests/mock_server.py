"""A server with OpenAI's interface and a known behaviour, on the loopback interface.

As a program, it takes its behaviour as JSON, prints its URL, and serves until its input closes.
"""

import json
import socket
import sys
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CHECK_TOKENS = 8  # What mlrace asks for while it checks a server.


@dataclass
class Behaviour:
    first_ms: float = 2
    token_ms: float = 0
    is_serial: bool = False  # Whether requests queue for one worker.
    tokens_a_chunk: int = 1
    chunks_a_write: int = 1  # With one, its system calls are slower than mlrace reads.
    splits_events: bool = False
    newline: str = "\n"
    comments: bool = False
    reports_usage: bool = True
    stops_after: int | None = None
    word: str = "word"  # What it writes.
    refuses_fields: list[str] = field(default_factory=list)
    key: str | None = None
    redirect: str | None = None
    paths: tuple[str, ...] = ("/completions", "/chat/completions", "/embeddings")
    chat_field: str = "content"  # Of a delta.
    models: tuple[str, ...] = ("mock",)
    # What befalls requests, by their number from 1: {"fault": 429, "every": 3, "after": 10}.
    # A fault is a status, or stall, cut, endless, huge, garbage, error, echo or die.
    # "empty:REASON" ends with that reason and no text, and "ends:REASON" does so after its text.
    fault: int | str | None = None
    every: int = 1
    after: int = 0


class MockServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, port=0, **behaviour):
        super().__init__(("127.0.0.1", port), Handler)
        self.behaviour = Behaviour(**behaviour)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.lock = threading.Lock()
        self.free_at = 0.0
        self.is_dead = False
        self.keys = set()  # The headers that it was given.
        self.requests = []  # Each body, with the times that it really took.
        self.in_flight = self.most_in_flight = 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.is_dead = True
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # As when mlrace hangs up.
            super().handle_error(request, client_address)

    def admit(self, body):
        """Notes the request, and gives its fault and the time at which work on it begins."""
        way, now = self.behaviour, time.monotonic()
        with self.lock:
            self.requests.append(body)
            number = len(self.requests) - way.after
            fault = way.fault if number > 0 and number % way.every == 0 else None
            if fault == "stall":
                self.free_at, way.fault, fault = now + 2, None, None
            begins = max(now, self.free_at)
            work_ms = way.first_ms + way.token_ms * (body.get("max_tokens", 1) - 1)
            if way.is_serial:
                self.free_at = begins + work_ms / 1000
            body.update(arrived=now, due_ms=(begins - now) * 1000 + work_ms)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        return fault, begins


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    held = ()

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path == "/requests":
            self.reply(200, self.server.requests)
        else:
            self.reply(200, {"data": [{"id": name} for name in self.server.behaviour.models]})

    def do_POST(self):
        server, way = self.server, self.server.behaviour
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        given = self.headers.get("Authorization", "")
        server.keys.add(given)
        body["path"] = self.path.removeprefix("/v1")
        if "messages" in body:
            body["prompt"] = body["messages"][0]["content"]
        if server.is_dead:
            self.close_connection = True
        elif body["path"] not in way.paths:
            self.reply(404, {"detail": "Not Found"})
        elif way.redirect:
            self.reply(307, {}, Location=way.redirect + "/completions")
        elif way.key and given != f"Bearer {way.key}":
            self.reply(401, {"error": {"message": f"{given} is no key of ours"}})
        elif unknown := [name for name in way.refuses_fields if name in body]:
            self.reply(422, {"detail": f"unexpected fields {unknown}"})
        else:
            fault, begins = server.admit(body)
            self.answer(body, fault, begins + way.first_ms / 1000)

    def answer(self, body, fault, first_at):
        if isinstance(fault, int):
            self.leave()
            self.reply(fault, {"error": {"message": "not now"}})
        elif fault == "echo":
            self.leave()
            self.reply(
                422, {"detail": [{"input": body["prompt"], "key": sorted(self.server.keys)}]}
            )
        elif fault == "die":
            self.close_connection = True
            self.server.close()
        elif "input" in body:
            sleep_until(first_at)
            seed = zlib.crc32((body["input"] + self.server.behaviour.word).encode())
            self.leave()
            self.reply(200, {"data": [{"embedding": [seed >> bit & 7 for bit in range(24)]}]})
        else:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            self.stream(body, fault, first_at)

    def stream(self, body, fault, first_at):
        way = self.server.behaviour
        wanted = body["max_tokens"]
        count = wanted if wanted == CHECK_TOKENS else min(wanted, way.stops_after or wanted)
        ending_kind, _, own_reason = str(fault).partition(":")

        def piece(size):
            text = f" {way.word}" * size
            choice = {"delta": {way.chat_field: text}} if "messages" in body else {"text": text}
            return self.event({"choices": [{"index": 0, **choice}]})

        full = piece(way.tokens_a_chunk)
        for done in range(0, 0 if ending_kind == "empty" else count, way.tokens_a_chunk):
            size = min(way.tokens_a_chunk, count - done)
            sleep_until(first_at + (done + size - 1) * way.token_ms / 1000)
            body.setdefault("first_ms", (time.monotonic() - body["arrived"]) * 1000)
            self.send(full if size == way.tokens_a_chunk else piece(size))
            if fault and not own_reason:
                self.spoil(fault)
                return
        reason = own_reason or ("length" if count == wanted else "stop")
        ending = self.event({"choices": [{"index": 0, "text": "", "finish_reason": reason}]})
        if way.reports_usage and body.get("stream_options"):
            prompt = len(body["prompt"].split())
            usage = {"prompt_tokens": prompt, "completion_tokens": count}
            ending += self.event({"choices": [], "usage": usage | {"total_tokens": prompt + count}})
        body["whole_ms"] = (time.monotonic() - body["arrived"]) * 1000
        self.leave()
        self.send(ending + self.event("[DONE]"))
        self.send(b"")

    def spoil(self, fault):
        self.leave()
        self.close_connection = True
        while fault in ("endless", "huge") and not self.server.is_dead:
            self.send(b": still here\n\n" if fault == "endless" else b"x" * 65536)
            time.sleep(0.05 if fault == "endless" else 0)
        if fault == "garbage":
            self.send(self.event("{not JSON"))
        if fault == "error":
            self.send(self.event({"error": {"message": "out of slots"}}))
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def leave(self):
        with self.server.lock:
            self.server.in_flight -= 1

    def event(self, data):
        way = self.server.behaviour
        lines = [": ping", "", "event: ping", "data: still here", "", "event: message", "id: 1"]
        lines = lines if way.comments else []
        lines += [f"data: {data if isinstance(data, str) else json.dumps(data)}", "", ""]
        return way.newline.join(lines).encode()

    def send(self, data):
        chunk = b"%x\r\n%s\r\n" % (len(data), data)
        self.held += (chunk,)
        if data and len(self.held) < self.server.behaviour.chunks_a_write:
            return
        chunk, self.held = b"".join(self.held), ()
        step = 7 if self.server.behaviour.splits_events else len(chunk)
        for start in range(0, len(chunk), step):
            self.wfile.write(chunk[start : start + step])

    def reply(self, status, document, **headers):
        data = json.dumps(document).replace("/", "\\/").encode()  # As PHP writes it.
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


def sleep_until(moment):
    if (left := moment - time.monotonic()) > 0:
        time.sleep(left)


if __name__ == "__main__":
    print(MockServer(**json.loads(sys.argv[1])).url, flush=True)
    sys.stdin.read()
