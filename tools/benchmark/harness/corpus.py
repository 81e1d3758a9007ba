"""Debian's dict-gcide as rows of words that every engine's tokenizer leaves as they are."""

import gzip
import json
import random
import re
import string
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from harness.failure import BenchError

DICTIONARY = Path("/usr/share/dictd/gcide.dict.dz")
HEADWORDS = Path("/usr/share/dictd/gcide.index")
BASE64_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
MAX_WORD_BYTES = 40
WORD = re.compile(rb"[a-z0-9]+")
DELETED_SHARE = 0.3
SEED = 1913
KEY_PREFIX = "entry-"


def key_of(row: int) -> str:
    return f"{KEY_PREFIX}{row}"


def row_of(key: str) -> int:
    return int(key.removeprefix(KEY_PREFIX))


def document_of(row: int, body: str, **columns: object) -> str:
    return json.dumps({"id": key_of(row), "body": body, **columns}, separators=(",", ":"))


def dictionary_files() -> list[Path]:
    if not DICTIONARY.exists():
        raise BenchError(f"{DICTIONARY} is missing; install the package dict-gcide")
    return [DICTIONARY, HEADWORDS]


def base64_number(digits: str) -> int:
    number = 0
    for digit in digits:
        number = number * 64 + BASE64_DIGITS.index(digit)
    return number


def entry_extents() -> list[tuple[int, int]]:
    """Several headwords may share an entry; those that begin with 00- describe the file."""
    extents = set()
    for line in HEADWORDS.read_text(encoding="utf-8", errors="replace").splitlines():
        headword, offset, size = line.split("\t")[:3]
        if not headword.startswith("00-"):
            extents.add((base64_number(offset), base64_number(size)))
    return sorted(extents)


def read_entries() -> Iterator[bytes]:
    text = gzip.decompress(DICTIONARY.read_bytes())
    return (text[offset : offset + size] for offset, size in entry_extents())


def read_bodies() -> Iterator[str]:
    for entry in read_entries():
        words = WORD.findall(entry.lower())
        if words:
            yield b" ".join(word[:MAX_WORD_BYTES] for word in words).decode()


class Corpus:
    def __init__(self, bodies: list[str]) -> None:
        self.bodies = bodies

    def __len__(self) -> int:
        return len(self.bodies)

    def documents(self) -> Iterator[str]:
        return (document_of(row, body) for row, body in enumerate(self.bodies))

    @cached_property
    def frequencies(self) -> Counter[str]:
        """How many rows hold each word."""
        frequencies = Counter[str]()
        for body in self.bodies:
            frequencies.update(set(body.split()))
        return frequencies

    @cached_property
    def deleted_rows(self) -> frozenset[int]:
        count = round(len(self) * DELETED_SHARE)
        return frozenset(random.Random(SEED).sample(range(len(self)), count))
