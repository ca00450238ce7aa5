"""Which files of a Hub data set are taken, by its README or else by their names."""

import pytest

from mlrace_worker.data.hub_layout import choose
from mlrace_worker.errors import InputError

LANGUAGES = ["de_test.jsonl", "de_train.jsonl", "en_test.jsonl", "en_train.jsonl"]


def subset(name, **splits):
    files = [{"split": split, "path": path} for split, path in splits.items()]
    return {"config_name": name, "data_files": files}


BY_LANGUAGE = [subset(one, train=f"{one}_train.*", test=f"{one}_test.*") for one in ("de", "en")]
SHARDS = ["data/dev-00000-of-00002.parquet", "data/dev-00001-of-00002.parquet"]


@pytest.mark.parametrize(
    ("part", "names", "configs", "split", "files"),
    [
        ("en", LANGUAGES, BY_LANGUAGE, "test", ["en_test.jsonl"]),
        ("de/train", LANGUAGES, BY_LANGUAGE, "train", ["de_train.jsonl"]),
        (
            "",
            LANGUAGES,
            [BY_LANGUAGE[0], BY_LANGUAGE[1] | {"default": True}],
            "test",
            LANGUAGES[2:3],
        ),
        ("", ["a/x.csv", "a/b/y.csv"], [subset("default", test="a/*")], "test", ["a/x.csv"]),
        (
            "b",
            ["a/dev.csv", "b/dev.csv"],
            [{"config_name": "b", "data_dir": "b"}],
            "validation",
            ["b/dev.csv"],
        ),
        ("", [*SHARDS, "data/train-0.parquet", "dataset_infos.json"], [], "validation", SHARDS),
        ("en_", LANGUAGES, [], "test", ["en_test.jsonl"]),
        ("corpus", ["corpus.jsonl", "corpus_old.jsonl"], [], "", ["corpus.jsonl"]),
        ("", ["train.csv"], [], "train", ["train.csv"]),
    ],
)
def test_one_split_of_one_subset_is_taken(part, names, configs, split, files):
    assert choose("acme/set", part, names, configs) == (split, files)


@pytest.mark.parametrize(
    ("names", "configs", "message"),
    [
        (LANGUAGES, BY_LANGUAGE, "the subsets de, en; choose one, as in --data acme/set:de$"),
        (LANGUAGES, [], "the parts de_test, en_test;"),
        (["corpus.jsonl", "queries.jsonl"], [], "the parts corpus, queries;"),
        (["a.csv", "b.csv"], [subset("default", test_a="a.csv", test_b="b.csv")], "the splits"),
        (["images.zip"], [], "has no .parquet"),
    ],
)
def test_unlike_files_are_never_merged(names, configs, message):
    with pytest.raises(InputError, match=message):
        choose("acme/set", "", names, configs)
