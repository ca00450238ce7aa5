"""The protocol loop: one JSON request in, one JSON reply out."""

from __future__ import annotations

import array
import json
import os
import socket
import sys
import traceback
from contextlib import suppress
from dataclasses import asdict
from typing import Iterator, NoReturn, Sequence

from . import adapters, tasks, telemetry, tools
from .contender import OPS, Contender
from .errors import ErrorKind, WorkerError, classify, summarize_with_place
from .forking import ForkRequest, fork
from .imports import Layer, import_layer
from .messages import Message, parse
from .settings import Settings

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
    telemetry.turn_off()
    _serve(int(descriptor))


def _serve(descriptor: int) -> NoReturn:
    connection = socket.socket(fileno=descriptor)
    # A child that kept the socket open would hide this process's death from the supervisor.
    connection.set_inheritable(False)
    os.register_at_fork(after_in_child=connection.close)

    contender = Contender()
    with suppress(ConnectionError):
        _send(connection, GREETING)
        for line, files in _requests(connection):
            reply = _answer(contender, line, files)
            _flush_logs()
            _send(connection, reply)

    # Tearing a framework down takes seconds, and a thread left by a user's step would block it.
    os._exit(0)


def _requests(connection: socket.socket) -> Iterator[tuple[bytes, Sequence[int]]]:
    """Each line, with the descriptors of any open files that came with it."""
    pending, files = bytearray(), array.array("i")
    room_for_files = socket.CMSG_SPACE(3 * files.itemsize)
    while True:
        data, extras, _, _ = connection.recvmsg(1 << 16, room_for_files, socket.MSG_CMSG_CLOEXEC)
        if not data:
            return
        for _, _, numbers in extras:
            files.frombytes(numbers)
        *ends, rest = data.split(b"\n")
        for end in ends:
            yield bytes(pending + end), files
            pending, files = bytearray(), array.array("i")
        pending += rest


def _answer(contender: Contender, line: bytes, files: Sequence[int]) -> Message:
    """The reply to one request. Every exception becomes a refusal."""
    op = None
    try:
        message = json.loads(line)
        op = str(message["op"])
        return {"ok": True, **_carry_out(op, message, contender, files)}
    except WorkerError as error:
        if error.__cause__ is not None:
            traceback.print_exc()
        return _refusal(error.kind, str(error))
    except BaseException as error:  # SystemExit too: a step that exits still owes a reply.
        traceback.print_exc()
        kind = contender.classify_error(error) if op in OPS else classify(error)
        return _refusal(kind, summarize_with_place(error))


def _carry_out(op: str, message: Message, contender: Contender, files: Sequence[int]) -> Message:
    if op in OPS:
        return contender.answer(op, message)
    if op == "imports":
        return {"layers": [asdict(layer) for layer in _layers_for(message["request"])]}
    if op == "import":
        return import_layer(message)
    if op == "fork":
        return {"keeper": fork(parse(ForkRequest, message), files, _serve)}
    return tools.find(op)(message)


def _layers_for(request: Message) -> list[Layer]:
    try:
        if request["op"] == "load":
            settings = parse(Settings, request)
            layers = adapters.find(settings.adapter).imports(settings)
        else:
            layers = tools.imports(request)
    except WorkerError:  # The request itself will meet that fault, and report it.
        return []
    return [layer for layer in layers if layer.modules]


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
