"""A bundle follows a model's saved settings as transformers' pipelines do."""

import json

import pytest

from checks import assert_quality, predict, run, tune, write_data


@pytest.fixture(scope="session")
def saved(made_by):
    return made_by("make_settings.py")


@pytest.fixture(scope="session")
def theirs(saved):
    return json.loads((saved / "answers.json").read_text())


def test_plain_tags_join_and_a_long_text_runs_in_windows(mlrace, saved, theirs):
    tune(
        mlrace, saved / "token-classification", write_data(mlrace.folder, text=theirs["texts"][:2])
    )
    found = predict(mlrace, lines=theirs["texts"])
    spans = [
        [[one[key] for key in ("label", "start", "end")] for one in row["entities"]]
        for row in found
    ]
    assert spans == theirs["entities"]
    assert spans[-1][-1][-1] > 250
    assert any(end - start > 1 for _, start, end in spans[-1])


def test_every_kind_of_image_is_read_as_the_pipeline_reads_it(mlrace, saved, theirs):
    """The check holds the race's reading of these files against the bundle's."""
    tuning = tune(mlrace, saved / "image-classification", f"--data={saved}/images")
    assert tuning["check"]["examples"] == len(theirs["images"])
    assert tuning["check"]["error"] < 1e-4
    files = sorted((saved / "images").iterdir())
    found = predict(mlrace, *files)
    assert found == [pytest.approx(one, abs=1e-4) for one in theirs["images"]]


@pytest.mark.full
def test_regression_gives_each_of_its_scores(mlrace, saved, theirs):
    labels = [[row[name] for name in "abc"] for row in theirs["scores"]]
    data = write_data(mlrace.folder, text=theirs["texts"], label=labels)
    assert_quality(
        run(mlrace, saved / "text-classification", ["torch"], data), "rank_correlation", 1
    )
    tune(mlrace, saved / "text-classification", data)
    for row, expected in zip(predict(mlrace, lines=theirs["texts"]), theirs["scores"], strict=True):
        assert {one["label"]: one["score"] for one in row["labels"]} == pytest.approx(
            expected, abs=1e-4
        )
