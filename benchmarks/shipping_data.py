"""Seeded tables of short and long texts, made from the reviews in examples/."""

import csv
import random
from collections.abc import Callable
from pathlib import Path

Review = tuple[str, str]  # Its text and its label.
Table = list[tuple[str, ...]]  # With its header.

PEOPLE = ("Maria", "Ahmed", "Chen", "Olga", "Peter", "Aisha", "Tomas", "Grace", "Hiro", "Lucia")
FIRMS = ("Reuters", "the BBC", "Siemens", "the United Nations", "Toyota", "Oxford University")
PLACES = ("Lisbon", "Kenya", "New York", "Osaka", "Peru", "Berlin", "South Africa", "Toronto")


def of_mixed_lengths(file: Path) -> list[Review]:
    """Every eighth review goes on with 3 to 11 others of its label."""
    with file.open() as lines:
        _, *reviews = ((text, label) for text, label in csv.reader(lines))
    draw = random.Random(0)
    mixed = []
    for place, (text, label) in enumerate(reviews):
        alike = [other for other, own in reviews if own == label]
        more = draw.sample(alike, draw.randint(3, 11)) if place % 8 == 7 else []
        mixed.append((" ".join([text, *more]), label))
    return mixed


def labelled(reviews: list[Review]) -> Table:
    return [("text", "label"), *reviews]


def with_queries(reviews: list[Review]) -> Table:
    """Every other query asks for words of its own text."""
    draw = random.Random(0)
    table: Table = [("text", "text_pair")]
    for place, (text, _) in enumerate(reviews):
        words = (text if place % 2 else draw.choice(reviews)[0]).split()
        table.append((f"what about {' '.join(words[:4]).lower()}", text))
    return table


def with_names(reviews: list[Review]) -> Table:
    pick = random.Random(0).choice
    return [
        ("text",),
        *(
            (f"{pick(PEOPLE)} of {pick(FIRMS)} wrote from {pick(PLACES)}: {text}",)
            for text, _ in reviews[:400]
        ),
    ]


def write(form: Callable[[list[Review]], Table], source: Path, file: Path) -> None:
    with file.open("w") as lines:
        csv.writer(lines).writerows(form(of_mixed_lengths(source)))


def read(file: Path) -> tuple[list[str | tuple[str, str]], list[str]]:
    """Its examples, and their labels if it has any."""
    with file.open() as lines:
        header, *rows = csv.reader(lines)
    examples = [(row[0], row[1]) if "text_pair" in header else row[0] for row in rows]
    return examples, [row[-1] for row in rows if "label" in header]
