// Staging on the client, and transactions.
import assert from "node:assert/strict";

import { RejectedError } from "varve";

import {
  BOOKS,
  assertHolds,
  manyBooks,
  placesOf,
  scenario,
  upserts,
  withEitherDaemon,
} from "./support.mjs";

withEitherDaemon("a batch reports its errors, and commit publishes the rest", async (world) => {
  const books = await world.create(BOOKS);
  await books.deleteDocument("c");
  const result = await books.upsertDocuments([{ id: "d" }, { id: "e", year: "x" }, {}]);
  assert.equal(result.acceptedCount, 1);
  assert.deepEqual(placesOf(result), [[1, "wrong_type"], [2, "missing_key"]]);
  assert.deepEqual(await books.deleteDocuments(["a", "absent"]), { acceptedCount: 2, errors: [] });
  await assert.rejects(books.addDocument({ id: "b" }), (error) => {
    assert.deepEqual(placesOf(error), [[0, "duplicate_key"]]);
    return error instanceof RejectedError && !error.outcomeUnknown;
  });
  await assertHolds(books, ["a", "b", "c"]);

  const commit = await books.commit();
  assert.equal(commit.acceptedCount, 4);
  assert.deepEqual(commit.errors.map((error) => error.index), [2, 3, 6]);
  await assertHolds(books, ["b", "d"]);
  assert.equal((await books.commit()).acceptedCount, 0);
});

withEitherDaemon("abort and close discard what is staged", async (world) => {
  const books = await world.create();
  await books.upsertDocument({ id: "aborted" });
  await books.abort();
  await books.upsertDocument({ id: "kept" });
  await books.commit();
  await books.upsertDocument({ id: "closed" });
  await books.close();
  await assert.rejects(books.search(), { code: "Closed" });
  await assert.rejects(books.upsertDocument({ id: "late" }), { code: "Closed" });

  const other = world.client();
  const transaction = await other.begin();
  await transaction.upsertDocument({ id: "begun" });
  await other.close();
  await assert.rejects(transaction.commit(), { message: /aborted/ });
  await assertHolds(world.client(), ["kept"]);
});

scenario("updates, soft deletes and deletes by filter", async (world) => {
  const books = await world.create(BOOKS);
  await books.deleteWhere({ field: "year", gt: 2010 });
  await books.softDeleteWhere("year:2005");
  await books.updateDocument({ id: "a", year: { $inc: 5 }, tags: null, title: "New" });
  assert.deepEqual(placesOf(await books.updateDocuments([{ id: "z", year: 1 }])), [
    [0, "missing_key"],
  ]);
  assert.equal((await books.commit()).matchedCount, 2);
  assert.deepEqual(await books.getDocument("a"), { id: "a", title: "New", year: 1995 });
  await assertHolds(books, ["a"]);

  await books.softDeleteDocument("a");
  await books.undeleteDocument("b");
  await books.commit();
  await assertHolds(books, ["b"]);
  assert.equal((await books.search({ softDeleted: true })).hits.length, 2);
});

scenario("positions hold across batches, and only skipBad commits past an error", async (world) => {
  const operations = upserts(manyBooks(2000));
  operations[3] = { upsert: { id: "x", year: 0.5 } };
  operations[1200] = { upsert: { id: "y", year: NaN } };
  operations[1999] = { upsert: { id: "z" }, delete: "k0" };
  const expected = [[3, "wrong_type"], [1200, "malformed"], [1999, "malformed"]];
  const books = await world.create();
  const refusal = await books.apply(operations).catch((error) => error);
  assert.ok(refusal instanceof RejectedError);
  assert.deepEqual(placesOf(refusal), expected);
  assert.match(refusal.errors[1].error, /year is NaN/);
  await assert.rejects(books.apply([operations[0], operations[1200]]), { message: /1: .* NaN/ });
  await assertHolds(books, []);

  const result = await books.apply(operations, { skipBad: true });
  assert.deepEqual([result.acceptedCount, placesOf(result)], [1997, expected]);
  assert.equal((await books.status()).liveRows, 1997);
});

scenario("a transaction may have more operations than one call takes", async (world) => {
  const books = await world.create(BOOKS);
  const result = await books.deleteDocuments([...new Array(100_001).fill("z"), "a"]);
  assert.deepEqual(result, { acceptedCount: 100_002, errors: [] });
  await books.commit();
  await assertHolds(books, ["b", "c"]);
});

withEitherDaemon("a transaction commits whole or not at all", async (world) => {
  const books = await world.create();
  const failure = new Error("the source broke");
  async function* breaking() {
    yield* manyBooks(1500);
    throw failure;
  }
  const throwing = async (transaction) => {
    await transaction.upsertDocument({ id: "a" });
    throw failure;
  };
  await assert.rejects(books.transaction(throwing), failure);
  const swallowing = (transaction) => transaction.upsertDocuments(breaking()).catch(() => 0);
  await assert.rejects(books.transaction(swallowing), failure);
  const partlyBad = (transaction) => transaction.upsertDocuments([{ id: "a" }, {}]);
  await assert.rejects(books.transaction(partlyBad), RejectedError);
  await assertHolds(books, []);

  const result = await books.transaction(partlyBad, { skipBad: true });
  assert.equal(result.acceptedCount, 1);
  await assertHolds(books, ["a"]);
});

scenario("prepare shows nothing, and finds rejections", async (world) => {
  const books = await world.create();
  const bad = await books.begin();
  await bad.upsertDocuments([{}]);
  await assert.rejects(bad.prepare(), RejectedError);

  const good = await books.begin();
  await good.stage([{ upsert: { id: "a" } }]);
  await good.prepare();
  await assertHolds(books, []);
  await good.commit();
  await assert.rejects(good.deleteDocument("a"), { message: /has been committed/ });
  await assertHolds(books, ["a"]);
});

scenario("checkpoints, content hashes, prune and keep", async (world) => {
  const books = await world.create([...BOOKS, { id: "h", rev: "1" }]);
  const checkpoint = { name: "feed", value: 4 };
  const sync = upserts([{ id: "a", year: 1 }, { id: "h", rev: "1" }]);
  const result = await books.apply(sync, { checkpoint, prune: true, keep: ["year"] });
  assert.deepEqual([result.prunedCount, result.unchangedCount, result.skipped], [2, 1, false]);
  assert.equal((await books.getDocument("a")).year, 1990);

  const again = await books.begin({ checkpoint });
  assert.ok(again.skipped);
  await again.deleteDocument("a");
  assert.ok((await again.commit()).skipped);
  await assertHolds(books, ["a", "h"]);
});

withEitherDaemon("calls made at once keep their order and their own replies", async (world) => {
  const books = await world.create([...manyBooks(20)]);
  const years = [...new Array(20).keys()];
  const reads = years.map((year) => books.getDocument(`k${year}`));
  const writes = years.map((year) => books.apply([{ upsert: { id: "last", year } }]));
  writes.push(books.updateDocument({ id: "last", year: { $inc: 100 } }), books.commit());
  writes.push(books.updateDocument({ id: "last", year: { $inc: 1000 } }), books.commit());
  await books.close();
  await Promise.all(writes);
  assert.deepEqual((await Promise.all(reads)).map((book) => book.year), years);
  assert.equal((await world.client().getDocument("last")).year, 1119);
});

scenario("a write that would wait for its own caller is refused", async (world) => {
  const books = await world.create();
  await books.upsertDocument({ id: "a" });
  await assert.rejects(books.merge(), { message: /commit or abort/ });
  await assert.rejects(books.apply([]), { message: /commit or abort/ });
  await books.commit();

  let entered;
  const outside = new Promise((resolve) => (entered = resolve)).then(() => books.apply([]));
  await books.transaction(async () => {
    entered();
    await books.search();
    await assert.rejects(books.upsertDocument({ id: "b" }), { message: /would wait/ });
  });
  await outside;
  await assertHolds(books, ["a"]);
});

scenario("wrong arguments are named, and change nothing", async (world) => {
  const books = await world.create(BOOKS);
  await assert.rejects(books.deleteDocuments("abc"), { code: "Invalid", message: /an array/ });
  await assert.rejects(books.upsertDocuments(BOOKS[0]), { code: "Invalid", message: /an array/ });
  await assert.rejects(books.deleteDocument(undefined), { message: /key is undefined/ });
  await assert.rejects(books.deleteWhere(undefined), { message: /filter is undefined/ });
  await books.commit();
  await assert.rejects(books.apply([], { skip_bad: true }), { message: /"skip_bad" .* skipBad/ });
  await assert.rejects(books.merge({ compcat: true }), { message: /"compcat" is not an option/ });
  await assertHolds(books, ["a", "b", "c"]);
  for (const path of ["", "/", ".hidden", "a\0b", null]) {
    assert.throws(() => world.client({}, path), { code: "Invalid" });
  }
  assert.throws(() => world.client({ lockTimeoutMs: NaN }), { message: /lockTimeoutMs/ });
});
