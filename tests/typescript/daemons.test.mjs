// Finding a daemon, starting one, and losing one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { UnavailableError, UnknownOutcomeError } from "varve";

import {
  BOOKS,
  SCHEMA,
  VARVE,
  assertHolds,
  run,
  runScript,
  scenario,
  withEitherDaemon,
} from "./support.mjs";

const isUnavailable = (error) => error instanceof UnavailableError && !error.outcomeUnknown;
const isUnknown = (error) => error instanceof UnknownOutcomeError && error.outcomeUnknown;

withEitherDaemon("a process ends by itself, but not while it awaits a reply", async (world) => {
  await (await world.create()).close();
  const output = await runScript(
    world.index,
    `await books.apply([{ upsert: { id: "a" } }]);
     await books.watch().next();
     await books.upsertDocument({ id: "uncommitted" });
     console.log((await books.status()).liveRows);`,
  );
  assert.equal(output, "1\n");
  await assertHolds(world.client(), ["a"]);
});

scenario("an idle private daemon gives way to other writers", async (world) => {
  const books = await world.create(BOOKS);
  await run(VARVE, ["delete", world.index, "a"]);
  await books.apply([{ delete: "b" }]);
  await assertHolds(books, ["c"]);
});

scenario("a writer waits for the lock, up to its timeout", async (world) => {
  const books = await world.create(BOOKS, { lockTimeoutMs: 50 });
  const holder = await books.begin();
  const patient = world.client().apply([{ delete: "a" }]);
  await assert.rejects(world.client({ lockTimeoutMs: 50 }).apply([]), { code: "Busy" });
  await assert.rejects(books.apply([]), { code: "Busy", message: /earlier write/ });
  await holder.commit();
  await books.close();
  await patient;
  await assertHolds(world.client(), ["b", "c"]);
});

scenario("no private daemon starts where it must not, or cannot", async (world) => {
  await assert.rejects(world.client().upsertDocument({ id: "a" }), { code: "NotFound" });
  await assert.rejects(world.client({ privateDaemon: false }).create(SCHEMA), isUnavailable);
  const daemonPath = join(world.scratch, "no $such 'program'");
  await assert.rejects(world.client({ daemonPath }).create(SCHEMA), (error) => {
    assert.match(error.message, /no \$such 'program' cannot be started .*not found/);
    return isUnavailable(error);
  });
  assert.ok(!existsSync(world.root));

  mkdirSync(world.root);
  writeFileSync(join(world.root, "managed"), "");
  await assert.rejects(world.client().create(SCHEMA), { message: /service .* is down/ });
  await assert.rejects(world.client().search(), isUnavailable);
});

scenario("a root with a long path is reached, through a link too", async (world) => {
  world.root = join(world.scratch, "é".repeat(45));
  const daemon = await world.startDaemon();
  await world.create(BOOKS, { privateDaemon: false });
  const link = join(world.scratch, "link");
  symlinkSync(world.index, link);
  assert.equal((await world.client({}, link).status()).daemon.pid, daemon.pid);
});

scenario("a user who may not write reads through search.sock", async (world) => {
  await world.startDaemon();
  await world.create(BOOKS);
  chmodSync(world.scratch, 0o755);
  chmodSync(join(world.root, "varve.sock"), 0);
  chmodSync(join(world.root, "search.sock"), 0o666);
  const output = await runScript(
    world.index,
    `if (process.getuid() === 0) process.setuid(65534);
     const codeOf = (call) => call.catch((error) => error.code);
     console.log(await codeOf(books.deleteDocument("a")));
     console.log(await codeOf(books.getDocuments(new Array(2000).fill("k".repeat(2000)))));
     console.log((await books.search("wolves")).hits[0].key);`,
  );
  assert.equal(output, "Denied\nLimit\nc\n");
});

scenario("a transaction whose daemon died fails until it is ended", async (world) => {
  const daemon = await world.startDaemon();
  const books = await world.create();
  const watch = books.watch();
  await watch.next();
  await books.upsertDocument({ id: "lost" });
  await daemon.kill();
  await assert.rejects(watch.next(), isUnavailable);
  await world.startDaemon();
  await assert.rejects(books.upsertDocument({ id: "b" }), isUnavailable);
  await assert.rejects(books.upsertDocument({ id: "c" }), isUnavailable);
  const commits = [books.commit(), books.commit()];
  await Promise.all(commits.map((commit) => assert.rejects(commit, isUnavailable)));

  await books.upsertDocument({ id: "d" });
  await books.commit();
  await assertHolds(books, ["d"]);
});

scenario("a commit that was sent is in doubt, and one that was not is not", async (world) => {
  const daemon = await world.startDaemon();
  const books = await world.create();
  await books.upsertDocument({ id: "a" });
  process.kill(daemon.pid, "SIGSTOP");
  // Until every thread has stopped, one of them could still commit.
  const isRunning = `grep -h ^State: /proc/$0/task/*/status | grep -qv stopped`;
  execFileSync("sh", ["-c", `while ${isRunning}; do sleep 0.01; done`, String(daemon.pid)]);
  const inDoubt = assert.rejects(books.commit(), isUnknown);
  await new Promise(setImmediate);
  await daemon.kill();
  await inDoubt;

  const next = await world.startDaemon();
  await books.upsertDocument({ id: "b" });
  await books.status();
  // All in one turn of the event loop, so the client learns of the death only as it writes.
  process.kill(next.pid, "SIGKILL");
  const isDead = `[ "$(ls /proc/$0/task)" = $0 ] && grep -q zombie /proc/$0/status`;
  execFileSync("sh", ["-c", `until ${isDead}; do sleep 0.01; done`, String(next.pid)]);
  const status = books.status();
  await assert.rejects(books.commit(), isUnavailable);
  assert.equal((await status).liveRows, 0);
});

scenario("a call that gets no good reply is not sent again", async (world) => {
  const answers = [
    (socket) => socket.write('{"parameters":{"indexes":[]}}\0'),
    (socket) => socket.end(),
    (socket) => socket.end('{"parameters":{"res'),
    (socket) => socket.write("not JSON\0"),
    (socket) => socket.write('{"error":"io.varve.UnknownOutcome","parameters":{"message":"m"}}\0'),
    (socket) => socket.end(),
  ];
  const methods = await world.startImpostor((call, socket) => answers.shift()(socket));
  const books = world.client();
  await books.listIndexes();
  await assert.rejects(books.search(), isUnavailable);
  await assert.rejects(books.apply([{ delete: "a" }]), isUnknown);
  await assert.rejects(books.create(SCHEMA), isUnknown);
  await assert.rejects(books.apply([]), isUnknown);
  await assert.rejects(books.drop(), isUnknown);
  assert.deepEqual(methods, ["List", "Search", "Apply", "Create", "Apply", "Drop"]);
});
