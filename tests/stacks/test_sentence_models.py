"""Embedders and rerankers answer as in sentence-transformers, and score as in pytrec_eval."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import pytrec_eval

from checks import run, tune, write_data
from harness import ROOT, Mlrace


@pytest.fixture(scope="session")
def sentences(made_once, cache, heads):
    def make(folder):
        mlrace = Mlrace(folder)  # Its tune installs the library.
        mlrace.env.update(MLRACE_CACHE=str(cache), OMP_WAIT_POLICY="passive")
        tune(mlrace, heads / "embedder", write_data(folder, text=["a b", "c"]))
        entries = mlrace.json("cache", "list", "environments")
        home = next(one["path"] for one in entries if one["label"] == "sentence-transformers")
        command = [
            f"{home}/bin/python",
            Path(__file__).with_name("make_sentence_models.py"),
            folder,
        ]
        subprocess.run(command, check=True, env={**mlrace.env, "PYTHONPATH": str(ROOT / "tests")})

    return made_once("sentence models", make)


@pytest.fixture(scope="session")
def theirs(sentences):
    return json.loads((sentences / "answers.json").read_text())


def assert_as_trec_eval(quality, judged, scores):
    found = {
        f"q{query}": {f"d{document}": score for document, score in enumerate(row)}
        for query, row in enumerate(scores)
    }
    measures = {"value": "ndcg_cut_10", "recall_at_10": "recall_10", "mrr": "recip_rank"}
    by_query = pytrec_eval.RelevanceEvaluator(judged, set(measures.values())).evaluate(found)
    assert (quality["metric"], quality["examples"]) == ("ndcg@10", len(judged))
    for key, measure in measures.items():
        expected = np.mean([one[measure] for one in by_query.values()])
        assert 0 < expected < 1
        assert quality[key] == pytest.approx(expected, abs=1e-9)


def test_embedder_is_judged_by_retrieval_and_stands_in(mlrace, sentences, theirs):
    tuning = tune(mlrace, sentences / "embedder", f"--data={sentences}/beir", "--batch=4")
    assert tuning["library"] == "SentenceTransformer.encode"
    assert_as_trec_eval(tuning["check"]["quality"], theirs["judged"], theirs["similarities"])
    *found, kind = mlrace.python(f"""
        model, later = mlrace.load("out"), {theirs["later"]!r}
        queries = model.encode_query({theirs["queries"]!r}, batch_size=2)
        found = [
            model.similarity(queries, model.encode_document({theirs["texts"]!r})),
            model.encode(later),
            model.encode(later[0], prompt="any other: ", normalize_embeddings=True),
        ]
        print(json.dumps([*(one.tolist() for one in found), str(queries.dtype)]))
    """)
    assert kind == "float32"
    for own, key in zip(found, ("similarities", "embeddings", "prompted"), strict=True):
        np.testing.assert_allclose(own, theirs[key], atol=1e-4, strict=True)


def test_reranker_is_judged_for_each_query_and_stands_in(mlrace, sentences, theirs):
    queries, texts = theirs["queries"], theirs["texts"]
    # The first query's answer is the one that it ranks last, so that no measure is perfect.
    answers = np.roll(np.arange(12), -np.argmin(theirs["scores"][0]))
    data = write_data(mlrace.folder, query=queries, positive=[texts[one] for one in answers])
    tuning = tune(mlrace, sentences / "reranker", data, "--batch=4")
    assert tuning["library"] == "CrossEncoder.predict"
    judged = {f"q{at}": {f"d{one}": 1} for at, one in enumerate(answers)}
    assert_as_trec_eval(tuning["check"]["quality"], judged, theirs["scores"])
    scores, ranking = mlrace.python(f"""
        model, query, texts = mlrace.load("out"), {queries[0]!r}, {texts!r}
        scores = model.predict([(query, text) for text in texts[:12]])
        ranking = model.rank(query, texts, top_k=3, return_documents=True)
        print(json.dumps([scores, ranking], default=lambda array: array.tolist()))
    """)
    assert scores == pytest.approx(theirs["scores"][0], abs=1e-5)
    assert ranking == [pytest.approx(one, abs=1e-5) for one in theirs["ranking"]]


@pytest.mark.parametrize(
    ("file", "key"),
    [
        ("2_Pooling/config.json", "pooling_mode_median"),
        ("config_sentence_transformers.json", "whitening"),
        ("tokenizer_config.json", "split_special_tokens"),
    ],
)
def test_unknown_setting_is_refused_by_name_before_the_search(mlrace, sentences, file, key):
    model = shutil.copytree(sentences / "embedder", mlrace.folder / "model")
    (model / file).write_text(json.dumps({**json.loads((model / file).read_text()), key: True}))
    process = mlrace.start("tune", "./model", f"--data={sentences}/beir", "--output=out")
    assert f"does not follow {key}=True in {file}" in process.communicate()[1]
    assert process.returncode != 0
    assert (mlrace.json("list"), os.path.exists(mlrace.folder / "out")) == ([], False)


@pytest.mark.full
def test_ports_run_the_modules_or_say_why_not(mlrace, sentences):
    model = shutil.copytree(sentences / "embedder", mlrace.folder / "model")
    data, stacks = f"--data={sentences}/beir", ("torch", "tf", "jax", "openvino")
    results = run(mlrace, "./model", ["torch", "jax"], data)["results"]
    assert results["jax"]["reason"] == "only PyTorch and its exports can pool without the prompt"
    pooling = model / "2_Pooling/config.json"
    pooling.write_text(json.dumps({**json.loads(pooling.read_text()), "include_prompt": True}))
    results = run(mlrace, "./model", stacks, data, "--batch=4")["results"]
    assert [results[name]["agreement"]["state"] for name in stacks] == ["match"] * 4
