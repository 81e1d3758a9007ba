"""Damages each kind of file and artifact in turn, and then reads, writes and rewrites the index.

Whatever is done to the damaged index would change no document of a sound one. So afterwards it
must hold just what it did, either at once or when the damage is undone.

VARVE_TARGET narrows it to the targets whose names contain that text, such as "segment in a file".
"""

import contextlib
import fcntl
import os
import shutil
import struct
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import every_field
import harms
import layout
import specimen
from every_field import Json
from harms import Harm
from layout import Files
from rounds import IS_SANITIZED, InRounds
from support import (
    DEADLINE_SECONDS,
    SCHEMA,
    VARVE,
    Connection,
    VarlinkError,
    by_key,
    from_lines,
    main,
    prose,
    refuse_sanitizer_reports,
    to_lines,
    upserts,
)

SEARCHES = every_field.EXACT_SEARCHES + every_field.RANKED_SEARCHES
SITUATIONS = ["trusted ring", "copied ring", "running daemon", "no ring"]
# A pin may be in the way of the one, and the other leaves out the vectors of a damaged segment.
OTHER_REFUSALS = [("Purge", "io.varve.Timeout"), ("Train", "io.varve.Invalid")]
LOCKED_PINS_BYTES = 16 * 512
SLICE_ROUNDS = 6 if IS_SANITIZED else 14
# Coprime with the number of targets, so that a short slice spreads and a longer one has them all.
TARGET_STRIDE = 101

Call = tuple[str, Json]


def idle_changes(documents: list[Json]) -> list[list[Json]]:
    """Transactions that read what is stored, and should leave every document as it was."""
    return [
        [{"update": {"id": each["id"], "price": {"$inc": 0}}} for each in documents],
        [{"update": {"id": each["id"], "body": each["body"]}} for each in documents],
        [{"update": {name: documents[0][name] for name in ["id", "share", "blob"]}}],
        upserts(documents[::3]),
        [{verb: each["id"]} for each in documents[::5] for verb in ["soft_delete", "undelete"]],
        [{"delete_where": "price:<0 OR price:>2000 OR count:>6 OR NOT tags:* OR NOT body:every"}],
    ]


@contextlib.contextmanager
def pins_locked(index: Path) -> Iterator[None]:
    """The daemon heeds a slot only while someone holds it."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(FileNotFoundError):
            pins = stack.enter_context((index / "pins").open("r+b"))
            lock = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, 0, LOCKED_PINS_BYTES, 0)
            fcntl.fcntl(pins, fcntl.F_OFD_SETLK, lock)
        yield


class AnyDamage(InRounds):
    def setUp(self) -> None:
        super().setUp()
        self.killed, self.stopped = specimen.build(self)
        # A ring is trusted only under the inode that it was stamped with.
        self.trusted_ring = self.scratch / "ring"
        os.link(self.index / "ring", self.trusted_ring)
        self.export = self.varve("export").stdout
        self.documents = from_lines(self.export)
        self.gists = self.exact_answers()
        self.changes = idle_changes(self.documents)

    def exact_answers(self) -> list[Json]:
        return [every_field.gist(reply) for reply in self.answers(every_field.EXACT_SEARCHES)]

    def lay_out(self, files: Files, situation: str) -> None:
        shutil.rmtree(self.index)
        self.index.mkdir()
        if situation in ("trusted ring", "running daemon"):
            os.link(self.trusted_ring, self.index / "ring")
        for name, data in files.items():
            if name != "ring" or situation != "no ring":
                harms.write_at(self.index / name, 0, data)

    def attempt(self, verb: str, *arguments: str, stdin: str = "") -> str:
        """It may fail, but not crash."""
        words = [VARVE, verb, self.index, "--json", *arguments]
        done = subprocess.run(
            words, input=stdin.encode(), capture_output=True, timeout=DEADLINE_SECONDS
        )
        messages = done.stderr.decode()
        refuse_sanitizer_reports(messages)
        self.assertIn(done.returncode, (0, 1), f"{verb}: {messages}")
        return done.stdout.decode(errors="replace")

    def problems(self) -> str:
        output = self.attempt("verify")
        (report,) = from_lines(output)
        return " ".join(report["problems"]) if "problems" in report else report["error"]

    def assert_whole(self) -> None:
        export = self.varve("export").stdout
        if set(export.splitlines()) != set(self.export.splitlines()):
            self.assertEqual(by_key(from_lines(export)), by_key(self.documents))
        self.assertEqual(self.exact_answers(), self.gists)

    def choose_calls(self) -> list[Call]:
        work: list[Call] = [
            *(("Apply", {"operations": operations}) for operations in self.changes),
            ("Apply", {"operations": upserts(self.documents[::4]), "keep": ["price", "share"]}),
            ("Train", {"field": self.random.choice(every_field.TRAINED)}),
            ("Merge", {}),
            ("Compact", {}),
            ("Reorder", {}),
            ("Purge", {"timeout_ms": 0}),
            ("Resume", {}),
        ]
        reads: list[Call] = [("Search", {"request": request}) for request in SEARCHES]
        first = self.random.sample([*reads, ("Status", {}), ("Verify", {})], 4)
        chosen = first + self.random.sample(work, 3)
        self.random.shuffle(chosen)
        return [*chosen, ("Merge", {"compact": True})]

    def exercise(self, client: Connection) -> None:
        for method, parameters in self.choose_calls():
            self.story.append(f"{method} {str(parameters)[:70]}")
            try:
                client.call(method, index="books", **parameters)
            except VarlinkError as error:
                self.story[-1] += f": {error.name}"
                if (method, error.name) not in OTHER_REFUSALS and error.name != "io.varve.Corrupt":
                    self.assertIn("damaged", error.parameters["message"])

    def choose_harm(self, files: Files, target: str) -> Harm:
        extent = self.random.choice(specimen.targets(files)[target])
        ways = [harms.remove]
        if extent.size > 0:
            ways += [harms.flip] * 4 + [harms.truncate]
        if extent.file in specimen.SHARED_FILES:
            ways += [harms.scribble] * 4 + [harms.truncate]
        return self.random.choice(ways)(self.random, extent, files[extent.file])

    def looks_like_a_torn_tail(self, files: Files, harm: Harm) -> bool:
        """Whether the newest journal is left with good records, and none after a bad one."""
        first, *_, last = layout.records(files, layout.journals(files)[-1])
        is_cut = harm.name == "truncate" and harm.start >= first.end
        return harm.touches(last) and (is_cut or harm.start >= last.start)

    def must_be_named(self, files: Files, harm: Harm, situation: str) -> bool:
        """Anything else is a byte that nothing needs, or a file that the daemon makes anew."""
        needed = list(layout.live_artifacts(files))
        for journal in layout.journals(files):
            end = max((each.end for each in needed if each.file == journal), default=0)
            needed += [record for record in layout.records(files, journal) if record.start < end]
        if files is self.stopped and situation in ("trusted ring", "running daemon"):
            needed += layout.records(files, layout.journals(files)[-1])
        return any(harm.touches(extent) for extent in needed)

    def trial(self, target: str) -> str:
        """Gives the outcome, for the tally."""
        situation = self.random.choice(SITUATIONS[:-1] if "ring" in target else SITUATIONS)
        is_sealed = situation == "running daemon" or self.random.random() < 0.5
        files = self.stopped if is_sealed else self.killed
        harm = self.choose_harm(files, target)
        self.story = [target, situation, "sealed" if is_sealed else "not sealed", str(harm)]
        self.lay_out(files, situation)
        may_lose = situation == "no ring" and self.looks_like_a_torn_tail(files, harm)

        with contextlib.ExitStack() as stack:
            if situation == "running daemon":
                client = stack.enter_context(self.served())
                client.apply([])
                client.call("Search", index="books")
            harm.inflict(self.index)
            if target == "pins":
                stack.enter_context(pins_locked(self.index))
            problems = self.problems()
            if not may_lose and (problems or self.must_be_named(files, harm, situation)):
                self.assertIn(harm.file, problems)
            if problems or may_lose:
                self.attempt("search", "--requests", "-", stdin=to_lines(SEARCHES))
                self.attempt("export")
            else:
                self.assert_whole()
            if situation != "running daemon":
                client = stack.enter_context(self.served())
            self.exercise(client)
        if may_lose:
            return "like a torn tail"
        # To remove the ring is to accept the loss of what only a handover still tells of.
        if (situation, harm.name, harm.file) == ("no ring", "remove", layout.journals(files)[-1]):
            return "named, and accepted"
        return self.check_aftermath(files, harm) if problems else self.check_harmless()

    @contextlib.contextmanager
    def served(self) -> Iterator[Connection]:
        daemon = self.start_daemon()
        try:
            with contextlib.closing(Connection(self.root)) as client:
                yield client
        finally:
            self.stop(daemon)

    def check_harmless(self) -> str:
        self.assert_sound()
        self.assert_whole()
        return "harmless"

    def was_moved(self, files: Files, harm: Harm, problems: str) -> bool:
        """Whether a damaged artifact now lies unchanged in a new journal, which is named."""
        before = files[harm.file]
        damaged = before[: harm.start] + (harm.data or b"") + before[harm.end :]
        return any(
            harm.name == "flip" and damaged[artifact.start : artifact.end] in path.read_bytes()
            for path in self.index.glob("*.journal")
            if path.name in problems and path.name not in files
            for artifact in layout.live_artifacts(files)
            if harm.touches(artifact)
        )

    def check_aftermath(self, files: Files, harm: Harm) -> str:
        """The damage may have gone with something that was replaced unread."""
        remains = self.problems()
        if remains and self.was_moved(files, harm, remains):
            return "named, and moved with its own checksum"
        if remains:
            self.story.append(f"undone, after: {remains}")
            harm.undo(self.index, files[harm.file])
            self.assert_sound()
        self.assert_whole()
        return "named, and undone" if remains else "named, and then replaced"

    def test_every_kind(self) -> None:
        targets = sorted(specimen.targets(self.stopped))
        for kind in layout.KINDS.values():
            home = "a file" if kind in specimen.IN_OWN_FILES else "a journal"
            self.assertIn(f"{kind} in {home}", targets)
        for representation in layout.REPRESENTATIONS:
            self.assertIn(f"a section of {representation}", targets)
        targets = [target for target in targets if os.environ.get("VARVE_TARGET", "") in target]
        outcomes: Counter[str] = Counter()

        def one_round() -> None:
            try:
                outcomes[self.trial(targets[self.seed * TARGET_STRIDE % len(targets)])] += 1
            except Exception as error:
                error.add_note("\n".join(self.story))
                raise

        self.play(one_round, SLICE_ROUNDS, share=0.9)
        print(f"\n{outcomes.total()} trials: {dict(outcomes)}", file=sys.stderr)


class SharedFiles(InRounds):
    def damage_a_shared_file(self) -> None:
        name = self.random.choice(specimen.SHARED_FILES)
        harm = self.random.choice([harms.flip, harms.truncate, harms.scribble])
        original = self.originals[name]
        extent = layout.Extent(name, 0, min(len(original), LOCKED_PINS_BYTES))
        harm(self.random, extent, original[: extent.end]).inflict(self.index)

    def damage_during_calls(self) -> None:
        self.addCleanup(shutil.rmtree, self.root)
        daemon = self.start_daemon()
        writer, other = self.connect(), self.connect()
        writer.call("Create", index="books", schema=SCHEMA)
        self.originals = specimen.read_files(self)
        documents = prose(range(30))
        with pins_locked(self.index):
            for document in documents:
                writer.send("Apply", {"index": "books", "operations": upserts([document])})
                method = self.random.choice(["Search", "Status", "Watch", "Merge", "Verify"])
                other.send(method, {"index": "books"})
                time.sleep(self.random.uniform(0, 0.001))
                self.damage_a_shared_file()
                with contextlib.suppress(VarlinkError):
                    other.receive()
                try:
                    writer.receive()
                except VarlinkError:
                    writer.apply(upserts([document]))
        writer.apply([])
        self.stop(daemon)
        self.assert_sound()
        self.assert_holds(documents)

    def test_damage_in_the_middle_of_calls(self) -> None:
        self.play(self.damage_during_calls, count=2, share=0.1)


if __name__ == "__main__":
    main()
