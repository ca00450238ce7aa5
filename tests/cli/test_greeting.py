"""What a worker says in its greeting that it can do."""

import json
import sys

import pytest

# It refuses to load, which shows that it was asked to.
WORKER = """#!{python}
import json, os, socket
channel = socket.socket(fileno=int(os.environ["MLRACE_FD"])).makefile("rw")
print(json.dumps(dict(hello="mlrace-worker", protocol=1, **{said!r})), file=channel, flush=True)
load = json.loads(channel.readline())
message = "asked for %(task)s on %(replicas)d" % load
print(json.dumps(dict(ok=False, kind="unsupported", message=message)), file=channel, flush=True)
channel.readline()
"""


@pytest.mark.parametrize(
    ("capabilities", "replicas", "reason"),
    [
        (None, 1, "asked for train on 1"),
        (None, 2, "its worker runs no replicas"),
        ("anything", 1, "asked for train on 1"),
        ({"tasks": [3], "replicas": "yes"}, 2, "its worker runs no replicas"),
        ({"tasks": ["forward", "serve"]}, 1, "its worker runs only forward and serve, not train"),
        ({"tasks": ["train"], "replicas": False}, 2, "its worker runs no replicas"),
        ({"tasks": ["train"], "replicas": True}, 2, "asked for train on 2"),
    ],
)
def test_worker_is_asked_only_for_what_it_can_do(mlrace, capabilities, replicas, reason):
    said = {} if capabilities is None else {"capabilities": capabilities}
    program = mlrace.folder / "worker"
    program.write_text(WORKER.format(python=sys.executable, said=said))
    program.chmod(0o755)

    flags = ["--task", "train", "--replicas", replicas, "--format", "json"]
    done = mlrace("run", "--stack", "./worker", *flags, status=1)
    [result] = json.loads(done.stdout)["cases"][0]["results"]
    assert (result["status"], result["reason"]) == ("unsupported", reason)
