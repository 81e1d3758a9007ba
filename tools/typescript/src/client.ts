// The client of one index. Writes take turns on one connection, in the order of the calls. Reads
// and long calls have connections of their own, so they never wait for a write.
import { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { resolve } from "node:path";

import type { Kind } from "./batches";
import { type Call, type Stakes, makeCall } from "./connection";
import { encode, isPlainObject } from "./encode";
import { VarveError } from "./errors";
import { Link, type Settings } from "./link";
import { Mutations } from "./mutations";
import { checkOptions, withUnderscores } from "./names";
import { isPath, placeOf } from "./place";
import { Pool } from "./pool";
import { Transaction } from "./transaction";
import type * as T from "./types";

const READING = { mostLinks: 4, idleMs: 30_000, waitMs: Infinity };
/** A private daemon that has written holds the index's lock, which other writers may want. */
const WRITING = { mostLinks: 1, idleMs: 250 };
/** The most that a timer can wait. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

function settingsOf(path: string, options: T.ClientOptions): Settings {
  checkOptions(options, ["daemonPath", "privateDaemon", "lockTimeoutMs"]);
  const { daemonPath = "varved", privateDaemon = true, lockTimeoutMs = Infinity } = options;
  if (!isPath(daemonPath)) {
    throw new VarveError("Invalid", "daemonPath must be the path of a program");
  }
  if (typeof privateDaemon !== "boolean") {
    throw new VarveError("Invalid", "privateDaemon must be true or false");
  }
  if (typeof lockTimeoutMs !== "number" || !(lockTimeoutMs >= 0)) {
    throw new VarveError("Invalid", "lockTimeoutMs must be a number from 0 up");
  }
  return {
    ...placeOf(path),
    daemonPath: daemonPath.includes("/") ? resolve(daemonPath) : daemonPath,
    privateDaemon,
    lockTimeoutMs: lockTimeoutMs > LONGEST_TIMEOUT_MS ? Infinity : lockTimeoutMs,
  };
}

function spellKeys(keys: unknown): unknown[] {
  if (!Array.isArray(keys)) {
    throw new VarveError("Invalid", "keys must be an array");
  }
  return keys.map((key: unknown, i) =>
    typeof key === "bigint" || Number.isInteger(key) ? encode(key, `keys[${i}]`) : key,
  );
}

/** `D` is the type of the documents. It is a promise to the compiler, and is not checked. */
export class Client<D extends object = T.Document> extends Mutations<D> {
  readonly #settings: Settings;
  readonly #readers: Pool;
  readonly #writer: Pool;
  readonly #closed = new AbortController();
  readonly #calls = new Set<Promise<unknown>>();
  readonly #streams = new Set<Link>();
  /** The transaction whose function is calling. */
  readonly #caller = new AsyncLocalStorage<Transaction<D>>();
  /** What upsertDocument and its like have staged on the client itself. */
  #staged: Transaction<D> | undefined;
  #committing: Promise<T.CommitResult> | undefined;
  /** The last that begin() handed out. */
  #begun: Transaction<D> | undefined;

  /** `path` is the index's directory. Nothing is connected until the first call. */
  constructor(path: string, options: T.ClientOptions = {}) {
    super();
    this.#settings = settingsOf(path, options);
    this.#readers = new Pool(this.#settings, READING);
    this.#writer = new Pool(this.#settings, { ...WRITING, waitMs: this.#settings.lockTimeoutMs });
    setMaxListeners(0, this.#closed.signal);
  }

  /** Publishes the operations that this client has accepted, whoever staged them. */
  commit(): Promise<T.CommitResult> {
    return this.#run(async () => {
      this.#refuseNesting();
      const staged = this.#staged;
      if (!staged) {
        // A commit under way may hold this caller's operations, so its failure is theirs too.
        return this.#committing ?? this.apply([]);
      }
      const committing = staged.commit();
      this.#staged = undefined;
      this.#committing = committing;
      try {
        return await committing;
      } finally {
        if (this.#committing === committing) {
          this.#committing = undefined;
        }
      }
    });
  }

  /** Discards what was staged on the client since its last commit. */
  async abort(): Promise<void> {
    const staged = this.#staged;
    this.#staged = undefined;
    await staged?.abort();
  }

  /** Stages and commits the operations as one transaction, of any size. */
  apply(
    operations: T.Source<T.Operation<D>>,
    options: T.TransactionOptions = {},
  ): Promise<T.CommitResult> {
    return this.#run(() => this.#newTransaction(options).apply(operations));
  }

  /** Commits when `work` resolves, and aborts if it throws. */
  transaction(
    work: (transaction: Transaction<D>) => unknown,
    options: T.TransactionOptions = {},
  ): Promise<T.CommitResult> {
    return this.#run(async () => {
      const transaction = this.#newTransaction(options);
      await transaction.begin();
      try {
        await this.#caller.run(transaction, work, transaction);
      } catch (error) {
        this.#caller.disable();
        await transaction.abort();
        throw error;
      }
      // While it is enabled, every promise of the process is slower.
      this.#caller.disable();
      return transaction.commit();
    });
  }

  /** Every other writer waits until the transaction is committed or aborted. */
  begin(options: T.TransactionOptions = {}): Promise<Transaction<D>> {
    return this.#run(async () => {
      const transaction = this.#newTransaction(options);
      await transaction.begin();
      this.#begun = transaction;
      if (this.#closed.signal.aborted) {
        await transaction.abort();
        throw this.#closed.signal.reason;
      }
      return transaction;
    });
  }

  /** Searches the newest generation. A string stands for `{ text }`. */
  search(request: string | (T.SearchRequest & { fields?: undefined })): Promise<T.SearchReply<D>>;
  search(request?: string | T.SearchRequest): Promise<T.SearchReply<Partial<D>>>;
  async search(request: string | T.SearchRequest = {}): Promise<T.SearchReply<Partial<D>>> {
    const members = typeof request === "string" ? { text: request } : request;
    const { near, ...rest } = withUnderscores(members, "a request");
    const parameters = { request: { ...rest, near: isPlainObject(near) ? [near] : near } };
    return (await this.#read<{ reply: T.SearchReply<D> }>("Search", parameters)).reply;
  }

  async getDocument(key: T.Key): Promise<D | undefined> {
    return (await this.getDocuments([key]))[0];
  }

  /** From one generation, in the order of the keys. */
  async getDocuments(keys: readonly T.Key[]): Promise<(D | undefined)[]> {
    const reply = await this.#read<{ documents: (D | null)[] }>("Get", { keys: spellKeys(keys) });
    return reply.documents.map((document) => document ?? undefined);
  }

  /** Every document of one generation, or those that the options select, in no order. */
  async *export(options: T.ExportOptions = {}): AsyncGenerator<D, void, undefined> {
    const { lossy, signal, ...request } = withUnderscores(options, "options");
    const parameters = { request, lossy };
    const replies = this.#stream<{ documents: D[] }>("Export", parameters, signal as AbortSignal);
    for await (const { documents } of replies) {
      for (const document of documents) {
        options.signal?.throwIfAborted();
        yield document;
      }
    }
  }

  /** The newest generation, or the one given, and then each that follows. */
  async *watch(options: T.WatchOptions = {}): AsyncGenerator<T.Generation, void, undefined> {
    const { generation, signal } = checkOptions(options, ["generation", "signal"]);
    yield* this.#stream<T.Generation>("Watch", { generation }, signal);
  }

  /** Resolves once that generation, or a later one, is published. */
  async waitForGeneration(generation: number, options: T.Abortable = {}): Promise<T.Generation> {
    const generations = this.watch({ generation, ...checkOptions(options, ["signal"]) });
    try {
      return (await generations.next()).value as T.Generation;
    } finally {
      await generations.return();
    }
  }

  /** With every default spelt out. */
  async schema(): Promise<T.Schema> {
    return (await this.#read<{ schema: T.Schema }>("Schema")).schema;
  }

  async status(): Promise<T.Status> {
    return (await this.#read<{ status: T.Status }>("Status")).status;
  }

  /** The names of the indexes in this one's root. */
  async listIndexes(): Promise<string[]> {
    return (await this.#read<{ indexes: string[] }>("List", { index: undefined })).indexes;
  }

  /** The daemon's metrics for every index, as Prometheus text. */
  async metrics(): Promise<string> {
    return (await this.#read<{ text: string }>("Metrics", { index: undefined })).text;
  }

  create(schema: T.Schema): Promise<{ generation: number }> {
    return this.#write("Create", "may create", { schema });
  }

  /** Documents that exist are not indexed for the new fields. */
  addFields(fields: T.Schema["fields"]): Promise<{ generation: number }> {
    return this.#write("AddFields", "may commit", { schema: { fields } });
  }

  async drop(): Promise<void> {
    await this.#write("Drop", "may commit");
  }

  /** Merges to one segment, keeping dead rows unless `compact`. */
  merge(options: T.JobOptions & { compact?: boolean } = {}): Promise<T.Status> {
    return this.#jobWithStatus("Merge", options, ["compact"]);
  }

  /** Drops dead rows from one segment, or from each separately. */
  compact(
    options: T.JobOptions & { segment?: string; memoryBudgetMb?: number } = {},
  ): Promise<T.Status> {
    return this.#jobWithStatus("Compact", options, ["segment", "memoryBudgetMb"]);
  }

  /** Resolves once no file of the index holds a deleted or replaced document. */
  purge(options: T.JobOptions & { timeoutMs?: number } = {}): Promise<T.Status> {
    return this.#jobWithStatus("Purge", options, ["timeoutMs"]);
  }

  /** Trains a vector field's model afresh, and encodes every segment with it. */
  async train(field: string, options: T.JobOptions = {}): Promise<T.Status> {
    const parameters = { ...checkOptions(options, ["onProgress", "signal"]), field };
    return this.#jobWithStatus("Train", parameters, ["field"]);
  }

  /**
   * Reorders one field, or all that have `reorder`. With `budgetMs`, a segment's pass ends after
   * that time, and the next call resumes it.
   */
  reorder(options: T.JobOptions & { field?: string; budgetMs?: number } = {}): Promise<T.Status> {
    return this.#jobWithStatus("Reorder", options, ["field", "budgetMs"]);
  }

  /** Copies the newest generation to a new index, while writes go on. */
  async backup(destination: string, options: T.JobOptions = {}): Promise<{ generation: number }> {
    if (!isPath(destination)) {
      throw new VarveError("Invalid", "the destination must be a path");
    }
    checkOptions(options, ["onProgress", "signal"]);
    const parameters = { ...options, destination: resolve(destination) };
    return this.#job("Backup", "may commit", parameters);
  }

  async verify(options: T.JobOptions = {}): Promise<T.Verification> {
    return this.#job("Verify", "changes nothing", checkOptions(options, ["onProgress", "signal"]));
  }

  /** Sets damaged segments aside. Their documents are lost. */
  async repair(options: T.JobOptions = {}): Promise<T.RepairReport> {
    checkOptions(options, ["onProgress", "signal"]);
    return (await this.#job<{ repair: T.RepairReport }>("Repair", "may commit", options)).repair;
  }

  /** Cancels one running job, such as a merge, or all of them. It gives their IDs. */
  async cancel(job?: number): Promise<number[]> {
    const parameters: object = { job };
    const reply = await this.#job<{ cancelled: number[] }>("Cancel", "changes nothing", parameters);
    return reply.cancelled;
  }

  /** Stops background work until resume(), across restarts too. */
  async pause(): Promise<T.Status> {
    return (await this.#job<{ status: T.Status }>("Pause", "may commit", {})).status;
  }

  async resume(): Promise<T.Status> {
    return (await this.#job<{ status: T.Status }>("Resume", "may commit", {})).status;
  }

  /**
   * Discards what is not committed, and ends exports and watches. It waits for the other calls
   * under way, and for private daemons to exit.
   */
  async close(): Promise<void> {
    this.#refuseNesting();
    this.#closed.abort(new VarveError("Closed", `${this.#settings.label}: the client is closed`));
    await Promise.all([this.abort(), this.#begun?.abort()]);
    await Promise.allSettled(this.#calls);
    const users = [this.#readers, this.#writer, ...this.#streams];
    await Promise.all(users.map((user) => user.close()));
  }

  /** @internal */
  override stageAll(source: unknown, kind?: Kind): Promise<T.DocumentMutationResult> {
    return this.#run(() => {
      this.#refuseNesting();
      // One that failed stays until commit or abort, unless no caller counts on it.
      if (!this.#staged || (this.#staged.hasEnded && !this.#staged.hasAcknowledged)) {
        this.#staged = this.#newTransaction({ skipBad: true });
      }
      return this.#staged.stageAll(source, kind);
    });
  }

  /** It starts `work` at once, so that calls keep their order. */
  async #run<R>(work: () => Promise<R>): Promise<R> {
    this.#closed.signal.throwIfAborted();
    const call = work();
    this.#calls.add(call);
    try {
      return await call;
    } finally {
      this.#calls.delete(call);
    }
  }

  #refuseNesting(): void {
    if (this.#caller.getStore()?.hasEnded === false) {
      const problem = "this call would wait for the transaction that makes it";
      throw new VarveError("Invalid", `${this.#settings.label}: ${problem}`);
    }
  }

  /** Such a write would wait for ever, behind a transaction that its own caller must end. */
  #refuseDeadlock(): void {
    this.#refuseNesting();
    if (this.#staged?.hasEnded === false) {
      const remedy = "commit or abort what is staged on this client first";
      throw new VarveError("Invalid", `${this.#settings.label}: ${remedy}`);
    }
  }

  #newTransaction(options: T.TransactionOptions): Transaction<D> {
    this.#refuseDeadlock();
    return new Transaction(this.#writer, this.#settings.name, options);
  }

  #makeCall(method: string, stakes: Stakes, parameters: object, more = false): Call {
    return makeCall(method, stakes, { index: this.#settings.name, ...parameters }, { more });
  }

  #read<R>(method: string, parameters = {}): Promise<R> {
    return this.#run(async () => {
      const call = this.#makeCall(method, "reads", parameters);
      return (await this.#readers.use((link) => link.call<R>(call))).parameters;
    });
  }

  #write<R>(method: string, stakes: Stakes, parameters = {}): Promise<R> {
    return this.#run(async () => {
      this.#refuseDeadlock();
      const call = this.#makeCall(method, stakes, parameters);
      return (await this.#writer.use((link) => link.call<R>(call))).parameters;
    });
  }

  async *#stream<R>(method: string, parameters: object, signal?: AbortSignal) {
    const call = this.#makeCall(method, "reads", parameters, true);
    const link = new Link(this.#settings);
    this.#streams.add(link);
    try {
      yield* link.replies<R>(call, signal ? [this.#closed.signal, signal] : [this.#closed.signal]);
    } finally {
      this.#streams.delete(link);
      link.hangUp();
    }
  }

  async #jobWithStatus<O extends T.JobOptions>(
    method: string,
    options: O,
    known: (keyof O & string)[],
  ): Promise<T.Status> {
    checkOptions(options, [...known, "onProgress", "signal"]);
    return (await this.#job<{ status: T.Status }>(method, "changes nothing", options)).status;
  }

  /** Writes go on beside a job, except with a private daemon, which has one connection. */
  #job<R>(method: string, stakes: Stakes, options: T.JobOptions): Promise<R> {
    return this.#run(async () => {
      this.#refuseDeadlock();
      const { onProgress, signal, ...parameters } = options;
      const call = this.#makeCall(method, stakes, withUnderscores(parameters, "options"), true);
      const follow = (link: Link) => link.follow<R>(call, { onProgress, signal });
      const own = new Link(this.#settings);
      try {
        return await ((await own.tryPublic()) ? follow(own) : this.#writer.use(follow));
      } finally {
        own.hangUp();
      }
    });
  }
}
