"""Writing from Python: batches, transactions and administration, through a private daemon."""

import os
from pathlib import Path

import harms
import varve
from shop import PRODUCTS, SCHEMA, Shop, keys
from support import main, prose, wait_until

BAD = {"id": "bad", "stock": "many"}


def codes(errors):
    return [(error.index, error.code) for error in errors]


class Mutations(Shop):
    def test_nothing_shows_until_the_commit(self):
        self.writer.upsert_document({"id": "d"})
        self.writer.delete_document("a")
        self.writer.delete_document("absent")
        self.assertEqual(self.live(), ["a", "b", "c"])
        result = self.writer.commit()
        self.assertEqual((result.accepted_count, self.live()), (3, ["b", "c", "d"]))
        self.writer.delete_document("b")
        self.writer.abort()
        self.assertEqual((self.writer.commit().accepted_count, self.live()), (0, ["b", "c", "d"]))

    def test_one_item_raises_a_batch_lists_and_the_commit_publishes_the_rest(self):
        with self.assertRaisesRegex(varve.RejectedError, "stock") as caught:
            self.writer.upsert_document(BAD)
        self.assertEqual(codes(caught.exception.errors), [(0, "wrong_type")])
        result = self.writer.upsert_documents([{"id": "d"}, BAD, {"title": "keyless"}, "text"])
        self.assertEqual(result.accepted_count, 1)
        self.assertEqual(
            codes(result.errors), [(1, "wrong_type"), (2, "missing_key"), (3, "malformed")]
        )
        result = self.writer.delete_documents(["a", "", 1.5])
        self.assertEqual(codes(result.errors), [(1, "invalid_key"), (2, "invalid_key")])
        self.assertEqual(self.writer.add_documents([]), varve.DocumentMutationResult(0, []))
        self.assertRaises(varve.RejectedError, self.writer.add_document, {"id": "d"})
        self.assertEqual([e.index for e in self.writer.commit().errors], [0, 2, 3, 4, 6, 7, 8])
        self.assertEqual(self.live(), ["b", "c", "d"])

    def test_a_long_stream_keeps_its_positions(self):
        def document(n):
            return {"id": n, "pad": "x" * 100, "stock": [n, "no", float("nan")][n % 3]}

        result = self.writer.upsert_documents(map(document, range(6000)))
        self.assertEqual([e.index for e in result.errors], [n for n in range(6000) if n % 3])
        self.assertTrue(all(("NaN" in e.error) == (e.index % 3 == 2) for e in result.errors))
        self.assertEqual(self.writer.commit().accepted_count, 2000)

    def test_one_item_is_not_taken_for_a_batch(self):
        self.assertRaisesRegex(varve.InvalidError, "batch", self.writer.delete_documents, "abc")
        self.assertRaisesRegex(varve.InvalidError, "batch", self.writer.upsert_documents, BAD)
        self.assertRaisesRegex(varve.InvalidError, "operation", self.writer.apply, [{"put": BAD}])
        self.writer.commit()
        self.assertEqual(self.live(), ["a", "b", "c"])

    def test_updates_soft_deletes_and_deletes_by_filter(self):
        self.writer.delete_where({"field": "stock", "gte": 10})
        self.writer.update_document({"id": "a", "stock": {"$inc": 4}, "tags": None})
        self.writer.delete_documents(["c"], soft=True)
        self.assertEqual(codes(self.writer.update_documents([{"id": "z"}]).errors)[0][0], 0)
        self.assertEqual(self.writer.commit().matched_count, 1)
        self.assertEqual(
            list(self.reader.documents()), [{"id": "a", "title": "red kettle", "stock": 7}]
        )
        self.writer.undelete_document("c")
        self.writer.commit()
        self.assertEqual(self.live(), ["a", "c"])

    def test_closing_without_a_commit_warns_and_leaves_no_daemon(self):
        children = Path(f"/proc/self/task/{os.getpid()}/children")
        self.writer.delete_document("a")
        self.assertNotEqual(children.read_text(), "")
        with self.assertWarnsRegex(RuntimeWarning, "without a commit"):
            self.writer.close()
        self.assertEqual((self.live(), children.read_text()), (["a", "b", "c"], ""))
        self.assertRaises(varve.ClosedError, self.writer.commit)


class Transactions(Shop):
    def test_a_block_commits_at_its_end_and_aborts_on_an_exception(self):
        with self.writer.transaction() as transaction:
            transaction.delete_document("a")
            self.assertRaisesRegex(varve.InvalidError, "block", self.writer.commit)
            transaction.prepare()
            self.assertEqual(self.live(), ["a", "b", "c"])
        self.assertEqual((transaction.result.accepted_count, self.live()), (1, ["b", "c"]))
        self.assertRaises(varve.ClosedError, transaction.delete_document, "b")
        with self.assertRaises(KeyError), self.writer.transaction() as transaction:
            transaction.delete_document("b")
            raise KeyError
        self.writer.commit()
        self.assertEqual(self.live(), ["b", "c"])

    def test_a_block_is_all_or_nothing_unless_it_skips_bad_operations(self):
        for bad in (BAD, {"id": "bad", "price": float("nan")}):
            with self.assertRaises(varve.RejectedError) as caught, self.writer.transaction() as t:
                t.upsert_documents([{"id": "d"}, bad])
            self.assertEqual([error.index for error in caught.exception.errors], [1])
            self.assertRaises(varve.RejectedError, self.writer.apply, [{"upsert": bad}])
            with self.writer.transaction(skip_bad=True, prune=True) as transaction:
                transaction.upsert_documents([PRODUCTS[0], bad])
            self.assertEqual(self.live(), ["a", "b", "c"])

    def test_prune_keep_and_checkpoint(self):
        def sync(key):
            options = {"prune": True, "keep": ["stock"], "checkpoint": ("feed", 2**64 - 1)}
            with self.writer.transaction(**options) as transaction:
                transaction.upsert_document({"id": key, "stock": 99})
            return transaction.result

        self.assertEqual(sync("a").pruned_count, 2)
        self.assertTrue(sync("b").skipped)
        self.assertEqual(list(self.reader.documents()), [{"id": "a", "stock": 3}])
        self.assertRaisesRegex(TypeError, "index", self.writer.apply, [], index="other")

    def test_another_thread_waits_for_a_block_and_is_no_part_of_it(self):
        with self.assertRaises(KeyError), self.writer.transaction():
            outcome = self.beside(lambda: self.writer.delete_document("b"), until_in="_turn")
            self.writer.delete_document("a")
            raise KeyError
        outcome()
        self.writer.commit()
        self.assertEqual(self.live(), ["a", "c"])


class Administration(Shop):
    def test_merge_keeps_dead_rows_unless_it_compacts(self):
        def dead_rows_after(call, key, **options):
            self.writer.apply([{"delete": key}, {"upsert": {"id": f"new{key}"}}])
            status = call(**options)
            return status["deleted_rows"], len(status["segments"])

        self.writer.apply({"upsert": {"id": n}} for n in range(50))
        self.assertEqual(dead_rows_after(self.writer.merge, 1), (1, 1))
        self.assertEqual(dead_rows_after(self.writer.merge, 2, compact=True), (0, 1))
        self.assertEqual(dead_rows_after(self.writer.compact, 3), (0, 2))
        self.assertRaises(varve.NotFoundError, self.writer.compact, segment="f" * 16)
        self.reader.trim()
        self.assertEqual(dead_rows_after(self.writer.purge, 4, timeout_ms=60_000)[0], 0)

    def test_pause_and_resume(self):
        self.assertIs(self.writer.pause()["maintenance_paused"], True)
        self.assertIs(self.writer.resume()["maintenance_paused"], False)

    def test_cancel_stops_a_call_of_the_same_writer(self):
        self.assertRaises(varve.UnavailableError, self.writer.cancel)
        self.writer.close()
        self.start_daemon()
        writer = self.open_writer()
        self.enterContext(self.reader.snapshot())
        writer.apply([{"delete": "a"}])
        purge = self.beside(writer.purge)

        def jobs():
            running = self.status()["maintenance"]["running"]
            return [job["id"] for job in running if job["kind"] == "purge"]

        (job,) = wait_until(jobs, "the purge runs")
        self.assertEqual(writer.cancel(job), [job])
        self.assertRaises(varve.CancelledError, purge)
        self.assertRaises(varve.NotFoundError, writer.cancel, job)
        self.assertNotIn(job, writer.cancel())
        writer.close()
        self.assertRaises(varve.ClosedError, writer.cancel)

    def test_repair_reports_what_it_sets_aside(self):
        self.assertEqual(self.writer.repair().problems, [])
        self.writer.add_fields({"body": {"type": "text"}})
        self.writer.apply({"upsert": document} for document in prose(range(1000)))
        self.writer.close()
        segment = self.index / max(self.artifacts())
        harms.write_at(segment, segment.stat().st_size // 2, b"damage")
        report = self.open_writer().repair()
        (loss,) = report.lost
        self.assertIn(segment.name, loss.error)
        self.assertEqual((loss.documents, report.generation), (1000, self.reader.generation))
        self.assertTrue(all((self.index / name).exists() for name in report.set_aside))
        self.assertEqual(self.live(), ["a", "b", "c"])

    def test_schemas_backups_and_drops(self):
        self.assertRaises(varve.ExistsError, self.writer.create, SCHEMA)
        self.writer.create(SCHEMA, exist_ok=True)
        self.writer.add_fields({"rating": {"type": "f64"}})
        self.assertEqual(self.reader.schema()["fields"]["rating"]["type"], "f64")
        self.assertEqual((self.writer.status()["live_rows"], self.writer.verify()), (3, []))
        generation = self.writer.backup(os.path.relpath(self.scratch / "copy"))
        self.writer.drop()
        self.assertRaises(varve.NotFoundError, self.writer.status)
        with varve.Reader(self.scratch / "copy") as copy:
            self.assertEqual((copy.generation, keys(copy.search("scarf"))), (generation, ["b"]))


if __name__ == "__main__":
    main()
