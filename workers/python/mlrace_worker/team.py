"""For a framework with one process a replica: the worker leads others like itself."""

from __future__ import annotations

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any, Callable, Dict

from .errors import WorkerError

Message = Dict[str, Any]

# For the leader to notice a fault by itself. It may be waiting for the lost replica for ever.
_GRACE_SECONDS = 5


class Team:
    def __init__(self, replicas: int, threads: int) -> None:
        self._threads = max(1, threads // replicas)
        self._replies: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._fault = WorkerError()
        self._has_fault = threading.Event()
        # A file in memory, so that a killed team leaves nothing behind.
        self._meeting_place = f"/proc/{os.getpid()}/fd/{os.memfd_create('replicas')}"
        cpus = sorted(os.sched_getaffinity(0))
        shares = [cpus[at * self._threads :][: self._threads] or cpus for at in range(replicas)]
        self._followers = [self._start(at, shares[at]) for at in range(1, replicas)]
        os.sched_setaffinity(0, shares[0])

    def answer(self, request: Message, own_answer: Callable[[Message], Message]) -> Message:
        """Has all replicas carry out the request at once."""
        request = {**request, "threads": self._threads, "meeting_place": self._meeting_place}
        for replica, follower in enumerate(self._followers, 1):
            with suppress(ConnectionError):  # Its watcher tells why.
                follower.sendall(json.dumps({**request, "replica": replica}).encode() + b"\n")
        try:
            reply = own_answer(request)
        except RuntimeError as error:
            # A lost replica shows here only as a broken connection.
            if self._has_fault.wait(1):
                raise self._fault from error
            raise
        for _ in self._followers:
            if (other := self._replies.get()) is None:
                raise self._fault
            if "cpu_ns" in reply:
                reply["cpu_ns"] = [sum(pair) for pair in zip(reply["cpu_ns"], other["cpu_ns"])]
            if "effective" in reply:
                reply["effective"]["threads"] += other["effective"]["threads"]
        return reply

    def _start(self, replica: int, cpus: list[int]) -> socket.socket:
        ours, theirs = socket.socketpair()
        # Each replica takes the first card that it sees.
        cards = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
        environment = {
            **os.environ,
            "MLRACE_FD": str(theirs.fileno()),
            "CUDA_VISIBLE_DEVICES": ",".join(cards[replica:] + cards[:replica]),
        }
        with theirs:
            process = subprocess.Popen(
                [sys.executable, *sys.argv], env=environment, pass_fds=[theirs.fileno()]
            )
        os.sched_setaffinity(process.pid, cpus)
        threading.Thread(target=self._watch, args=(replica, process, ours), daemon=True).start()
        return ours

    def _watch(self, replica: int, process: Any, connection: socket.socket) -> None:
        refusal = self._pass_on_replies(connection)
        if refusal:
            fault = WorkerError(f"in replica {replica}: {refusal['message']}")
            fault.kind = refusal["kind"]
        elif (code := process.wait()) < 0:
            fault = WorkerError(f"replica {replica} was killed by {signal.Signals(-code).name}")
        else:
            fault = WorkerError(f"replica {replica} exited with status {code}")
        if not self._has_fault.is_set():
            self._fault = fault
            self._has_fault.set()
        self._replies.put(None)
        time.sleep(_GRACE_SECONDS)
        print(self._fault, file=sys.stderr, flush=True)
        os._exit(1)

    def _pass_on_replies(self, connection: socket.socket) -> Message | None:
        """Returns the first refusal, or None once the follower is gone."""
        with suppress(ConnectionError), connection.makefile("rb") as lines:
            lines.readline()  # The greeting.
            for line in lines:
                reply: Message = json.loads(line)
                if not reply["ok"]:
                    return reply
                self._replies.put(reply)
        return None
