"""Data-parallel replicas for a framework that needs a process for each, as PyTorch does.

The worker that mlrace started is replica 0, the leader. It starts the others as workers like
itself, and passes each request on to them.
"""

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
from typing import Any, Callable

from .errors import ErrorKind, WorkerError
from .messages import Message

# How long the leader has to report a lost replica. It is then taken to be stuck in a collective
# operation with that replica, and exits.
_GRACE_SECONDS = 5


class ReplicaGroup:
    """The leader's connections to the other replicas, its followers."""

    def __init__(self, replicas: int, threads: int) -> None:
        self.threads_each = max(1, threads // replicas)
        self._replies: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._fault = WorkerError()
        self._has_fault = threading.Event()
        # A file in memory, so that killed replicas leave nothing behind.
        self.rendezvous_file = f"/proc/{os.getpid()}/fd/{os.memfd_create('replicas')}"
        self._followers = [self._start(replica) for replica in range(1, replicas)]
        os.sched_setaffinity(0, self._cpus_of(0))

    def answer(self, request: Message, own_answer: Callable[[], Message]) -> Message:
        """Has all replicas carry out the request at once, and sums their CPU time and threads."""
        self._send_to_followers(request)
        try:
            reply = own_answer()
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

    def _send_to_followers(self, request: Message) -> None:
        shared = {**request, "threads": self.threads_each, "rendezvous_file": self.rendezvous_file}
        for replica, follower in enumerate(self._followers, 1):
            line = json.dumps({**shared, "replica_index": replica}) + "\n"
            with suppress(ConnectionError):  # _watch reports a follower that is gone.
                follower.sendall(line.encode())

    def _cpus_of(self, replica: int) -> list[int]:
        """The replica's own share of this process's CPUs, or all of them if none is left."""
        cpus = sorted(os.sched_getaffinity(0))
        first = replica * self.threads_each
        return cpus[first : first + self.threads_each] or cpus

    def _start(self, replica: int) -> socket.socket:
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
        os.sched_setaffinity(process.pid, self._cpus_of(replica))
        threading.Thread(target=self._watch, args=(replica, process, ours), daemon=True).start()
        return ours

    def _watch(self, replica: int, process: Any, connection: socket.socket) -> None:
        """Queues a follower's replies until it fails, then records why. Runs in a thread."""
        refusal = self._queue_replies(connection)
        if refusal:
            fault = WorkerError(f"in replica {replica}: {refusal['message']}")
            fault.kind = ErrorKind(refusal["kind"])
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

    def _queue_replies(self, connection: socket.socket) -> Message | None:
        """Returns the first refusal, or None once the follower is gone."""
        with suppress(ConnectionError), connection.makefile("rb") as lines:
            lines.readline()  # The greeting.
            for line in lines:
                reply: Message = json.loads(line)
                if not reply["ok"]:
                    return reply
                self._replies.put(reply)
        return None
