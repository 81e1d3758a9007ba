// Cuts a stream of operations into calls. One that cannot be written is sent as null, which the
// daemon rejects in its turn: so positions agree, and it is the daemon that refuses the commit.
import { encode, isPlainObject } from "./encode";
import { type Rejection, VarveError } from "./errors";
import { KIB, MAX_DOCUMENT_BYTES, MIB } from "./limits";

/** About what a socket's buffer holds. It also keeps a call well under the limit on operations. */
const BATCH_LENGTH = 128 * KIB;
/** A slow source must not look like an idle transaction. */
const OLDEST_BATCH_MS = 10_000;

/** For each kind of operation: its name on the socket, and what a message calls its value. */
const KINDS = {
  upsert: ["upsert", "document"],
  add: ["add", "document"],
  update: ["update", "document"],
  delete: ["delete", "key"],
  softDelete: ["soft_delete", "key"],
  undelete: ["undelete", "key"],
  deleteWhere: ["delete_where", "filter"],
  softDeleteWhere: ["soft_delete_where", "filter"],
} as const;

const CODES = { document: "malformed", key: "invalid_key", filter: "bad_filter" } as const;

export type Kind = keyof typeof KINDS;
type Refusal = Omit<Rejection, "index">;

export interface Batch {
  json: string;
  count: number;
  /** The causes that only the client knows, by position in the batch. */
  refusals: Map<number, Refusal>;
  isLast: boolean;
}

function writeValue(kind: Kind, value: unknown): string | Refusal {
  const [name, what] = KINDS[kind];
  let json;
  try {
    json = encode(value, what);
  } catch (error) {
    if (!(error instanceof VarveError)) {
      throw error;
    }
    return { code: error.code === "Limit" ? "too_large" : CODES[what], error: error.message };
  }
  if (json.length > BATCH_LENGTH && Buffer.byteLength(json) > MAX_DOCUMENT_BYTES) {
    const error = `the ${what} is larger than the limit of ${MAX_DOCUMENT_BYTES / MIB} MiB`;
    return { code: "too_large", error };
  }
  return `{"${name}":${json}}`;
}

function writeOperation(operation: unknown): string | Refusal {
  const [member, extra] = isPlainObject(operation) ? Object.entries(operation) : [];
  if (!member || extra || !Object.hasOwn(KINDS, member[0])) {
    const kinds = Object.keys(KINDS).join(", ");
    return { code: "malformed", error: `an operation is an object with one of ${kinds}` };
  }
  return writeValue(member[0] as Kind, member[1]);
}

/** A string is iterable too, and its letters would be taken for keys. */
function needSource(source: unknown): Iterable<unknown> | AsyncIterable<unknown> {
  const isObject = typeof source === "object" && source !== null;
  if (!isObject || !(Symbol.iterator in source || Symbol.asyncIterator in source)) {
    throw new VarveError("Invalid", "a batch must be an array, or another iterable but a string");
  }
  return source as Iterable<unknown> | AsyncIterable<unknown>;
}

class Filling {
  readonly #parts: string[] = [];
  readonly #refusals = new Map<number, Refusal>();
  readonly #dueAt = performance.now() + OLDEST_BATCH_MS;
  #length = 0;

  takes(operation: string | Refusal): boolean {
    const length = this.#length + (typeof operation === "string" ? operation.length : 0);
    return this.#length === 0 || (length <= BATCH_LENGTH && performance.now() < this.#dueAt);
  }

  add(operation: string | Refusal): void {
    if (typeof operation !== "string") {
      this.#refusals.set(this.#parts.length, operation);
    }
    const json = typeof operation === "string" ? operation : "null";
    this.#parts.push(json);
    this.#length += json.length;
  }

  finish(isLast: boolean): Batch {
    const json = `[${this.#parts.join(",")}]`;
    return { json, count: this.#parts.length, refusals: this.#refusals, isLast };
  }
}

/** With a `kind` the source holds its values, and otherwise whole operations. */
export async function* batchesOf(source: unknown, kind?: Kind): AsyncGenerator<Batch> {
  let filling = new Filling();
  for await (const item of needSource(source)) {
    const operation = kind ? writeValue(kind, item) : writeOperation(item);
    if (!filling.takes(operation)) {
      yield filling.finish(false);
      filling = new Filling();
    }
    filling.add(operation);
  }
  yield filling.finish(true);
}
