"""The ways of changing a row that are compared."""

from dataclasses import dataclass
from enum import StrEnum

# Varve's default. Lucene's is 0.
MAX_OVERLAYS = 16


class Operation(StrEnum):
    UPSERT = "upsert"
    UPDATE = "update"
    DELETE = "delete"
    SOFT_DELETE = "soft-delete"


@dataclass(frozen=True)
class Arm:
    name: str
    title: str
    operation: Operation
    max_overlays: int = MAX_OVERLAYS
    lucene_only: bool = False


UPSERT = Arm("upsert", "whole-document upsert", Operation.UPSERT)
DENSE = Arm("dense", "dense rewrite", Operation.UPDATE, max_overlays=0)
OVERLAY = Arm("overlay", "overlay", Operation.UPDATE)
DELETE = Arm("delete", "hard", Operation.DELETE)
# Varve's soft deletes are always overlays.
DENSE_SOFT_DELETE = Arm(
    "soft-delete", "soft, dense rewrite", Operation.SOFT_DELETE, max_overlays=0, lucene_only=True
)
SOFT_DELETE = Arm("soft-delete", "soft, overlay", Operation.SOFT_DELETE)

ARM_NAMES = [arm.name for arm in (UPSERT, DENSE, OVERLAY, DELETE, SOFT_DELETE)]
