"""One transaction on a link. Once any part of it has failed it can only end, so that it is never
committed with a part missing."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from varve import _native, errors
from varve._link import Link, Reply, Stakes
from varve.outcomes import CommitResult, DocumentMutationResult, Rejection

# About what a socket's buffer holds, so that neither side waits for the other to copy.
_BATCH_BYTES = 128 << 10

# An operation's name and its value.
Operation = tuple[str, object]

# What each operation's value is called, and the code for one that cannot be sent.
OPERANDS = {
    "upsert": ("document", "malformed"),
    "add": ("document", "malformed"),
    "update": ("document", "malformed"),
    "delete": ("key", "invalid_key"),
    "soft_delete": ("key", "invalid_key"),
    "undelete": ("key", "invalid_key"),
    "delete_where": ("filter", "bad_filter"),
    "soft_delete_where": ("filter", "bad_filter"),
}


def _with_operations(parameters: bytes, operations: Iterable[bytes]) -> bytes:
    comma = b"," * (parameters != b"{}")
    return b'%b%b"operations":[%b]}' % (parameters[:-1], comma, b",".join(operations))


def _batches(operations: Iterable[bytes]) -> Iterator[list[bytes]]:
    """A large operation travels alone, so that it meets the limits of a message only if it passes
    those of a document."""
    batch: list[bytes] = []
    size = 0
    for operation in operations:
        if batch and size + len(operation) > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(operation)
        size += len(operation)
    if batch:
        yield batch


class Session:
    def __init__(self, link: Link, options: Mapping[str, Any]) -> None:
        self._link = link
        self._options = _native.encode({"index": link.name, **options}, "transaction")
        self._is_begun = False
        self._failure: errors.VarveError | None = None
        self._rejections: list[Rejection] = []
        # Why some operations could not be sent, by position.
        self._unsent: dict[int, Rejection] = {}
        self._count = 0

    @property
    def pending_count(self) -> int:
        return 0 if self._failure else self._count - len(self._rejections)

    def _encode(self, operation: Operation) -> bytes:
        """One that cannot be sent becomes null, which the daemon rejects in its turn: so positions
        agree, and it is always the daemon that refuses a commit or a prune."""
        name, value = operation
        what, code = OPERANDS[name]
        position = self._count
        self._count += 1
        try:
            return b'{"%b":%b}' % (name.encode(), _native.encode(value, what))
        except errors.InvalidError as error:
            self._unsent[position] = Rejection(position, code, str(error))
        except errors.LimitError as error:
            self._unsent[position] = Rejection(position, "too_large", str(error))
        return b"null"

    def _gather(self, reply: Reply) -> None:
        for each in reply["errors"]:
            listed = Rejection(each["index"], each["code"], each["error"])
            self._rejections.append(self._unsent.pop(listed.index, listed))

    def lose(self, failure: errors.VarveError) -> None:
        self._failure = self._failure or failure

    @contextlib.contextmanager
    def _step(self) -> Iterator[None]:
        if self._failure:
            raise type(self._failure)(
                f"the transaction has failed, and must be aborted: {self._failure}"
            )
        try:
            yield
        except BaseException as error:
            # Hanging up ends a transaction in whatever state it is, with no reply left to read.
            if self._is_begun:
                self._link.disconnect()
            if isinstance(error, errors.VarveError):
                self.lose(error)
            self.lose(errors.CancelledError(f"{type(error).__name__} cut a call short"))
            raise

    def begin(self) -> None:
        with self._step():
            if not self._is_begun:
                self._link.call("Begin", self._options, Stakes.CHANGES_NOTHING)
                self._is_begun = True

    def stage(self, operations: Iterable[Operation]) -> DocumentMutationResult:
        """The next batch is encoded while the daemon stages the last."""
        self.begin()
        first, listed = self._count, len(self._rejections)
        with self._step():
            awaits_reply = False
            for batch in _batches(map(self._encode, operations)):
                if awaits_reply:
                    self._gather(self._link.receive(Stakes.CHANGES_NOTHING))
                self._link.send("Stage", _with_operations(b"{}", batch))
                awaits_reply = True
            if awaits_reply:
                self._gather(self._link.receive(Stakes.CHANGES_NOTHING))
        refused = [Rejection(e.index - first, e.code, e.error) for e in self._rejections[listed:]]
        return DocumentMutationResult(self._count - first - len(refused), refused)

    def _refusal(self) -> errors.RejectedError:
        first = self._rejections[0]
        return errors.RejectedError(
            f"{self._link.path}: nothing was committed: {len(self._rejections)} rejected, first"
            f" operation {first.index}: {first.error}",
            self._rejections,
        )

    def _outcome(self, result: Reply) -> CommitResult:
        if not result["committed"]:
            raise self._refusal()
        return CommitResult(
            generation=result["generation"],
            accepted_count=result["accepted"],
            unchanged_count=result["unchanged"],
            matched_count=result["matched"],
            pruned_count=result["pruned"],
            skipped=result["skipped"],
            errors=self._rejections,
        )

    def prepare(self) -> None:
        self.begin()
        with self._step():
            if not self._link.exchange("Prepare", b"{}", Stakes.CHANGES_NOTHING)["prepared"]:
                raise self._refusal()

    def commit(self) -> CommitResult:
        self.begin()
        with self._step():
            reply = self._link.exchange("Commit", b"{}", Stakes.MAY_COMMIT)
        return self._outcome(reply["result"])

    def apply(self, operations: Iterable[Operation]) -> CommitResult:
        """The whole transaction as one call, which may share its sync with other writers'."""
        parameters = _with_operations(self._options, map(self._encode, operations))
        result = self._link.call("Apply", parameters, Stakes.MAY_COMMIT)["result"]
        self._gather(result)
        return self._outcome(result)

    def abort(self) -> None:
        if self._is_begun and not self._failure:
            # Any failure here hangs up, which aborts too.
            with contextlib.suppress(errors.VarveError), self._step():
                self._link.exchange("Abort", b"{}", Stakes.CHANGES_NOTHING)
