"""The real Hub client against a small Hub on the loopback interface."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

from harness import statuses

COMMIT = "c0ffee" + "0" * 34
BRIEFLY = ("--stack=torch", "--protocol=classic", "--repeats=2")


class Hub(BaseHTTPRequestHandler):
    """Serves the server's `files` as any model but acme/absent. acme/gated lists but withholds."""

    def do_GET(self):
        path = unquote(urlparse(self.path).path)
        self.server.requests.append(path)
        files = self.server.files
        if "acme/absent" in path:
            self.reply(404, b"", {"X-Error-Code": "RepoNotFound"})
        elif "/v9" in path:
            self.reply(404, b"", {"X-Error-Code": "RevisionNotFound"})
        elif path.startswith(("/api/models/", "/api/datasets/")):
            siblings = [{"rfilename": name, "size": len(data)} for name, data in files.items()]
            self.reply(
                200, json.dumps({"id": "acme/bert", "sha": COMMIT, "siblings": siblings}).encode()
            )
        elif "acme/gated" in path:
            self.reply(401, b"", {"X-Error-Code": "GatedRepo"})
        elif data := files.get(path.partition("/resolve/")[2].partition("/")[2]):
            self.reply(
                200, data, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(data).hexdigest()}
            )
        else:
            self.reply(404, b"")

    def do_HEAD(self):
        self.do_GET()

    def reply(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(mlrace, models):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    server.files = {path.name: path.read_bytes() for path in (models / "my bert").iterdir()}
    server.requests = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
        mlrace.env.pop(name, None)
    mlrace.env.update(
        HF_ENDPOINT=f"http://127.0.0.1:{server.server_port}", HF_HOME=str(mlrace.folder / "hf")
    )
    yield server
    close(server)


def close(server):
    server.shutdown()
    server.server_close()


def test_model_is_pinned_to_its_commit_and_runs_from_the_cache_without_a_network(mlrace, hub):
    assert mlrace.json("run", "acme/bert", *BRIEFLY)["plan"]["models"][0]["revision"] == COMMIT
    close(hub)
    assert statuses(mlrace.case("acme/bert", *BRIEFLY)) == {"torch": "ok"}
    assert "check the network" in mlrace.refusal("run", "acme/other")


def test_random_weights_download_only_the_config(mlrace, hub):
    assert statuses(mlrace.case("acme/bert", "--weights=random", *BRIEFLY)) == {"torch": "ok"}
    assert {path.rpartition("/")[2] for path in hub.requests if "/resolve/" in path} == {
        "config.json"
    }


def test_diffusers_pipeline_is_fetched_without_the_parts_that_do_not_run(mlrace, hub, pipelines):
    folder = pipelines / "sd"
    paths = [path for path in folder.rglob("*") if path.is_file()]
    hub.files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    hub.files["text_encoder/model.safetensors"] = b"unused"
    case = mlrace.case("acme/painter", "--image-size=16", *BRIEFLY)
    assert case["results"]["torch"]["agreement"]["state"] == "match"
    assert not any("text_encoder" in path for path in hub.requests)


@pytest.mark.full
def test_data_set_is_fetched_for_its_validation_split_alone(mlrace, hub, heads):
    table = (heads / "validation-00000-of-00001.parquet").read_bytes()
    splits = {"validation-0.parquet": table, "train-0.parquet": b"unused"}
    hub.files = {f"{part}/{name}": splits[name] for part in ("de", "en") for name in splits}
    race = (heads / "classifier", *BRIEFLY)
    assert "has the parts de, en; choose one" in mlrace.refusal("run", *race, "--data=acme/set")
    case = mlrace.case(*race, "--data=acme/set:en/")
    assert (case["data"]["revision"], case["results"]["torch"]["quality"]["value"]) == (COMMIT, 1)
    assert not any("train-0" in path for path in hub.requests)


def test_local_folder_asks_the_hub_nothing(mlrace, hub, models):
    (mlrace.folder / "texts.txt").write_text("the race")
    assert statuses(mlrace.case(models / "my bert", "--inputs=texts.txt", *BRIEFLY)) == {
        "torch": "ok"
    }
    assert hub.requests == []


@pytest.mark.usefixtures("hub")
@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("acme/absent", "check the spelling"),
        ("acme/gated", "is gated; accept its terms"),
        ("acme/bert@v9", "has no revision v9"),
    ],
)
def test_model_that_cannot_be_had_gets_one_line(mlrace, model, message):
    assert message in mlrace.refusal("run", model)


def test_data_set_follows_its_readme_and_is_found_offline(mlrace, hub, heads):
    hub.files = {
        "README.md": b"---\nconfigs:\n- config_name: en\n  data_files:\n"
        b"  - split: test\n    path: en_*\n---\n",
        "de_test.csv": b"text\neins\n",
        "en_test.csv": b"text\none\ntwo\n",
    }
    assert "is gated" in mlrace.refusal("run", heads / "classifier", "--data=acme/gated")
    for offline in ("0", "1"):
        mlrace.env["HF_HUB_OFFLINE"] = offline
        case = mlrace.case(heads / "classifier", "--data=acme/set", *BRIEFLY)
        assert case["data"]["examples"] == 2


def test_downloaded_config_cannot_choose_an_unpatched_library(mlrace, hub):
    hub.files = {"config.json": b'{"model_type": "transfo-xl", "vocab_size": 99}'}
    line = mlrace.refusal("run", "acme/bert", "--weights=random", "--stack=torch")
    assert line.endswith("known security holes; if you trust the model, pass --trust-remote-code")


@pytest.mark.usefixtures("hub")
def test_environment_is_installed_with_its_bytecode(mlrace):
    """With the uv that mlrace ships, as the other tests install through lazy_uv."""
    del mlrace.env["MLRACE_UV"]
    mlrace.env.update(MLRACE_CACHE=str(mlrace.folder / "cache"), PYTHONDONTWRITEBYTECODE="1")
    assert "check the spelling" in mlrace.refusal("run", "acme/absent")
    (environment,) = mlrace.json("cache", "list", "environments")
    assert any(Path(environment["path"]).rglob("huggingface_hub/__pycache__/*.pyc"))
