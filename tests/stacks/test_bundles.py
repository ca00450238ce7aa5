"""A bundle of a whole model gives transformers' answers, from raw input and without Python."""

import json
import random
import select
import shutil
import string
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xxhash

from checks import BRIEFLY, predict, tune, write_data
from harness import ROOT


def column(rows, key):
    return [row[key] for row in rows]


def test_command_python_and_cpp_give_the_pipelines_labels(mlrace, classifier, answers, examples):
    texts = answers["texts"]
    printed = predict(mlrace, lines=texts, bundle=classifier)
    assert column(printed, "label") == answers["classifier"]

    code = f"print(json.dumps(mlrace.load({str(classifier)!r})({texts!r})))"
    assert mlrace.python(code) == printed

    command = [examples / "predict", classifier, *texts]  # It starts a thread for each.
    lines = subprocess.run(command, env={}, capture_output=True, text=True, check=True).stdout
    found = [line.split() for line in lines.splitlines()]
    assert [label for label, _ in found] == answers["classifier"]
    assert [float(score) for _, score in found] == pytest.approx(column(printed, "score"), abs=1e-4)


def test_plain_text_gets_the_tokens_that_the_graph_gives(mlrace, classifier, answers):
    draw = random.Random(0)
    words = " ".join(answers["texts"]).split()
    parts = [*words, *map(str.upper, words), *string.printable, "[SEP]", "##s", "é", "a" * 101]
    texts = ["".join(draw.choices([*parts, *" " * 99], k=draw.randint(1, 9))) for _ in range(400)]
    subprocess.run(["cp", "-al", classifier, mlrace.folder / "out"], check=True)
    manifest = json.loads((classifier / "bundle.json").read_text())
    del manifest["files"]["processor/word_pieces.json"]
    for name in ("bundle.json", "processor/word_pieces.json"):
        (mlrace.folder / "out" / name).unlink()
    (mlrace.folder / "out/bundle.json").write_text(json.dumps(manifest))
    looked_up, by_graph = (
        mlrace.python(f"print(json.dumps(mlrace.load({one!r})({texts!r}, outputs=True)))")
        for one in (str(classifier), "out")
    )
    assert looked_up == by_graph


def test_bundle_holds_only_what_the_tokenizer_saves(classifier):
    assert (classifier / "tokenizer/tokenizer.json").exists()
    small = [one for one in classifier.rglob("*") if one.is_file() and one.stat().st_size < 10**6]
    assert [one for one in small if b"zyzzyva" in one.read_bytes()] == []


def test_fork_after_loading_raises_and_ends_well(mlrace, classifier):
    found = mlrace.python(f"""
        import os, sys
        path = {str(classifier)!r}
        model = mlrace.load(path)
        before = model("fine")
        if child := os.fork():
            print(json.dumps([os.waitpid(child, 0)[1], model("fine") == before]))
            sys.exit()
        for call in (lambda: model("fine"), lambda: mlrace.load(path)):
            try:
                call()
                sys.exit(3)
            except mlrace.InputError as error:
                assert "load bundles only after the fork" in str(error)
        del model
    """)
    assert found == [0, True]


def test_int8_answer_does_not_depend_on_its_batch(mlrace, heads, answers):
    data = f"--data={heads}/validation-00000-of-00001.parquet"
    flags = ("--batch=4", "--max-drop=90%", "--seq=40")
    tuning = tune(mlrace, heads / "classifier", data, *flags)
    raced = {one["name"]: one for one in tuning["stages"][0]["case"]["results"]}
    assert raced["onnxruntime int8 packed"]["effective"]["split"] == 1
    assert raced["onnxruntime fp32 packed"]["quality"] is None  # Until it is confirmed.
    # Whichever won, the bundle is now made one of the plain int8 graph, as earlier releases wrote.
    exports = mlrace.json("cache", "list", "exports")
    label = f"{heads / 'classifier'}, onnx"
    (plain,) = (Path(one["path"]) for one in exports if one["label"] == f"{label}, int8, predict")
    shutil.copytree(plain, mlrace.folder / "out/model", dirs_exist_ok=True)
    manifest = json.loads((mlrace.folder / "out/bundle.json").read_text())
    graph = f"model/{next(plain.glob('*.onnx')).name}"
    manifest.update(precision="int8", options={})
    manifest["graphs"]["model"]["file"] = graph
    manifest["files"] = {k: v for k, v in manifest["files"].items() if not k.startswith("model/")}
    content = (mlrace.folder / "out" / graph).read_bytes()
    manifest["files"][graph] = {"bytes": len(content), "xxh3": xxhash.xxh3_64_hexdigest(content)}
    (mlrace.folder / "out/bundle.json").write_text(json.dumps(manifest))
    together, alone = mlrace.python(f"""
        model, texts = mlrace.load("out"), {answers["texts"][:8]!r}
        print(json.dumps([model(texts, outputs=True), [model(t, outputs=True)[0] for t in texts]]))
    """)
    assert together == alone


def test_each_line_is_answered_before_the_next_arrives(mlrace, classifier, answers):
    process = mlrace.start("predict", classifier, stdin=subprocess.PIPE)
    for text, label in zip(answers["texts"][:3], answers["classifier"], strict=False):
        print(text, file=process.stdin, flush=True)
        assert select.select([process.stdout], [], [], 60)[0]
        assert json.loads(process.stdout.readline())["label"] == label


def test_bad_line_costs_only_its_own_answer(mlrace, classifier, answers):
    first, second = (text.encode() for text in answers["texts"][:2])
    lines = [
        b"\xef\xbb\xbf" + first,
        b"caf\xe9",
        b"",
        b"on " * 9000,
        b"x" * 17 * 2**20,
        b"a\r" + second,
    ]
    (mlrace.folder / "saved.txt").write_bytes(b"\r\n".join(lines))
    found = predict(mlrace, "saved.txt", bundle=classifier, status=1)
    one, latin, empty, long, endless, _, two = found
    assert [one["label"], two["label"]] == answers["classifier"][:2]
    assert latin == {"error": "line 2 of saved.txt: its text is not in UTF-8"}
    assert endless == {"error": "line 5 of saved.txt: it is longer than 16 MiB"}
    assert (empty.get("truncated"), long["truncated"]) == (None, True)
    assert "cannot read none.txt" in mlrace.refusal("predict", classifier, "none.txt")


def test_python_raises_the_bundles_errors(mlrace, classifier):
    code = f"""
found = []
for call in [
    lambda: mlrace.load("."),
    lambda: mlrace.load({str(classifier)!r})(["fine", None]),
    lambda: mlrace.load({str(classifier)!r})(["fine", ("a", "b", "c")]),
    lambda: mlrace.load({str(classifier)!r})(["fine"] * 256 + ["caf\\udce9"]),
]:
    try:
        call()
    except mlrace.InputError as error:
        found.append(str(error))
print(json.dumps(found))
"""
    no_bundle, none, triple, late = mlrace.python(code)
    assert "has no bundle.json" in no_bundle
    assert none.endswith("not None")
    assert triple.startswith("example 2 of 2: it has 3 texts")
    assert late == "after the first 256 examples, its text is not in UTF-8"


def test_layers_kept_out_of_int8_can_run_in_bf16(mlrace, heads):
    flags = Path("/proc/cpuinfo").read_text().split()
    if "avx512_vnni" not in flags or "avx512_bf16" not in flags:
        pytest.skip("this CPU lacks AVX-512's int8 or bf16 instructions")
    settings = ("int8=static", "bits=8", "keep=25", "rest=bf16")
    case = (heads / "classifier", f"--data={heads}/validation-00000-of-00001.parquet")
    case += ("--stack=a=openvino,b=openvino", "--precision=int8", "--max-drop=90%", *BRIEFLY)
    fixed = [f"--set=a:{one}" for one in settings] + [f"--set=b:{one}" for one in settings[:3]]
    results = mlrace.case(*case, *fixed)["results"]
    assert [results[name]["effective"]["computes_in"] for name in "ab"] == ["bf16", "f32"]
    assert all(one["quality"]["same_answers"] > 0.8 for one in results.values())


@pytest.mark.full
def test_bundle_in_eight_full_bits_names_what_it_needs(mlrace):
    if "avx512_vnni" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this CPU lacks AVX-512's int8 instructions")
    model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    flags = ("--set=onnxruntime:bits=8", "--max-drop=30%", "--batch=1")
    tuning = tune(mlrace, model, f"--data={ROOT}/examples/reviews.csv", *flags)
    assert tuning["winner"]["precision"] == "int8"
    assert json.loads((mlrace.folder / "out/bundle.json").read_text())["needs"] == ["avx512_vnni"]


def test_cpu_that_lacks_instructions_is_named(mlrace, classifier):
    subprocess.run(["cp", "-al", classifier, mlrace.folder / "out"], check=True)
    manifest = json.loads((classifier / "bundle.json").read_text())
    (mlrace.folder / "out/bundle.json").unlink()

    def moved(**changes):
        (mlrace.folder / "out/bundle.json").write_text(json.dumps(manifest | changes))
        return "predict", "out", "/dev/null"

    assert "with future_1, which this one lacks" in mlrace(*moved(timed_with=["future_1"])).stderr
    assert "future_2" in mlrace.refusal(*moved(needs=["future_2"]))


def test_images(mlrace, heads, answers):
    tune(mlrace, heads / "vit", f"--data={heads}/pictures")
    pictures = sorted((heads / "pictures").iterdir())
    *found, bad = predict(mlrace, *pictures, heads / "answers.json", status=1)
    assert column(found, "label") == answers["vit"]
    assert "it is no image" in bad["error"]
    code = f"print(json.dumps(mlrace.load('out')([open({str(pictures[0])!r}, 'rb').read()])))"
    assert mlrace.python(code) == found[:1]


@pytest.mark.full
def test_few_images_run_alone_beside_a_graph_for_many(mlrace, heads, answers):
    flags = ("--batch=8", "--set=openvino:shapes=static", "--set=openvino:split=none")
    tune(mlrace, heads / "vit", f"--data={heads}/pictures", *flags, stack="openvino")
    assert json.loads((mlrace.folder / "out/pipeline.json").read_text())["rows"] == 8
    files = [str(one) for one in sorted((heads / "pictures").iterdir())][:8]
    calls = [files, files[:1], files[1:4], files[4:]]
    code = f"print(json.dumps(list(map(mlrace.load('out'), {calls!r}))))"
    together, *parts = mlrace.python(code)
    alone = [one for part in parts for one in part]
    assert column(alone, "label") == column(together, "label") == answers["vit"][:8]
    assert column(alone, "score") == pytest.approx(column(together, "score"), abs=1e-5)


@pytest.mark.full
def test_process_may_have_another_allocator(mlrace, heads, answers):
    tune(mlrace, heads / "vit", f"--data={heads}/pictures", stack="openvino")
    mlrace.env["LD_PRELOAD"] = "libjemalloc.so.2"
    done = mlrace("predict", "out", min((heads / "pictures").iterdir()))
    assert "LD_PRELOAD" not in done.stderr
    assert json.loads(done.stdout)["label"] == answers["vit"][0]


@pytest.mark.full
def test_embeddings_in_split_batches_keep_their_order(mlrace, heads, answers):
    data = write_data(mlrace.folder, text=answers["texts"])
    settings = ("--set=openvino:split=2", "--set=openvino:streams=all", "--goal=throughput")
    tune(mlrace, heads / "embedder", data, *settings, stack="openvino", threads=2)
    expected = np.array(answers["embedder"])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    found = column(predict(mlrace, lines=answers["texts"]), "embedding")
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.full
def test_entities_in_buckets(mlrace, heads, answers):
    texts = list(map(" ".join, answers["words"]))
    data = write_data(mlrace.folder, text=texts)
    tune(mlrace, heads / "tagger", data, "--set=openvino:shapes=static", stack="openvino")
    for text, row, expected in zip(
        texts, predict(mlrace, lines=texts), answers["tagger"], strict=True
    ):
        assert all(text[one["start"] : one["end"]] == one["text"] for one in row["entities"])
        words = [
            [one["label"], *(text[: one[end]].count(" ") for end in ("start", "end"))]
            for one in row["entities"]
        ]
        assert words == expected


@pytest.mark.full
def test_pairs(mlrace, heads, answers):
    texts = answers["texts"]
    tune(
        mlrace, heads / "reranker", write_data(mlrace.folder, text=texts[:1] * 30, text_pair=texts)
    )
    found = predict(mlrace, lines=[f"{texts[0]}\t{text}" for text in texts])
    assert column(found, "score") == pytest.approx(answers["reranker"], abs=1e-4)
    pair = (texts[0], texts[1])
    code = (
        f"model = mlrace.load('out'); print(json.dumps([model({pair!r}), model({list(pair)!r})]))"
    )
    assert mlrace.python(code) == [[found[1]]] * 2


@pytest.mark.full
def test_bundle_that_words_an_answer_otherwise_is_not_written(mlrace, heads, answers):
    """This model starts with the middle of a word, whose mark only transformers keeps."""
    model = shutil.copytree(heads / "translator", mlrace.folder / "model")
    middle = json.loads((model / "tokenizer.json").read_text())["model"]["vocab"]["##a"]
    settings = json.loads((model / "generation_config.json").read_text())
    settings.update(forced_bos_token_id=middle, _from_model_config=False)
    (model / "generation_config.json").write_text(json.dumps(settings))
    data = write_data(mlrace.folder, text=answers["texts"][:2])
    fault = mlrace("tune", model, data, "--output=out", status=1).stderr
    assert "would answer as its library does: for line" in fault
    assert not (mlrace.folder / "out").exists()


@pytest.mark.full
def test_sounds(mlrace, heads, answers):
    tune(mlrace, heads / "listener", f"--data={heads}/sounds")
    found = predict(mlrace, *sorted((heads / "sounds").iterdir()))
    assert column(found, "text") == answers["listener"]


@pytest.mark.full
def test_onnx_file_beside_its_config_is_tuned_and_quantized(mlrace, heads, answers):
    data = f"--data={heads}/validation-00000-of-00001.parquet"
    tuning = tune(mlrace, heads / "exported/onnx/model.onnx", data, "--max-drop=0", stack="all")
    first = {one["name"]: one["status"] for one in tuning["stages"][0]["case"]["results"]}
    assert first["openvino int8 static"] == first["onnxruntime int8 static"] == "ok"
    assert "PyTorch" not in tuning["sentence"]
    judged = tuning["check"]["examples"]
    assert judged == 23  # The rest calibrate.
    assert tuning["winner"]["precision"] == "fp32"
    assert "No number of examples" in tuning["too_few_examples"]
    assert column(predict(mlrace, lines=answers["texts"]), "label") == answers["classifier"]
