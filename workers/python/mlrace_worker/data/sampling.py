"""Takes a seeded sample of the examples."""

from __future__ import annotations

import random
from typing import Iterable, Iterator, TypeVar

Item = TypeVar("Item")


def sample(items: Iterable[Item], total: int, size: int, seed: int) -> Iterator[Item]:
    """One from each of `size` equal shares of the `total` items, in their order.

    A file that is sorted by class then gives each class its share.
    """
    size = min(size, total)
    generator = random.Random(seed)
    numbered = enumerate(items)
    for share in range(size):
        chosen = generator.randrange(share * total // size, (share + 1) * total // size)
        for index, item in numbered:
            if index == chosen:
                yield item
                break
