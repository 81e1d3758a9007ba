"""What a writer's calls return."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rejection:
    """Why one operation was refused. `index` is its position in the input, from zero."""

    index: int
    code: str
    error: str


@dataclass(frozen=True, slots=True)
class DocumentMutationResult:
    """Every item of a batch is either accepted or has an error."""

    accepted_count: int
    errors: list[Rejection]


@dataclass(frozen=True, slots=True)
class CommitResult:
    """A transaction that is durable, and visible to every reader."""

    #: The generation that holds the changes; without any, the one that was newest.
    generation: int
    #: Operations, not rows. The unchanged upserts are among them.
    accepted_count: int
    unchanged_count: int
    #: Documents that were deleted by a filter, and by `prune`.
    matched_count: int
    pruned_count: int
    #: Its checkpoint had been reached already, so it changed nothing.
    skipped: bool
    #: The operations that were left out, by their positions in the whole transaction.
    errors: list[Rejection]


@dataclass(frozen=True, slots=True)
class Loss:
    """A segment that a repair has set aside."""

    segment: str
    #: How many live documents went with it.
    documents: int
    error: str
    #: A file in the index's directory with their keys, as one JSON string a line, if any were read.
    keys_file: str | None


@dataclass(frozen=True, slots=True)
class RepairReport:
    """With no `problems`, nothing was changed."""

    generation: int
    problems: list[str]
    lost: list[Loss]
    #: Files in the index's directory.
    set_aside: list[str]
