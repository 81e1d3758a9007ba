// Scratch roots, daemons and clients, each of which ends with its test. Meson names the programs.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { Client } from "varve";

export const { VARVE, VARVED } = process.env;
const DEADLINE_MS = 60_000;

export const SCHEMA = {
  key: "id",
  content_hash: "rev",
  fields: {
    id: { type: "keyword" },
    rev: { type: "keyword" },
    title: { type: "text" },
    tags: { type: "keyword", multi: true },
    year: { type: "i64" },
    view_count: { type: "u64" },
    mass: { type: "f64" },
    added: { type: "date" },
    cover: { type: "bytes" },
  },
};

export const BOOKS = [
  { id: "a", title: "The red fox", tags: ["red", "wild"], year: 1990 },
  { id: "b", title: "An arctic fox", tags: ["wild"], year: 2005 },
  { id: "c", title: "Grey wolves", year: 2020 },
];

/** By default, about 600 of them fill a batch. */
export function* manyBooks(count, noteLength = 200) {
  for (let n = 0; n < count; n++) {
    yield { id: `k${n}`, year: n, note: "-".repeat(noteLength) };
  }
}

export const upserts = (documents) => Array.from(documents, (upsert) => ({ upsert }));
export const keysOf = (reply) => reply.hits.map((hit) => hit.key);
export const placesOf = ({ errors }) => errors.map(({ index, code }) => [index, code]);

export async function collect(items) {
  const all = [];
  for await (const item of items) {
    all.push(item);
  }
  return all;
}

export async function assertHolds(client, keys) {
  const documents = await collect(client.export());
  assert.deepEqual(documents.map((document) => document.id).sort(), keys);
}

export async function waitUntil(condition) {
  const deadline = Date.now() + DEADLINE_MS;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `gave up waiting until ${condition}`);
    await sleep(5);
  }
}

/** Its output. varved is on its PATH. */
export async function run(program, words, options = {}) {
  const env = { ...process.env, PATH: `${dirname(VARVED)}:${process.env.PATH}` };
  const settings = { env, timeout: DEADLINE_MS, ...options };
  return (await promisify(execFile)(program, words, settings)).stdout;
}

/** Runs statements in a process of their own, where `books` is a client of `index`. */
export function runScript(index, statements) {
  const script = `import { Client } from "varve";
    const books = new Client(process.argv[1]); ${statements}`;
  return run(process.execPath, ["--input-type=module", "--eval", script, index]);
}

class World {
  #cleanups = [];

  constructor() {
    this.scratch = realpathSync(mkdtempSync(join(tmpdir(), "varve-")));
    this.root = join(this.scratch, "root");
    this.#cleanups.push(() => rmSync(this.scratch, { recursive: true }));
  }

  get index() {
    return join(this.root, "books");
  }

  client(options = {}, path = this.index) {
    const client = new Client(path, { daemonPath: VARVED, ...options });
    this.#cleanups.push(() => client.close());
    return client;
  }

  /** A client of a new index that holds the documents. */
  async create(documents = [], options = {}) {
    const client = this.client(options);
    await client.create(SCHEMA);
    await client.apply(upserts(documents));
    return client;
  }

  async startDaemon() {
    const daemon = spawn(VARVED, ["--root", this.root], { stdio: "ignore" });
    const exit = once(daemon, "exit");
    const kill = async () => {
      daemon.kill("SIGKILL");
      await exit;
    };
    this.#cleanups.push(kill);
    const probe = this.client({ privateDaemon: false });
    await waitUntil(() => probe.listIndexes().catch(() => false));
    await probe.close();
    return { pid: daemon.pid, kill };
  }

  /** Stands in for a daemon: `answer` gets each call and its socket. It lists the methods. */
  async startImpostor(answer) {
    const methods = [];
    const server = createServer((socket) => {
      socket.on("data", (data) => {
        const call = JSON.parse(data.subarray(0, -1));
        methods.push(call.method.replace("io.varve.", ""));
        answer(call, socket);
      });
    });
    mkdirSync(this.root);
    await once(server.listen(join(this.root, "varve.sock")), "listening");
    this.#cleanups.push(() => server.close());
    return methods;
  }

  async end() {
    for (const cleanup of this.#cleanups.reverse()) {
      await cleanup();
    }
  }
}

/** A test with an empty root, and no daemon yet. */
export function scenario(name, body) {
  test(name, { timeout: DEADLINE_MS }, async () => {
    const world = new World();
    try {
      await body(world);
    } finally {
      await world.end();
    }
  });
}

/** The same test with private daemons, and with a public one. */
export function withEitherDaemon(name, body) {
  scenario(`${name} (private daemon)`, body);
  scenario(`${name} (public daemon)`, async (world) => {
    await world.startDaemon();
    await body(world);
  });
}
