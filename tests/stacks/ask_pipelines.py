"""Writes real data for one published checkpoint, labelled with its own library's answers."""

import csv
import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image
from transformers import pipeline

kind, model, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
with (Path(__file__).parents[2] / "examples/reviews.csv").open() as file:
    REVIEWS = [row["text"] for row in csv.DictReader(file)]
FACTS = {
    "Who wrote the novel?": "Mary Shelley wrote Frankenstein while she stayed near Lake Geneva",
    "Where does the river end?": "The Danube flows through Vienna and Budapest to the Black Sea",
    "When did the mission land?": "NASA landed Apollo 11 on the Moon in July 1969",
    "What did she discover?": "Marie Curie moved from Warsaw to Paris and discovered radium",
    "Which city is the seat of the court?": "The International Court of Justice sits in The Hague",
    "How high is the mountain?": "Mount Kilimanjaro in Tanzania rises 5895 metres above the sea",
}


def clothes():
    with gzip.open("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz") as file:
        images = np.frombuffer(file.read(16 + 12 * 28 * 28)[16:], "uint8").reshape(-1, 28, 28)
    return [*saved(images, "clothes"), *photographs()]


def photographs():
    from skimage import data

    return saved([data.astronaut(), data.coffee(), data.chelsea()], "photograph")


def saved(images, stem):
    paths = [str(folder / f"{stem}{number}.png") for number in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path)
    return paths


def text_classification():
    return {"text": REVIEWS, "label": [one["label"] for one in pipeline(kind, model)(REVIEWS)]}


def token_classification():
    tagger, texts, tags = pipeline(kind, model, aggregation_strategy="first"), [*FACTS.values()], []
    for text in texts:
        tags.append(["O"] * len(text.split()))
        for found in tagger(text):
            first, last = (text[: found[end]].count(" ") for end in ("start", "end"))
            group = found["entity_group"]
            tags[-1][first : last + 1] = [f"B-{group}"] + [f"I-{group}"] * (last - first)
    return {"text": texts, "label": tags}


def question_answering():
    found = pipeline(kind, model)(question=[*FACTS], context=[*FACTS.values()])
    return {
        "question": FACTS,
        "context": FACTS.values(),
        "answer": [one["answer"] for one in found],
    }


def reranking():
    from sentence_transformers import CrossEncoder
    from torch import nn

    pairs = [(question, fact) for question in FACTS for fact in FACTS.values()]
    scores = CrossEncoder(model, activation_fn=nn.Identity()).predict(pairs).tolist()
    questions, facts = zip(*pairs, strict=True)
    return {"text": questions, "text_pair": facts, "label": scores}


def embedding():
    """A stack that looks up the library's embedding of each text, by mlrace's tokens."""
    from sentence_transformers import SentenceTransformer

    embedder = SentenceTransformer(model)
    tokens = map(tuple, embedder.tokenizer(REVIEWS)["input_ids"])
    known = dict(zip(tokens, embedder.encode(REVIEWS).tolist(), strict=True))
    (folder / "library.py").write_text(
        f"KNOWN = {known}\n"
        "def prepare(case):\n"
        "    return lambda given: [KNOWN[tuple(map(int, row))] for row in given['input_ids']]\n"
    )
    return {"text": REVIEWS}


def image_classification():
    files, classify = clothes(), pipeline(kind, model)
    numbers = {name: number for number, name in classify.model.config.id2label.items()}
    return {"image": files, "label": [numbers[row[0]["label"]] for row in classify(files)]}


def object_detection():
    def as_coco(box):
        return [box["xmin"], box["ymin"], box["xmax"] - box["xmin"], box["ymax"] - box["ymin"]]

    files = photographs()
    objects = [
        {"category": [one["label"] for one in row], "bbox": [as_coco(one["box"]) for one in row]}
        for row in pipeline(kind, model)(files)
    ]
    return {"image": files, "objects": objects}


def automatic_speech_recognition():
    import soxr

    files = sorted(Path("/usr/share/pocketsphinx/test/data/librivox").glob("*.wav"))
    files.append(folder / "made.wav")  # At another sampling rate than the models'.
    subprocess.run(["espeak-ng", "-w", files[-1], REVIEWS[0]], check=True)
    sounds = [soxr.resample(*soundfile.read(file, dtype="float32"), 16_000) for file in files]
    greedy = {"generate_kwargs": {"num_beams": 1}} if "whisper" in model else {}
    texts = [one["text"] for one in pipeline(kind, model)(sounds, **greedy)]
    return {"audio": map(str, files), "transcription": texts}


def text2text_generation():
    texts = [f"translate English to German: {text}" for text in REVIEWS[:12]]
    found = pipeline(kind, model)(texts, num_beams=1)
    return {"text": texts, "label": [one["generated_text"] for one in found]}


columns = globals()[kind.replace("-", "_")]()
rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
(folder / "data.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
