"""The installed package, doctor, and what tune refuses before it installs anything."""

import ctypes
import json
import platform
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, statuses


def test_installed_package_builds_a_contender_and_refuses_what_is_no_bundle(mlrace, examples):
    stacks = f"--stack=cpp={examples}/my_worker,python={ROOT}/examples/my_worker.py"
    case = mlrace.case(stacks, "--batch=4", "--seq=100", "--budget=0.3s")
    assert statuses(case) == {"cpp": "ok", "python": "ok"}
    assert [result["stack"] for result in case["results"].values()] == ["program", "script"]
    assert case["results"]["python"]["agreement"] | {"limit": 0} == {
        "state": "match",
        "error": 0,
        "limit": 0,
        "note": None,
        "reference_precision": None,
    }

    result = mlrace.case(f"--stack=cpp={examples}/my_worker", "--task=train", status=1)
    assert result["results"]["cpp"]["reason"] == "its worker runs only forward, not train"

    def refusal(manifest):
        if manifest is not None:
            (mlrace.folder / "bundle.json").write_text(manifest)
        done = subprocess.run(
            [examples / "run_bundle", mlrace.folder], capture_output=True, text=True
        )
        assert done.returncode == 1
        return done.stderr

    assert "is no bundle, as it has no bundle.json" in refusal(None)
    for malformed in ("", '{"format": 1, "sta', "[]", '{"format": 1}'):
        assert "is damaged: bundle.json is malformed" in refusal(malformed)
    assert "has format 5, and this release reads up to 4" in refusal('{"format": 5}')


def test_bundle_turns_telemetry_off_before_it_loads_its_runtime(mlrace, examples):
    library = shutil.copy(ROOT / "build/tests/stand_in/libstand-in-onnxruntime.so", mlrace.folder)
    content = Path(library).read_bytes()
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype = ctypes.c_uint64
    checksum = xxh3(content, ctypes.c_size_t(len(content)))
    name = Path(library).name
    manifest = json.loads((ROOT / "tests/fuzz/seeds/manifest/v1.json").read_text()) | {
        "runtime": name,
        "graph": name,
        "architecture": platform.machine(),
        "files": {name: {"bytes": len(content), "xxh3": f"{checksum:016x}"}},
    }
    (mlrace.folder / "bundle.json").write_text(json.dumps(manifest))
    command = [examples / "run_bundle", mlrace.folder]
    done = subprocess.run(command, env={"ORT_DISABLE_TELEMETRY": "0"}, capture_output=True)
    assert done.stdout == b"ORT_DISABLE_TELEMETRY=1\n"


def greeting_of(program):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.shutdown(socket.SHUT_WR)
        env = {"MLRACE_FD": str(theirs.fileno())}
        subprocess.run([program], env=env, pass_fds=[theirs.fileno()], check=True)
        return json.loads(ours.recv(4096))


@pytest.mark.parametrize(
    ("runtime", "tasks"),
    [
        ("onnxruntime", ["forward", "generate", "predict"]),
        ("openvino", ["forward", "generate", "predict"]),
        ("tensorflow", ["forward", "predict"]),
    ],
)
def test_native_worker_says_what_it_can_do(runtime, tasks):
    assert greeting_of(ROOT / f"build/libexec/mlrace/mlrace-{runtime}") == {
        "hello": "mlrace-worker",
        "protocol": 1,
        "capabilities": {"tasks": tasks, "replicas": False},
    }


def test_program_that_is_no_worker_costs_only_its_row(mlrace):
    case = mlrace.case("--stack=true=/bin/true", mlrace.sleeper("a", 1), "--budget=0.1s", status=1)
    assert statuses(case) == {"true": "crashed", "a": "ok"}
    (mlrace.folder / "plain").touch()
    assert "that it is executable" in mlrace.refusal("run", "--stack=a=./plain")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "add --output DIR"),
        (["--output=out", "--batch=1,2"], "give one --batch, one --seq"),
        (["--output=out", "--max-error=10"], "a fraction such as 0.05, or 5%"),
        (["--output=out", "--stack=libtorch"], "choose from onnxruntime and openvino"),
        (["--output=out", "--task=predict"], "add --data"),
        (["--output=out", "--goal=throughput"], "add --data"),
        (["--output=out", "--goal=speed"], "latency, throughput or serve"),
        (["--output=out", "--task=classify"], "runs forward, predict or generate, not classify"),
        (
            ["--output=out", "--task=train", "--stack=own=step.py"],
            "cannot hold own; choose from torch, ",
        ),
        (["--output=out", "--stack=a=torch,b=torch"], "name torch once"),
        (["--output=out", "--task=train", "--max-drop=1%"], "training is judged by its loss"),
        (["--output=mine/notes.txt", "--task=train"], "is a file"),
        (["--output=out", "--data=mine/notes.txt", "--max-error=5%"], "use --max-drop"),
        (["--output=mine"], "holds notes.txt, which is no part of a bundle"),
        (["--output=mine/notes.txt"], "is a file"),
        (["--output=/proc/out"], "cannot write"),
    ],
)
def test_tune_refuses_at_once_and_touches_nothing(mlrace, args, message):
    (mlrace.folder / "mine").mkdir()
    (mlrace.folder / "mine/notes.txt").write_text("keep")
    (mlrace.folder / "step.py").touch()
    assert message in mlrace.refusal("tune", "tiny-bert", *args)
    assert (mlrace.folder / "mine/notes.txt").read_text() == "keep"
    assert not (mlrace.folder / "out").exists()


def test_doctor_names_hazards_and_keeps_the_ceilings(mlrace, gpu):
    (gpu / "held/1").write_text("300")
    mlrace.env["OMP_WAIT_POLICY"] = "active"
    report = mlrace.json("doctor")
    hazards = " ".join(hazard["what"] for hazard in report["hazards"])
    assert "OMP_WAIT_POLICY is set" in hazards
    assert "other programs hold 300 MiB of cuda:1" in hazards
    (ceiling,) = report["ceilings"]  # A card that is in use is left alone.
    assert ceiling["flop_per_s"] > 0 < ceiling["bytes_per_s"]
    kept = [] if "are not kept" in hazards else [ceiling]  # Other tests may be running.
    assert json.loads((mlrace.home / "ceilings.json").read_text()) == kept
