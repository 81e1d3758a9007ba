"""A corpus and all that follows from it alone: files to load, queries and an oracle. All of that is
cached, so a run that has it does not even read the corpus."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cache import Cache, digest, source_digest
from harness.corpus import Corpus, dictionary_files, document_of, read_bodies
from harness.files import read_lines, write_lines
from harness.large_corpus import distinct_bodies
from harness.query import parse
from harness.query_sets import QuerySets, game_queries, query_classes
from harness.row_columns import RowColumns, draw_columns

if TYPE_CHECKING:
    from harness.search.oracle import Oracle


class Dataset(ABC):
    name: str

    def __init__(self, cache: Cache, text_recipe: str) -> None:
        self.cache = cache
        self.text_recipe = text_recipe
        self.recipe = digest(text_recipe, source_digest("row_columns"))

    @abstractmethod
    def make_bodies(self) -> Iterator[str]: ...

    @cached_property
    def corpus(self) -> Corpus:
        lines = read_lines(self.documents_file(has_columns=False))
        return Corpus([json.loads(line)["body"] for line in lines])

    @cached_property
    def columns(self) -> RowColumns:
        return draw_columns(self.rows)

    @cached_property
    def rows(self) -> int:
        return self.cache.value(f"{self.name}-rows", self.text_recipe, lambda: len(self.corpus))

    @cached_property
    def text_bytes(self) -> int:
        name = f"{self.name}-text-bytes"
        return self.cache.value(name, self.text_recipe, lambda: sum(map(len, self.corpus.bodies)))

    def write_plain(self, path: Path) -> None:
        write_lines(path, (document_of(row, body) for row, body in enumerate(self.make_bodies())))

    def write_with_columns(self, path: Path) -> None:
        rows = enumerate(self.corpus.bodies)
        write_lines(
            path, (document_of(row, body, **self.columns.of_row(row)) for row, body in rows)
        )

    def documents_file(self, has_columns: bool) -> Path:
        if has_columns:
            name = f"{self.name}-with-columns.jsonl"
            return self.cache.file(name, self.recipe, self.write_with_columns)
        return self.cache.file(f"{self.name}.jsonl", self.text_recipe, self.write_plain)

    @cached_property
    def query_classes(self) -> QuerySets:
        recipe = digest(self.text_recipe, source_digest("query_sets"))
        return self.cache.value(f"{self.name}-queries", recipe, lambda: query_classes(self.corpus))

    @cached_property
    def query_sets(self) -> QuerySets:
        return self.query_classes | game_queries()

    @cached_property
    def oracle_recipe(self) -> str:
        sources = source_digest("query", "request", "search/oracle", "search/postings")
        return digest(self.recipe, self.query_sets, sources)

    @cached_property
    def oracle(self) -> "Oracle":
        # Imported late, since --help must work before NumPy is installed.
        from harness.search.oracle import Oracle
        from harness.search.postings import read_postings, write_postings

        queries = [parse(query) for each in self.query_sets.values() for query in each]
        clauses = {clause for each in queries for clause in each.must + each.should + each.must_not}
        folder = self.cache.folder(
            f"{self.name}-postings",
            self.oracle_recipe,
            lambda folder: write_postings(folder, self.corpus, self.columns, clauses),
        )
        return Oracle(read_postings(folder))


class Gcide(Dataset):
    name = "gcide"

    def __init__(self, cache: Cache) -> None:
        super().__init__(cache, digest(*dictionary_files(), source_digest("corpus", "dataset")))

    def make_bodies(self) -> Iterator[str]:
        return read_bodies()


class Large(Dataset):
    name = "large"

    def __init__(self, gcide: Gcide) -> None:
        super().__init__(gcide.cache, digest(gcide.text_recipe, source_digest("large_corpus")))
        self.gcide = gcide

    def make_bodies(self) -> Iterator[str]:
        return distinct_bodies(self.gcide.corpus)


DATASET_NAMES = [Gcide.name, Large.name]
