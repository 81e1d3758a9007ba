"""Finds where an index keeps each artifact and record, by the pages of docs/format alone."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

KINDS = {
    1: "manifest",
    2: "schema",
    3: "list of layers",
    4: "segment",
    5: "mask",
    6: "mask overlay",
    7: "folded column",
    8: "column overlay",
    9: "model",
    10: "codes",
}
REPRESENTATIONS = [
    *["keys", "store", "text", "column", "values", "updated"],
    *["vectors", "codes", "maxscore", "bmp", "order"],
]
RECORD_HEADER_BYTES = 104
ENVELOPE_HEADER_BYTES = 32
RING_HEADER_BYTES = 64
RING_ENTRY_BYTES = 80

Files = dict[str, bytes]


class Extent(NamedTuple):
    file: str
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size


def extent_at(number: int, start: int, size: int) -> Extent:
    return Extent(f"{number:016x}.{'journal' if start else 'artifact'}", start, size)


class Payload:
    def __init__(self, files: Files, artifact: Extent) -> None:
        data = files[artifact.file]
        (size,) = struct.unpack_from("<Q", data, artifact.end - 16)
        start = artifact.start + ENVELOPE_HEADER_BYTES
        self.rest = data[start : start + size]

    def take(self, size: int) -> bytes:
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def varint(self) -> int:
        (byte,) = self.take(1)
        return byte if byte < 0x80 else byte - 0x80 + (self.varint() << 7)

    def reference(self, after_varints: int) -> Extent:
        *_, number, start, size = (self.varint() for _ in range(after_varints + 3))
        self.take(8)
        return extent_at(number, start, size)


def journals(files: Files) -> list[str]:
    """From the oldest to the newest."""
    return sorted(name for name in files if name.endswith(".journal"))


def records(files: Files, journal: str) -> Iterator[Extent]:
    start = 0
    while files[journal].startswith(b"VARVEREC", start):
        (size,) = struct.unpack_from("<Q", files[journal], start + 56)
        yield Extent(journal, start, size)
        start += size


def live_artifacts(files: Files) -> Iterator[Extent]:
    *_, last = records(files, journals(files)[-1])
    place = extent_at(*struct.unpack_from("<3Q", files[last.file], last.start + 72))
    yield place
    manifest = Payload(files, place)
    yield manifest.reference(after_varints=3)
    for _ in range(manifest.varint()):
        yield (place := manifest.reference(after_varints=3))
        layers = Payload(files, place)
        while layers.rest:
            yield layers.reference(after_varints=3)
    manifest.take(manifest.varint())
    while manifest.rest:
        yield manifest.reference(after_varints=1)


def sections(files: Files, segment: Extent) -> Iterator[tuple[str, Extent]]:
    """Each with its representation, in order of field."""
    payload = Payload(files, segment).rest
    (count,) = struct.unpack("<I", payload[-12:-8])
    for _, representation, start, size in struct.iter_unpack(
        "<IIQQ", payload[-16 - 24 * count : -16]
    ):
        start += segment.start + ENVELOPE_HEADER_BYTES
        yield REPRESENTATIONS[representation], Extent(segment.file, start, size)


def head_entry(files: Files) -> Extent:
    (head,) = struct.unpack_from("<Q", files["ring"], 40)
    return Extent("ring", 128 + 128 * (head % 256), RING_ENTRY_BYTES)


def kind_of(files: Files, artifact: Extent) -> str:
    return KINDS[struct.unpack_from("<I", files[artifact.file], artifact.start + 12)[0]]
