"""Which streams of changes are run, and how long each is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.columns import arms
from harness.columns.arms import Arm
from harness.columns.script import script_of
from harness.columns.table import COLUMNS, NUMBER, Column, Table
from harness.columns.trial import Trial

CHANGES_A_COMMIT = 5000
# The lengths of streams, as shares of the table's rows.
WHOLE_SHARE = 0.2
EARLY_SHARE = 0.06
UPSERT_SHARE = 0.02
PACED_DENSE_SHARE = 0.005


@dataclass(frozen=True)
class Case:
    arm: Arm
    column: Column
    # A commit follows every CHANGES_A_COMMIT changes; otherwise the stream is one transaction.
    is_paced: bool
    readers: int

    @property
    def subject(self) -> str:
        if self.arm.operation is arms.Operation.UPDATE:
            return self.column.title
        return "both columns" if self.arm is arms.UPSERT else "delete"

    @property
    def cadence(self) -> str:
        return f"{CHANGES_A_COMMIT:,} a commit" if self.is_paced else "flat out"

    @property
    def share(self) -> float:
        """The slow arms stop early."""
        if self.arm is arms.UPSERT:
            return UPSERT_SHARE
        if self.is_paced and self.arm is arms.DENSE:
            return PACED_DENSE_SHARE
        if self.is_paced and self.arm is arms.DENSE_SOFT_DELETE:
            return EARLY_SHARE
        if self.readers and (self.is_paced or self.arm.operation is not arms.Operation.UPDATE):
            return EARLY_SHARE
        return WHOLE_SHARE

    def trial(self, table: Table) -> Trial:
        count = whole_commits(table, self.share)
        early = whole_commits(table, EARLY_SHARE)
        return Trial(
            script_of(table, self.arm.operation, self.column, count),
            self.arm.max_overlays,
            count_a_commit=CHANGES_A_COMMIT if self.is_paced else count,
            readers=self.readers,
            pauses=[early] if self.is_paced and self.arm is arms.OVERLAY and early < count else [],
        )


def whole_commits(table: Table, share: float) -> int:
    return max(round(table.rows * share / CHANGES_A_COMMIT), 1) * CHANGES_A_COMMIT


def cases(arm_names: Sequence[str], readers: int) -> Iterator[Case]:
    updates = [(arm, column) for column in COLUMNS for arm in (arms.DENSE, arms.OVERLAY)]
    deletes = [(arm, NUMBER) for arm in (arms.DELETE, arms.DENSE_SOFT_DELETE, arms.SOFT_DELETE)]
    for is_paced in (False, True):
        for arm, column in [(arms.UPSERT, NUMBER), *updates, *deletes]:
            if arm.name in arm_names:
                yield Case(arm, column, is_paced, readers)
