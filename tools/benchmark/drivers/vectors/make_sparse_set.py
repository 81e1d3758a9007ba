"""make_sparse_set.py FOLDER NAME: writes a set of harness/sparse/sets.py, and prints its shape.

The dictionary is cut into passages of about 18 words. A document joins three: one drawn at random,
and two others that hold one of its words, which is drawn by importance and becomes the topic. So
documents cluster as the dictionary's subjects do, but two seldom share more than one passage, and
their order is random. A query is six words running from a passage that is in no document.
sparse_model.py turns both into vectors. One seed decides everything.
"""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code="import-not-found, import-untyped"

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from harness.corpus import SEED
from harness.files import write_lines
from harness.report import print_table
from harness.sparse import sets
from harness.vectors.sets import NEIGHBOURS, QUERIES, TRUE_ROWS, TRUE_SCORES
from sparse_json import as_json
from sparse_model import DOCUMENT, QUERY, Encoder, Model, Words, read_passages
from sparse_shape import describe

QUERY_WORDS = 6
# A rarer topic would join the same few passages again and again.
LEAST_TOPIC_PASSAGES = 20
BATCH = 10_000


def draw_columns(matrix: csr_array, rows: NDArray[Any], chance: np.random.Generator) -> Any:
    """One from each of the rows, in proportion to its value."""
    chosen = matrix[rows]
    sums = np.concatenate([[0], np.cumsum(chosen.data, dtype=np.float64)])
    points = chance.uniform(sums[chosen.indptr[:-1]], sums[chosen.indptr[1:]])
    return chosen.indices[np.searchsorted(sums, points, side="right") - 1]


def spliced_documents(
    model: Model, counts: csr_array, rows: int, chance: np.random.Generator
) -> Iterator[csr_array]:
    """The counts of their words, a batch at a time."""
    holders = counts.T.tocsr()
    frequencies = np.diff(holders.indptr)
    topics = (counts * (model.importance**2 * (frequencies >= LEAST_TOPIC_PASSAGES))).tocsr()
    topics.eliminate_zeros()
    with_topics = np.flatnonzero(np.diff(topics.indptr))
    for done in range(0, rows, BATCH):
        first = chance.choice(with_topics, min(BATCH, rows - done))
        topic = draw_columns(topics, first, chance)
        places = holders.indptr[topic] + chance.integers(frequencies[topic], size=(2, len(topic)))
        second, third = holders.indices[places]
        yield counts[first] + counts[second] + counts[third]


def make_documents(
    model: Model, passages: Sequence[Words], rows: int, chance: np.random.Generator
) -> csr_array:
    counts = model.count(passages)
    encoder = Encoder(
        model, DOCUMENT, next(spliced_documents(model, counts, BATCH, chance)), chance
    )
    return vstack([encoder.encode(each) for each in spliced_documents(model, counts, rows, chance)])


def make_queries(model: Model, passages: Sequence[Words], chance: np.random.Generator) -> csr_array:
    starts = chance.integers([len(passage) - QUERY_WORDS + 1 for passage in passages])
    counts = model.count([p[at : at + QUERY_WORDS] for p, at in zip(passages, starts, strict=True)])
    counts = counts[np.diff(counts.indptr) > 1][:QUERIES]
    return Encoder(model, QUERY, counts, chance).encode(counts)


def document_lines(documents: csr_array) -> Iterator[str]:
    for first in range(0, documents.shape[0], BATCH):
        for row, vector in enumerate(as_json(documents[first : first + BATCH]), first):
            yield f'{{"id":"{row}","terms":{vector}}}'


def write_vectors(documents: csr_array, queries: csr_array, folder: Path) -> None:
    write_lines(folder / sets.DOCUMENTS_FILE, document_lines(documents))
    write_lines(folder / sets.QUERIES_FILE, as_json(queries))
    documents.indptr.astype("<u4").tofile(folder / sets.OFFSETS_FILE)
    documents.indices.astype("<u2").tofile(folder / sets.DIMENSIONS_FILE)
    documents.data.astype("<u2").tofile(folder / sets.WEIGHTS_FILE)


def write_truth(postings: csr_array, queries: csr_array, folder: Path) -> None:
    rows, scores = [], []
    for number in range(queries.shape[0]):
        query = queries[[number]]
        products = query.data @ postings[query.indices]
        best = np.argpartition(-products, NEIGHBOURS)[:NEIGHBOURS]
        rows.append(best[np.argsort(-products[best], kind="stable")])
        scores.append(products[rows[-1]])
    np.array(rows, "<i4").tofile(folder / TRUE_ROWS)
    np.array(scores, "<f4").tofile(folder / TRUE_SCORES)


def as_floats(vectors: csr_array) -> csr_array:
    return vectors.astype(np.float32) / np.float32(sets.WEIGHT_STEPS)


def main() -> None:
    folder = Path(sys.argv[1])
    vectors = sets.SETS[sys.argv[2]]
    chance = np.random.default_rng(SEED)
    passages = read_passages()
    chance.shuffle(passages)
    # Twice as many as needed, since a query must have two words of the vocabulary.
    held_out, passages = passages[: 2 * QUERIES], passages[2 * QUERIES :]
    model = Model(passages)
    queries = make_queries(model, held_out, chance)
    documents = make_documents(model, passages, vectors.rows, chance)

    partial = folder / f"{vectors.name}.partial"
    partial.mkdir(parents=True, exist_ok=True)
    write_vectors(documents, queries, partial)
    documents, queries = as_floats(documents), as_floats(queries)
    postings = documents.T.tocsr()
    write_truth(postings, queries, partial)
    shape = describe(documents, postings, queries)
    write_lines(partial / sets.SHAPE_FILE, [json.dumps(shape)])
    partial.rename(folder / vectors.name)
    print_table(["The vectors", "Figure"], shape)


if __name__ == "__main__":
    main()
