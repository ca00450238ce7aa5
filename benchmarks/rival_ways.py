"""The usual ways from raw input to answer, each at its defaults. It runs in their environment.

python rival_ways.py TASK MODEL DATA FOLDER exports and quantizes the model for them, and writes
what each way below fp32 loses on DATA into FOLDER/drops.json.
"""

import functools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sentence_transformers
import torch
import transformers
from optimum import intel, onnxruntime
from optimum.onnxruntime import configuration

import shipping_data

EMBEDDING, RANKING = "feature-extraction", "text-ranking"
TAGS, IMAGES = "token-classification", "image-classification"
CLASSES = {
    "text-classification": "ModelForSequenceClassification",
    RANKING: "ModelForSequenceClassification",
    TAGS: "ModelForTokenClassification",
    EMBEDDING: "ModelForFeatureExtraction",
    IMAGES: "ModelForImageClassification",
}
CALIBRATED_ON = 64  # No fewer than mlrace takes.
Answerer = Callable[[list[Any]], Any]


class Rival(NamedTuple):
    task: str
    model: str
    folder: Path

    def answerer(self, way: str, batch: int) -> Answerer:
        """`way` is "pipeline", one that `export` returns, or the name of a folder that it makes."""
        if way.startswith("fastembed"):
            return self._fastembed(self.folder / way.replace("fastembed", "onnx"), batch)
        loaded: Any = None
        if way.startswith("onnx"):
            loaded = self._onnx_class().from_pretrained(self.folder / way)
        elif way.startswith("intel"):
            config = {"INFERENCE_PRECISION_HINT": "f32"} if way == "intel" else None
            folder = self.folder / way.removesuffix("-default")  # That is bf16, if the CPU has it.
            loaded = self._intel_class().from_pretrained(folder, ov_config=config)
        if self.task in (EMBEDDING, RANKING):
            return self._sentence_model(loaded, batch)
        extras = {"image_processor" if self.task == IMAGES else "tokenizer": self._processor()}
        if self.task == TAGS:
            extras["aggregation_strategy"] = "simple"
        pipeline = transformers.pipeline(self.task, loaded or self.model, device="cpu", **extras)
        return lambda examples: pipeline(examples, batch_size=batch)

    def _sentence_model(self, loaded: Any, batch: int) -> Answerer:
        embeds = self.task == EMBEDDING
        kind = "SentenceTransformer" if embeds else "CrossEncoder"
        model = getattr(sentence_transformers, kind)(self.model, device="cpu")
        if loaded:  # sentence-transformers' own backends put the same classes here.
            del model[0].model
            vars(model[0])["model"] = loaded
        call = model.encode if embeds else model.predict
        return lambda examples: call(examples, batch_size=batch)

    def _fastembed(self, folder: Path, batch: int) -> Answerer:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from fastembed.rerank.cross_encoder import TextCrossEncoder

        source = {"sources": ModelSource(hf=self.model), "model_file": "model.onnx"}
        if self.task == RANKING:
            TextCrossEncoder.add_custom_model(str(folder), **source)
            ranker = TextCrossEncoder(str(folder), specific_model_path=str(folder))
            return lambda pairs: list(ranker.rerank_pairs(pairs, batch_size=batch))
        width = transformers.AutoConfig.from_pretrained(self.model).hidden_size
        TextEmbedding.add_custom_model(str(folder), PoolingType.MEAN, True, dim=width, **source)
        embedder = TextEmbedding(str(folder), specific_model_path=str(folder))
        return lambda texts: list(embedder.embed(texts, batch_size=batch))

    def export(self, examples: list[Any]) -> list[str]:
        """Returns the ways below fp32."""
        import datasets

        sample = datasets.Dataset.from_list(list(map(self._encode, examples[-CALIBRATED_ON:])))
        self._export_onnx(sample)
        load = self._intel_class().from_pretrained
        for name, is_small in (("intel", False), ("intel-weights", True)):
            load(self.model, export=True, load_in_8bit=is_small).save_pretrained(self.folder / name)
        intel.OVQuantizer.from_pretrained(load(self.folder / "intel")).quantize(
            calibration_dataset=sample,
            ov_config=intel.OVConfig(quantization_config=intel.OVQuantizationConfig()),
            save_directory=self.folder / "intel-int8",
        )
        ways = ["onnx-int8", "intel-default", "intel-weights", "intel-int8"]
        return [*ways, "fastembed-int8"] if self.task in (EMBEDDING, RANKING) else ways

    def _export_onnx(self, sample: Any) -> None:
        graph = self._onnx_class().from_pretrained(self.model, export=True)
        graph.save_pretrained(self.folder / "onnx")
        quantizer = onnxruntime.ORTQuantizer.from_pretrained(graph)
        # Its guide has dynamic int8 for texts, and static for images.
        is_static = self.task == IMAGES
        recipes = configuration.AutoQuantizationConfig
        has_vnni = "vnni" in Path("/proc/cpuinfo").read_text()
        config = (recipes.avx512_vnni if has_vnni else recipes.avx2)(is_static=is_static)
        ranges = None
        if is_static:
            few = sample.select(range(16))  # It keeps every activation in memory.
            ranges = quantizer.fit(
                few,
                configuration.AutoCalibrationConfig.minmax(few),
                onnx_augmented_model_name=self.folder / "calibrated.onnx",
            )
        quantizer.quantize(config, self.folder / "onnx-int8", "", calibration_tensors_range=ranges)
        for name in ("onnx", "onnx-int8"):
            self._processor().save_pretrained(self.folder / name)

    def quality(self, answers: Any, reference: Any, labels: list[str]) -> float:
        """By the metric that mlrace has for the task."""
        if self.task == EMBEDDING:
            likeness = np.array(answers) @ np.array(answers).T - 9 * np.eye(len(labels))
            nearest = np.argsort(-likeness)[:, :10]
            return float(np.mean(np.array(labels)[nearest] == np.array(labels)[:, None]))
        if self.task == RANKING:
            return float(np.corrcoef(np.argsort(np.argsort([answers, reference])))[0, 1])
        if self.task == TAGS:
            ours, theirs = _entities(answers), _entities(reference)
            return 2 * len(ours & theirs) / (len(ours) + len(theirs))
        if self.task == IMAGES:
            names = transformers.AutoConfig.from_pretrained(self.model).id2label
            answers, labels = [one[0] for one in answers], [names[int(one)] for one in labels]
        pairs = zip(answers, labels, strict=True)
        return float(np.mean([one["label"].lower() == label.lower() for one, label in pairs]))

    def _onnx_class(self) -> Any:
        return getattr(onnxruntime, f"ORT{CLASSES[self.task]}")

    def _intel_class(self) -> Any:
        return getattr(intel, f"OV{CLASSES[self.task]}")

    def _processor(self) -> Any:
        return _load_processor(self.model)

    def _encode(self, example: Any) -> dict[str, Any]:
        given = transformers.image_utils.load_image(example) if self.task == IMAGES else example
        encoded = self._processor()([given])
        return {name: torch.as_tensor(values[0]).numpy() for name, values in encoded.items()}


_load_processor = functools.cache(transformers.AutoProcessor.from_pretrained)


def _entities(answers: Any) -> set[Any]:
    return {
        (row, one["entity_group"], one["start"], one["end"])
        for row, found in enumerate(answers)
        for one in found
    }


def main(rival: Rival, data: Path) -> None:
    examples, labels = shipping_data.read(data)
    ways = rival.export(examples)
    if rival.task != IMAGES:  # Padding would only make this take longer.
        order = sorted(range(len(examples)), key=lambda row: len(str(examples[row])))
        examples, labels = [examples[row] for row in order], labels and [labels[r] for r in order]
    reference = rival.answerer("intel", 16)(examples)
    whole = rival.quality(reference, reference, labels)
    drops = {
        way: whole - rival.quality(rival.answerer(way, 16)(examples), reference, labels)
        for way in ways
    }
    (rival.folder / "drops.json").write_text(json.dumps(drops))


if __name__ == "__main__":
    main(Rival(sys.argv[1], sys.argv[2], Path(sys.argv[4])), Path(sys.argv[3]))
