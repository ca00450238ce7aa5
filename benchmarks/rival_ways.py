"""The usual ways from raw input to answer, each at its defaults. It runs in their environment.

python rival_ways.py TASK MODEL DATA FOLDER exports and quantizes the model for them.
"""

import csv
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sentence_transformers
import torch
import transformers
from optimum import intel, onnxruntime
from optimum.onnxruntime.configuration import AutoCalibrationConfig, AutoQuantizationConfig

EMBEDDING, IMAGES = "feature-extraction", "image-classification"
CLASSES = {
    "text-classification": "ModelForSequenceClassification",
    EMBEDDING: "ModelForFeatureExtraction",
    IMAGES: "ModelForImageClassification",
}
CALIBRATED_ON = 16  # As many as mlrace takes.
IN_FP32 = {"INFERENCE_PRECISION_HINT": "f32"}


def answerer(way: str, task: str, model: str, exports: Path) -> Callable[[list[str]], Any]:
    """`way` is "pipeline", or the name of a folder that `export` has made."""
    if way == "pipeline" and task == EMBEDDING:
        embedder = sentence_transformers.SentenceTransformer(model, device="cpu")
        return lambda texts: embedder.encode(texts, batch_size=len(texts))
    loaded: Any = model
    if way.startswith("onnx"):
        loaded = _onnx_class(task).from_pretrained(exports / way)
    elif way.startswith("intel"):
        config = IN_FP32 if way == "intel" else None
        loaded = _intel_class(task).from_pretrained(exports / way, ov_config=config)
    if task == EMBEDDING:  # sentence-transformers' own backends put the same classes here.
        embedder = sentence_transformers.SentenceTransformer(model, device="cpu")
        del embedder[0].model
        vars(embedder[0])["model"] = loaded
        return lambda texts: embedder.encode(texts, batch_size=len(texts))
    role = "image_processor" if task == IMAGES else "tokenizer"
    pipeline = transformers.pipeline(task, loaded, device="cpu", **{role: _processor(model)})
    return lambda examples: pipeline(examples, batch_size=len(examples))


def export(task: str, model: str, data: Path, folder: Path) -> None:
    import datasets

    examples = datasets.Dataset.from_list(list(map(_encoder(task, model), _last_examples(data))))
    graph = _onnx_class(task).from_pretrained(model, export=True)
    graph.save_pretrained(folder / "onnx")
    quantizer = onnxruntime.ORTQuantizer.from_pretrained(graph)
    is_static = task == IMAGES  # Its guide has dynamic int8 for texts, and static for convolutions.
    recipe = AutoQuantizationConfig.avx512_vnni if _has_vnni() else AutoQuantizationConfig.avx2
    config = recipe(is_static=is_static)
    ranges = None
    if is_static:
        ranges = quantizer.fit(
            examples,
            AutoCalibrationConfig.minmax(examples),
            onnx_augmented_model_name=folder / "calibrated.onnx",
        )
    quantizer.quantize(config, folder / "onnx-int8", "", calibration_tensors_range=ranges)

    load = _intel_class(task).from_pretrained
    load(model, export=True, load_in_8bit=False).save_pretrained(folder / "intel")
    load(model, export=True, load_in_8bit=True).save_pretrained(folder / "intel-weights")
    intel.OVQuantizer.from_pretrained(load(folder / "intel")).quantize(
        calibration_dataset=examples,
        ov_config=intel.OVConfig(quantization_config=intel.OVQuantizationConfig()),
        save_directory=folder / "intel-int8",
    )


def _onnx_class(task: str) -> Any:
    return getattr(onnxruntime, f"ORT{CLASSES[task]}")


def _intel_class(task: str) -> Any:
    return getattr(intel, f"OV{CLASSES[task]}")


def _has_vnni() -> bool:
    return "vnni" in Path("/proc/cpuinfo").read_text()


def _processor(model: str) -> Any:
    return transformers.AutoProcessor.from_pretrained(model)


def _encoder(task: str, model: str) -> Callable[[str], dict[str, Any]]:
    processor = _processor(model)
    read = transformers.image_utils.load_image if task == IMAGES else str
    return lambda example: {
        name: torch.as_tensor(values[0]).numpy()
        for name, values in processor([read(example)]).items()
    }


def _last_examples(data: Path) -> list[str]:
    with data.open() as file:
        return [row[0] for row in csv.reader(file)][-CALIBRATED_ON:]


if __name__ == "__main__":
    export(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
