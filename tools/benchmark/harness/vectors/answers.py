"""What an engine found for a run of queries, and how much of it is right."""

from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness.query import TOP_HITS
from harness.report import NS_PER_SECOND
from harness.vectors.sets import NEIGHBOURS, TRUE_ROWS, TRUE_SCORES

# Scores this close are tied: sums of floats differ so much with the order of their terms.
ROUNDING = 1e-5


@dataclass(frozen=True)
class Answers:
    per_second: float
    pages: list[set[int]]

    @classmethod
    def from_reply(cls, reply: str) -> Self:
        """The time of all the queries, then for each the rows of its hits, with spaces between."""
        took_ns, *words = reply.split("\t")
        pages = [set(map(int, word.split())) for word in words]
        return cls(len(pages) * NS_PER_SECOND / int(took_ns), pages)

    @property
    def short_pages(self) -> int:
        return sum(len(page) < TOP_HITS for page in self.pages)


class Truth:
    """A row that ties with the tenth nearest is as right as that one."""

    def __init__(self, folder: Path) -> None:
        rows = array("i", (folder / TRUE_ROWS).read_bytes())
        scores = array("f", (folder / TRUE_SCORES).read_bytes())
        self.right_rows = []
        for first in range(0, len(rows), NEIGHBOURS):
            tenth = scores[first + TOP_HITS - 1]
            least = tenth - ROUNDING * abs(tenth)
            places = range(first, first + NEIGHBOURS)
            self.right_rows.append({rows[at] for at in places if scores[at] >= least})

    def recall(self, answers: Answers) -> float:
        pairs = zip(answers.pages, self.right_rows, strict=False)
        return sum(len(page & right) for page, right in pairs) / (TOP_HITS * len(answers.pages))
