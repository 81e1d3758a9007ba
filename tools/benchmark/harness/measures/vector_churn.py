"""Untuned recall after deletes, under a filter and after replacement, against a fresh index."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from harness.bench import Bench
from harness.corpus import DELETED_SHARE
from harness.failure import expect
from harness.report import Target, figure, print_section, print_table
from harness.vectors.answers import Answers, Truth
from harness.vectors.cache import set_folder
from harness.vectors.faiss import Faiss
from harness.vectors.indexes import (
    deleted_rows,
    index_with_deletes,
    load,
    reading,
    row_list,
    whole_index,
    writing,
)
from harness.vectors.sets import VectorSet, chosen_sets
from harness.vectors.varve import Field, fields_of

# Deletes and replacement need several new indexes, which would take minutes for a larger set.
MOST_ROWS_REBUILT = 100_000
QUERIES = 500
MOST_LOSS = 0.02
BUCKETS = 100
# Left to itself, Varve searches fewer vectors than this exactly.
TRAIN_AFTER = 10_000
REPLACING_COMMITS = 10

DELETED = f"{DELETED_SHARE:.0%} deleted"
FILTERED = "A 1% filter"
REPLACED = "Every row replaced"
DRIFTED = "Every row replaced, from another space"


@dataclass(frozen=True)
class Subset:
    """The rows that a search should find in the end."""

    rows: list[int]
    file: Path
    truth: Truth


@dataclass(frozen=True)
class Outcome:
    field: Field
    change: str
    recall: float
    fresh_recall: float
    per_second: float
    fresh_per_second: float
    trainings: int = 0


def subset_of(bench: Bench, faiss: Faiss, rows: Iterable[int]) -> Subset:
    ordered = sorted(rows)
    file = row_list(bench, ordered)
    return Subset(ordered, file, faiss.truth_among(file))


def former_values(bench: Bench, vectors: VectorSet, is_alike: bool) -> Path:
    """The second half of the rows get the first half's vectors. With their coordinates in reverse,
    those lie as another sentence model's would: in a like shape, but elsewhere."""
    values = array("B" if vectors.is_binary else "f")
    values.frombytes((set_folder(bench.folders, vectors) / "rows").read_bytes())
    half = len(values) // 2
    path = bench.work / f"former-{vectors.name}-{is_alike}"
    path.write_bytes(values[half:] + values[:half] if is_alike else values[::-1])
    return path


def search(bench: Bench, field: Field, index: Path, where: str = "") -> Answers:
    with reading(bench, field.vectors, index) as driver:
        return driver.search(count=QUERIES, where=where)


def search_fresh(bench: Bench, field: Field, subset: Subset) -> Answers:
    with bench.scratch_index() as index:
        with writing(bench, field.vectors, index) as driver:
            load(driver, field, subset.file)
            if field.has_leaves and len(subset.rows) >= TRAIN_AFTER:
                driver.train()
        return search(bench, field, index)


def search_replaced(
    bench: Bench, field: Field, subset: Subset, former: Path
) -> tuple[Answers, int]:
    """Also counts the times that the daemon chose to train again."""
    with bench.scratch_index() as index:
        with writing(bench, field.vectors, index) as driver:
            load(driver, replace(field, trains_itself=True), subset.file, former)
            driver.settle()
            expect("A model before the rows are replaced", bool(driver.model()), True)
            fingerprints = {driver.model()["fingerprint"]}
            for commit in range(REPLACING_COMMITS):
                driver.upsert(row_list(bench, subset.rows[commit::REPLACING_COMMITS]))
                driver.settle()
                fingerprints.add(driver.model()["fingerprint"])
            expect("Varve's live rows", driver.status()["live_rows"], len(subset.rows))
        return search(bench, field, index), len(fingerprints) - 1


def outcome(field: Field, change: str, subset: Subset, found: Answers, fresh: Answers) -> Outcome:
    strays = set().union(*found.pages).difference(subset.rows)
    expect(f"Hits that should not match ({change})", len(strays), 0)
    recalls = subset.truth.recall(found), subset.truth.recall(fresh)
    return Outcome(field, change, *recalls, found.per_second, fresh.per_second)


def under_filter(bench: Bench, faiss: Faiss, fields: list[Field]) -> Iterator[Outcome]:
    bucket = subset_of(bench, faiss, range(0, fields[0].vectors.rows, BUCKETS))
    for field in fields:
        found = search(bench, field, whole_index(bench, field), where="bucket:0")
        yield outcome(field, FILTERED, bucket, found, search_fresh(bench, field, bucket))


def after_deletes(bench: Bench, faiss: Faiss, fields: list[Field]) -> Iterator[Outcome]:
    vectors = fields[0].vectors
    live = subset_of(bench, faiss, set(range(vectors.rows)).difference(deleted_rows(vectors)))
    for field in fields:
        found = search(bench, field, index_with_deletes(bench, field))
        yield outcome(field, DELETED, live, found, search_fresh(bench, field, live))


def after_replacement(bench: Bench, faiss: Faiss, fields: list[Field]) -> Iterator[Outcome]:
    vectors = fields[0].vectors
    half = subset_of(bench, faiss, range(vectors.rows // 2, vectors.rows))
    formers = {
        each: former_values(bench, vectors, each == REPLACED) for each in (REPLACED, DRIFTED)
    }
    # The others have no model that could grow stale.
    for field in (each for each in fields if each.has_leaves):
        fresh = search_fresh(bench, field, half)
        for change, former in formers.items():
            found, trainings = search_replaced(bench, field, half, former)
            yield replace(outcome(field, change, half, found, fresh), trainings=trainings)


def outcomes_of(bench: Bench, vectors: VectorSet) -> Iterator[Outcome]:
    fields = [field for field in fields_of(vectors) if field.has_codes]
    with Faiss(bench.folders, vectors) as faiss:
        yield from under_filter(bench, faiss, fields)
        if vectors.rows <= MOST_ROWS_REBUILT:
            yield from after_deletes(bench, faiss, fields)
            yield from after_replacement(bench, faiss, fields)


def judge(change: str, outcomes: list[Outcome]) -> Target:
    loss = max(each.fresh_recall - each.recall for each in outcomes if each.change == change)
    goal = f"Within {MOST_LOSS} of a fresh index"
    return Target(
        f"Recall: {change.lower()}", goal, f"{max(loss, 0):.3f} lower at worst", loss <= MOST_LOSS
    )


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    outcomes = [
        each for vectors in chosen_sets(bench.quick) for each in outcomes_of(bench, vectors)
    ]
    print_section(
        "Recall under churn",
        f"{QUERIES} untuned queries. The fresh index holds just the rows that should match."
        f" Replacement takes {REPLACING_COMMITS} commits, in an index of half the set, whose daemon"
        " may train again. For another space, as after a change of sentence model, the former"
        " vectors have their coordinates in reverse.",
    )
    rows = [
        [
            each.field.vectors.name,
            each.field.method,
            each.change,
            f"{each.recall:.3f}",
            f"{each.fresh_recall:.3f}",
            figure(each.per_second),
            figure(each.fresh_per_second),
            str(each.trainings),
        ]
        for each in outcomes
    ]
    header = ["Set", "Method", "Change", "Recall@10", "Fresh", "Queries a second", "Fresh"]
    print_table([*header, "Trained again"], rows)
    return [judge(change, outcomes) for change in (DELETED, FILTERED, REPLACED, DRIFTED)]
