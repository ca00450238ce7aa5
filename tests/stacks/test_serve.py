"""`mlrace serve` gives transformers' answers to the clients that people use."""

import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import openai
import pytest
import tritonclient.http as triton

from checks import tune, write_data
from harness import ROOT, Mlrace, statuses, wait_until


class Server:
    def __init__(self, process):
        self.process = process
        line = process.stderr.readline()
        assert line.startswith("Listening on http://127.0.0.1:"), line
        self.url = line.split()[-1]
        self.place = self.url.removeprefix("http://")
        self.port = int(self.place.split(":")[1])

    def ask(self, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.place, timeout=60)
        data = body if isinstance(body, bytes | None) else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, data, headers)
        reply = connection.getresponse()
        text = reply.read().decode()
        return reply.status, json.loads(text) if text[:1] in ("{", "[") else text

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def serve(mlrace):
    return lambda bundle: Server(mlrace.start("serve", bundle, "--port=0"))


@pytest.fixture(scope="session")
def embedder(made_once, cache, heads, answers):
    def make(folder):
        mlrace = Mlrace(folder)
        mlrace.env.update(MLRACE_CACHE=str(cache), OMP_WAIT_POLICY="passive")
        data = write_data(folder, text=answers["texts"])
        tune(mlrace, heads / "embedder", data, "--batch=4", "--with-server")

    return made_once("embedder bundle", make) / "out"


def unit(vectors):
    vectors = np.array(vectors)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_embeddings_reach_openais_and_the_hubs_clients(serve, embedder, answers):
    server, texts = serve(embedder), answers["texts"]
    expected = unit(answers["embedder"])
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0)
    (model,) = client.models.list()
    for options in ({}, {"encoding_format": "float"}):  # The client's default is base64.
        reply = client.embeddings.create(model=model.id, input=texts, **options)
        np.testing.assert_allclose([one.embedding for one in reply.data], expected, atol=1e-4)
    assert reply.usage.prompt_tokens > 3 * len(texts)
    (short,) = client.embeddings.create(model="any", input=texts[0], dimensions=8).data
    np.testing.assert_allclose(short.embedding, unit(expected[0, :8]), atol=1e-4)
    with pytest.raises(openai.BadRequestError, match="only 32 dimensions"):
        client.embeddings.create(model="any", input="a", dimensions=33)

    found = huggingface_hub.InferenceClient(server.url).feature_extraction(texts[1])
    np.testing.assert_allclose(found, expected[1:2], atol=1e-4)
    assert server.ask("/rerank", {"query": "a", "texts": ["b"]})[0] == 424


def test_labels_reach_the_hubs_and_tritons_clients(serve, classifier, answers):
    server, texts = serve(classifier), answers["texts"]
    client = huggingface_hub.InferenceClient(server.url)
    assert [client.text_classification(text)[0].label for text in texts] == answers["classifier"]
    assert set(server.ask("/info")[1]["model_type"]["classifier"]["label2id"]) == {
        *answers["classifier"]
    }

    client = triton.InferenceServerClient(server.place)
    assert client.is_server_ready()
    assert client.get_model_metadata("any")["inputs"][0]["name"] == "text"
    for is_binary in (True, False):
        given = triton.InferInput("text", [len(texts)], "BYTES")
        given.set_data_from_numpy(np.array(texts, object), is_binary)
        assert list(client.infer("any", [given]).as_numpy("label")) == answers["classifier"]


def test_requests_share_batches_and_keep_their_own_answers(serve, embedder, answers):
    server, texts = serve(embedder), answers["texts"]
    bodies = [{"inputs": text} for text in texts] * 8
    with ThreadPoolExecutor(32) as pool:
        long = pool.submit(server.ask, "/embed", {"inputs": texts * 60})
        found = [
            vectors[0] for _, vectors in pool.map(lambda one: server.ask("/embed", one), bodies)
        ]
    np.testing.assert_allclose(found, unit(answers["embedder"] * 8), atol=1e-4)
    np.testing.assert_allclose(long.result()[1], unit(answers["embedder"] * 60), atol=1e-4)
    metrics = dict(line.rsplit(" ", 1) for line in server.ask("/metrics")[1].splitlines())
    assert metrics["mlrace_examples_total"] == str(68 * len(texts))
    assert metrics["mlrace_request_duration_seconds_count"] == str(len(bodies) + 1)
    assert int(metrics["mlrace_batches_total"]) < len(bodies)


def test_what_passes_a_limit_is_refused_and_nothing_is_logged(serve, embedder):
    server = serve(embedder)
    assert server.ask("/embed", {"inputs": ["zyzzyva"] * 2049})[0] == 413
    assert server.ask("/embed", b'{"inputs": "zyzzyva')[0] == 400
    assert server.ask("/embed", b"[" * 100_000)[0] == 413
    assert server.ask("/embed", {"inputs": 3})[1]["error_type"] == "Validation"
    assert server.ask("/embed")[0] == 405
    assert server.ask("/nowhere")[0] == 404
    with server.connect() as unsent:  # The answer does not wait for the body.
        unsent.sendall(b"POST /embed HTTP/1.1\r\nContent-Length: 3000000\r\n\r\n")
        assert unsent.recv(100).startswith(b"HTTP/1.1 413")
    idle = [server.connect() for _ in range(512)]
    assert server.ask("/health")[0] == 429
    for connection in idle:
        connection.close()
    wait_until(lambda: server.ask("/health")[0] == 200)
    server.process.terminate()
    assert server.process.communicate(timeout=30) == ("", "")


def test_sigterm_finishes_a_request_that_has_begun(serve, embedder):
    server = serve(embedder)
    body = json.dumps({"inputs": "fine"}).encode()
    with server.connect() as begun, server.connect() as idle:
        head = f"POST /embed HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: {len(body)}"
        begun.sendall(head.encode() + b"\r\n\r\n")
        assert begun.recv(100).startswith(b"HTTP/1.1 100")
        server.process.send_signal(signal.SIGTERM)
        assert idle.recv(100) == b""
        begun.sendall(body)
        assert begun.recv(100).startswith(b"HTTP/1.1 200")
    assert server.process.wait(30) == 0


def test_key_guards_all_but_health_and_other_addresses_need_one(mlrace, serve, embedder):
    assert "set a key in MLRACE_SERVE_KEY" in mlrace.refusal("serve", embedder, "--host=0.0.0.0")
    assert "is no bundle" in mlrace.refusal("serve", ".")
    mlrace.env["MLRACE_SERVE_KEY"] = "sesame"
    server = serve(embedder)
    assert [server.ask(path)[0] for path in ("/health", "/info", "/metrics")] == [200, 401, 401]
    assert server.ask("/info", Authorization="Bearer sesame")[0] == 200
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=f"{server.url}/v1", api_key="sesam").models.list()
    assert "cannot listen" in mlrace.refusal("serve", embedder, f"--port={server.port}")


def test_bundle_serves_itself_without_mlrace(mlrace, embedder, answers):
    command = [embedder / "serve", "--port=0"]
    process = subprocess.Popen(command, env={}, stderr=subprocess.PIPE, text=True)
    mlrace.started.append(process)
    _, found = Server(process).ask("/embed", {"inputs": answers["texts"][0]})
    np.testing.assert_allclose(found, unit(answers["embedder"][:1]), atol=1e-4)
    assert "/bundle/serve" in (embedder / "Dockerfile").read_text()


@pytest.mark.full
@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")
def test_bundle_serves_on_a_bare_debian(mlrace, embedder, answers):
    root = ROOT / "build/bare-debian"
    if not (root / "usr/bin/apt").exists():
        subprocess.run(["debootstrap", "--variant=minbase", "bookworm", root], check=True)
    assert not list(root.glob("usr/bin/python*"))
    shutil.rmtree(root / "bundle", ignore_errors=True)
    shutil.copytree(embedder, root / "bundle")
    # As in a container: its own /proc and /sys, and the Dockerfile's user.
    enter = (
        'mount -t proc proc "$0/proc" && mount -t sysfs sys "$0/sys" && '
        'exec chroot --userspec=65534 "$0" /bundle/serve --port=0'
    )
    command = ["unshare", "--mount", "sh", "-c", enter, root]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    mlrace.started.append(process)
    _, found = Server(process).ask("/embed", {"inputs": answers["texts"][0]})
    np.testing.assert_allclose(found, unit(answers["embedder"][:1]), atol=1e-4)


def race(mlrace, *args, status=0):
    brief = ("--task=serve", "--seq=16", "--window=0.1s", "--rounds=3")
    return mlrace.case(*args, *brief, status=status)


def test_bundle_races_a_server_and_is_held_to_the_model(mlrace, serve, heads, classifier):
    stacks = (f"--stack=mine={classifier}", f"--stack=theirs={serve(classifier).url}/v1")
    case = race(mlrace, heads / "classifier", *stacks)
    assert case["scoring"] == "predict"
    assert [one["agreement"]["state"] for one in case["results"].values()] == ["match"] * 2
    assert statuses(race(mlrace, *stacks)) == {"mine": "ok", "theirs": "ok"}
    assert "needs --task serve" in mlrace.refusal("run", stacks[0])


def test_bundle_of_another_model_loses(mlrace, heads, classifier):
    case = race(mlrace, heads / "adapter", f"--stack=mine={classifier}", status=1)
    assert "its scores are off by" in case["results"]["mine"]["reason"]


@pytest.mark.full
def test_reranker_is_tuned_for_its_server(mlrace, serve, heads, answers):
    query, *_ = texts = answers["texts"]
    data = write_data(mlrace.folder, text=[query] * len(texts), text_pair=texts)
    tuning = tune(
        mlrace,
        heads / "reranker",
        data,
        "--goal=serve",
        "--slo=latency=50ms",
        threads=2,
        stack="openvino",
    )
    names = [one["name"] for stage in tuning["stages"] for one in stage["case"]["results"]]
    assert not [name for name in names if "shapes=static" in name]
    assert tuning["served"]["max_rate"] > 10
    _, ranks = serve("out").ask("/rerank", {"query": query, "texts": texts})
    assert [one["index"] for one in ranks] == list(np.argsort(answers["reranker"])[::-1])
    assert [one["score"] for one in ranks] == pytest.approx(sorted(answers["reranker"])[::-1], 1e-3)
    case = race(mlrace, heads / "reranker", "--stack=out")
    assert (case["scoring"], case["results"]["out"]["agreement"]["state"]) == ("rerank", "match")


@pytest.mark.full
def test_images_come_as_content_and_never_as_paths(mlrace, serve, heads, answers):
    tune(mlrace, heads / "vit", f"--data={heads}/pictures")
    client = triton.InferenceServerClient(serve("out").place)

    def labels_of(files):
        given = triton.InferInput("file", [len(files)], "BYTES")
        given.set_data_from_numpy(np.array(files, object))
        return list(client.infer("any", [given]).as_numpy("label"))

    pictures = sorted((heads / "pictures").iterdir())
    assert labels_of([one.read_bytes() for one in pictures]) == answers["vit"]
    with pytest.raises(triton.InferenceServerException, match="input 1"):
        labels_of([pictures[0].read_bytes(), bytes(pictures[1])])
