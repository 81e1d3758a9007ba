"""The measures, in the order that they run. A new one is a module and a row.

Each prints its own section, and returns the targets that the chosen engines let it judge.
"""

from collections.abc import Callable

from harness.bench import Bench
from harness.measures import (
    backup,
    batch_upserts,
    clients,
    column_commit,
    column_coverage,
    column_reads,
    column_updates,
    compaction,
    compaction_io,
    deletes,
    first_answer,
    from_python,
    idle,
    inference,
    load,
    memory,
    merge,
    metrics,
    search,
    snapshot,
    soak,
    type_ahead,
    unchanged,
    upsert,
    vector_churn,
    vector_compaction,
    vector_flat,
    vector_memory,
    vector_recall,
    vector_training,
)
from harness.report import Target

MEASURES: dict[str, Callable[[Bench], list[Target]]] = {
    "search": search.measure,
    "type-ahead": type_ahead.measure,
    "load": load.measure,
    "inference": inference.measure,
    "memory": memory.measure,
    "upsert": upsert.measure,
    "batch-upserts": batch_upserts.measure,
    "clients": clients.measure,
    "deletes": deletes.measure,
    "unchanged": unchanged.measure,
    "snapshot": snapshot.measure,
    "first-answer": first_answer.measure,
    "from-python": from_python.measure,
    "compaction": compaction.measure,
    "compaction-io": compaction_io.measure,
    "merge": merge.measure,
    "backup": backup.measure,
    "metrics": metrics.measure,
    "idle": idle.measure,
    "soak": soak.measure,
    "column-updates": column_updates.measure,
    "column-updates-queried": column_updates.measure_with_readers,
    "column-reads": column_reads.measure,
    "column-commit": column_commit.measure,
    "column-coverage": column_coverage.measure,
    "vector-recall": vector_recall.measure_dense,
    "vector-bits": vector_recall.measure_binary,
    "vector-flat": vector_flat.measure,
    "vector-churn": vector_churn.measure,
    "vector-training": vector_training.measure,
    "vector-compaction": vector_compaction.measure,
    "vector-memory": vector_memory.measure,
}
ONLY_ON_REQUEST = ["metrics", "soak", "column-coverage"]
