// Searches, exports, watches and the calls that administer an index.
import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { test } from "node:test";

import { highlightPieces } from "varve";

import {
  BOOKS,
  assertHolds,
  collect,
  keysOf,
  manyBooks,
  scenario,
  upserts,
  waitUntil,
  withEitherDaemon,
} from "./support.mjs";

/** Far more than an export reads ahead. */
const longShelf = () => manyBooks(400, 20_000);
const show = (pieces) => pieces.map(({ text, matched }) => (matched ? `[${text}]` : text)).join("");

scenario("a search takes trees, and gives facets under the fields' own names", async (world) => {
  const books = await world.create(BOOKS);
  assert.deepEqual(keysOf(await books.search("wolves")), ["c"]);
  const reply = await books.search({
    text: "fox wolves",
    filter: { and: [{ field: "tags", in: ["wild"] }, { not: { field: "year", lt: 1900 } }] },
    sort: ["year:desc"],
    fields: ["year"],
    limit: 1,
    count: true,
    facets: ["tags", "view_count"],
    facetLimit: 1,
  });
  assert.deepEqual([reply.total, reply.hits[0].doc], [2, { year: 2005 }]);
  assert.deepEqual(reply.facets, { tags: [{ value: "wild", count: 2 }], view_count: [] });
  assert.equal(typeof reply.tookUs, "number");
  assert.deepEqual((await books.search({ fields: [] })).hits[0].doc, {});
  assert.deepEqual(await books.getDocuments(["z", "c"]), [undefined, BOOKS[2]]);
  await assert.rejects(books.search({ query: "(fox" }), { code: "BadQuery" });
  await assert.rejects(books.search({ limt: 1 }), { code: "Invalid", message: /limt/ });
});

scenario("a search box gets its prefixes, typos and highlights", async (world) => {
  const title = `${"größer 🦊 ".repeat(100)}Café <b>wolves</b>${" und 東".repeat(100)}`;
  const books = await world.create([{ id: "a", title }]);
  const request = { text: "wolvez caf", prefix: true, typos: true, highlight: true };
  const [highlight] = (await books.search(request)).hits[0].highlights;
  const marked = "Café <b>wolves</b>";
  assert.equal(
    show(highlightPieces(highlight, { value: title })),
    title.replace(marked, "[Café] <b>[wolves]</b>"),
  );
  const snippet = show(highlightPieces(highlight, { ellipsis: "…" }));
  assert.match(snippet, /^….*\[Café\] <b>\[wolves\].*…$/);
});

test("ranges are clipped to the snippet", () => {
  const value = "één 🦊 twee drie vier";
  const highlight = {
    ranges: [[0, 2], [3, 10], [11, 15], [16, 20], [21, 25]],
    snippet: "🦊 twee dr",
    snippetStart: 6,
    valueBytes: 25,
  };
  assert.deepEqual(highlightPieces(highlight), [
    { text: "🦊", matched: true },
    { text: " ", matched: false },
    { text: "twee", matched: true },
    { text: " ", matched: false },
    { text: "dr", matched: true },
  ]);
  assert.equal(show(highlightPieces(highlight, { ellipsis: "…" })), "…[🦊] [twee] [dr]…");
  const whole = highlightPieces({ ...highlight, ranges: [[6, 10]] }, { value, ellipsis: "…" });
  assert.equal(show(whole), "één [🦊] twee drie vier");
  assert.throws(() => highlightPieces(highlight, { value: "other" }), { message: /5 bytes/ });
});

withEitherDaemon("an export is of one generation, and lets go when it is left", async (world) => {
  const books = await world.create(longShelf());
  const left = books.export();
  await left.next();
  assert.equal((await books.status()).pins.length, 1);
  await left.return();
  await waitUntil(async () => (await books.status()).pins.length === 0);

  const documents = books.export({ filter: "year:>=100" });
  await documents.next();
  await books.apply([{ deleteWhere: "*" }]);
  assert.equal((await collect(documents)).length, 299);
});

withEitherDaemon("a watch follows commits until it is stopped", async (world) => {
  const books = await world.create(BOOKS);
  const stop = new AbortController();
  const stopped = books.watch({ signal: stop.signal });
  const { generation } = (await stopped.next()).value;
  const waiting = books.waitForGeneration(generation + 1);
  await books.apply([{ delete: "a" }]);
  assert.deepEqual((await stopped.next()).value, { generation: generation + 1, liveRows: 2 });
  assert.equal((await waiting).liveRows, 2);

  const closed = assert.rejects(books.waitForGeneration(1000), { code: "Closed" });
  const aborted = assert.rejects(collect(stopped), { name: "AbortError" });
  await books.status();
  stop.abort();
  await aborted;
  await books.close();
  await closed;
});

withEitherDaemon("an index is merged, copied, checked and dropped", async (world) => {
  const books = await world.create(BOOKS);
  assert.ok((await books.pause()).maintenancePaused);
  await books.apply([{ delete: "a" }, ...upserts([{ id: "d" }])]);
  const merged = await books.merge();
  assert.deepEqual([merged.segments.length, merged.deletedRows], [1, 1]);
  assert.equal((await books.merge({ compact: true })).deletedRows, 0);
  await books.apply([{ delete: "b" }]);
  await assert.rejects(books.compact({ segment: "999" }), { code: "NotFound" });
  assert.equal((await books.compact({ memoryBudgetMb: 64 })).physicalRows, 2);
  await books.apply([{ delete: "c" }]);
  assert.equal((await books.purge({ timeoutMs: 30_000 })).physicalRows, 1);
  assert.ok(!(await books.resume()).maintenancePaused);
  assert.deepEqual(await books.cancel(), []);

  await books.addFields({ page_count: { type: "u64", max_overlays: 3 } });
  assert.equal((await books.schema()).fields.page_count.max_overlays, 3);
  const copy = join(world.root, "copy");
  await books.backup(relative(".", copy));
  await assertHolds(world.client({}, copy), ["d"]);
  assert.deepEqual(await books.verify(), { ok: true, problems: [] });
  assert.deepEqual((await books.repair()).setAside, []);
  assert.match(await books.metrics(), /index="books"/);
  assert.ok((await books.listIndexes()).includes("books"));
  await books.drop();
  await assert.rejects(books.status(), { code: "NotFound" });
});

scenario("a job reports progress, and can be cancelled while writes go on", async (world) => {
  await world.startDaemon();
  const books = await world.create(longShelf());
  // Its pin keeps the purge from ending.
  const documents = books.export();
  await documents.next();
  await books.apply([{ delete: "k0" }]);
  let onProgress;
  const report = new Promise((resolve) => (onProgress = resolve));
  const cancelled = assert.rejects(books.purge({ onProgress }), { code: "Cancelled" });
  const { job, doneBytes } = await report;
  assert.equal(typeof doneBytes, "number");
  await books.apply([{ delete: "k1" }]);
  assert.deepEqual(await books.cancel(job), [job]);
  await cancelled;

  const stop = new AbortController();
  const stopped = books.purge({ signal: stop.signal, onProgress: () => stop.abort() });
  await assert.rejects(stopped, { name: "AbortError" });
});
