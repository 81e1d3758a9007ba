"""The commands of Varve's driver for vectors, and their replies.

connect DIR, disconnect nothing; the next commands, up to `status`, go to that index's daemon
create SCHEMA           nothing
upsert VECTORS FILE     nothing, once the rows that the file lists are committed
delete FILE             likewise
merge                   nothing, once there is one segment
train                   the time to train the model, and to publish every row's code
compact                 the time to drop the dead rows, durably
status                  the JSON of `varve status`
read DIR                nothing; opens the index that `search` reads
search VECTORS N PROBES RERANK [FILTER]
                        the answers to the first N queries, asked one at a time

VECTORS is three words: a file, `dense` or `binary`, and the dimensions.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.engines.varve import Varve, daemon_options
from harness.engines.varved import serving, wait_until_quiet
from harness.failure import expect
from harness.process import DriverProcess
from harness.vectors.answers import Answers
from harness.vectors.cache import set_folder
from harness.vectors.sets import QUERIES, VectorSet


@dataclass(frozen=True)
class Field:
    vectors: VectorSet
    method: str
    # Zero leaves it to Varve.
    leaves: int = 0
    # Otherwise training waits until a measure asks for it.
    trains_itself: bool = False

    @property
    def title(self) -> str:
        return f"{self.method}, {self.leaves} leaves" if self.leaves else self.method

    @property
    def has_codes(self) -> bool:
        return self.method != "flat"

    @property
    def has_leaves(self) -> bool:
        return self.method not in ("flat", "tq")

    def schema(self) -> str:
        vector = {"type": type_of(self.vectors), "dim": self.vectors.dim, "method": self.method}
        if not self.vectors.is_binary:
            vector["metric"] = self.vectors.metric
        if self.has_leaves and not self.trains_itself:
            vector["train_after"] = 0
        if self.leaves:
            vector["leaves"] = self.leaves
        fields = {"id": {"type": "keyword"}, "bucket": {"type": "i64"}, "vector": vector}
        return json.dumps({"key": "id", "fields": fields})


def type_of(vectors: VectorSet) -> str:
    return "binary" if vectors.is_binary else "dense"


def fields_of(vectors: VectorSet) -> list[Field]:
    """Every method, with its defaults."""
    methods = ["flat", "ivf", "scann"] if vectors.is_binary else ["flat", "tq", "ivf_tq", "scann"]
    return [Field(vectors, method) for method in methods]


class VarveVectors(DriverProcess):
    daemon_pid: int

    def __init__(self, varve: Varve, vectors: VectorSet) -> None:
        self.folder = set_folder(varve.folders, vectors)
        self.layout = [type_of(vectors), vectors.dim]
        self.daemon_program = varve.folders.build / "varved"
        self.daemon_options = daemon_options(varve.io_backend)
        super().__init__(varve.name, [varve.folders.program("bench-vectors")])

    @contextmanager
    def connected(self, index: Path) -> Iterator[None]:
        """Afterwards the index's files are at rest."""
        with serving(self.daemon_program, index.parent, self.daemon_options) as self.daemon_pid:
            self.ask("connect", index)
            yield
            self.settle()
            self.ask("disconnect")

    def settle(self) -> None:
        wait_until_quiet(self.daemon_pid, lambda: self.ask("status"))

    def create(self, field: Field) -> None:
        self.ask("create", field.schema())

    def upsert(self, rows: Path, values: Path | None = None) -> None:
        self.ask("upsert", values or self.folder / "rows", *self.layout, rows)

    def delete(self, rows: Path) -> None:
        self.ask("delete", rows)

    def merge(self) -> None:
        self.ask("merge")

    def train(self) -> int:
        took_ns = int(self.ask("train"))
        found = self.status()["vectors"][0]
        expect("The vectors that training encoded", found["encoded"], found["vectors"])
        return took_ns

    def compact(self) -> int:
        return int(self.ask("compact"))

    def status(self) -> dict[str, Any]:
        return dict(json.loads(self.ask("status")))

    def model(self) -> dict[str, Any]:
        """Empty if there is none."""
        return dict(self.status()["vectors"][0]["model"] or {})

    def expect_rows(self, live_rows: int, dead_rows: int) -> None:
        status = self.status()
        found = (status["live_rows"], status["deleted_rows"])
        expect("Varve's live and dead rows", found, (live_rows, dead_rows))

    def search(
        self, probes: int = 0, rerank: int = 0, count: int = QUERIES, where: str = ""
    ) -> Answers:
        queries = [self.folder / "queries", *self.layout]
        filters = [where] if where else []
        answers = Answers.from_reply(self.ask("search", *queries, count, probes, rerank, *filters))
        expect("Varve's short pages", answers.short_pages, 0)
        return answers
