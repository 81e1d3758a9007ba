"""Makes the fixture of the format that this build writes, in place of any that there is.

Once a release has written that format, its fixture must never be made again."""

import copy

import census
import fixtures
import samples
from model import Model

import layout
from specimen import read_files
from support import Case, upserts, wait_until

TRAINED = ["ivf_tq", "scann", "passages", "bits_ivf", "bits_scann"]
MASK_OVERLAYS = 8


class History:
    """Makes each change in the index and in the model."""

    def __init__(self, case):
        self.case = case
        self.model = Model(copy.deepcopy(samples.SCHEMA))
        self.start()
        self.call("Create", schema=samples.SCHEMA)

    def start(self):
        self.daemon = self.case.start_daemon()
        self.client = self.case.connect()

    def call(self, method, **parameters):
        return self.client.call(method, index="books", **parameters)

    def commit(self, operations):
        self.client.apply(operations)
        self.model.apply(operations)

    def upsert(self, numbers, revision=1, **values):
        self.commit(upserts(samples.document(number, revision) | values for number in numbers))

    def update(self, numbers, **values):
        self.commit([{"update": {"id": f"k{number}", **values}} for number in numbers])

    def checkpoint(self, name, value):
        self.call("Apply", operations=[], checkpoint={"name": name, "value": value})
        self.model.checkpoints[name] = value

    def add_fields(self, fields):
        self.call("AddFields", schema={"fields": fields})
        self.model.fields.update(fields)

    def mask_overlays(self):
        return self.case.status()["segments"][0]["mask_overlays"]

    def journals(self):
        return set(self.case.index.glob("*.journal"))


def fold_a_mask(history):
    """Only background work makes a whole mask, once there are enough overlays."""
    for number in range(20, 20 + MASK_OVERLAYS):
        history.commit([{"delete": f"k{number}"}])
    wait_until(lambda: history.mask_overlays() < MASK_OVERLAYS, "there is a whole mask")


def make_large_segment(history):
    """The merge keeps two rows of some keys, and the training replaces the segment's codes."""
    history.upsert(range(130))
    history.upsert(range(120, 180), revision=2)
    history.call("Merge")
    history.call("Reorder")
    fold_a_mask(history)
    # From here on, background work would fold and merge what the fixture is there to hold.
    history.call("Pause")
    for field in TRAINED:
        history.call("Train", field=field)


def add_layers(history, first):
    history.update(range(first, first + 6), price=7, tags=["new"], shelf="moved", share=0.25)
    history.update(range(first + 4, first + 8), price=-(2**63), day="2024-02-29T13:05:00Z", cost=99)
    history.update([first + 8], flag=None, tags=None, blob="AAAA")
    history.commit([{"delete": f"k{first + 9}"}, {"soft_delete": f"k{first + 10}"}])
    history.commit([{"soft_delete": f"k{first + 11}"}, {"soft_delete": f"k{first + 12}"}])
    history.commit([{"undelete": f"k{first + 11}"}])


def begin_another_journal(history):
    journals = history.journals()
    while history.journals() <= journals:
        history.checkpoint("feed", history.model.checkpoints.get("feed", 0) + 1)


def live_through(history):
    make_large_segment(history)
    history.upsert(range(180, 195))
    add_layers(history, 100)
    history.case.stop(history.daemon)
    history.start()
    begin_another_journal(history)
    history.add_fields(samples.ADDED_FIELDS)
    history.upsert([*range(195, 200), 50], revision=3, rating=4.5)
    history.update([60, 61], rating=1.5)
    history.checkpoint("großer Wert", 2**63 - 1)
    add_layers(history, 180)
    history.daemon.kill()


def make(case):
    history = History(case)
    live_through(history)
    kept = (".journal", ".artifact")
    files = {name: data for name, data in read_files(case).items() if name.endswith(kept)}
    case.assertEqual(census.missing(files), set(), "the fixture would lack these")
    version = census.version_of(files, layout.journals(files)[-1])
    fixtures.pack(files, version)
    history.model.save(fixtures.model_of(version))
    print(f"made {fixtures.archive_of(version).name} and {fixtures.model_of(version).name}")


def main():
    case = Case()
    case.setUp()
    try:
        make(case)
    finally:
        case.doCleanups()


if __name__ == "__main__":
    main()
