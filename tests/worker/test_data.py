"""The user's data, as people really save it."""

import json

import numpy as np
import openpyxl
import pytest

from mlrace_worker.data.columns import Wanted
from mlrace_worker.data.encoder import Encoder
from mlrace_worker.data.labels import boxes_of, names_to_score_by, texts_of, with_flags_as_numbers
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


def encoder_of(path, inputs=(), label="", file_types=()):
    letters = Letters()
    letters.file_types = file_types
    return Encoder(Head("test", AnswerKind.CLASS, letters), [path], inputs, label, 100)


def examples_in(path, **flags):
    return list(encoder_of(path, **flags).examples())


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


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "text\tlabel\ngood, really\tyes\nbad café\tno\n"),
        ("a.txt", "My reviews\n" + CLEAN),
        ("a.json", json.dumps([{"text": t, "label": one} for t, (one,) in EXPECTED], indent=2)),
        ("a.json", "\n".join(json.dumps({"text": t, "label": one}) for t, (one,) in EXPECTED)),
        ("a.csv", "Exported, May 2024\n" + CLEAN),
    ],
)
def test_a_table_is_known_under_another_name_or_title(read, name, content):
    assert read(content, name) == EXPECTED


def test_lines_of_prose_are_no_table(read):
    lines = ["text, pictures and sound", " one\ttab ", "label"]
    assert read("\r".join(lines), "a.txt") == [(line.strip(), None) for line in lines]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('text\tlabel\n"Jaws" is good\ta\nbad\tb\n', ['"Jaws" is good', "bad"]),
        ('text,label\n"Jaws" is good,a\nbad,b\n', ['"Jaws" is good', "bad"]),
        ('text\tlabel\n"good\ta\nbad\tb\nfine"\ta\nso\tb\n', ['"good', "bad", 'fine"', "so"]),
        ('label\ttext\na\t"good\nb\tbad\n', ['"good', "bad"]),
        ('text\tlabel\n"two\nlines, ""so"""\ta\n', ['two\nlines, "so"']),
        ('text,label\n"Hello, you\nbye",a\n', ["Hello, you\nbye"]),
    ],
)
def test_a_quote_encloses_a_cell_or_is_a_part_of_its_text(read, content, texts):
    assert [text for text, _ in read(content, "a.tsv" if "\t" in content else "a.csv")] == texts


def test_true_and_false_are_one_and_zero_in_every_format(read):
    flags = [("a", ["1"]), ("b", ["0"])]
    assert read("text,label\na,True\nb,FALSE\n") == flags
    assert read('{"text": "a", "label": true}\n{"text": "b", "label": false}', "a.jsonl") == flags
    assert with_flags_as_numbers(["True"], ["true", "false"]) == ["True"]


def test_workbook_is_read_from_the_sheet_with_the_columns(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the export"])
    sheet = workbook.create_sheet("dev")
    for row in (["Reviews"], [], ["Text", "label"], ["good, really", 1], [None, None], [42, True]):
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    found = [(one.place, one.preview, one.label) for one in examples_in(tmp_path / "a.xlsx")]
    assert found == [("row 4", "good, really", ["1"]), ("row 6", "42", ["1"])]
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="on the sheets dev, dev Copy"):
        examples_in(tmp_path / "a.xlsx")


def test_limit_takes_a_seeded_sample_with_each_class_in_its_share(tmp_path):
    rows = (f"text {number},{'abc'[number // 100]}\n" for number in range(300))
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(rows))

    def sample(limit, seed):
        return list(encoder_of(tmp_path / "a.csv").examples(limit, seed))

    assert [one.label[0] for one in sample(6, 0)] == list("aabbcc")
    assert all(one.preview == f"text {one.number - 1}" for one in sample(6, 0))
    first, again, other = ([one.number for one in sample(6, seed)] for seed in (0, 0, 1))
    assert first == again != other
    assert len(sample(999, 0)) == 300


@pytest.mark.parametrize(
    ("in_file", "own", "names"),
    [
        (["positive", "neutral"], ["NEGATIVE", "POSITIVE"], ["positive", "neutral"]),
        (["pos", "neg"], ["NEGATIVE", "POSITIVE"], ["POSITIVE", "NEGATIVE"]),
        (["ham", "spam"], ["NEGATIVE", "POSITIVE"], ["ham", "spam"]),
        (["ham", "spam"], ["LABEL_0", "LABEL_1"], []),
        (["0", "1"], ["NEGATIVE", "POSITIVE"], []),
    ],
)
def test_classes_go_by_number_only_where_one_side_has_no_names(in_file, own, names):
    assert list(names_to_score_by(in_file, own)) == names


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
        ("", "a.xls", {}, "give a folder, or .csv, .tsv"),
        ("", "a.xlsx", {}, "is no .xlsx workbook"),
        ("message,type\nfine,text\nsee,image\n", "a.csv", {}, "only 'message', 'type'"),
        ("message\nfine\ntext\nawful\n", "a.csv", {}, "no column 'text', only 'message'"),
        ('text,label\n"good,yes\nbad,no\nfine",yes\n', "a.csv", {}, "a quote makes one row of 3"),
        ("review\tstars\ngood\t5\n", "a.txt", {}, "only 'review', 'stars'"),
        ("good\nbad\n".encode("utf-16-le"), "a.txt", {}, "is not UTF-8"),
        ('["good", "bad"]', "a.json", {}, "item 1 of .* is no object"),
        ('[{"text": "a"}', "a.json", {}, "is not a JSON array"),
        ('{"text": "a"}\n{"text": "b", "label": 1}', "a.json", {}, "line 1 of .*: it has no label"),
    ],
)
def test_a_fault_is_named(read, content, name, flags, message):
    with pytest.raises(InputError, match=message):
        read(content, name, **flags)


def test_subfolders_are_labels_and_skipped_files_are_named(tmp_path):
    for name in ("cat/1.png", "cat/2.PNG", "cat/._1.png", "cat/notes.txt", "dog/1.png", ".a/b.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    encoder = encoder_of(tmp_path, file_types=[".png"])
    found = list(encoder.examples())
    assert encoder.skipped == {tmp_path: ["cat/notes.txt"]}
    assert [(one.place, one.label) for one in found] == [
        ("cat/1.png", ["cat"]),
        ("cat/2.PNG", ["cat"]),
        ("dog/1.png", ["dog"]),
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
    objects = {"category": ["cat"], "bbox": [[10, 20, 30, 40]]}
    assert (texts_of(objects), boxes_of(objects, (100, 200))) == (["cat"], [0.1, 0.1, 0.4, 0.3])
