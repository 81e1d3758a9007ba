// Values reach the index and come back unchanged, or are refused with their place.
import assert from "node:assert/strict";
import { runInNewContext } from "node:vm";

import { VARVE, collect, keysOf, placesOf, run, scenario, upserts } from "./support.mjs";

const ODD = 2n ** 53n + 1n;

scenario("large integers are exact in documents, filters, sorts and summaries", async (world) => {
  const documents = [
    { id: "low", year: -(2n ** 63n), view_count: 2n ** 64n - 1n },
    { id: "safe", year: Number.MAX_SAFE_INTEGER, view_count: 2n ** 64n - 1n },
    { id: "even", year: ODD - 1n, extra: [10n ** 400n, { deep: -ODD }] },
    { id: "odd", year: ODD },
    { id: "high", year: 2n ** 63n - 1n },
  ];
  const books = await world.create(documents);
  assert.equal(
    await run(VARVE, ["get", world.index, "odd", "--json"]),
    '{"id":"odd","year":9007199254740993}\n',
  );
  const reply = await books.search({ sort: ["year"], stats: ["view_count"], facets: ["year"] });
  assert.deepEqual(reply.hits.map((hit) => hit.doc), documents);
  assert.equal(reply.stats.view_count.sum, 2n ** 65n - 2n);
  assert.deepEqual(reply.facets.year[3], { value: ODD, count: 1 });
  assert.deepEqual(keysOf(await books.search({ filter: { field: "year", eq: ODD } })), ["odd"]);

  const checkpoint = { name: "log_end", value: 2n ** 64n - 1n };
  await books.apply([{ update: { id: "odd", year: { $inc: 2 } } }], { checkpoint });
  assert.equal((await books.getDocument("odd")).year, ODD + 2n);
  assert.deepEqual((await books.status()).checkpoints, { log_end: checkpoint.value });
});

scenario("an integer key stands for its digits", async (world) => {
  const books = await world.create([{ id: ODD }, { id: 7 }]);
  assert.deepEqual(await books.getDocuments([ODD, 7, "7"]), [{ id: ODD }, { id: 7 }, { id: 7 }]);
  await assert.rejects(books.getDocument(2 ** 53), { message: /keys\[0\] .* unsafe integer/ });
  await books.deleteDocuments([ODD, 7]);
  await books.commit();
  assert.equal((await books.status()).liveRows, 0);
});

scenario("whatever is read can be written again", async (world) => {
  const masses = [0.1, 5e-324, 1.5e300, 1e20, 10n ** 18n, -1234567890123456800n];
  const books = await world.create(masses.map((mass, id) => ({ id, mass, extra: mass })));
  const read = await books.getDocuments([...masses.keys()]);
  assert.deepEqual(read.map(({ mass }) => Number(mass)), masses.map(Number));
  assert.deepEqual(read.map(({ extra }) => extra), masses);
  await books.apply(upserts(await collect(books.export())));
  assert.deepEqual(await books.getDocuments([...masses.keys()]), read);
});

scenario("text that looks like a number or a prototype stays as it is", async (world) => {
  const texts = [":12345678901234567890", '\\",1e18', "ends in \\", "\u{10000}1", "\0\ufeff"];
  const document = JSON.parse('{"id":"a","__proto__":{"__proto__":1},"snake_case":{"a_b":1}}');
  const books = await world.create([{ ...document, texts }]);
  assert.deepEqual(await books.getDocument("a"), { ...document, texts });
  // A large integer makes the reply take the other way through the parser.
  await books.apply([{ upsert: { ...document, texts, year: ODD } }]);
  assert.deepEqual((await books.search()).hits[0].doc, { ...document, texts, year: ODD });
});

scenario("dates, bytes and objects with toJSON have a spelling", async (world) => {
  const added = new Date("2024-02-29T13:05:00Z");
  const cover = new Uint8Array([9, 255, 0, 1]).subarray(1);
  const other = runInNewContext("({ list: [1] })");
  const books = await world.create([
    { id: "a", added, cover, other, link: { toJSON: () => "here" }, title: undefined },
  ]);
  const { hits } = await books.search({ filter: { field: "added", gte: added } });
  assert.deepEqual(hits[0].doc, {
    id: "a",
    added: "2024-02-29T13:05:00Z",
    cover: "/wAB",
    other: { list: [1] },
    link: "here",
  });
});

scenario("what JSON would change is refused by name, and the rest is staged", async (world) => {
  const loop = {};
  loop.next = loop;
  const cases = [
    [NaN, /^document\.x is NaN/],
    [{ "a b": [-Infinity] }, /^document\.x\["a b"\]\[0\] is -Infinity/],
    [[1, undefined], /x\[1\] is undefined/],
    [new Array(1), /x\[0\] is undefined/],
    [2 ** 53, /x is 9007199254740992, an unsafe integer .* bigint/],
    [-(2 ** 64), /unsafe integer/],
    ["🦊".slice(0, 1), /x has a lone surrogate/],
    [{ "\udc00": 1 }, /x\["\\udc00"\] has a lone surrogate/],
    [new Map([["a", 1]]), /x is a Map whose entry 0 is not a dimension/],
    [new Set([1]), /x is an instance of Set/],
    [new Set([1]), /instance of Set/],
    [new ArrayBuffer(1), /instance of ArrayBuffer/],
    [Float32Array.of(1, NaN), /x\[1\] is NaN/],
    [new (class Book { id = 1; })(), /instance of Book/],
    [new Date(NaN), /invalid Date/],
    [() => 1, /x is a function/],
    [Symbol("s"), /x is a symbol/],
    [loop, /x\.next.* contains itself/, "too_large"],
  ];
  const books = await world.create();
  const bad = cases.map(([x]) => ({ id: "a", x }));
  const result = await books.upsertDocuments([...bad, { id: "b" }]);
  assert.deepEqual(placesOf(result), cases.map(([, , code = "malformed"], i) => [i, code]));
  cases.forEach(([, message], i) => assert.match(result.errors[i].error, message));
  await books.commit();
  assert.deepEqual(await collect(books.export()), [{ id: "b" }]);

  const filter = { field: "year", in: [1, NaN] };
  await assert.rejects(books.search({ filter }), { message: /^request\.filter\.in\[1\] is NaN/ });
});

scenario("the deepest document is taken, and a deeper one costs only itself", async (world) => {
  const nest = (levels) => JSON.parse("[".repeat(levels) + "]".repeat(levels));
  const books = await world.create();
  const result = await books.upsertDocuments([127, 128].map((id) => ({ id, x: nest(id) })));
  assert.deepEqual([result.acceptedCount, placesOf(result)], [1, [[1, "too_large"]]]);
});
