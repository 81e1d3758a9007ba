"""An index that has every kind of file, of artifact and of section."""

import random

import every_field
import layout
from layout import Extent, Files
from support import Case, Connection, upserts, wait_until

DOCUMENTS = 340
DEAD = 40
NOTE_BYTES = 90_000
SHARED_FILES = ["ring", "pins"]
IDLE_FILES = ["reserve", "lock", "paused"]
IN_OWN_FILES = ["segment", "folded column", "column overlay", "model", "codes"]


def read_files(case: Case) -> Files:
    return {path.name: path.read_bytes() for path in case.index.iterdir()}


def update(client: Connection, numbers: range, **values: object) -> None:
    client.apply([{"update": {"id": f"k{number}", **values}} for number in numbers])


def add_layers(client: Connection, first: int) -> None:
    """Small ones, which go into the journal."""
    client.apply(upserts(every_field.documents(range(1000 + first, 1003 + first))))
    update(client, range(first, first + 5), price=7, tags=["new"], share=0.25)
    client.apply([{"delete": f"k{first + 5}"}, {"soft_delete": f"k{first + 6}"}])


def build(case: Case) -> tuple[Files, Files]:
    """Gives its files as a kill leaves them, and as a clean stop does. It is paused."""
    daemon = case.start_daemon()
    client = case.connect()
    client.call("Create", index="books", schema=every_field.SCHEMA)
    client.apply(upserts(every_field.documents(range(DOCUMENTS))))
    client.call("Reorder", index="books")
    for first in range(8):
        client.apply([{"delete": f"k{number}"} for number in range(first, DEAD, 8)])
    wait_until(lambda: case.status()["segments"][0]["mask_overlays"] < 8, "there is a whole mask")
    client.call("Pause", index="books")
    for field in every_field.TRAINED:
        client.call("Train", index="books", field=field)
    update(client, range(50, 51), blob="AAAA")
    update(client, range(60, 63), note=every_field.noise(random.Random(1), NOTE_BYTES))
    add_layers(client, 100)
    older = max(case.index.glob("*.journal"))
    while max(case.index.glob("*.journal")) == older:
        update(client, range(70, 71), share=0.75)
    add_layers(client, 200)
    killed = read_files(case)
    case.stop(daemon)
    return killed, read_files(case)


def targets(files: Files) -> dict[str, list[Extent]]:
    """The places that can be damaged, by what they hold."""
    found: dict[str, list[Extent]] = {}
    for artifact in layout.live_artifacts(files):
        home = "a journal" if artifact.start else "a file"
        found.setdefault(f"{layout.kind_of(files, artifact)} in {home}", []).append(artifact)
    # Most sections are so small that a place in the whole segment would seldom be in one.
    for artifact in found["segment in a file"] + found["folded column in a file"]:
        for representation, section in layout.sections(files, artifact):
            found.setdefault(f"a section of {representation}", []).append(section)
    *_, older, newest = layout.journals(files)
    for age, journal in [("an older", older), ("the newest", newest)]:
        records = list(layout.records(files, journal))
        end = records[-1].end
        found[f"records of {age} journal"] = records
        found[f"headers in {age} journal"] = [
            record._replace(size=layout.RECORD_HEADER_BYTES) for record in records
        ]
        found[f"the last record of {age} journal"] = records[-1:]
        if end < len(files[journal]):
            found[f"the tail of {age} journal"] = [Extent(journal, end, len(files[journal]) - end)]
    for name in SHARED_FILES + IDLE_FILES:
        found[name] = [Extent(name, 0, len(files[name]))]
    found["the header of the ring"] = [Extent("ring", 0, layout.RING_HEADER_BYTES)]
    found["the head of the ring"] = [layout.head_entry(files)]
    return found
