"""verify --repair, and the methods Verify and Repair. maintenance/repair.c tries every artifact."""

import os

from support import Case, from_lines, main, prose, wait_until


def flip(path, offset):
    with path.open("r+b", buffering=0) as file:
        (byte,) = os.pread(file.fileno(), 1, offset)
        os.pwrite(file.fileno(), bytes([byte ^ 4]), offset)


class Repairing(Case):
    """The second of two large segments has replaced half of the first, and has one dead row."""

    def setUp(self):
        super().setUp()
        self.create(prose(range(1000)))
        before = self.artifacts()
        self.varve("pause")
        self.upsert(prose(range(500, 1500), seed=1))
        self.delete(["k0", "k500"])
        self.survivors = prose(range(1000))[1:500]
        self.lost_keys = [f"k{n}" for n in range(501, 1500)]
        (name,) = self.artifacts() - before
        self.segment = self.index / name
        self.segment_id = self.status()["segments"][1]["id"]

    def damage(self):
        flip(self.segment, self.segment.stat().st_size // 2)

    def data_files(self):
        return {path.name: path.read_bytes() for path in self.index.glob("*.*")}

    def repair(self):
        """Checks all that follows from the loss of that segment, and returns its entry."""
        damaged = self.data_files().get(self.segment.name)
        result = self.json("verify", "--repair")
        report = result.pop("repair")
        self.assertEqual(result, {"ok": True, "problems": []})
        (loss,) = report["lost"]
        self.assertEqual((loss["segment"], loss["documents"]), (self.segment_id, 999))
        self.assertIn(self.segment.name, loss["error"])
        self.assertIn(loss["error"], report["problems"])
        self.assertEqual(report["generation"], self.status()["generation"])
        self.assert_holds(self.survivors)
        wait_until(lambda: not self.segment.exists(), "its first name is retired")
        files = self.data_files()
        self.assertEqual(files.get(f"{self.segment.name}.damaged"), damaged)
        aside = {name for name in files if name.endswith(".damaged")}
        self.assertEqual(aside - {loss.get("keys_file")}, set(report["set_aside"]))
        self.upsert([{"id": "new"}])
        self.assert_sound()
        return loss


class Harms(Repairing):
    def open_in_a_daemon(self):
        self.start_daemon()
        self.varve("pause")

    def test_a_flipped_bit_with_no_ring(self):
        (self.index / "ring").unlink()
        self.damage()
        keys = self.index / self.repair()["keys_file"]
        self.assertEqual(from_lines(keys.read_text()), self.lost_keys)

    def test_a_file_cut_short_under_a_daemon_that_has_mapped_it(self):
        self.open_in_a_daemon()
        os.truncate(self.segment, 5000)
        self.assertNotIn("keys_file", self.repair())

    def test_a_missing_file(self):
        self.segment.unlink()
        self.assertNotIn("keys_file", self.repair())

    def test_a_damaged_schema_is_refused(self):
        self.open_in_a_daemon()
        (journal,) = self.index.glob("*.journal")
        flip(journal, journal.read_bytes().index(b"title"))
        before = self.data_files()
        self.fails("verify", "--repair", saying="cannot be repaired")
        self.assertEqual(self.data_files(), before)


class Around(Repairing):
    def test_a_sound_index_is_left_alone(self):
        before, generation = self.data_files(), self.status()["generation"]
        self.assertEqual(self.varve("verify", "--repair").stdout, f"{self.index}: ok\n")
        self.start_daemon()
        self.assertEqual(
            self.connect().call("Repair", index="books")["repair"],
            {"generation": generation, "problems": [], "lost": [], "set_aside": []},
        )
        self.assertEqual(self.data_files(), before)

    def test_it_tells_a_person_what_was_lost(self):
        self.damage()
        self.fails("verify", saying="--repair")
        self.assertRegex(
            self.varve("verify", "--repair").stdout,
            rf"^lost 999 documents with segment {self.segment_id}; the keys are in \S+\.damaged\n"
            r"set 2 files aside, as \S+/books/\*\.damaged\n\S+/books: ok\n$",
        )

    def test_the_methods_while_a_reader_follows(self):
        daemon = self.start_daemon()
        client, reader = self.connect(), self.start_searcher()
        self.assertEqual(reader.ask(count=True)["total"], 1498)
        self.damage()
        verdict = client.call("Verify", index="books")
        self.assertIs(verdict["ok"], False)
        report = client.call("Repair", index="books")["repair"]
        self.assertEqual(report["problems"], verdict["problems"])
        self.assertEqual(client.call("Verify", index="books"), {"ok": True, "problems": []})
        self.assertEqual(reader.ask(count=True)["total"], 499)
        self.assertIn("segments set aside: 1; documents lost: 999", daemon.messages())
        with self.refused("io.varve.NotFound"):
            client.call("Repair", index="absent")

    def test_it_waits_for_an_open_transaction(self):
        self.start_daemon()
        writer, repairer = self.connect(), self.connect()
        writer.call("Begin", index="books")
        writer.call("Stage", operations=[{"delete": "k1"}])
        self.damage()
        repairer.send("Repair", {"index": "books"})
        self.assertIs(writer.call("Commit")["result"]["committed"], True)
        self.assertEqual(len(repairer.receive()["parameters"]["repair"]["lost"]), 1)
        self.assert_holds(self.survivors[1:])

    def test_purge_waits_for_a_person_to_remove_what_was_set_aside(self):
        self.damage()
        self.repair()
        self.fails("purge", saying="remove *.damaged")
        for path in self.index.glob("*.damaged"):
            path.unlink()
        self.assertEqual(self.json("purge")["deleted_rows"], 0)
        self.assert_holds([*self.survivors, {"id": "new"}])

    def test_a_backup_leaves_it_behind_and_drop_removes_it(self):
        self.damage()
        self.repair()
        self.varve("backup", "copy")
        self.assertEqual(list(self.scratch.glob("copy/*.damaged")), [])
        self.varve("drop")
        self.assertEqual(os.listdir(self.root), [])


if __name__ == "__main__":
    main()
