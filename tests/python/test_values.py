"""Python's values go in exactly, or are refused with their place."""

import array
import collections
import dataclasses
import enum
import math
import uuid
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import varve
from shop import Shop, keys
from support import main


class Colour(enum.Enum):
    RED = "red"
    RAW = b'1,"id":"z"'


@dataclasses.dataclass
class Product:
    id: str
    tags: tuple


def nested(depth):
    return [nested(depth - 1)] if depth else 0


class Values(Shop):
    def stored(self, **members):
        self.writer.apply([{"upsert": {"id": "x", **members}}])
        return self.reader.get("x")

    def finds(self, field, value):
        return keys(self.reader.search(filter={"field": field, "eq": value})) == ["x"]

    def test_numbers_are_exact(self):
        for field, value, neighbour in [
            ("stock", 2**53 + 1, 2**53),
            ("stock", -(2**63), 1 - 2**63),
            ("serial", 2**64 - 1, 2**64 - 2),
            ("price", 0.1, math.nextafter(0.1, 1)),
            ("price", 5e-324, 0.0),
        ]:
            with self.subTest(value):
                self.assertEqual(self.stored(**{field: value})[field], value)
                self.assertTrue(self.finds(field, value))
                self.assertFalse(self.finds(field, neighbour))
                facets = self.reader.search(filter="id:x", facets=[field]).facets
                self.assertEqual(facets[field][0].value, value)
        self.stored(huge=10**40, whole=2.0, cents=Decimal("1.10"), yes=True, half=Fraction(1, 2))
        self.assertEqual(
            self.reader.search(filter="id:x")[0].json,
            f'{{"id":"x","huge":{10**40},"whole":2.0,"cents":1.10,"yes":true,"half":0.5}}',
        )
        self.assertRaisesRegex(varve.RejectedError, "stock", self.stored, stock=2**63)

    def test_dates_and_bytes_mean_the_same_in_documents_and_filters(self):
        mean_time = timezone(timedelta(minutes=19, seconds=32))
        for field, value, spelling in [
            ("added", date(2024, 2, 29), "2024-02-29T00:00:00Z"),
            ("added", datetime(987, 1, 2, 3, 4, 5, 6, UTC), "0987-01-02T03:04:05.000006Z"),
            ("added", datetime.fromisoformat("2024-01-01T01:00+02:00"), "2023-12-31T23:00:00Z"),
            ("added", datetime(1900, 1, 1, 1, tzinfo=mean_time), "1900-01-01T00:40:28Z"),
            ("digest", b"\0\xff\xfe", "AP/+"),
            ("tags", Colour.RED, "red"),
        ]:
            with self.subTest(value):
                self.assertEqual(self.stored(**{field: value})[field], spelling)
                tree = {"and": [{"field": field, "eq": value}, {"field": "id", "eq": "x"}]}
                self.assertEqual(keys(self.reader.search(filter=tree)), ["x"])

    def test_containers(self):
        moved = collections.OrderedDict(a=1, b=2)
        moved.move_to_end("a")
        document = self.stored(moved=moved, tags={"b", "a"}, raw=Colour.RAW, deep=nested(127))
        self.assertEqual(list(document["moved"]), ["b", "a"])
        self.assertEqual((document["tags"], document["raw"]), (["a", "b"], "MSwiaWQiOiJ6Ig=="))
        self.assertEqual(document["deep"], nested(127))
        self.writer.apply([{"upsert": Product("p", ("new",))}])
        self.assertEqual(self.reader.get("p"), {"id": "p", "tags": ["new"]})

    def test_keys_and_text_keep_every_character(self):
        for key in ["a\0b", '🦊\u2028\x7f\x9b"\\', 7, uuid.UUID(int=5)]:
            with self.subTest(key):
                self.writer.apply([{"upsert": {"id": key, "title": "odd\0one", "\0": 1}}])
                (hit,) = self.reader.search("odd\0one")
                self.assertEqual((hit.key, hit.doc["title"]), (str(key), "odd\0one"))
                self.assertEqual(self.reader.get(key)["\0"], 1)
                self.writer.apply([{"delete": key}])
                self.assertEqual(self.live(), ["a", "b", "c"])

    def test_what_has_no_exact_form_is_refused_with_its_place(self):
        cycle = []
        cycle.append(cycle)
        cases = [
            (math.nan, r'^document\["more"\]\[1\]: NaN'),
            (-math.inf, r"\[1\]: infinity"),
            (Decimal("NaN"), "NaN"),
            (Fraction(1, 3), "Fraction has no exact form"),
            ("ab\udc80c", r"\[1\]: character 3 is the lone surrogate U\+DC80"),
            ({"\ud800": 1}, "lone surrogate"),
            ({1: "a"}, "must be str"),
            ({True: 2}, "must be str"),
            ({1.5: 2}, "must be str"),
            (datetime(2024, 1, 1), "no time zone"),
            (array.array("f", [1, math.nan]), r"\[1\]\[1\]: NaN"),
            (range(3), "range has no exact form"),
            ({1, "a"}, "no order"),
            (10**5000, "digits"),
            (nested(127), "128 deep"),
            (cycle, "holds itself"),
        ]
        documents = [{"id": "x", "more": [0, value]} for value, _ in cases]
        result = self.writer.upsert_documents([*documents, {"id": "good"}])
        self.assertEqual([error.index for error in result.errors], list(range(len(cases))))
        for error, (_, saying) in zip(result.errors, cases, strict=True):
            self.assertRegex(error.error, saying)
        self.assertEqual([result.errors[at].code for at in (0, -1)], ["malformed", "too_large"])
        self.assertEqual((result.accepted_count, self.writer.commit().accepted_count), (1, 1))
        self.assertEqual(self.live(), ["a", "b", "c", "good"])

    def test_bad_arguments_are_never_cut_short_or_mended(self):
        search = self.reader.search
        for saying, call in [
            ("surrogate", lambda: search("red \udcff")),
            ("surrogate", lambda: self.reader.get("\ud800")),
            ("NaN", lambda: search(filter={"field": "price", "gt": math.nan})),
            ("NUL", lambda: search(query="red\0 -scarf")),
            ("NUL", lambda: search(filter="stock:*\0 AND id:a")),
            ("NUL", lambda: search(facets=["tags\0"])),
            ("NUL", lambda: varve.Reader(f"{self.index}\0x")),
            ("NUL", lambda: varve.Writer(f"{self.index}\0x")),
            ("surrogate", lambda: varve.Reader("\ud800")),
            ("printable", lambda: varve.Reader(self.index, name="a\0")),
            ("integer", lambda: self.reader.get(1.0)),
            ("integer", lambda: self.reader.get(["a"])),
        ]:
            with self.subTest(saying), self.assertRaisesRegex(varve.InvalidError, saying):
                call()

    def test_a_value_may_empty_its_container_or_raise_while_it_is_read(self):
        class Meddler(collections.UserDict):
            def items(self):
                return self.data["act"]() or [("n", 1)]

        items = [Meddler(act=lambda: items.clear()), "gone"]
        self.assertEqual(self.stored(items=items)["items"], [{"n": 1}])
        with self.assertRaises(ZeroDivisionError):
            self.stored(broken=Meddler(act=lambda: 1 / 0))


if __name__ == "__main__":
    main()
