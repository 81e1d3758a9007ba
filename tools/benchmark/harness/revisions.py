"""Files of upserts to random keys, and what an index holds once it has taken them.

A new version is the row's own text and a word that names its file. So the corpus's queries keep
their answers and their cost, and a count of that word shows whether the last write won.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.bench import Bench
from harness.corpus import SEED, document_of
from harness.driver import Driver
from harness.files import write_lines

ROWS_A_COMMIT = 1000


@dataclass(frozen=True)
class Revision:
    word: str
    rows: list[int]
    file: Path


def write_revision(bench: Bench, number: int, batches: int) -> Revision:
    """No key is twice in a batch, whose rows an engine's threads may take in any order."""
    chance = random.Random(f"{SEED} revision {number}")
    every_row = range(len(bench.corpus))
    rows = [row for _ in range(batches) for row in chance.sample(every_row, ROWS_A_COMMIT)]
    word = f"benchmarkrevision{number}"
    documents = (document_of(row, f"{bench.corpus.bodies[row]} {word}") for row in rows)
    return Revision(word, rows, write_lines(bench.work / f"{word}-{batches}.jsonl", documents))


def write_revisions(bench: Bench, files: int, batches_a_file: int) -> list[Revision]:
    return [write_revision(bench, number, batches_a_file) for number in range(files)]


def expect_revised(bench: Bench, driver: Driver, applied: Sequence[Revision]) -> None:
    latest: dict[int, str] = {}
    for revision in applied:
        latest.update(dict.fromkeys(revision.rows, revision.word))
    rows_with = Counter(latest.values())
    driver.expect_live_rows(len(bench.corpus))
    driver.expect_counts(bench.counts | {each.word: rows_with[each.word] for each in applied})
