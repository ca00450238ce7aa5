"""Saves models whose settings a bundle must follow, hard inputs, and the pipelines' answers."""

import json
import string
import sys
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from PIL import Image

folder = Path(sys.argv[1])
torch.manual_seed(0)
random = np.random.default_rng(0)
SIZES = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 64, "initializer_range": 0.3}
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
tokenizer = hf.BertTokenizer({piece: at for at, piece in enumerate(PIECES)}, model_max_length=32)
texts = [" ".join(random.choice(PIECES[5:], count)) for count in (5, 20, 31, 150)]
answers = {"texts": texts}


def pipeline(task, model, processor):
    for part in (model, processor):
        part.save_pretrained(folder / task)
    return hf.pipeline(task, str(folder / task))


def bert(labels, **settings):
    return hf.BertConfig(vocab_size=31, id2label=dict(enumerate(labels)), **SIZES, **settings)


tagger = hf.BertForTokenClassification(bert(("O", "PER", "LOC")))
ask = pipeline("token-classification", tagger, tokenizer)
found = ask(texts, aggregation_strategy="first", stride=8)
answers["entities"] = [[[a["entity_group"], a["start"], a["end"]] for a in row] for row in found]

scorer = hf.BertForSequenceClassification(bert("abc", problem_type="regression"))
found = pipeline("text-classification", scorer, tokenizer)(texts, top_k=None, truncation=True)
answers["scores"] = [{one["label"]: one["score"] for one in row} for row in found]


def picture(mode="RGB"):
    blotches = Image.fromarray(random.integers(0, 256, (3, 3, 4), "uint8"))
    return blotches.resize((61, 40), Image.Resampling.BILINEAR).convert(mode)


turned = Image.Exif()
turned[0x0112] = 6
(folder / "images").mkdir()
for name, image, options in [
    ("progressive.jpg", picture(), {"progressive": True}),
    ("cmyk.jpg", picture("CMYK"), {}),
    ("xmp.jpg", picture(), {"xmp": b'<rdf:Description tiff:Orientation="8"/>'}),
    ("turned.png", picture(), {"exif": turned}),
    ("turned.webp", picture(), {"exif": turned}),
    ("alpha.webp", picture("RGBA"), {"lossless": True}),
    ("alpha.png", picture("LA"), {}),
    ("keyed.png", picture().quantize(4).convert("RGB"), {}),
    ("indexed.png", picture().quantize(4), {"transparency": 1}),
    ("indexed.gif", picture().quantize(4), {"transparency": 2}),
    ("deep.png", Image.fromarray(np.asarray(picture("L")).astype("uint16") * 2), {}),
    ("packed.tif", picture(), {"compression": "tiff_lzw"}),
    ("plain.bmp", picture(), {}),
    ("grey.pgm", picture("L"), {}),
]:
    keyed = {"transparency": image.getpixel((30, 20))} if name == "keyed.png" else {}
    image.save(folder / "images" / name, **options, **keyed)
config = hf.ViTConfig(id2label=dict(enumerate("abc")), image_size=32, patch_size=8, **SIZES)
processor = hf.CLIPImageProcessorPil(size=36, crop_size=32)
ask = pipeline("image-classification", hf.ViTForImageClassification(config), processor)
answers["images"] = [row[0] for row in ask(sorted(map(str, (folder / "images").iterdir())))]

(folder / "answers.json").write_text(json.dumps(answers))
