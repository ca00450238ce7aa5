"""Each kind of head: transformers' answers, scored by scikit-learn or jiwer, give our figure."""

import jiwer
import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import metrics, neighbors, preprocessing

from checks import SLOW_TO_EXPORT, SLOW_TO_INSTALL, assert_quality, run, stacks_with, write_data

NATIVE = ("torch", "onnxruntime")
# These have only the heads of the user's own Keras models.
KERAS = ("keras-jax", "keras-tf", "keras-torch")
SLOW_TO_COMPILE = ("torch-compile", "tf-autocluster", "tf-xla", "tf-eager")
PREDICTING = stacks_with("tasks", "predict", ("torch-graphs",))
EXPORTED = [
    one for one in stacks_with("devices", "cpu", ()) if one in SLOW_TO_EXPORT and one in PREDICTING
]


def partly_wrong(answers):
    """Labels, of which every third is that of the example before."""
    return [answers[index - (index % 3 == 0)] for index in range(len(answers))]


def micro_f1(truths, found):
    binarizer = preprocessing.MultiLabelBinarizer().fit([*truths, *found])
    return metrics.f1_score(*map(binarizer.transform, (truths, found)), average="micro")


def word_error_rate(truths, found):
    plain = jiwer.Compose(
        [
            jiwer.ToLowerCase(),
            jiwer.RemovePunctuation(),
            jiwer.RemoveMultipleSpaces(),
            jiwer.Strip(),
        ]
    )
    return jiwer.wer(plain(truths), plain(found))


@pytest.mark.parametrize(
    "stacks",
    [
        stacks_with(
            "tasks", "predict", (*KERAS, *SLOW_TO_COMPILE, *SLOW_TO_EXPORT, "torch-graphs")
        ),
        pytest.param(("torch", *SLOW_TO_COMPILE), marks=pytest.mark.full),
        pytest.param(("torch", *EXPORTED), marks=pytest.mark.full),
        pytest.param(("torch", *SLOW_TO_INSTALL), marks=pytest.mark.full),
    ],
    ids=["usual", "compiled", "exported", "traced"],
)
def test_text_classification_on_every_stack(mlrace, heads, answers, stacks):
    labels = partly_wrong(answers["classifier"])
    data = write_data(mlrace.folder, text=answers["texts"], label=labels)
    case = run(mlrace, heads / "classifier", stacks, data, "--batch=4")
    accuracy = metrics.accuracy_score(labels, answers["classifier"])
    assert 0.5 < accuracy < 1
    assert_quality(case, "accuracy", accuracy)
    assert (case["task"], case["seq"], case["backbone_only"]) == ("predict", None, False)
    assert (case["data"]["examples"], case["data"]["batches"]) == (30, 8)
    assert case["data"]["preprocess_ms"] > 0


def test_token_classification_with_buckets(mlrace, heads, answers):
    found = [[tuple(entity) for entity in row] for row in answers["tagger"]]
    truths = [row[index % 3 == 0 :] for index, row in enumerate(found)]
    tags = [["O"] * len(words) for words in answers["words"]]
    for row, entities in zip(tags, truths, strict=True):
        for kind, first, last in entities:
            row[first : last + 1] = [f"B-{kind}"] + [f"I-{kind}"] * (last - first)
    data = write_data(mlrace.folder, tokens=answers["words"], ner_tags=tags)
    case = run(mlrace, heads / "tagger", (*NATIVE, "jax"), data, "--batch=2")
    assert_quality(case, "f1", micro_f1(truths, found))
    assert 1 < case["results"]["jax"]["effective"]["compiled_graphs"] <= 4


def test_generated_text(mlrace, heads, answers):
    labels = partly_wrong([f"{text} more" for text in answers["translator"]])
    data = write_data(mlrace.folder, text=answers["texts"], label=labels)
    case = run(mlrace, heads / "translator", (*NATIVE, "jax"), data, "--batch=2")
    refused = case["results"].pop("jax")
    assert refused["reason"] == "jax cannot run a head that generates its answer"
    assert_quality(case, "word_error_rate", word_error_rate(labels, answers["translator"]))


def test_images_in_a_folder(mlrace, heads, answers):
    labels = partly_wrong(answers["vit"])
    for picture, label in zip(sorted((heads / "pictures").iterdir()), labels, strict=True):
        (mlrace.folder / "pets" / label).mkdir(parents=True, exist_ok=True)
        (mlrace.folder / "pets" / label / picture.name).symlink_to(picture)
    case = run(mlrace, heads / "vit", NATIVE, "--data=pets")
    assert_quality(case, "accuracy", metrics.accuracy_score(labels, answers["vit"]))
    assert case["data"]["batches"] == 1


@pytest.mark.full
def test_multi_label_classification(mlrace, heads, answers):
    labels = partly_wrong(answers["topics"])
    data = write_data(mlrace.folder, text=answers["texts"], labels=labels)
    case = run(mlrace, heads / "topics", NATIVE, data)
    assert_quality(case, "f1", micro_f1(labels, answers["topics"]))


@pytest.mark.full
def test_reranking(mlrace, heads, answers):
    texts, labels = answers["texts"], [round(10 * one) for one in partly_wrong(answers["reranker"])]
    data = write_data(mlrace.folder, query=texts[:1] * 30, passage=texts, label=labels)
    case = run(mlrace, heads / "reranker", NATIVE, data, "--text-column=query,passage")
    assert_quality(case, "rank_correlation", spearmanr(labels, answers["reranker"]).statistic)


@pytest.mark.full
def test_embeddings(mlrace, heads, answers):
    labels = np.arange(30) % 3
    data = write_data(mlrace.folder, text=answers["texts"], label=labels.tolist())
    case = run(mlrace, heads / "embedder", (*NATIVE, "tf", "jax"), data, "--batch=4")
    search = neighbors.NearestNeighbors(n_neighbors=6, metric="cosine").fit(answers["embedder"])
    nearest = search.kneighbors(return_distance=False)
    assert_quality(case, "neighbour_accuracy", (labels[nearest] == labels[:, None]).mean())


@pytest.mark.full
def test_zero_shot_classification(mlrace, heads, answers):
    labels = [*answers["candidates"], *answers["clip"][3:]]
    files = sorted(map(str, (heads / "pictures").iterdir()))
    data = write_data(mlrace.folder, image=files, label=labels)
    case = run(mlrace, heads / "clip", NATIVE, data, "--batch=2")
    assert_quality(case, "accuracy", metrics.accuracy_score(labels, answers["clip"]))


@pytest.mark.full
def test_speech_by_ctc(mlrace, heads, answers):
    labels = partly_wrong([f"{text} ab" for text in answers["listener"]])
    files = sorted(map(str, (heads / "sounds").iterdir()))
    data = write_data(mlrace.folder, audio=files, transcription=labels)
    case = run(mlrace, heads / "listener", (*NATIVE, "torch-compile"), data)
    assert "padding would change" in case["results"].pop("torch-compile")["reason"]
    assert_quality(case, "word_error_rate", word_error_rate(labels, answers["listener"]))
