"""make_hybrid_set.py FOLDER NAME EMBEDDINGS: the dictionary's entries as text and both vectors.

EMBEDDINGS is the folder of the dense set gcide, whose rows and queries are the entries used here.
A query has an entry's embedding, and its first words as text and as a sparse vector. It writes
documents.jsonl and queries.jsonl, whose members are `body`, `embedding` and `terms`.
"""

# Its packages are installed for the benchmark, and not for the linters.
# mypy: disable-error-code="import-not-found, import-untyped"

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from embeddings import sampled_prose
from harness.corpus import SEED
from harness.files import write_lines
from harness.sparse.sets import DOCUMENTS_FILE, QUERIES_FILE
from harness.vectors.sets import GCIDE, QUERIES
from sparse_json import as_json
from sparse_model import DOCUMENT, QUERY, Encoder, Model, Shape, Words, read_passages, words_of
from truth import read_vectors

QUERY_WORDS = 8
EMBEDDING_DECIMALS = 5


def records(model: Model, shape: Shape, texts: Sequence[Words], embeddings: Path) -> Iterator[str]:
    counts = model.count(texts)
    sparse = as_json(Encoder(model, shape, counts, np.random.default_rng(SEED)).encode(counts))
    dense = read_vectors(embeddings, GCIDE).astype(float).round(EMBEDDING_DECIMALS)
    for row, (words, embedding, terms) in enumerate(zip(texts, dense, sparse, strict=True)):
        record = {
            "id": str(row),
            "body": " ".join(words),
            "embedding": embedding.tolist(),
            "terms": json.loads(terms),
        }
        yield json.dumps(record, separators=(",", ":"))


def main() -> None:
    folder = Path(sys.argv[1], sys.argv[2])
    embeddings = Path(sys.argv[3])
    model = Model(read_passages())
    entries = [words_of(prose) for prose in sampled_prose(GCIDE.rows + QUERIES)]
    documents = entries[: GCIDE.rows]
    queries = [words[:QUERY_WORDS] for words in entries[GCIDE.rows :]]
    partial = folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    write_lines(partial / DOCUMENTS_FILE, records(model, DOCUMENT, documents, embeddings / "rows"))
    write_lines(partial / QUERIES_FILE, records(model, QUERY, queries, embeddings / "queries"))
    partial.rename(folder)


if __name__ == "__main__":
    main()
