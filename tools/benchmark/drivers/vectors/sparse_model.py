"""A stand-in for SPLADE that is counted from the dictionary, where the real one is trained.

The dimensions are the 30,000 words that most passages hold. A text activates its own words, by
count and rarity, and more weakly the words that keep them company in the dictionary. Noise stands
for the context that a network would see, and common words are damped. Then, as in SPLADE, a weight
is log(1 + x) of what exceeds a threshold, which leaves a few heavy dimensions and many light ones.
"""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code="import-not-found, import-untyped"

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from embeddings import prose_of
from harness.corpus import read_entries
from harness.sparse.sets import DIMENSIONS, MOST_WEIGHT, WEIGHT_STEPS

Words = Sequence[str]

WORD = re.compile(r"[a-z]+")
PASSAGE_WORDS = 18
LEAST_PASSAGE_WORDS = 8
COMPANIONS = 24
LEAST_MEETINGS = 2
# What a word in every passage counts for, against 1 for the rarest.
LEAST_IMPORTANCE = 0.05
# Words of less importance than this are damped, as SPLADE's FLOPS regularizer damps them.
DAMPED_IMPORTANCE = 0.25
# Of a word's activation, what its closest companion gets.
EXPANSION = 0.22
NOISE_SIGMA = 0.5
THRESHOLD_SAMPLE = 2000


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def read_passages() -> list[Words]:
    """The distinct entries, with the long ones cut into even pieces."""
    passages: dict[Words, None] = {}
    for entry in read_entries():
        words = words_of(prose_of(entry))
        pieces = max(1, round(len(words) / PASSAGE_WORDS))
        for piece in range(pieces):
            start = len(words) * piece // pieces
            end = len(words) * (piece + 1) // pieces
            passages[tuple(words[start:end])] = None
    return [passage for passage in passages if len(passage) >= LEAST_PASSAGE_WORDS]


def closest_companions(holds: csr_array) -> csr_array:
    """For each word, those whose presence it predicts best, by p log(p / prior); the best is 1."""
    passages = holds.sum(axis=0)
    meetings = (holds.T @ holds).tocsr()
    rows, columns, strengths = [], [], []
    for word in range(DIMENSIONS):
        extent = slice(meetings.indptr[word], meetings.indptr[word + 1])
        others = meetings.indices[extent]
        likelihood = meetings.data[extent] / passages[word]
        gain = likelihood * np.log(likelihood * holds.shape[0] / passages[others])
        gain[(others == word) | (meetings.data[extent] < LEAST_MEETINGS)] = 0
        best = np.lexsort((others, -gain))[:COMPANIONS]
        best = best[gain[best] > 0]
        rows.append(np.full(len(best), word))
        columns.append(others[best])
        strengths.append(gain[best] / gain[best[:1]])
    places = (np.concatenate(rows), np.concatenate(columns))
    return csr_array((np.concatenate(strengths), places), (DIMENSIONS, DIMENSIONS), np.float32)


class Model:
    def __init__(self, passages: Sequence[Words]) -> None:
        frequencies = Counter(chain.from_iterable(map(set, passages)))
        commonest = sorted(frequencies, key=lambda word: (-frequencies[word], word))
        self.vocabulary = sorted(commonest[:DIMENSIONS])
        self.dimensions = {word: number for number, word in enumerate(self.vocabulary)}
        holds = self.count(passages).sign()
        rarity = np.log(len(passages) / holds.sum(axis=0))
        self.importance = np.maximum(LEAST_IMPORTANCE, (rarity / rarity.max()) ** 1.5)
        self.damping = np.minimum(1, self.importance / DAMPED_IMPORTANCE)
        self.companions = closest_companions(holds) * np.float32(EXPANSION)

    def count(self, texts: Sequence[Words]) -> csr_array:
        known = [[self.dimensions[w] for w in text if w in self.dimensions] for text in texts]
        offsets = np.cumsum([0, *map(len, known)])
        columns = np.fromiter(chain.from_iterable(known), np.int32)
        ones = np.ones(len(columns), np.float32)
        counts = csr_array((ones, columns, offsets), (len(texts), DIMENSIONS))
        counts.sum_duplicates()
        return counts

    def activate(self, counts: csr_array, chance: np.random.Generator) -> csr_array:
        """A text's strongest word counts about the same however common its words are."""
        own = with_noise(counts, chance)
        own.data *= self.importance[own.indices]
        lengths = np.sqrt((own * own).sum(axis=1))
        own.data /= np.repeat(lengths, np.diff(own.indptr))
        activations = own + with_noise(own @ self.companions, chance)
        activations.data *= self.damping[activations.indices]
        return activations


def with_noise(matrix: csr_array, chance: np.random.Generator) -> csr_array:
    noisy = matrix.copy()
    noisy.data *= np.exp(NOISE_SIGMA * chance.standard_normal(matrix.nnz, np.float32))
    return noisy


@dataclass(frozen=True)
class Shape:
    mean_dimensions: int
    # What the activation above the threshold is multiplied by, before the logarithm.
    gain: float


DOCUMENT = Shape(mean_dimensions=120, gain=18)
QUERY = Shape(mean_dimensions=25, gain=13)


class Encoder:
    """Its threshold gives texts like the sample's the shape's mean number of dimensions."""

    def __init__(
        self, model: Model, shape: Shape, sample: csr_array, chance: np.random.Generator
    ) -> None:
        self.model = model
        self.gain = shape.gain
        self.chance = chance
        activations = model.activate(sample[:THRESHOLD_SAMPLE], chance)
        self.threshold = np.sort(activations.data)[-shape.mean_dimensions * activations.shape[0]]

    def encode(self, counts: csr_array) -> csr_array:
        """In thousandths."""
        vectors = self.model.activate(counts, self.chance)
        weights = np.log1p(self.gain * np.maximum(vectors.data - self.threshold, 0))
        vectors.data = np.rint(np.minimum(weights, MOST_WEIGHT) * WEIGHT_STEPS).astype(np.uint16)
        vectors.eliminate_zeros()
        vectors.sort_indices()
        return vectors
