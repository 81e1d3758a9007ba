// The installed package, from both kinds of module, and the manual's first example.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { test } from "node:test";

import { VarveError } from "varve";

import { run, scenario } from "./support.mjs";

const { VARVE_SOURCE } = process.env;

test("it brings no other package, and import and require share its classes", () => {
  assert.deepEqual(readdirSync("node_modules").filter((name) => name[0] !== "."), ["varve"]);
  assert.equal(createRequire(import.meta.url)("varve").VarveError, VarveError);
});

test("its version is the project's", () => {
  const project = readFileSync(join(VARVE_SOURCE, "meson.build"), "utf8");
  const { version } = JSON.parse(readFileSync("node_modules/varve/package.json", "utf8"));
  assert.equal(version, /^ {2}version: '(.*)',$/m.exec(project)[1]);
});

test("the lock file names no registry", () => {
  const lock = readFileSync(join(VARVE_SOURCE, "tools/typescript/package-lock.json"), "utf8");
  assert.doesNotMatch(lock, /"resolved"/);
});

scenario("typed programs compile and run", async (world) => {
  const manual = readFileSync(join(VARVE_SOURCE, "docs/typescript.md"), "utf8");
  const [, example, printed] = /```ts\n(.*?)```\s*```\n(.*?)```/s.exec(manual);
  writeFileSync("example.mts", example);
  const tsc = join(VARVE_SOURCE, "tools/typescript/node_modules/.bin/tsc");
  const flags = ["--strict", "--module", "node16", "--skipDefaultLibCheck"];
  await run(tsc, [...flags, "example.mts", "typed.cts"]).catch(({ stdout }) => assert.fail(stdout));
  const runHere = (file) => run(process.execPath, [resolve(file)], { cwd: world.scratch });
  assert.equal(await runHere("example.mjs"), printed);
  assert.equal(await runHere("typed.cjs"), "9007199254740994\n");
});
