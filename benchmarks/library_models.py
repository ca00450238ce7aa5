"""Saves a small seeded model for each part of transformers and sentence-transformers.

    python library_models.py make FOLDER [NAME]...    writes FOLDER/NAME/model, and parts.json
    python library_models.py ask FOLDER NAME...       writes FOLDER/NAME/expected.json

It runs in an environment of those libraries, and imports nothing of mlrace.
"""

import inspect
import json
import string
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sentence_transformers as st
import sentencepiece
import timm
import torch
import transformers as hf
from PIL import Image
from sentence_transformers.cross_encoder.modules import LogitScore
from sentence_transformers.sentence_transformer import modules
from sentence_transformers.sentence_transformer.modules.tokenizer import WhitespaceTokenizer
from transformers.models.auto import image_processing_auto, modeling_auto, tokenization_auto

TEXTS = Path(__file__).with_name("texts.txt").read_text().splitlines()
WORDS = sorted({word for text in TEXTS for word in text.lower().split() if word.isalpha()})
# No bundle is tuned or checked on these.
LATER = [
    "Wasn't it Zoë's 2nd try, at 10:45 (UTC)?",
    "snake_case and CamelCase, e.g. x=3.14; \u201cquoted\u201d \u2014 done",
    "  Two  spaces, and ÀÉÎ",
    "Naïve 東京 привет",
    " ".join(TEXTS[-8:] * 3),
]
SIZES: dict[str, Any] = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "initializer_range": 0.3,  # So that the answers depend on the inputs.
}
LABELS = dict(enumerate(("red", "green", "blue")))
Maker = Callable[[Path], None]


def used_by(names: Any, *heads: str) -> list[Any]:
    tables = (getattr(modeling_auto, f"MODEL_FOR_{head}_MAPPING_NAMES") for head in heads)
    return [names[kind] for table in tables for kind in table if names.get(kind)]


def image_processors(*heads: str) -> list[str]:
    found = used_by(image_processing_auto.IMAGE_PROCESSOR_MAPPING_NAMES, *heads)
    return sorted({names.get("torchvision") or names["pil"] for names in found})


def small_resnet(**more: Any) -> Any:
    return hf.ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, **more)


def image_classifier(name: str, folder: Path) -> None:
    """A ResNet takes images of any size."""
    if name.startswith("Timm"):
        model = timm.create_model("test_resnet", num_classes=3)
        timm.models.save_for_hf(model, folder, safe_serialization=True)
        return
    model = hf.ResNetForImageClassification(small_resnet(id2label=LABELS))
    model.classifier[1].weight.data *= 10
    model.save_pretrained(folder)
    clusters = np.random.default_rng(0).uniform(-1, 1, (16, 3))
    getattr(hf, name)(**({"clusters": clusters} if "GPT" in name else {})).save_pretrained(folder)


def detector(name: str, folder: Path) -> None:
    """A processor also reads the outputs, so it gets its own architecture if that can be small."""
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "num_queries": 100}
    sizes |= {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
    kind = name.removesuffix("ImageProcessor")
    if kind.endswith("Detr") and kind != "RfDetr":
        backbone = small_resnet(out_indices=[2, 3, 4])
        own: dict[str, Any] = {"encoder_in_channels": [8] * 3, "decoder_in_channels": [32] * 3}
        own = {**own, "encoder_hidden_dim": 32} if kind == "RTDetr" else {}
        config = getattr(hf, f"{kind}Config")(
            backbone_config=backbone, id2label=LABELS, **sizes, **own
        )
    else:
        config = hf.YolosConfig(id2label=LABELS, image_size=[64, 64], patch_size=32, **SIZES)
    model = hf.AutoModelForObjectDetection.from_config(config)
    for path, layer in model.named_modules():  # As they start out, they find nothing.
        if "class_" in path and isinstance(layer, torch.nn.Linear):
            layer.weight.data.normal_(0, 0.3)
            layer.bias.data.zero_()
    model.save_pretrained(folder)
    getattr(hf, name)().save_pretrained(folder)


def from_vocabulary_files(kind: Any, folder: Path) -> Any:
    """For a class that is written in Python, and cannot be trained."""
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    letters = string.ascii_letters + ",."
    pieces += [form.format(one) for one in letters for form in ("{}", "##{}", "{}@@", "{}</w>")]
    files = {name: folder / file for name, file in kind.vocab_files_names.items()}
    files = {name: file for name, file in files.items() if "config" not in name}
    for file in (one for one in files.values() if one.suffix in (".model", ".spm")):
        with file.open("wb") as writer:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(TEXTS), model_writer=writer, vocab_size=200, minloglevel=2
            )
        trained = sentencepiece.SentencePieceProcessor(str(file))
        pieces += trained.id_to_piece(list(range(len(trained))))
    numbers = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    for name, file in files.items():
        if "merges" in name:
            file.write_text("#version: 0.2\nt h\n")
        elif not file.exists():
            file.write_text(json.dumps(numbers) if file.suffix == ".json" else "\n".join(numbers))
    taken = inspect.signature(kind.__init__).parameters
    given = {**{name: str(file) for name, file in files.items()}, "langs": ["en", "de"]}
    return kind(**{name: one for name, one in given.items() if name in taken})


def trained_tokenizer(name: str, folder: Path) -> Any:
    kind = getattr(hf, name)
    folder.mkdir(parents=True, exist_ok=True)
    if name == "TokenizersBackend":  # It holds any tokenizer.json.
        inner = trained_tokenizer("GPT2Tokenizer", folder).backend_tokenizer
        return kind(tokenizer_object=inner, pad_token="<|endoftext|>")
    if not issubclass(kind, hf.TokenizersBackend):
        return from_vocabulary_files(kind, folder)
    if name == "EsmcTokenizer":  # Its vocabulary is fixed.
        return kind()
    if name == "RoFormerTokenizer":  # These two cannot be trained.
        return kind(trained_tokenizer("BertTokenizer", folder).get_vocab())
    if name == "PegasusTokenizer":
        inner = trained_tokenizer("T5Tokenizer", folder).backend_tokenizer
        return kind([*map(tuple, json.loads(inner.to_str())["model"]["vocab"])])
    blank = kind(tags_dict={}) if "Markup" in name else kind()
    return blank.train_new_from_iterator(TEXTS, 600)


def bert(model_class: Any, tokenizer: Any, folder: Path, **more: Any) -> None:
    tokenizer.model_max_length = 128
    size = max(len(tokenizer), max(tokenizer.get_vocab().values()) + 1)
    sizes = SIZES if size < 10_000 else {**SIZES, "hidden_size": 4}
    config = hf.BertConfig(vocab_size=size, type_vocab_size=8, **sizes, **more)
    for part in (model_class(config), tokenizer):
        part.save_pretrained(folder)


def text_classifier(name: str, folder: Path) -> None:
    tokenizer = trained_tokenizer(name, folder.with_name("vocabulary"))
    bert(hf.BertForSequenceClassification, tokenizer, folder, id2label=LABELS)


def embedder(name: str, folder: Path) -> None:
    backbone = folder.with_name("backbone")
    tokenizer = trained_tokenizer("BertTokenizer", backbone)
    bert(hf.BertModel, tokenizer, backbone, output_hidden_states="Layer" in name)
    first, mean = modules.Transformer(str(backbone)), modules.Pooling(32)
    pieces = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    modes = ("cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken")
    layers = torch.nn.Parameter(torch.tensor([1.0, 3.0]))
    by_words = modules.WordEmbeddings(WhitespaceTokenizer(WORDS), torch.randn(len(WORDS), 32))
    chains: dict[str, Callable[[], list[Any]]] = {
        "Transformer": lambda: [first, mean],
        "Pooling": lambda: [first, modules.Pooling(32, modes, include_prompt=False)],
        "Normalize": lambda: [first, mean, modules.Normalize()],
        "Dense": lambda: [first, mean, modules.Dense(32, 12)],
        "LayerNorm": lambda: [first, mean, modules.LayerNorm(32)],
        "Dropout": lambda: [first, mean, modules.Dropout()],
        "CNN": lambda: [first, modules.CNN(32, 4), modules.Pooling(12)],
        "LSTM": lambda: [by_words, modules.LSTM(32, 8), modules.Pooling(16)],
        "WeightedLayerPooling": lambda: [
            first,
            modules.WeightedLayerPooling(32, 2, 1, layers),
            mean,
        ],
        "WordWeights": lambda: [
            first,
            modules.WordWeights(pieces, {word: len(word) for word in WORDS}),
            mean,
        ],
        "Router": lambda: [
            first,
            mean,
            modules.Router.for_query_document([modules.Dense(32, 8)], [modules.Dense(32, 8)]),
        ],
        "StaticEmbedding": lambda: [modules.StaticEmbedding(tokenizer, embedding_dim=16)],
        "BoW": lambda: [modules.BoW(WORDS)],
        "WordEmbeddings": lambda: [by_words, mean],
        "CLIPModel": lambda: [modules.CLIPModel(small_clip(tokenizer, folder.with_name("clip")))],
    }
    prompt = {"prompts": {"query": "search for: "}, "default_prompt_name": "query"}
    st.SentenceTransformer(modules=chains[name](), device="cpu", **prompt).save(str(folder))


def small_clip(tokenizer: Any, folder: Path) -> str:
    text = {**SIZES, "vocab_size": len(tokenizer), "max_position_embeddings": 128}
    config = hf.CLIPConfig(text_config=text, vision_config=SIZES)
    for part in (hf.CLIPModel(config), hf.CLIPProcessor(hf.CLIPImageProcessor(), tokenizer)):
        part.save_pretrained(folder)
    return str(folder)


def generative_reranker(_name: str, folder: Path) -> None:
    backbone = folder.with_name("backbone")
    tokenizer = trained_tokenizer("Qwen2Tokenizer", backbone)
    config = hf.Qwen2Config(vocab_size=len(tokenizer), num_key_value_heads=2, **SIZES)
    for part in (hf.Qwen2ForCausalLM(config), tokenizer):
        part.save_pretrained(backbone)
    first = modules.Transformer(str(backbone), transformer_task="text-generation")
    st.CrossEncoder(modules=[first, LogitScore(10, 11)], device="cpu").save(str(folder))


def parts() -> Iterator[tuple[str, str, Maker]]:
    """The name and the task of each, and what saves its model."""
    for name in image_processors("IMAGE_CLASSIFICATION", "ZERO_SHOT_IMAGE_CLASSIFICATION"):
        yield name, "image-classification", partial(image_classifier, name)
    for name in image_processors("OBJECT_DETECTION"):
        yield name, "object-detection", partial(detector, name)
    for name in (
        *("Transformer", "Pooling", "Normalize", "Dense", "LayerNorm", "Dropout", "CNN", "LSTM"),
        *("WeightedLayerPooling", "WordWeights", "Router", "StaticEmbedding", "BoW"),
        *("WordEmbeddings", "CLIPModel"),
    ):
        yield name, "embedding", partial(embedder, name)
    yield "LogitScore", "reranking", partial(generative_reranker, "LogitScore")
    heads = ("SEQUENCE_CLASSIFICATION", "TOKEN_CLASSIFICATION", "QUESTION_ANSWERING")
    names = used_by(tokenization_auto.TOKENIZER_MAPPING_NAMES, *heads, "SEQ_TO_SEQ_CAUSAL_LM")
    for name in sorted(set(names)):
        yield name, "text-classification", partial(text_classifier, name)


def write_examples(folder: Path) -> None:
    generator = np.random.default_rng(0)
    shapes = {"tuning": [(300, 200), (240, 320)], "later": [(513, 187), (90, 333), (1000, 750)]}
    for (name, sizes), texts in zip(shapes.items(), (TEXTS[:8], LATER), strict=True):
        files = [folder / f"{name}-{width}.png" for width, _ in sizes]
        for file, size in zip(files, sizes, strict=True):
            blotches = Image.fromarray(generator.integers(0, 256, (5, 5, 3), "uint8"))
            blotches.resize(size, Image.Resampling.BICUBIC).save(file)
        pairs = [f"{TEXTS[0]}\t{text}" for text in texts]
        for kind, lines in {"images": map(str, files), "texts": texts, "pairs": pairs}.items():
            (folder / f"{name}-{kind}.txt").write_text("".join(f"{line}\n" for line in lines))


def examples_for(task: str) -> str:
    is_visual = task.startswith(("image", "object"))
    return "images" if is_visual else "pairs" if task == "reranking" else "texts"


def ask(task: str, model: str, examples: list[str]) -> list[Any]:
    """For each example, its numbers, and the labels that they belong to."""
    if task == "embedding":
        return [[[], row.tolist()] for row in st.SentenceTransformer(model).encode(examples)]
    if task == "reranking":
        scores = st.CrossEncoder(model).predict([line.split("\t") for line in examples])
        return [[[], [float(score)]] for score in scores]
    if "Timm" in model:
        network = timm.create_model(f"local-dir:{model}", pretrained=True).eval()
        transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
        images = torch.stack([transform(Image.open(file)) for file in examples])
        scores, classes = network(images).softmax(-1).max(-1)
        return [[[f"LABEL_{one}"], [float(own)]] for one, own in zip(classes, scores, strict=True)]
    if task == "object-detection":
        found = hf.pipeline(task, model)(examples, threshold=0.5)
    else:
        options = {"truncation": True} if task == "text-classification" else {}
        found = hf.pipeline(task, model)(examples, top_k=1, **options)
    found = [sorted(row, key=lambda one: (one["label"], one["score"])) for row in found]
    return [[[one[key] for one in row] for key in ("label", "score")] for row in found]


def main(command: str, folder: Path, names: list[str]) -> None:
    listed = {}
    for name, task, make in parts():
        if names and name not in names:
            continue
        model, examples = folder / name / "model", examples_for(task)
        if command == "ask":
            lines = (folder / f"later-{examples}.txt").read_text().splitlines()
            answers = ask(task, str(model), lines)
            model.with_name("expected.json").write_text(json.dumps(answers))
            continue
        torch.manual_seed(0)
        listed[name] = {"task": task, "examples": examples}
        try:
            make(model)
        except Exception as error:
            listed[name]["fault"] = repr(error)
    if command == "make":
        write_examples(folder)
        (folder / "parts.json").write_text(json.dumps(listed))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
