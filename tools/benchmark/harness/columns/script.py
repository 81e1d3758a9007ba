"""Changes to distinct rows of a table, in random order."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from harness.columns.arms import Operation
from harness.columns.table import COLUMNS, DIGEST, NUMBER, Column, Table, Values, json_of, key_of
from harness.corpus import SEED
from harness.files import write_lines


@dataclass(frozen=True)
class Script:
    table: Table
    operation: Operation
    # What an update sets, and what readers sum up. An upsert sets both columns.
    column: Column
    count: int

    @property
    def deletes(self) -> bool:
        return self.operation in (Operation.DELETE, Operation.SOFT_DELETE)

    @cached_property
    def rows(self) -> list[int]:
        return random.Random(f"{SEED} rows").sample(range(self.table.rows), self.count)

    @cached_property
    def values(self) -> dict[Column, Values]:
        """For each column that changes, the new value of each of `rows`."""
        chance = random.Random(f"{SEED} values")
        columns = {Operation.UPSERT: COLUMNS, Operation.UPDATE: (self.column,)}
        return {each: each.draw(chance, self.count) for each in columns.get(self.operation, ())}

    def lines(self) -> Iterator[str]:
        if self.deletes:
            return map(key_of, self.rows)
        if self.operation is Operation.UPSERT:
            return map(self.table.document, self.rows, self.values[NUMBER], self.values[DIGEST])
        return (
            f'{{"id":"{key_of(row)}","{self.column.name}":{json_of(value)}}}'
            for row, value in zip(self.rows, self.values[self.column], strict=True)
        )

    @cached_property
    def file(self) -> Path:
        name = f"{self.operation}-{self.column.name}-{self.count}-of-{self.table.rows}.txt"
        return write_lines(self.table.folder / name, self.lines())


# Each is made once, since it holds on to what it has drawn and written.
script_of: Callable[[Table, Operation, Column, int], Script] = cache(Script)
