"""The right answers after a script, found without an engine."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from harness.columns.script import Script
from harness.columns.table import COLUMNS, Column, Table, Values, json_of, key_of

CHECKED_ROWS = 500

# By column name, as JSON gives them; None for a row that is not live.
Row = dict[str, Any] | None


@dataclass(frozen=True)
class Stats:
    """All but the count are JSON."""

    count: int
    least: str
    greatest: str
    sum: str


def stats_of(column: Column, values: Values) -> Stats:
    total = str(sum(values)) if column.has_sum else "null"
    return Stats(len(values), json_of(min(values)), json_of(max(values)), total)


def live_stats(table: Table, column: Column, values: Values, sampled: bool) -> Stats:
    chosen = (values[row] for row in table.sample) if sampled else values
    return stats_of(column, [value for value in chosen if value is not None])


@cache
def stats_before(table: Table, column: Column, sampled: bool) -> Stats:
    return live_stats(table, column, table.values[column], sampled)


def new_values(script: Script) -> Values:
    return [None] * script.count if script.deletes else script.values[script.column]


@cache
def stats_after(script: Script, sampled: bool) -> Stats:
    values = script.table.values[script.column].copy()
    for row, value in zip(script.rows, new_values(script), strict=True):
        values[row] = value
    return live_stats(script.table, script.column, values, sampled)


def row_after(script: Script, at: int) -> Row:
    if script.deletes:
        return None
    values = {column: script.table.values[column][script.rows[at]] for column in COLUMNS}
    values |= {column: each[at] for column, each in script.values.items()}
    return {column.name: json.loads(json_of(value)) for column, value in values.items()}


def some_rows_after(script: Script) -> dict[str, Row]:
    """Changed rows by key, from all through the script."""
    places = range(0, script.count, max(script.count // CHECKED_ROWS, 1))
    return {key_of(script.rows[at]): row_after(script, at) for at in places}


@cache
def committed_answers(script: Script, count_a_commit: int) -> set[str]:
    """The count and sum of the sample, at the start and after each commit."""
    table, column = script.table, script.column
    before = stats_before(table, column, sampled=True)
    answers = {f"{before.count} {before.sum}"}
    count = before.count
    total = int(before.sum) if column.has_sum else 0
    for done, (row, value) in enumerate(zip(script.rows, new_values(script), strict=True), 1):
        if row in table.sample:
            count -= value is None
            total += (value or 0) - table.values[column][row] if column.has_sum else 0
        if done % count_a_commit == 0 or done == script.count:
            answers.add(f"{count} {total if column.has_sum else 'null'}")
    return answers
