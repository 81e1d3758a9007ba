"""Updates to members that lie inside others, however the document spells them."""

import json
from itertools import chain

from support import Case, main

SCHEMA = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "title": {"type": "text"},
        "title.raw": {"type": "keyword"},
        "acl.user": {"type": "keyword", "multi": True},
        "box.size": {"type": "i64"},
        "box.note": {"type": "text"},
        "meta": {"type": "json"},
        "meta.views": {"type": "i64"},
    },
}

# A document, the updates in order, and what must be left.
STORIES = [
    (
        {"acl": []},
        [{"acl.user": "ann"}, {"acl": [{"user": "bob"}]}],
        {"acl": [{"user": "bob"}]},
    ),
    (
        {"acl": [{"user": "x"}]},
        [{"acl.user": None}, {"acl.user": "ann"}, {"acl": [{"user": "bob"}]}],
        {"acl": [{"user": "bob"}]},
    ),
    ({"box.size": 5}, [{"box.size": 6}, {"box": None}], {}),
    ({}, [{"box.note": "fox"}, {"box": None}], {}),
    ({"box": None}, [{"box": {"size": 1}}], {"box": {"size": 1}}),
    ({"title": "a", "title.raw": "A"}, [{"title": "b"}], {"title": "b", "title.raw": "A"}),
    ({}, [{"title": "b", "title.raw": "B"}], {"title": "b", "title.raw": "B"}),
    (
        {"meta": {"views": 5, "other": 1}},
        [{"meta": {"views": {"$inc": 2}}}],
        {"meta": {"views": 7, "other": 1}},
    ),
]


class NestedUpdates(Case):
    def test_the_result_does_not_depend_on_commits_or_merges(self):
        self.create(schema=SCHEMA)
        self.start_daemon()
        stories = {f"k{number}": story for number, story in enumerate(STORIES)}
        rounds = [
            [{"id": key} | story[1][step] for key, story in stories.items() if story[1][step:]]
            for step in range(3)
        ]
        for way in ("together", "apart", "merged"):
            with self.subTest(way):
                self.upsert([{"id": key} | story[0] for key, story in stories.items()])
                for updates in [list(chain(*rounds))] if way == "together" else rounds:
                    self.update(updates)
                    if way == "merged":
                        self.varve("merge")
                self.assert_holds([{"id": key} | story[2] for key, story in stories.items()])
                self.assertEqual(self.search("--filter", "acl.user:ann"), [])

    def test_an_increment_is_never_stored_as_a_value(self):
        document = {"id": "a", "stats": {"views": 7}, "meta": {"likes": 3}}
        self.create([document], schema=SCHEMA)
        bad = [
            {"id": "a", "stats": {"views": {"$inc": 1}}},
            {"id": "a", "stats": [{"by": 2, "$inc": 1}]},
            {"id": "a", "meta": {"likes": {"$inc": 1}}},
        ]
        self.assertEqual(self.rejections("update", bad), ["wrong_type"] * 3)
        self.assert_holds([document])

    def test_a_member_may_be_changed_only_once(self):
        self.create([{"id": "a"}], schema=SCHEMA)
        # A hyphen is below a dot, so byte order would put "x-y" between the two that clash.
        bad = [
            {"id": "a", "x.y": 1, "x-y": 2, "x": {"y": 3}},
            {"id": "a", "box.size": 1, "title": "t", "box": {"size": 2}},
        ]
        self.assertEqual(self.rejections("update", bad), ["malformed"] * 2)
        good = {"id": "a", "title": "t", "title.raw": "r", "x": 1, "x-y": 2, "xy": 3}
        self.varve("update", stdin=json.dumps(good))

    def test_an_unstored_added_column_does_not_bring_its_old_member_back(self):
        self.create([{"id": key, "n": 100} for key in "abc"], schema=SCHEMA)
        addition = {"fields": {"n": {"type": "i64", "stored": False}}}
        self.varve("schema", "--add", "-", stdin=json.dumps(addition))
        self.update([{"id": "a", "n": None}, {"id": "b", "n": None}, {"id": "c", "n": 5}])
        self.assertEqual(self.json("get", "c"), {"id": "c"})
        self.varve("merge")
        self.update([{"id": "a", "n": {"$inc": 1}}, {"id": "b", "title": "fox"}])
        stats = self.json("search", "--stats", "n")["stats"]["n"]
        self.assertEqual((stats["count"], stats["sum"]), (2, 6))


if __name__ == "__main__":
    main()
