// Sparse vectors, hybrid searches and reordering.
import assert from "node:assert/strict";

import { keysOf, scenario, upserts } from "./support.mjs";

const LAST = 2 ** 32 - 1;
const FIELDS = {
  v: { type: "dense", dim: 2, metric: "dot" },
  parts: { type: "text", chunked: true, reorder: true },
  each: { type: "sparse", chunks_of: "parts" },
  my_terms: { type: "sparse", method: "bmp", reorder: true },
  half: { type: "sparse", weights: "f16" },
};
const DOCUMENTS = [
  { id: "a", v: [5, 0], parts: ["den", "red fox"], each: [new Map(), new Map([[1, 3]])] },
  { id: "b", v: [2, 0], parts: ["den"], each: [{ 1: 4 }], my_terms: { [LAST]: 0.5 } },
  { id: "c", v: [1, 0], parts: ["fox"], my_terms: {} },
];
const BAD_VECTORS = [
  [new Map([[1, 1], [-1, 1]]), /dimension "-1", at index 1/],
  [new Map([[1.5, 1]]), /dimension "1.5", at index 0/],
  [{ [LAST + 1]: 1 }, /dimension "4294967296", at index 0/],
  [new Map([[7, 1], [7n, 2]]), /dimension 7 is given twice, at index 0 and at index 1/],
  [new Map([[1, 1], ["2", 1]]), /Map whose entry 1 is not a dimension/],
  [{ 1: 1, 9: -1 }, /dimension 9, at index 1, is negative/],
  [new Map([[9, NaN]]), /\["9"\] is NaN/],
  [{ 9: Infinity }, /\["9"\] is Infinity/],
];

async function createNotes(world) {
  const books = await world.create();
  await books.addFields(FIELDS);
  await books.apply(upserts(DOCUMENTS));
  return books;
}

const scoresOf = ({ hits }) => hits.map(({ key, score }) => [key, score]);

scenario("a sparse vector is an object or a Map, and a bad one has its place", async (world) => {
  const books = await createNotes(world);
  for (const vector of [{ 1: 2 }, new Map([[1, 2]])]) {
    const reply = await books.search({ near: { field: "each", vector } });
    assert.deepEqual(scoresOf(reply), [["b", 8], ["a", 6]]);
    assert.deepEqual(reply.pruning, [{ field: "each", blocks: 1, skipped: 0 }]);
  }
  assert.deepEqual((await books.getDocument("a")).each, [{}, { 1: 3 }]);

  const bad = [
    ...BAD_VECTORS.map(([my_terms, cause]) => [{ my_terms }, cause]),
    [{ half: { 1: 70000 } }, /dimension 1, at index 0, is too large for f16/],
    [{ parts: ["x"], each: [{}, {}] }, /2 vectors, but "parts" has 1 chunk/],
  ];
  const { errors } = await books.upsertDocuments(bad.map(([members]) => ({ id: "b", ...members })));
  await books.commit();
  assert.deepEqual(errors.map(({ index }) => index), [...bad.keys()]);
  bad.forEach(([, cause], i) => assert.match(errors[i].error, cause));

  const search = (vector) => books.search({ near: { field: "my_terms", vector } });
  for (const [vector, message] of BAD_VECTORS) {
    await assert.rejects(search(vector), { code: "Invalid", message });
  }
  assert.deepEqual(keysOf(await search({ [LAST]: 1 })), ["b"]);
  assert.deepEqual(keysOf(await search({})), []);
});

scenario("a fusion takes weights, and its hits name their branches", async (world) => {
  const books = await createNotes(world);
  const near = [
    { field: "each", vector: { 1: 1 } },
    { field: "v", vector: Float32Array.of(1, 0), weight: 8 },
  ];
  const reply = await books.search({ text: "fox", near, fusion: "weighted", textWeight: 0.5 });
  assert.deepEqual(scoresOf(reply), [["a", 8], ["b", 3], ["c", 0.5]]);
  const [text, ...others] = reply.hits[0].branches;
  assert.deepEqual([text.kind, text.rank, text.chunks[0].ordinal], ["text", 2, 1]);
  const chunks = [{ field: "each", ordinal: 1, score: 3 }];
  assert.deepEqual(others, [
    { kind: "near", near: 0, field: "each", rank: 2, score: 3, chunks },
    { kind: "near", near: 1, field: "v", rank: 1, score: 5 },
  ]);
  assert.deepEqual(keysOf(await books.search({ near, candidates: 1 })), ["a", "b"]);
});

scenario("reordering gives each field's state under its own name", async (world) => {
  const books = await createNotes(world);
  const reports = [];
  const onProgress = (report) => reports.push(report);
  const { segments } = await books.reorder({ field: "my_terms", budgetMs: 60_000, onProgress });
  const { my_terms: terms, parts } = segments[0].order;
  assert.deepEqual([terms.converged, terms.unconvergedPasses, parts.reordered], [true, 0, false]);
  assert.ok(terms.orderBytes > 0 && reports.length > 0);
  assert.ok((await books.reorder()).segments[0].order.parts.converged);
  await assert.rejects(books.reorder({ field: "each" }), { code: "Invalid", message: /lacks/ });
});
