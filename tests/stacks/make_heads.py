"""Saves a small checkpoint for each kind of head, with data, and transformers' answers to it."""

import csv
import json
import string
import sys
from pathlib import Path

import numpy as np
import peft
import pyarrow
import pyarrow.parquet
import soundfile
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import load_file, save_file

from harness import ROOT

folder = Path(sys.argv[1])
torch.manual_seed(0)
own_numbers = torch.Generator().manual_seed(0)
random = np.random.default_rng(0)
with (ROOT / "examples/reviews.csv").open() as file:
    TEXTS = [row["text"] for row in csv.DictReader(file)][:30]
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,  # A block must repeat for its graph to be rewritten.
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "initializer_range": 0.3,  # So that the answers depend on the inputs.
}
WORDS = sorted({word for text in TEXTS for word in text.lower().split() if word.isalpha()})
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase, ",", "."]
PIECES += [
    *(word for word in WORDS if len(word) > 1),
    *(f"##{one}" for one in string.ascii_lowercase),
]
tokenizer = hf.BertTokenizer({piece: number for number, piece in enumerate(PIECES)})
answers = {"texts": TEXTS}


def save(name, model, *processors):
    for key, bias in model.named_parameters():  # An exporter would share biases that are all zero.
        if "attention" in key and key.endswith("bias") and not bias.any():
            bias.data += 1e-3 * torch.randn(bias.shape, generator=own_numbers)
    for part in (model.eval(), *processors):
        part.save_pretrained(folder / name)
    return model


def bert(name, model_class, labels=("no", "yes"), **settings):
    names = dict(enumerate(labels))
    config = hf.BertConfig(vocab_size=len(PIECES), id2label=names, **SIZES, **settings)
    return save(name, model_class(config), tokenizer)


def ask(task, name, inputs, **options):
    return hf.pipeline(task, str(folder / name))(inputs, **options)


def balanced(model, inputs):
    """With random weights, one class would win every example."""
    model.classifier.bias.data -= model.eval()(**inputs).logits.mean(0)
    return model


classifier = bert("classifier", hf.BertForSequenceClassification, ("bad", "fair", "good"))
save("classifier", balanced(classifier, tokenizer(TEXTS, padding=True, return_tensors="pt")))
answers["classifier"] = [one["label"] for one in ask("text-classification", "classifier", TEXTS)]

for part in (classifier.config, tokenizer):
    part.save_pretrained(folder / "exported")
(folder / "exported/onnx").mkdir()
names = ["input_ids", "attention_mask"]
example = tokenizer(TEXTS[:2], padding=True, return_tensors="pt")
torch.onnx.export(
    hf.AutoModelForSequenceClassification.from_pretrained(
        folder / "classifier", attn_implementation="eager"
    ),
    tuple(example[name] for name in names),
    folder / "exported/onnx/model.onnx",
    dynamo=False,
    input_names=names,
    output_names=["logits"],
    dynamic_axes={"logits": [0], **{name: [0, 1] for name in names}},
)

save("wrapped", classifier, tokenizer)
weights = load_file(folder / "wrapped/model.safetensors")
save_file(
    {f"module._orig_mod.{name}": weight for name, weight in weights.items()},
    folder / "wrapped/model.safetensors",
)

lora = peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False, lora_alpha=64)
base = hf.AutoModelForSequenceClassification.from_pretrained(folder / "classifier")
adapted = save("adapter", peft.get_peft_model(base, lora))
logits = adapted(**tokenizer(TEXTS, padding=True, return_tensors="pt")).logits
answers["adapter"] = [base.config.id2label[int(best)] for best in logits.argmax(-1)]

bert("topics", hf.BertForSequenceClassification, "abcd", problem_type="multi_label_classification")
found = ask("text-classification", "topics", TEXTS, top_k=None)
answers["topics"] = [[one["label"] for one in row if one["score"] > 0.5] for row in found]

bert("reranker", hf.BertForSequenceClassification, ["score"])
pairs = [{"text": TEXTS[0], "text_pair": text} for text in TEXTS]
found = ask("text-classification", "reranker", pairs)
answers["reranker"] = [one["score"] for one in found]

bert("tagger", hf.BertForTokenClassification, ("O", "B-A", "I-A", "B-B", "I-B"))
of_three_lengths = [f"{text} " * (1 + number % 3) for number, text in enumerate(TEXTS)]
answers["words"] = [[*filter(str.isalpha, text.split()), "a"] for text in of_three_lengths]
answers["tagger"] = []
for text in map(" ".join, answers["words"]):
    found = ask("token-classification", "tagger", text, aggregation_strategy="first")
    spans = [(one["entity_group"], text[: one["start"]], text[: one["end"]]) for one in found]
    answers["tagger"].append([(kind, a.count(" "), b.count(" ")) for kind, a, b in spans])

encoder = bert("embedder", hf.BertModel)
modules = {"Transformer": "", "Pooling": "1_Pooling", "Normalize": "2_Normalize"}
listed = [
    {"name": kind, "type": f"sentence_transformers.models.{kind}", "path": modules[kind]}
    for kind in modules
]
(folder / "embedder/modules.json").write_text(json.dumps(listed))
pooling = {"word_embedding_dimension": 32, "pooling_mode_max_tokens": True}
(folder / "embedder/1_Pooling").mkdir()
(folder / "embedder/1_Pooling/config.json").write_text(json.dumps(pooling))
hidden = [encoder(**tokenizer(text, return_tensors="pt"))[0][0] for text in TEXTS]
answers["embedder"] = [tokens.amax(0).tolist() for tokens in hidden]

sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
config = hf.T5Config(vocab_size=len(PIECES), eos_token_id=3, initializer_factor=3.0, **sizes)
config.decoder_start_token_id = 0
translator = hf.T5ForConditionalGeneration(config)
translator.generation_config.max_new_tokens = 6
save("translator", translator, tokenizer)
made = [translator.generate(torch.tensor([tokenizer(text).input_ids]))[0] for text in TEXTS]
answers["translator"] = tokenizer.batch_decode(made, skip_special_tokens=True)

(folder / "pictures").mkdir()
pictures = [str(folder / f"pictures/{number:02}.png") for number in range(12)]
for number, path in enumerate(pictures):
    pixels = random.integers(0, 256, (2, 2, 3), "uint8")
    Image.fromarray(pixels).resize((40 + number, 30)).save(path)
vision = {**SIZES, "image_size": 32, "patch_size": 8}
config = hf.ViTConfig(id2label=dict(enumerate(("cat", "dog", "hen"))), **vision)
processor = hf.ViTImageProcessorPil(size=32)
inputs = processor([Image.open(path) for path in pictures], return_tensors="pt")
save("vit", balanced(hf.ViTForImageClassification(config), inputs), processor)
answers["vit"] = [row[0]["label"] for row in ask("image-classification", "vit", pictures)]

text = {**SIZES, "vocab_size": len(PIECES), "bos_token_id": 2, "eos_token_id": 3}
clip = hf.CLIPModel(hf.CLIPConfig(text_config=text, vision_config=vision, projection_dim=8))
save("clip", clip, tokenizer, hf.CLIPImageProcessorPil(size=32, crop_size=32))
found = ask("zero-shot-image-classification", "clip", pictures, candidate_labels=WORDS[5:8])
answers["clip"], answers["candidates"] = [row[0]["label"] for row in found], WORDS[5:8]

(folder / "sounds").mkdir()
sounds = [random.normal(0, 0.1, 4000 + 900 * number).astype("float32") for number in range(5)]
for number, samples in enumerate(sounds):
    soundfile.write(folder / f"sounds/{number}.wav", samples, 16_000, "FLOAT")
letters = ["<pad>", "<s>", "</s>", "<unk>", "|", "A", "B"]
(folder / "vocab.json").write_text(json.dumps({one: number for number, one in enumerate(letters)}))
convolutions = {"conv_dim": (8, 8), "conv_stride": (20, 10), "conv_kernel": (20, 10)}
config = hf.Wav2Vec2Config(vocab_size=7, num_conv_pos_embeddings=16, **convolutions, **SIZES)
listener = hf.Wav2Vec2ForCTC(config)
listener.lm_head.bias.data[1:4] = -100
save(
    "listener",
    listener,
    hf.Wav2Vec2FeatureExtractor(),
    hf.Wav2Vec2CTCTokenizer(str(folder / "vocab.json")),
)
answers["listener"] = [
    one["text"] for one in ask("automatic-speech-recognition", "listener", sounds)
]

# As the `datasets` library saves it, with the classes numbered in another order than the model's.
names = ["good", "bad", "fair"]
features = {"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}}
table = pyarrow.table({"text": TEXTS, "label": [names.index(one) for one in answers["classifier"]]})
table = table.replace_schema_metadata({"huggingface": json.dumps(features)})
pyarrow.parquet.write_table(table, folder / "validation-00000-of-00001.parquet")

(folder / "answers.json").write_text(json.dumps(answers))
