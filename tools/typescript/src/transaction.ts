// One transaction. Its calls run in the order that they were made. Any failure but a rejection
// discards it, and is then the answer to every later call, so it never commits with a part missing.
import { type Batch, type Kind, batchesOf } from "./batches";
import { type Stakes, makeCall } from "./connection";
import { RejectedError, type Rejection, VarveError } from "./errors";
import type { Link } from "./link";
import { Mutations } from "./mutations";
import { checkOptions, withUnderscores } from "./names";
import type { Pool } from "./pool";
import type { CommitResult, Document, DocumentMutationResult, TransactionOptions } from "./types";

interface Staged {
  accepted: number;
  errors: Rejection[];
}

interface Result extends Staged {
  committed: boolean;
  generation: number;
  unchanged: number;
  rejected: number;
  matched: number;
  pruned: number;
  skipped: boolean;
}

export class Transaction<D extends object = Document> extends Mutations<D> {
  readonly #pool: Pool;
  readonly #parameters: object;
  readonly #errors: Rejection[] = [];
  /** Held from this transaction's turn until its end. */
  #link: Link | undefined;
  #queue: Promise<unknown>;
  #end: { error: unknown } | undefined;
  #commit: Promise<CommitResult> | undefined;
  #isBegun = false;
  #isSkipped = false;
  #hasAcknowledged = false;
  #answeredCount = 0;
  #acceptedCount = 0;

  /** @internal */
  constructor(pool: Pool, index: string, options: TransactionOptions) {
    super();
    checkOptions(options, ["skipBad", "prune", "keep", "checkpoint"]);
    this.#pool = pool;
    this.#parameters = { index, ...withUnderscores(options, "options") };
    this.#queue = pool.take().then(
      (link) => (this.#link = link),
      (error: unknown) => (this.#end = { error }),
    );
  }

  /** The checkpoint had been reached already, so operations are ignored and need not be sent. */
  get skipped(): boolean {
    return this.#isSkipped;
  }

  /** @internal */
  get hasEnded(): boolean {
    return this.#end !== undefined;
  }

  /** @internal Some caller has been told that its operations are staged. */
  get hasAcknowledged(): boolean {
    return this.#hasAcknowledged;
  }

  /** Does all that can fail in a commit but its last write and sync. No operation may follow. */
  prepare(): Promise<void> {
    return this.#inTurn(async (link) => {
      const reply = await this.#call<{ prepared: boolean; result: Result }>(link, "Prepare");
      if (!reply.prepared) {
        throw this.#refusal();
      }
    });
  }

  /** Resolves once the changes are durable and visible. Another call gives the same outcome. */
  commit(): Promise<CommitResult> {
    this.#commit ??= this.#inTurn((link) => this.#sendCommit(link));
    return this.#commit;
  }

  /** Discards the changes. It never fails, and does nothing once the transaction has ended. */
  async abort(): Promise<void> {
    const aborting = this.#inTurn(async (link) => {
      await this.#call(link, "Abort");
      this.#finish(new VarveError("Invalid", "the transaction has been aborted"));
    });
    await aborting.catch(() => undefined);
  }

  /** @internal */
  begin(): Promise<void> {
    return this.#inTurn((link) => this.#begin(link));
  }

  /** @internal */
  override stageAll(source: unknown, kind?: Kind): Promise<DocumentMutationResult> {
    return this.#inTurn(async (link) => {
      const first = this.#answeredCount;
      const acceptedBefore = this.#acceptedCount;
      const rejectedBefore = this.#errors.length;
      await this.#stageBatches(link, batchesOf(source, kind));
      this.#hasAcknowledged = true;
      const errors = this.#errors.slice(rejectedBefore);
      return {
        acceptedCount: this.#acceptedCount - acceptedBefore,
        errors: errors.map((error) => ({ ...error, index: error.index - first })),
      };
    });
  }

  /** @internal The whole transaction. A small one goes as one call, which may share a sync. */
  apply(operations: unknown): Promise<CommitResult> {
    return this.#inTurn(async (link) => {
      const whole = await this.#stageBatches(link, batchesOf(operations), true);
      if (!whole) {
        return this.#sendCommit(link);
      }
      const call = makeCall("Apply", "may commit", this.#parameters, { operations: whole.json });
      const { result } = (await link.call<{ result: Result }>(call)).parameters;
      this.#record(whole, result);
      return this.#conclude(result);
    });
  }

  #inTurn<T>(work: (link: Link) => Promise<T>): Promise<T> {
    const outcome = this.#queue.then(async () => {
      const link = this.#link;
      if (!link) {
        throw this.#end?.error;
      }
      try {
        return await work(link);
      } catch (error) {
        // This ends it in whatever state it is, with no reply left to read.
        link.hangUp();
        this.#finish(error);
        throw error;
      }
    });
    this.#queue = outcome.catch(() => undefined);
    return outcome;
  }

  #finish(error: unknown): void {
    if (this.#link) {
      this.#pool.giveBack(this.#link);
    }
    this.#link = undefined;
    this.#end = { error };
  }

  async #begin(link: Link): Promise<void> {
    if (!this.#isBegun) {
      const call = makeCall("Begin", "changes nothing", this.#parameters);
      this.#isSkipped = (await link.call<{ skipped: boolean }>(call)).parameters.skipped;
      this.#isBegun = true;
    }
  }

  async #call<T>(link: Link, method: string, stakes: Stakes = "changes nothing"): Promise<T> {
    link.connection.send(makeCall(method, stakes));
    return (await link.connection.receive<T>(stakes)).parameters;
  }

  /** The next batch fills while the daemon stages the last. It can hand back a lone one unsent. */
  async #stageBatches(link: Link, batches: AsyncIterable<Batch>, keepsLone = false) {
    let sent: Batch | undefined;
    for await (const batch of batches) {
      if (keepsLone && batch.isLast && !sent) {
        return batch;
      }
      await this.#begin(link);
      link.connection.send(makeCall("Stage", "changes nothing", {}, { operations: batch.json }));
      await this.#awaitStage(link, sent);
      sent = batch;
    }
    await this.#awaitStage(link, sent);
    return undefined;
  }

  async #awaitStage(link: Link, batch: Batch | undefined): Promise<void> {
    if (batch) {
      this.#record(batch, (await link.connection.receive<Staged>("changes nothing")).parameters);
    }
  }

  #record(batch: Batch, staged: Staged): void {
    for (const error of staged.errors) {
      this.#errors.push({ ...error, ...batch.refusals.get(error.index - this.#answeredCount) });
    }
    this.#answeredCount += batch.count;
    this.#acceptedCount = staged.accepted;
  }

  async #sendCommit(link: Link): Promise<CommitResult> {
    const { result } = await this.#call<{ result: Result }>(link, "Commit", "may commit");
    return this.#conclude(result);
  }

  #refusal(): RejectedError {
    const first = this.#errors[0];
    const cause = first ? `, first operation ${first.index}: ${first.error}` : "";
    const message = `nothing was committed: ${this.#errors.length} rejected${cause}`;
    return new RejectedError(message, this.#errors);
  }

  #conclude(result: Result): CommitResult {
    if (!result.committed) {
      throw this.#refusal();
    }
    this.#finish(new VarveError("Invalid", "the transaction has been committed"));
    return {
      generation: result.generation,
      acceptedCount: result.accepted,
      unchangedCount: result.unchanged,
      matchedCount: result.matched,
      prunedCount: result.pruned,
      skipped: result.skipped,
      errors: this.#errors,
    };
  }
}
