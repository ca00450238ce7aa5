"""The protocol loop: one JSON request in, one JSON reply out."""

from __future__ import annotations

import json
import os
import socket
import sys
import traceback
from contextlib import suppress

from . import tasks, telemetry, tools
from .contender import OPS, Contender
from .errors import ErrorKind, WorkerError, classify, summarize
from .messages import Message

GREETING = {
    "hello": "mlrace-worker",
    "protocol": 1,
    "capabilities": {"tasks": list(tasks.NAMES), "replicas": True},
}


def main() -> None:
    """Serves the socket in MLRACE_FD until it closes."""
    descriptor = os.environ.pop("MLRACE_FD", None)
    if descriptor is None:
        sys.exit("this worker is started by mlrace, which passes a socket in MLRACE_FD")
    connection = socket.socket(fileno=int(descriptor))
    telemetry.turn_off()

    # A child that kept the socket open would hide this process's death from the supervisor.
    connection.set_inheritable(False)
    os.register_at_fork(after_in_child=connection.close)

    with suppress(ConnectionError):
        _serve(connection)
    # Tearing a framework down takes seconds, and a thread left by a user's step would block it.
    os._exit(0)


def _serve(connection: socket.socket) -> None:
    contender = Contender()
    _send(connection, GREETING)
    # Reading through the bare descriptor lets connection.close() take effect in a forked child.
    with open(connection.fileno(), "rb", closefd=False) as requests:
        for line in requests:
            reply = _answer(contender, line)
            _flush_logs()
            _send(connection, reply)


def _answer(contender: Contender, line: bytes) -> Message:
    """The reply to one request. Every exception becomes a refusal."""
    op = None
    try:
        message = json.loads(line)
        op = str(message["op"])
        reply = contender.answer(op, message) if op in OPS else tools.find(op)(message)
        return {"ok": True, **reply}
    except WorkerError as error:
        if error.__cause__ is not None:
            traceback.print_exc()
        return _refusal(error.kind, str(error))
    except BaseException as error:  # SystemExit too: a step that exits still owes a reply.
        traceback.print_exc()
        kind = contender.classify_error(error) if op in OPS else classify(error)
        return _refusal(kind, summarize(error))


def _refusal(kind: ErrorKind, text: str) -> Message:
    return {"ok": False, "kind": kind.value, "message": text}


def _flush_logs() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):  # A user's file may have closed or replaced the stream.
            stream.flush()


def _send(connection: socket.socket, message: Message) -> None:
    # Undecodable file names become lone surrogates, which strict JSON parsers refuse.
    line = json.dumps(message, ensure_ascii=False) + "\n"
    connection.sendall(line.encode(errors="replace"))
