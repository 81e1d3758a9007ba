// Vectors as arrays and as typed arrays, in documents and in searches.
import assert from "node:assert/strict";

import { keysOf, placesOf, scenario, upserts, withEitherDaemon } from "./support.mjs";

const FIELDS = {
  dot: { type: "dense", dim: 3, metric: "dot", train_after: 0 },
  byte: { type: "dense", dim: 3, metric: "l2", encoding: "u8" },
  many: { type: "dense", dim: 2, multi: true },
  hash: { type: "binary", dim: 16 },
};

/** Each of a query's values shows in one hit's score. */
const AXES = [
  { id: "x", dot: [1, 0, 0], hash: Uint8Array.of(0, 1) },
  { id: "y", dot: Float32Array.of(0, 1, 0), hash: "//8=" },
  { id: "z", dot: Float64Array.of(0, 0, 1), byte: Uint8ClampedArray.of(1, 2, 255) },
];

async function createAxes(world) {
  const books = await world.create();
  await books.addFields(FIELDS);
  await books.apply(upserts(AXES));
  return books;
}

const scoresOf = ({ hits }) => Object.fromEntries(hits.map(({ key, score }) => [key, score]));

scenario("a query is numbers or bits, in any kind of array", async (world) => {
  const books = await createAxes(world);
  const values = [0.5, -2, 300];
  const within = Float32Array.of(9, ...values).subarray(1);
  for (const vector of [values, within, Float64Array.from(values)]) {
    const reply = await books.search({ near: { field: "dot", vector } });
    assert.deepEqual(scoresOf(reply), { z: 300, x: 0.5, y: -2 });
  }
  for (const vector of [Uint8Array.of(0, 3), Buffer.of(0, 3), "AAM="]) {
    const reply = await books.search({ near: [{ field: "hash", vector, exact: true }] });
    assert.deepEqual(scoresOf(reply), { x: -1, y: -14 });
  }
  for (const [vector, message] of [
    [Float32Array.of(1, 2), /has 2 values/],
    [Float32Array.of(1, NaN, 0), /near\[0\]\.vector\[1\] is NaN/],
    [Uint8Array.of(1, 2, 3), /it is dense/],
  ]) {
    const search = books.search({ near: { field: "dot", vector } });
    await assert.rejects(search, { code: "Invalid", message });
  }
});

scenario("typed arrays come back as arrays, and hits name their vectors", async (world) => {
  const books = await createAxes(world);
  assert.deepEqual(await books.getDocument("z"), { id: "z", dot: [0, 0, 1], byte: [1, 2, 255] });
  const many = [Float32Array.of(0, 0.1), Int16Array.of(-3, 0)];
  await books.apply([{ update: { id: "x", many, dot: Float32Array.of(2 ** 60, 0, 0) } }]);
  const near = { field: "many", vector: [-1, 0], combine: "avg" };
  const [hit] = (await books.search({ near, fields: ["many"] })).hits;
  assert.deepEqual([hit.score, hit.doc], [0.5, { many: [[0, 0.1], [-3, 0]] }]);
  assert.deepEqual(hit.chunks[0], { field: "many", ordinal: 1, score: 1 });
});

scenario("a bad vector is rejected by position, and the earlier row survives", async (world) => {
  const books = await createAxes(world);
  const result = await books.upsertDocuments([
    { id: "y", dot: Float32Array.of(1, 2) },
    { id: "new" },
    { id: "y", dot: Float64Array.of(1, 2, Infinity) },
    { id: "y", many: [new Float32Array(2)] },
  ]);
  await books.commit();
  assert.deepEqual(placesOf(result), [[0, "wrong_type"], [2, "malformed"], [3, "wrong_type"]]);
  assert.match(result.errors[1].error, /document\.dot\[2\] is Infinity/);
  assert.deepEqual((await books.getDocument("y")).dot, [0, 1, 0]);
});

withEitherDaemon("training reports its progress, and gives the status", async (world) => {
  const books = await createAxes(world);
  await assert.rejects(books.train("dot"), { code: "Invalid", message: /at least 32/ });
  await assert.rejects(books.train("hash"), { code: "Invalid", message: /needs no training/ });
  const more = Array.from({ length: 97 }, (_, id) => ({ id, dot: [id, id % 7, -id] }));
  await books.apply(upserts(more));
  const reports = [];
  const { vectors } = await books.train("dot", { onProgress: (report) => reports.push(report) });
  assert.deepEqual([vectors[0].encoded, vectors[0].model.trainedOn], [100, 100]);
  assert.ok(reports.length > 0);
  const near = { field: "dot", vector: [1, 0, 0], probes: 100, rerank: 100 };
  assert.deepEqual(keysOf(await books.search({ near, limit: 2 })), ["96", "95"]);
});
