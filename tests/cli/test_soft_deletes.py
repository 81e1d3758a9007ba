"""What each verb does with a soft-deleted key, and when the delete becomes a real one."""

import json
import time

from support import BOOKS, SCHEMA, Case, keys_of, main, to_lines, wait_until


class SoftCase(Case):
    def counts(self):
        status = self.status()
        return status["live_rows"], status["soft_deleted_rows"]

    def assert_gone(self, key):
        self.assertNotIn(key, self.search("--soft-deleted"))
        self.fails("undelete", key, saying=f'"{key}"')


class Hidden(SoftCase):
    def setUp(self):
        super().setUp()
        self.create(BOOKS)
        self.assertEqual(self.json("delete", "--soft", "a", "absent")["accepted"], 2)

    def test_reads_leave_it_out(self):
        self.fails("get", "a", saying='"a"')
        self.assert_holds(BOOKS[1:])
        self.assertEqual(self.varve("export", "--filter", "id:a").stdout, "")
        request = {"text": "fox", "count": True, "sort": ["year"], "stats": ["year"]}
        without, including = self.answers([request, request | {"soft_deleted": True}])
        self.assertEqual((keys_of(without), keys_of(including)), (list("bc"), list("abc")))
        self.assertEqual((without["total"], including["total"]), (2, 3))
        self.assertEqual(without["stats"]["year"]["min"], 2005)
        self.assertEqual(including["stats"]["year"]["min"], 1990)
        self.assertEqual(
            (self.search("quick"), self.search("quick", "--soft-deleted")), ([], ["a"])
        )

    def test_status_counts_it_among_the_live_rows(self):
        self.assertEqual(self.counts(), (3, 1))
        self.assertEqual(self.status()["segments"][0]["soft_delete_overlays"], 1)
        self.assertRegex(self.varve("status").stdout, r"live rows +3\nsoft-deleted +1 ")

    def test_undelete_brings_it_back_after_a_merge(self):
        self.upsert([{"id": "d"}])
        self.delete(["b"])
        self.varve("merge", "--compact")
        self.assertEqual(self.counts(), (3, 1))
        self.assertEqual(self.json("undelete", "a", "c")["accepted"], 2)
        self.assert_holds([BOOKS[0], BOOKS[2], {"id": "d"}])
        self.assertEqual(self.counts(), (3, 0))
        self.assert_sound()

    def test_undelete_of_a_missing_key_undoes_nothing(self):
        done = self.fails("undelete", "a", "absent", "--json", saying="key 2: ")
        (error,) = json.loads(done.stdout)["errors"]
        self.assertEqual((error["index"], error["code"]), (1, "missing_key"))
        self.assert_holds(BOOKS[1:])
        self.varve("undelete", "--keys", "-", stdin="a\n")
        self.assert_holds(BOOKS)

    def test_add_and_update_are_rejected_and_upsert_replaces_it(self):
        self.assertEqual(self.rejections("add", [{"id": "a"}]), ["duplicate_key"])
        self.assertEqual(self.rejections("update", [{"id": "a", "year": 1}]), ["missing_key"])
        self.upsert([{"id": "a"}])
        self.assert_holds([{"id": "a"}, *BOOKS[1:]])
        self.assertEqual(self.counts(), (3, 0))

    def test_its_content_hash_matches_nothing(self):
        hashed = {"id": "d", "rev": "1"}
        self.upsert([hashed])
        self.varve("delete", "--soft", "d")
        self.assertEqual(self.upsert([hashed])["unchanged"], 0)
        self.assertEqual(self.json("get", "d"), hashed)

    def test_delete_removes_it_for_good(self):
        self.delete(["a"])
        self.assert_gone("a")
        self.assertEqual(self.counts(), (2, 0))

    def test_so_does_a_filter(self):
        self.assertEqual(self.json("delete", "--where", "year:*")["matched"], 2)
        self.assert_gone("a")

    def test_a_soft_filter_hides_what_is_still_visible(self):
        self.assertEqual(self.json("delete", "--soft", "--where", "year:*")["matched"], 1)
        tree = '{"field": "id", "eq": "c"}'
        self.assertEqual(self.json("delete", "--soft", "--where", tree)["matched"], 1)
        self.assert_holds([])
        self.varve("undelete", *"abc")
        self.assert_holds(BOOKS)

    def test_apply_runs_them_in_order(self):
        operations = [
            {"undelete": "a"},
            {"update": {"id": "a", "year": 1}},
            {"soft_delete": "b"},
            {"undelete": "b"},
            {"upsert": {"id": "d"}},
            {"soft_delete": "d"},
        ]
        self.varve("apply", stdin=to_lines(operations))
        self.assert_holds([BOOKS[0] | {"year": 1}, *BOOKS[1:]])
        self.assertEqual(self.counts(), (4, 1))


class Retention(SoftCase):
    def hide_for_a_second(self):
        self.create(BOOKS, SCHEMA | {"soft_delete_retention_seconds": 1})
        self.varve("delete", "--soft", "a")

    def test_the_default_is_thirty_days(self):
        self.create()
        self.assertEqual(self.json("schema")["soft_delete_retention_seconds"], 30 * 24 * 3600)

    def test_a_running_daemon_ends_it_unasked(self):
        self.start_daemon()
        self.hide_for_a_second()
        wait_until(lambda: self.counts() == (2, 0), "the soft delete is a real one")
        self.assert_gone("a")

    def test_with_no_daemon_the_next_write_or_compaction_ends_it_first(self):
        roots = [self.scratch / name for name in ("add", "undelete", "compact")]
        for self.root in roots:
            self.hide_for_a_second()
        # Only a lower bound: the period is over however slow the machine is.
        time.sleep(2)
        self.root = roots[0]
        self.varve("add", stdin='{"id": "a"}')
        self.assertEqual(self.counts(), (3, 0))
        self.root = roots[1]
        self.fails("undelete", "a", saying='"a"')
        self.root = roots[2]
        self.assertEqual(self.json("compact")["physical_rows"], 2)

    def test_a_shorter_period_applies_to_earlier_soft_deletes(self):
        self.create(BOOKS)
        self.varve("delete", "--soft", "a")
        self.varve("schema", "--add", "-", stdin='{"soft_delete_retention_seconds": 0}')
        self.assertEqual(self.json("merge", "--compact")["physical_rows"], 2)
        self.assert_gone("a")


if __name__ == "__main__":
    main()
