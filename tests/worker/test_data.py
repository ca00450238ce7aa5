"""The user's data, as people really save it."""

import json

import numpy as np
import pytest

from mlrace_worker.data.columns import Wanted
from mlrace_worker.data.encoder import Encoder
from mlrace_worker.data.labels import boxes_of, texts_of
from mlrace_worker.data.preprocessor import SEQ, Encoded, ModelInput, Preprocessor
from mlrace_worker.errors import InputError
from mlrace_worker.models.head import AnswerKind, Head

CLEAN = 'text,label\n"good, really",yes\nbad café,no\n'
EXPECTED = [("good, really", ["yes"]), ("bad café", ["no"])]


class Letters(Preprocessor):
    file_types = ()

    def inputs(self):
        return {"input_ids": ModelInput((SEQ,), (0,), "tokens")}

    def columns(self):
        return Wanted([("text",)], ("label",), file_types=self.file_types)

    def encode(self, cells, folder, has_label):
        if cells[0] == "poison":
            raise OSError("it is poison")
        return Encoded({"input_ids": [ord(letter) for letter in cells[0]]})


def examples_in(path, inputs=(), label="", file_types=()):
    letters = Letters()
    letters.file_types = file_types
    encoder = Encoder(Head("test", AnswerKind.CLASS, letters), [path], inputs, label, 100)
    return list(encoder.examples())


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="data.csv", **flags):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(one.preview, one.label) for one in examples_in(path, **flags)]

    return write_and_read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "text;label\ngood, really;yes\nbad café;no\n",
        "sep=;\ntext;label\ngood, really;yes\nbad café;no\n",
        "text\tlabel\ngood, really\tyes\nbad café\tno\n",
        "text|label\ngood, really|yes\nbad café|no\n",
        "Reviews, May 2024\n\n" + CLEAN.replace("text,label", " Text , LABEL"),
        CLEAN.replace("\n", ",,\n,,\n\n"),
        ',label,text\n0,yes,"good, really"\n1,no,bad café\n',
        CLEAN.replace("bad", "text,label\nbad"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == EXPECTED


def test_every_format_gives_the_same_examples(read, tmp_path):
    lines = [json.dumps({"text": text, "label": label}) for text, (label,) in EXPECTED]
    assert read("\n\n".join(lines), "data.JSONL") == EXPECTED
    assert read("good, really\r\n\r\nbad café", "a.txt") == [(text, None) for text, _ in EXPECTED]
    np.savez_compressed(tmp_path / "a.npz", text=["good, really", "bad café"], label=["yes", "no"])
    assert [(one.preview, one.label) for one in examples_in(tmp_path / "a.npz")] == EXPECTED


def test_arrays_may_be_the_models_own_inputs(tmp_path):
    np.savez(tmp_path / "a.npz", input_ids=np.arange(6, dtype="int32").reshape(2, 3), label=[1, 0])
    first, second = examples_in(tmp_path / "a.npz")
    assert (first.encoded.arrays["input_ids"].tolist(), first.label) == ([0, 1, 2], ["1"])
    assert (second.encoded.arrays["input_ids"].tolist(), second.label) == ([3, 4, 5], ["0"])


def test_flags_choose_other_columns(read):
    content = CLEAN.replace("text,label", "Review,stars")
    assert read(content, inputs=["review"], label="Stars") == EXPECTED
    assert read(content, inputs=["review"]) == [(text, None) for text, _ in EXPECTED]


@pytest.mark.parametrize(
    ("content", "name", "flags", "message"),
    [
        ("Title\na;b\n1;2\n", "a.csv", {}, "no column 'text', only 'a', 'b'; .* --text-column"),
        (CLEAN, "a.csv", {"label": "y"}, "no column 'y', only 'text', 'label'; .* --label-column"),
        ("Text,TEXT\na,b\n", "a.csv", {}, "2 columns named 'text'"),
        (CLEAN + "a, b,yes\n", "a.csv", {}, "row 4 of .* has 3 cells, and the header 2"),
        (CLEAN + '"open,yes\nnext,no\n', "a.csv", {}, "row 4 of .* close each quote"),
        (CLEAN + "fine,\n", "a.csv", {}, "row 4 of .*: it has no label"),
        (CLEAN + "poison,no\n", "a.csv", {}, "row 4 of .*: it is poison"),
        (CLEAN.encode("cp1252"), "a.csv", {}, "is not UTF-8"),
        ("\n,,\n", "a.csv", {}, "is empty"),
        ('{"text": "a"}\n\n{"text": \n', "a.jsonl", {}, "line 3 of .* is not a JSON object"),
        ('{"text": "a"}\n{"txet": "b"}\n', "a.jsonl", {}, "line 2 of .*: it has no 'text'"),
        ("no archive", "a.npz", {}, "save it with numpy.savez"),
        ("", "a.xlsx", {}, "give a folder, or .csv, .tsv"),
    ],
)
def test_a_fault_is_named(read, content, name, flags, message):
    with pytest.raises(InputError, match=message):
        read(content, name, **flags)


def test_subfolders_are_labels_and_take_turns(tmp_path):
    for name in ("cat/1.png", "cat/2.PNG", "cat/._1.png", "cat/notes.txt", "dog/1.png", ".a/b.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = examples_in(tmp_path, file_types=[".png"])
    assert [(one.place, one.label) for one in found] == [
        ("cat/1.png", ["cat"]),
        ("dog/1.png", ["dog"]),
        ("cat/2.PNG", ["cat"]),
    ]
    (tmp_path / "stray.png").touch()
    with pytest.raises(InputError, match=r"stray\.png is in no subfolder"):
        examples_in(tmp_path, file_types=[".png"])
    (tmp_path / "Metadata.csv").write_text(CLEAN)
    assert [one.label for one in examples_in(tmp_path, file_types=[".png"])] == [["yes"], ["no"]]


def test_labels_of_every_form_become_texts():
    assert texts_of({"text": ["Paris", "in Paris"], "answer_start": [3, 0]}) == [
        "Paris",
        "in Paris",
    ]
    assert texts_of("[0, 1]", ["O", "B-PER"]) == ["O", "B-PER"]
    assert texts_of(True) == ["1"]
    objects = {"category": ["cat"], "bbox": [[10, 20, 30, 40]]}
    assert (texts_of(objects), boxes_of(objects, (100, 200))) == (["cat"], [0.1, 0.1, 0.4, 0.3])
