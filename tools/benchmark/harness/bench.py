"""What the measures of one run share: its settings, its corpus, and indexes that are built once."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness.corpus import Corpus, key_of
from harness.engines.engine import Engine, Folders
from harness.engines.lucene import Lucene
from harness.engines.varve import Varve
from harness.files import copy_index, write_lines
from harness.query import Counts, true_counts
from harness.query_sets import QuerySets, query_classes
from harness.report import progress

# Varve's socket lies beside its index, so each index gets a parent folder of its own.
INDEX_NAME = "index"


@dataclass
class Bench:
    folders: Folders
    work: Path
    engines: list[Engine]
    quick: bool
    # The ways of changing a row that the column measures compare.
    arms: list[str]
    soak_seconds: int
    corpus: Corpus = field(default_factory=Corpus)
    merged: dict[str, Path] = field(default_factory=dict)

    def rounds(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    @property
    def varve(self) -> Varve | None:
        return next((engine for engine in self.engines if isinstance(engine, Varve)), None)

    @property
    def lucene(self) -> Lucene | None:
        return next((engine for engine in self.engines if isinstance(engine, Lucene)), None)

    @cached_property
    def documents_file(self) -> Path:
        return write_lines(self.work / "documents.jsonl", self.corpus.documents())

    @cached_property
    def deleted_keys_file(self) -> Path:
        keys = map(key_of, sorted(self.corpus.deleted_rows))
        return write_lines(self.work / "deleted-keys.txt", keys)

    @cached_property
    def query_classes(self) -> QuerySets:
        return query_classes(self.corpus)

    def counts_without(self, deleted: frozenset[int]) -> Counts:
        queries = (query for each in self.query_classes.values() for query in each)
        return true_counts(self.corpus, queries, deleted)

    @cached_property
    def counts(self) -> Counts:
        return self.counts_without(frozenset())

    @cached_property
    def counts_after_deletes(self) -> Counts:
        return self.counts_without(self.corpus.deleted_rows)

    def new_index_path(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work)) / INDEX_NAME

    def merged_index(self, engine: Engine) -> Path:
        """The whole corpus in one segment. Measures that write use a copy."""
        if engine.name not in self.merged:
            progress(f"building {engine.name}'s index")
            index = self.new_index_path()
            with engine.start() as driver, driver.opened(index):
                driver.load(self.documents_file)
                driver.merge()
                driver.expect_one_segment(len(self.corpus), dead_rows=0)
            self.merged[engine.name] = index
        return self.merged[engine.name]

    @contextmanager
    def scratch_index(self, copy_of: Path | None = None, linked: bool = False) -> Iterator[Path]:
        """A place for a new index, or a copy of one; it is removed afterwards."""
        index = self.new_index_path()
        yield copy_index(copy_of, index, linked) if copy_of else index
        shutil.rmtree(index.parent)
