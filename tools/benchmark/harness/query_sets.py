"""Which queries are asked: classes drawn by document frequency, and the Search Benchmark Game's."""

import json
import os
import random
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from harness.corpus import SEED, Corpus

QUERIES_A_CLASS = 40
# The fewest and the most rows that a word of each band is in, as shares of all rows.
BANDS = {
    "frequent": (0.05, 1.0),
    "middling": (0.001, 0.01),
    "rare": (0.00004, 0.0004),
}
GAME_PREFIX = "game: "
DEFAULT_TEST_DATA = Path(__file__).resolve().parents[3].parent / "shared" / "data"

QuerySets = dict[str, list[str]]


class Band:
    """Draws queries whose words all lie in one band. Each query matches at least one row."""

    def __init__(self, corpus: Corpus, least_share: float, most_share: float) -> None:
        self.corpus = corpus
        self.chance = random.Random(SEED)
        self.members = {
            word
            for word, rows in corpus.frequencies.items()
            if least_share <= rows / len(corpus) <= most_share
        }
        self.words = sorted(self.members)

    def term(self) -> str:
        return self.chance.choice(self.words)

    def either(self) -> str:
        return " ".join(self.chance.sample(self.words, 2))

    def both(self) -> str:
        """From one row, since two rare words drawn apart would hardly ever meet."""
        while True:
            words = sorted(self.members.intersection(self.random_row()))
            if len(words) >= 2:
                first, second = self.chance.sample(words, 2)
                return f"+{first} +{second}"

    def phrase(self) -> str:
        while True:
            words = self.random_row()
            at = self.chance.randrange(len(words))
            pair = words[at : at + 2]
            if len(self.members.intersection(pair)) == 2:
                return '"' + " ".join(pair) + '"'

    def random_row(self) -> list[str]:
        return self.chance.choice(self.corpus.bodies).split()


def draw_distinct(draw: Callable[[], str]) -> list[str]:
    queries: dict[str, None] = {}
    while len(queries) < QUERIES_A_CLASS:
        queries[draw()] = None
    return list(queries)


def query_classes(corpus: Corpus) -> QuerySets:
    classes = {}
    for name, shares in BANDS.items():
        band = Band(corpus, *shares)
        kinds = {"term": band.term, "AND": band.both, "OR": band.either, "phrase": band.phrase}
        for kind, draw in kinds.items():
            classes[f"{kind}, {name}"] = draw_distinct(draw)
    return classes


def find_test_data() -> Path | None:
    if data := os.environ.get("VARVE_TEST_DATA"):
        return Path(data)
    return DEFAULT_TEST_DATA if DEFAULT_TEST_DATA.exists() else None


def game_queries() -> QuerySets:
    """By their first tag; none if the test data is not there."""
    data = find_test_data()
    if not data:
        return {}
    path = data / "benchmark-game" / "queries.jsonl"
    by_tag = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        entry = json.loads(line)
        by_tag[GAME_PREFIX + entry["tags"][0]].append(entry["query"])
    return dict(by_tag)
