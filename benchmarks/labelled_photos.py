"""Writes MODEL's labelled photos into FOLDER, as JPEG files and a table: MODEL FOLDER.

They are the stamps of Debian's tuxpaint-stamps-default whose names are among the model's classes.
"""

import csv
import random
import re
import sys
from pathlib import Path

import transformers
from PIL import Image

STAMPS = Path("/usr/share/tuxpaint/stamps")


def main(model: str, folder: Path) -> None:
    labels = transformers.AutoConfig.from_pretrained(model).id2label
    classes = {name: number for number in labels for name in labels[number].lower().split(", ")}
    rows: list[tuple[Path, int]] = []
    for stamp in sorted(STAMPS.rglob("*.png")):
        words = re.findall("[a-z]+", stamp.stem.lower())
        names = [name for name in (" ".join(words), *reversed(words)) if name in classes]
        if not names or "cartoon" in stamp.parts:
            continue
        cutout = Image.open(stamp).convert("RGBA")
        photo = Image.new("RGB", (max(cutout.size) * 5 // 4,) * 2, "white")
        photo.paste(cutout, ((photo.width - cutout.width) // 2, photo.height // 10), cutout)
        photo.save(path := folder / f"{len(rows)}.jpg", quality=90)
        rows.append((path, classes[names[0]]))
    random.Random(0).shuffle(rows)
    with (folder / "photos.csv").open("w") as file:
        csv.writer(file).writerows([("image", "label"), *rows])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
