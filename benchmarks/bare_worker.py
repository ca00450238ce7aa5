"""The leanest loop in each stack, as a yardstick for the overhead of mlrace.

    PYTHON bare_worker.py STACK ONNX_FILE

It speaks just enough of the worker protocol to take turns with the real stack, and shares no code
with the workers on purpose. The times it reports are its own, from the middle of a hot loop.
"""

from __future__ import annotations

import gc
import json
import os
import socket
import sys
import time
from types import SimpleNamespace
from typing import Any

import bare_forward
import bare_keras
import bare_tasks
from bare_forward import Step

LEAD_IN_SECONDS = 0.04
STEPS = {
    "forward": bare_forward.STACKS | bare_keras.FORWARD,
    "train": bare_tasks.STEPS["train"] | bare_keras.TRAIN,
    "generate": bare_tasks.STEPS["generate"],
}


def time_calls(step: Step, calls: int) -> list[int]:
    times = []
    for _ in range(calls):
        start = time.perf_counter_ns()
        outputs = step()
        times.append(time.perf_counter_ns() - start)
        del outputs
    return times


def time_hot_calls(step: Step, calls: int) -> list[int]:
    """Leads in with untimed calls, so that no reported one shows the cost of having been paused."""
    start = time.perf_counter()
    while time.perf_counter() - start < LEAD_IN_SECONDS:
        step()
    return time_calls(step, calls)


def main() -> None:
    args = SimpleNamespace(stack=sys.argv[1], onnx_file=sys.argv[2])
    with socket.socket(fileno=int(os.environ["MLRACE_FD"])) as connection:
        connection.sendall(b'{"hello": "mlrace-worker", "protocol": 1}\n')
        for line in connection.makefile():
            request = json.loads(line)
            vars(args).update(request)
            reply: dict[str, Any] = {"ok": True, "versions": {}, "written": False, "effective": {}}
            if args.op == "probe":
                reply["modules"] = dict.fromkeys(args.modules)
            elif args.op == "prepare":
                step = STEPS[args.task][args.stack](args)
                reply["shapes"] = {"input_ids": [args.batch, args.seq]}
            elif args.op == "step":
                timer = time_hot_calls if args.task == "forward" else time_calls
                reply["wall_ns"] = timer(step, args.calls)
                reply["cpu_ns"] = [0] * args.calls
            elif args.op == "seal":
                gc.freeze()
            connection.sendall(json.dumps(reply).encode() + b"\n")


if __name__ == "__main__":
    main()
