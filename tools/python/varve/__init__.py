"""Search a Varve index in this process, and write to it through its daemon.

with varve.Writer("indexes/books") as writer:
    writer.upsert_document({"id": "a", "title": "The red fox"})
    writer.commit()

with varve.Reader("indexes/books") as reader:
    for hit in reader.search("red fox"):
        print(hit.key, hit.score, hit.doc)
"""

from varve._native import VERSION as __version__
from varve._near import Near
from varve._values import Document, Filter, Key
from varve.errors import (
    BadQueryError,
    BusyError,
    CancelledError,
    ClosedError,
    CorruptError,
    DeniedError,
    DroppedError,
    ExistsError,
    ForkedError,
    InvalidError,
    LimitError,
    NoMemoryError,
    NoSpaceError,
    NotFoundError,
    RejectedError,
    StorageError,
    TimedOutError,
    TooNewError,
    UnavailableError,
    UnknownOutcomeError,
    VarveError,
)
from varve.outcomes import CommitResult, DocumentMutationResult, Loss, Rejection, RepairReport
from varve.reader import Reader, Request, Selection, Snapshot
from varve.results import Branch, Chunk, FacetValue, Highlight, Hit, Pruning, Results, Stats
from varve.writer import Transaction, TransactionOptions, Writer

__all__ = [
    "BadQueryError",
    "Branch",
    "BusyError",
    "CancelledError",
    "Chunk",
    "ClosedError",
    "CommitResult",
    "CorruptError",
    "DeniedError",
    "Document",
    "DocumentMutationResult",
    "DroppedError",
    "ExistsError",
    "FacetValue",
    "Filter",
    "ForkedError",
    "Highlight",
    "Hit",
    "InvalidError",
    "Key",
    "LimitError",
    "Loss",
    "Near",
    "NoMemoryError",
    "NoSpaceError",
    "NotFoundError",
    "Pruning",
    "Reader",
    "RejectedError",
    "Rejection",
    "RepairReport",
    "Request",
    "Results",
    "Selection",
    "Snapshot",
    "Stats",
    "StorageError",
    "TimedOutError",
    "TooNewError",
    "Transaction",
    "TransactionOptions",
    "UnavailableError",
    "UnknownOutcomeError",
    "VarveError",
    "Writer",
    "__version__",
]
