"""Single upserts that give a live key the body of another entry, and a word that marks it."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from harness.corpus import SEED, Corpus, document_of

# In every new body, so that a count can show that the upserts took effect.
MARKER = "replacedbythebenchmark"


@dataclass(frozen=True)
class Replacement:
    row: int
    body: str

    @property
    def own_word(self) -> str:
        return f"{MARKER}{self.row}"

    def document(self, *more_words: str) -> str:
        return document_of(self.row, " ".join([self.body, MARKER, *more_words]))


def replacements(corpus: Corpus) -> Iterator[Replacement]:
    """No key comes twice, and each call gives the same ones."""
    chance = random.Random(SEED)
    for row in chance.sample(range(len(corpus)), len(corpus)):
        yield Replacement(row, chance.choice(corpus.bodies))
