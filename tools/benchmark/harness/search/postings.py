"""Where each of the queries' words and phrases occurs, and each row's columns, as arrays."""

# NumPy is installed for the benchmark, and not for the linters.
# mypy: disable-error-code=import-not-found

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.corpus import Corpus
from harness.row_columns import RowColumns

ARRAYS = ("rows", "occurrences", "lengths", "prices", "categories")
EXTENTS = "extents.json"
# The number of every word that no query has, and of the gap that follows each row.
OTHER = 0


@dataclass(frozen=True)
class Postings:
    # Each clause's part of the next two.
    extents: Mapping[str, Sequence[int]]
    rows: NDArray[Any]
    occurrences: NDArray[Any]
    # By row.
    lengths: NDArray[Any]
    prices: NDArray[Any]
    categories: NDArray[Any]

    def of(self, clause: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """The rows that have it, ascending, and how often each does."""
        start, end = self.extents[clause]
        return self.rows[start:end], self.occurrences[start:end]


class Text:
    """The whole corpus as one run of numbered words."""

    def __init__(self, corpus: Corpus, words: Collection[str]) -> None:
        self.numbers = {word: number for number, word in enumerate(words, OTHER + 1)}
        self.lengths = np.array([body.count(" ") + 1 for body in corpus.bodies], np.int32)
        tokens: list[int] = []
        for body in corpus.bodies:
            tokens += map(self.numbers.get, body.split(), repeat(OTHER))
            tokens.append(OTHER)
        self.tokens = np.array(tokens, np.min_scalar_type(len(words)))
        self.row_at = np.repeat(np.arange(len(corpus), dtype=np.int32), self.lengths + 1)
        self.places = np.argsort(self.tokens, kind="stable")
        self.ends = np.cumsum(np.bincount(self.tokens, minlength=len(words) + 1))

    def places_of(self, number: int) -> NDArray[Any]:
        return self.places[self.ends[number - 1] : self.ends[number]]

    def find(self, clause: str) -> tuple[NDArray[Any], NDArray[Any]]:
        numbers = [self.numbers[word] for word in clause.split()]
        rarest = min(numbers, key=lambda number: len(self.places_of(number)))
        starts = self.places_of(rarest) - numbers.index(rarest)
        for offset, number in enumerate(numbers):
            # Past either end it wraps through the last gap, so no phrase matches there.
            starts = starts[self.tokens.take(starts + offset, mode="wrap") == number]
        rows, occurrences = np.unique(self.row_at[starts], return_counts=True)
        return rows, occurrences.astype(np.int32)


def write_postings(
    folder: Path, corpus: Corpus, columns: RowColumns, clauses: Collection[str]
) -> None:
    """A phrase's words get postings too, since its score needs their idf."""
    words = {word for clause in clauses for word in clause.split()}
    clauses = sorted(words.union(clauses))
    text = Text(corpus, words)
    rows, occurrences = zip(*map(text.find, clauses), strict=True)
    extents = pairwise(accumulate(map(len, rows), initial=0))
    (folder / EXTENTS).write_text(json.dumps(dict(zip(clauses, extents, strict=True))))
    by_clause = (np.concatenate(rows), np.concatenate(occurrences))
    by_row = (text.lengths, columns.prices, columns.categories)
    for name, array in zip(ARRAYS, (*by_clause, *by_row), strict=True):
        np.save(folder / name, array)


def read_postings(folder: Path) -> Postings:
    arrays = {name: np.load(folder / f"{name}.npy") for name in ARRAYS}
    return Postings(json.loads((folder / EXTENTS).read_text()), **arrays)
