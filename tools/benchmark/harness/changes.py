"""Random changes to a Varve index that has the columns, and a record of what it should then hold.

An upsert gives a row its own text and a new price. So the queries keep their cost, and a sort or a
filter by price shows whether the last write won.
"""

import json
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from harness.bench import Bench
from harness.corpus import SEED, key_of
from harness.dataset import Dataset
from harness.driver import Driver
from harness.engines.varve import Varve, VarveDriver
from harness.files import read_lines
from harness.process import DriverProcess
from harness.request import Action, Request
from harness.row_columns import PRICES
from harness.search.judge import Judge

# Replaced rows count in BM25's statistics until they are merged away, and the oracle cannot know
# how many still do.
RANKING_TOLERANCE = 0.05
PRICE_STEP = PRICES // 20
# Almost any price that was lost would change two of these counts.
PRICE_COUNTS = [
    Request("", Action.COUNT, limit=0, prices=(least, least + PRICE_STEP - 1))
    for least in range(0, PRICES, PRICE_STEP)
]


class Changes:
    """Each method but `commit` returns an operation, and records it as done."""

    def __init__(self, dataset: Dataset, process: DriverProcess) -> None:
        self.dataset = dataset
        self.process = process
        self.documents = read_lines(dataset.documents_file(has_columns=True))
        self.chance = random.Random(SEED)
        # The oldest first.
        self.deleted: dict[int, None] = {}
        self.new_prices: dict[int, int] = {}

    def live_row(self) -> int:
        while (row := self.chance.randrange(len(self.documents))) in self.deleted:
            pass
        return row

    def new_price(self, row: int) -> dict[str, int]:
        self.new_prices[row] = self.chance.randrange(PRICES)
        return {"price": self.new_prices[row]}

    def new_document(self, row: int) -> dict[str, object]:
        return {**json.loads(self.documents[row]), **self.new_price(row)}

    def upsert(self) -> str:
        return json.dumps({"upsert": self.new_document(self.live_row())})

    def update(self) -> str:
        row = self.live_row()
        return json.dumps({"update": {"id": key_of(row), **self.new_price(row)}})

    def delete(self) -> str:
        row = self.live_row()
        self.deleted[row] = None
        return json.dumps({"delete": key_of(row)})

    def add_again(self) -> str:
        row = next(iter(self.deleted))
        del self.deleted[row]
        return json.dumps({"add": self.new_document(row)})

    def commit(self, operations: Sequence[str]) -> None:
        self.process.ask("commit", *operations)

    def expect_answers(self, reader: Driver, requests: Sequence[Request]) -> None:
        reader.expect_live_rows(self.dataset.rows - len(self.deleted))
        oracle = self.dataset.oracle.changed(self.deleted, self.new_prices)
        judge = Judge(reader.name, oracle, RANKING_TOLERANCE)
        requests = [*requests, *PRICE_COUNTS]
        for request, answer in zip(requests, reader.answer(requests), strict=True):
            judge.check(request, answer, oracle.truth(request))
        judge.expect_overlap()


@contextmanager
def changing(
    bench: Bench, varve: Varve, dataset: Dataset, options: Sequence[str] = ()
) -> Iterator[tuple[Changes, VarveDriver]]:
    """A writer and a reader, each a process, on a copy of the merged index. The daemon has its
    defaults, but for `options`."""
    with bench.scratch_index(bench.merged_index(varve, dataset, has_columns=True)) as index:
        with (
            VarveDriver(varve.folders, options) as reader,
            reader.opened(index),
            DriverProcess("The writer", [bench.folders.program("bench-apply")]) as process,
        ):
            process.ask("open", index)
            yield Changes(dataset, process), reader
        varve.verify(index)
