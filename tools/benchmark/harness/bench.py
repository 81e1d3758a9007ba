"""What the measures of one run share: its settings, its corpora, and its merged indexes."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from harness.cache import Cache, digest
from harness.corpus import Corpus, key_of
from harness.dataset import Dataset, Gcide, Large
from harness.engines.engine import Engine, Folders
from harness.engines.lucene import Lucene
from harness.engines.varve import Varve
from harness.files import copy_index, write_lines
from harness.query import Counts
from harness.query_sets import QuerySets
from harness.report import progress
from harness.request import count_request
from harness.search.kinds import Kind

# Varve's socket lies beside its index, so each index gets a parent folder of its own.
INDEX_NAME = "index"


def build_merged(engine: Engine, dataset: Dataset, has_columns: bool, index: Path) -> None:
    documents = dataset.documents_file(has_columns)
    with engine.start() as driver, driver.opened(index, has_columns):
        driver.load(documents)
        driver.merge()
        driver.expect_one_segment(dataset.rows, dead_rows=0)


@dataclass
class Bench:
    folders: Folders
    work: Path
    engines: list[Engine]
    quick: bool
    # The ways of changing a row that the column measures compare.
    arms: list[str]
    soak_seconds: int
    corpus_names: list[str]
    kinds: list[Kind]
    # Operations a second, for the searches under continuous change.
    change_rate: int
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
    def gcide(self) -> Gcide:
        return Gcide(Cache(self.folders.cache / "made"))

    @cached_property
    def large(self) -> Large:
        return Large(self.gcide)

    @property
    def datasets(self) -> list[Dataset]:
        """Those chosen for the measures that can use either. What follows is of gcide alone."""
        return [each for each in (self.gcide, self.large) if each.name in self.corpus_names]

    @property
    def corpus(self) -> Corpus:
        return self.gcide.corpus

    @property
    def documents_file(self) -> Path:
        return self.gcide.documents_file(has_columns=False)

    @cached_property
    def deleted_keys_file(self) -> Path:
        keys = map(key_of, sorted(self.corpus.deleted_rows))
        return write_lines(self.work / "deleted-keys.txt", keys)

    @property
    def query_classes(self) -> QuerySets:
        return self.gcide.query_classes

    def counts_without(self, deleted: frozenset[int]) -> Counts:
        oracle = self.gcide.oracle.without(deleted)
        queries = (query for each in self.query_classes.values() for query in each)
        return {query: oracle.truth(count_request(query)).total for query in queries}

    @cached_property
    def counts(self) -> Counts:
        return self.counts_without(frozenset())

    @cached_property
    def counts_after_deletes(self) -> Counts:
        return self.counts_without(self.corpus.deleted_rows)

    def new_index_path(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work)) / INDEX_NAME

    def merged_index(
        self, engine: Engine, dataset: Dataset | None = None, has_columns: bool = False
    ) -> Path:
        """A whole corpus in one segment, by default gcide. Measures that write use a copy, and a
        peer's is opened only as a copy, since it is kept for later runs."""
        dataset = dataset or self.gcide
        name = f"{dataset.name}{'-with-columns' if has_columns else ''}-in-{engine.name.lower()}"
        build = partial(build_merged, engine, dataset, has_columns)
        if engine.recipe is not None:
            return dataset.cache.file(name, digest(dataset.recipe, engine.recipe), build)
        if name not in self.merged:
            progress(f"making {name}")
            self.merged[name] = self.new_index_path()
            build(self.merged[name])
        return self.merged[name]

    @contextmanager
    def scratch_index(self, copy_of: Path | None = None, linked: bool = False) -> Iterator[Path]:
        """A place for a new index, or a copy of one; it is removed afterwards."""
        index = self.new_index_path()
        yield copy_index(copy_of, index, linked) if copy_of else index
        shutil.rmtree(index.parent)
