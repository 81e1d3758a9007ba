"""The calls that stage operations, which a writer and a transaction have in common."""

import abc
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from varve import errors
from varve._session import Operation
from varve._values import Filter, Key
from varve.outcomes import DocumentMutationResult


def items_of(batch: Iterable[object]) -> Iterator[object]:
    """Iterating over one key or one document would stage its characters or its names."""
    if isinstance(batch, str | bytes | bytearray | Mapping):
        raise errors.InvalidError(f"expected a batch, such as a list, not a {type(batch).__name__}")
    return iter(batch)


class Mutations(abc.ABC):
    """Each stages operations, which show only after a commit. A call for one item raises
    RejectedError if that is refused; a call for a batch lists what was refused."""

    @abc.abstractmethod
    def _stage(self, operations: Iterable[Operation]) -> DocumentMutationResult: ...

    def _batch(self, name: str, batch: Iterable[object]) -> DocumentMutationResult:
        return self._stage((name, item) for item in items_of(batch))

    def _one(self, name: str, item: object) -> None:
        if refused := self._stage([(name, item)]).errors:
            raise errors.RejectedError(refused[0].error, refused)

    def upsert_document(self, document: object) -> None:
        """Inserts a document, or wholly replaces the one with its key."""
        self._one("upsert", document)

    def upsert_documents(self, documents: Iterable[object]) -> DocumentMutationResult:
        return self._batch("upsert", documents)

    def add_document(self, document: object) -> None:
        """Inserts a document; a key that is live is rejected."""
        self._one("add", document)

    def add_documents(self, documents: Iterable[object]) -> DocumentMutationResult:
        return self._batch("add", documents)

    def update_document(self, changes: Mapping[str, Any]) -> None:
        """Changes the members beside the key: a value sets, None unsets, and {"$inc": n} adds."""
        self._one("update", changes)

    def update_documents(self, changes: Iterable[Mapping[str, Any]]) -> DocumentMutationResult:
        return self._batch("update", changes)

    def delete_document(self, key: Key, *, soft: bool = False) -> None:
        """A missing key is accepted. A soft delete can be undone."""
        self._one("soft_delete" if soft else "delete", key)

    def delete_documents(
        self, keys: Iterable[Key], *, soft: bool = False
    ) -> DocumentMutationResult:
        return self._batch("soft_delete" if soft else "delete", keys)

    def undelete_document(self, key: Key) -> None:
        self._one("undelete", key)

    def undelete_documents(self, keys: Iterable[Key]) -> DocumentMutationResult:
        return self._batch("undelete", keys)

    def delete_where(self, filter: Filter, *, soft: bool = False) -> None:
        """Deletes whatever matches. It must come before the transaction's other changes."""
        self._one("soft_delete_where" if soft else "delete_where", filter)
