"""Checking an engine's answers against brute force over the weights as they were given."""

import json
from array import array
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.failure import BenchError, expect
from harness.files import read_lines
from harness.query import TOP_HITS
from harness.sparse import sets
from harness.sparse.searchers import Page
from harness.vectors.answers import ROUNDING
from harness.vectors.sets import NEIGHBOURS, TRUE_ROWS, TRUE_SCORES

Vector = dict[str, float]


@dataclass(frozen=True)
class Precision:
    """How far a stored weight may be from the given one: by a share of it, and by a fixed step."""

    share: float = 0
    step: float = 0

    def allowance(self, query: Vector, score: float) -> float:
        return (self.share + ROUNDING) * score + self.step * sum(query.values())


class Truth:
    def __init__(self, folder: Path) -> None:
        self.queries: list[Vector] = list(map(json.loads, read_lines(folder / sets.QUERIES_FILE)))
        self.offsets = array("I", (folder / sets.OFFSETS_FILE).read_bytes())
        self.dimensions = memoryview((folder / sets.DIMENSIONS_FILE).read_bytes()).cast("H")
        self.weights = memoryview((folder / sets.WEIGHTS_FILE).read_bytes()).cast("H")
        self.rows = array("i", (folder / TRUE_ROWS).read_bytes())
        self.scores = array("f", (folder / TRUE_SCORES).read_bytes())

    def score(self, query: Vector, row: int) -> float:
        end = self.offsets[row + 1]
        total = 0.0
        for dimension, weight in query.items():
            at = bisect_left(self.dimensions, int(dimension), self.offsets[row], end)
            if at < end and self.dimensions[at] == int(dimension):
                total += weight * self.weights[at]
        return total / sets.WEIGHT_STEPS

    def best(self, number: int, dead: Collection[int]) -> dict[str, float]:
        places = range(number * NEIGHBOURS, (number + 1) * NEIGHBOURS)
        live = [at for at in places if self.rows[at] not in dead]
        return {str(self.rows[at]): self.scores[at] for at in live[:TOP_HITS]}

    def faults(
        self, number: int, page: Page, precision: Precision, dead: Collection[int]
    ) -> list[str]:
        query = self.queries[number]
        last = min(page.scores.values())
        faults = [f"row {key} is deleted" for key in page.scores if int(key) in dead]
        for key, found in page.scores.items():
            score = self.score(query, int(key))
            if abs(found - score) > precision.allowance(query, score):
                faults.append(f"row {key} scores {found:g}, not {score:g}")
        for key, score in self.best(number, dead).items():
            if key not in page.scores and score - last > precision.allowance(query, score):
                faults.append(f"row {key} scores {score:g}, but is missing above {last:g}")
        return faults

    def checked_recall(
        self, name: str, pages: Sequence[Page], precision: Precision, dead: Collection[int] = ()
    ) -> float:
        """Fails unless the rounding of weights explains every difference from the truth."""
        right = 0
        for number, page in enumerate(pages):
            expect(f"The hits of {name} for query {number}", len(page.scores), TOP_HITS)
            if faults := self.faults(number, page, precision, dead):
                raise BenchError(f"{name} is wrong on query {number}: {'; '.join(faults)}")
            right += len(page.scores.keys() & self.best(number, dead))
        return right / (TOP_HITS * len(pages))
