"""One exception for each way in which a call can fail."""

from collections.abc import Sequence

from varve.outcomes import Rejection


class VarveError(Exception):
    """The message names the object, the cause and any remedy."""

    #: If false, the call that failed has committed nothing.
    outcome_unknown = False


class InvalidError(VarveError, ValueError):
    """A wrong argument, schema or request, or a call out of place."""


class BadQueryError(InvalidError):
    """A mistake in the query language. The message gives its position."""


class ClosedError(InvalidError):
    """The reader, snapshot or writer has been closed."""


class RejectedError(VarveError):
    """An operation was refused, or a transaction that had refused ones was not committed."""

    def __init__(self, message: str, errors: Sequence[Rejection] = ()) -> None:
        super().__init__(message)
        self.errors = list(errors)


class LimitError(VarveError):
    """Past a stated limit."""


class NotFoundError(VarveError):
    """No such index or segment."""


class DroppedError(NotFoundError):
    """The index has been dropped since the reader was opened."""


class ExistsError(VarveError):
    """The index exists already."""


class CorruptError(VarveError):
    """A file of the index is missing or damaged."""


class TooNewError(VarveError):
    """The index was written by a later release."""


class StorageError(VarveError):
    """The system refused an operation."""


class NoSpaceError(StorageError):
    """The disk or the quota is full."""


class NoMemoryError(VarveError):
    """An allocation failed, here or in the daemon."""


class DeniedError(VarveError):
    """No permission."""


class BusyError(VarveError):
    """Another daemon held the index for longer than `lock_timeout_ms`."""


class TimedOutError(VarveError, TimeoutError):
    """The time allowed has passed."""


class ForkedError(VarveError):
    """The snapshot or transaction belongs to the parent of this process."""


class CancelledError(VarveError):
    """The job was cancelled, the daemon is stopping, or the index is being dropped or repaired."""


class UnavailableError(VarveError):
    """No daemon answers, or it went away. Nothing was committed."""


class UnknownOutcomeError(VarveError):
    """The change either happened wholly or not at all."""

    outcome_unknown = True


# In the order of varve_status, from 1, with the names that io.varve gives them.
_KINDS: dict[str, type[VarveError]] = {
    "Invalid": InvalidError,
    "BadQuery": BadQueryError,
    "Rejected": RejectedError,
    "Limit": LimitError,
    "NotFound": NotFoundError,
    "Exists": ExistsError,
    "Corrupt": CorruptError,
    "TooNew": TooNewError,
    "Io": StorageError,
    "NoSpace": NoSpaceError,
    "NoMemory": NoMemoryError,
    "Denied": DeniedError,
    "Busy": BusyError,
    "Timeout": TimedOutError,
    "Cancelled": CancelledError,
    "Unavailable": UnavailableError,
    "UnknownOutcome": UnknownOutcomeError,
    "Dropped": DroppedError,
    "Forked": ForkedError,
}
_BY_STATUS = dict(enumerate(_KINDS.values(), 1))


def error_of_status(status: int, message: str) -> VarveError:
    return _BY_STATUS.get(status, VarveError)(message)


def error_of_name(name: str, message: str) -> VarveError:
    return _KINDS.get(name.removeprefix("io.varve."), VarveError)(message)


def closed_error(what: str) -> ClosedError:
    return ClosedError(f"the {what} is closed")
