"""embed_cranfield.py FOLDER NAME SOURCE: Cranfield's abstracts and queries, with an `embedding`."""

import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from embeddings import embedded
from harness.files import read_lines, write_lines
from harness.sparse.sets import DOCUMENTS_FILE, QUERIES_FILE

# The model as it was published, since here the quality of its vectors is what is measured.
WEIGHTS = "onnx/model.onnx"
MOST_TOKENS = 256


def with_embeddings(lines: list[str], member: str) -> Iterator[str]:
    records = [json.loads(line) for line in lines]
    vectors = embedded([record[member] for record in records], WEIGHTS, MOST_TOKENS)
    for record, vector in zip(records, vectors, strict=True):
        yield json.dumps(record | {"embedding": vector.tolist()})


def main() -> None:
    folder = Path(sys.argv[1], sys.argv[2])
    source = Path(sys.argv[3])
    # An abstract's body begins with its title.
    abstracts = gzip.decompress((source / "docs.jsonl.gz").read_bytes()).decode().splitlines()
    queries = read_lines(source / "queries.jsonl")
    partial = folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    write_lines(partial / DOCUMENTS_FILE, with_embeddings(abstracts, "body"))
    write_lines(partial / QUERIES_FILE, with_embeddings(queries, "text"))
    partial.rename(folder)


if __name__ == "__main__":
    main()
