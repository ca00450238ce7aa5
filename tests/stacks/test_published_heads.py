"""Published checkpoints answer as transformers' pipelines and sentence-transformers do."""

import subprocess
from pathlib import Path

import pytest

from checks import assert_quality
from harness import ROOT

pytestmark = pytest.mark.full

# The last release of transformers that has a pipeline for each of these.
LIBRARIES = ("transformers==4.57.6", "sentence-transformers==5.1.2", "timm", "accelerate")
READERS = ("scikit-image", "soundfile", "soxr")


@pytest.fixture(scope="session")
def their_python(made_once):
    def install(folder):
        uv = ROOT / "build/tools/bin/uv"
        subprocess.run([uv, "venv", "--no-project", "--allow-existing", folder], check=True)
        subprocess.run([uv, "pip", "install", "--python", folder, *LIBRARIES, *READERS], check=True)

    return made_once("their libraries", install) / "bin/python"


def write_real_data(their_python, kind, model, folder):
    script = Path(__file__).with_name("ask_pipelines.py")
    subprocess.run([their_python, script, kind, model, folder], check=True)


each_checkpoint = pytest.mark.parametrize(
    ("kind", "model", "metric"),
    [
        (
            "text-classification",
            "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
            "accuracy",
        ),
        ("token-classification", "dslim/bert-base-NER", "f1"),
        ("question-answering", "distilbert/distilbert-base-cased-distilled-squad", "exact_match"),
        ("reranking", "cross-encoder/ms-marco-MiniLM-L6-v2", "rank_correlation"),
        ("embedding", "sentence-transformers/all-MiniLM-L6-v2", "neighbour_overlap"),
        ("image-classification", "google/vit-base-patch16-224", "accuracy"),
        ("image-classification", "timm/resnet18.a1_in1k", "accuracy"),
        ("object-detection", "facebook/detr-resnet-50", "matched_boxes"),
        ("automatic-speech-recognition", "facebook/wav2vec2-base-960h", "word_error_rate"),
        ("automatic-speech-recognition", "openai/whisper-tiny", "word_error_rate"),
        ("text2text-generation", "google-t5/t5-small", "word_error_rate"),
    ],
)


@each_checkpoint
def test_answers_are_the_librarys_own(mlrace, their_python, kind, model, metric):
    write_real_data(their_python, kind, model, mlrace.folder)
    own = [f"--stack={path}" for path in mlrace.folder.glob("*.py")]
    once = ("--protocol=classic", "--warmup=1", "--repeats=1")
    # Only real texts are long enough to show how OpenVINO reads a decoder's mask.
    stacks = "torch,onnxruntime" + ",openvino" * ("whisper" in model or "t5" in model)
    case = mlrace.case(model, "--data=data.jsonl", f"--stack={stacks}", *own, *once)
    assert_quality(case, metric, 0 if metric == "word_error_rate" else 1)


@each_checkpoint
def test_bundles_answers_are_the_librarys_own(mlrace, their_python, kind, model, metric):
    write_real_data(their_python, kind, model, mlrace.folder)
    brief = (
        "--stack=onnxruntime",
        "--set=onnxruntime:attention=plain",
        "--threads=1",
        "--budget=1s",
    )
    tuning = mlrace.json("tune", model, "--data=data.jsonl", *brief, "--output=out")
    quality = tuning["check"]["quality"]
    assert quality["metric"] == metric
    assert quality["value"] == pytest.approx(0 if metric == "word_error_rate" else 1)
