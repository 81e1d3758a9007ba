"""Ways to damage one file, and to undo that."""

import os
import random
import struct
from pathlib import Path
from typing import NamedTuple

from layout import Extent

# Headers and footers are small, so chance alone would seldom hit them.
EDGE_BYTES = 128


class Harm(NamedTuple):
    name: str
    file: str
    # The bytes that are changed or lost.
    start: int
    end: int
    # What takes their place. With None the file ends at `start`, or is removed.
    data: bytes | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.file}, {self.start} to {self.end}"

    def touches(self, extent: Extent) -> bool:
        return self.file == extent.file and self.start < extent.end and extent.start < self.end

    def inflict(self, index: Path) -> None:
        path = index / self.file
        if self.name == "remove":
            path.unlink()
        elif self.data is None:
            os.truncate(path, self.start)
        else:
            write_at(path, self.start, self.data)

    def undo(self, index: Path, original: bytes) -> None:
        write_at(index / self.file, self.start, original[self.start : self.end])


def write_at(path: Path, offset: int, data: bytes) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as file:
        file.seek(offset)
        file.write(data)


def some_offset(generator: random.Random, extent: Extent) -> int:
    reach = generator.choice([extent.size, extent.size, min(extent.size, EDGE_BYTES)])
    distance = generator.randrange(reach)
    return generator.choice([extent.start + distance, extent.end - 1 - distance])


def flip(generator: random.Random, extent: Extent, original: bytes) -> Harm:
    offset = some_offset(generator, extent)
    flipped = original[offset] ^ 1 << generator.randrange(8)
    return Harm("flip", extent.file, offset, offset + 1, bytes([flipped]))


def truncate(generator: random.Random, extent: Extent, original: bytes) -> Harm:
    offset = generator.choice([extent.start, some_offset(generator, extent)])
    return Harm("truncate", extent.file, offset, len(original))


def remove(generator: random.Random, extent: Extent, original: bytes) -> Harm:
    return Harm("remove", extent.file, 0, len(original))


def scribble(generator: random.Random, extent: Extent, original: bytes) -> Harm:
    """Noise, or words that could be generations, files and offsets, and so pass a first check."""
    start = generator.choice([0, 8 * generator.randrange(20)])
    count = (len(original) - start) // 8
    likely = [*range(100), 1 << 12, 1 << 31, 1 << 32, 1 << 63, (1 << 64) - 1]
    words = struct.pack(f"<{count}Q", *generator.choices(likely, k=count))
    data = generator.choice([words, generator.randbytes(len(words))])
    return Harm("scribble on", extent.file, start, len(original), data)
