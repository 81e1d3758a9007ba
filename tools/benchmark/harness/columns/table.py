"""Rows with a few words of text and two columns of random values, which nothing can compress."""

import base64
import random
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from harness.bench import Bench
from harness.corpus import SEED, Corpus
from harness.files import write_lines

FULL_ROWS = 5_000_000
QUICK_ROWS = 100_000
SMALL_TABLE_DIVISOR = 10
BODY_WORDS = 8
# In the body of a random share of the rows, so that a search for it picks a sample.
SAMPLE_WORD = "sampledbythebenchmark"
SAMPLE_SHARE = 0.1

# All ints, or all bytes.
Values = list[Any]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    width_bytes: int

    @property
    def title(self) -> str:
        return f"{self.width_bytes}-byte column"

    @property
    def has_sum(self) -> bool:
        return self.type == "i64"

    def draw(self, chance: random.Random, count: int) -> Values:
        width = self.width_bytes
        noise = chance.randbytes(count * width)
        if self.has_sum:
            return array("q", noise).tolist()
        return [noise[at : at + width] for at in range(0, len(noise), width)]


NUMBER = Column("number", "i64", 8)
DIGEST = Column("digest", "bytes", 32)
COLUMNS = (NUMBER, DIGEST)


def key_of(row: int) -> str:
    return f"row-{row}"


def json_of(value: int | bytes) -> str:
    return str(value) if isinstance(value, int) else f'"{base64.b64encode(value).decode()}"'


@dataclass(frozen=True)
class Table:
    corpus: Corpus
    folder: Path
    rows: int

    @cached_property
    def values(self) -> dict[Column, Values]:
        chance = random.Random(SEED)
        return {column: column.draw(chance, self.rows) for column in COLUMNS}

    @cached_property
    def sample(self) -> frozenset[int]:
        count = round(self.rows * SAMPLE_SHARE)
        return frozenset(random.Random(f"{SEED} sample").sample(range(self.rows), count))

    @cached_property
    def phrases(self) -> list[str]:
        return [" ".join(body.split(" ", BODY_WORDS)[:BODY_WORDS]) for body in self.corpus.bodies]

    def document(self, row: int, number: int, digest: bytes) -> str:
        body = self.phrases[row % len(self.phrases)]
        if row in self.sample:
            body += f" {SAMPLE_WORD}"
        columns = f'"{NUMBER.name}":{number},"{DIGEST.name}":{json_of(digest)}'
        return f'{{"id":"{key_of(row)}","body":"{body}",{columns}}}'

    @cached_property
    def file(self) -> Path:
        documents = map(self.document, range(self.rows), self.values[NUMBER], self.values[DIGEST])
        return write_lines(self.folder / f"table-{self.rows}.jsonl", documents)


# Each is made once, since it holds on to what it has drawn and written.
table_of: Callable[[Corpus, Path, int], Table] = cache(Table)


def large_table(bench: Bench) -> Table:
    return table_of(bench.corpus, bench.work, QUICK_ROWS if bench.quick else FULL_ROWS)


def small_table(bench: Bench) -> Table:
    return table_of(bench.corpus, bench.work, large_table(bench).rows // SMALL_TABLE_DIVISOR)
