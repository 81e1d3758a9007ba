// The shapes of requests and replies. They are those of docs/command.md, in camel case.
import type { Rejection } from "./errors";

/** An integer stands for its digits. */
export type Key = string | number | bigint;

/** A bigint only where a number would not be exact. */
export type Numeric = number | bigint;

export type Document = Record<string, unknown>;

export type Source<T> = Iterable<T> | AsyncIterable<T>;

export interface ClientOptions {
  /** The program to start as a private daemon. Default: `varved`, on PATH. */
  daemonPath?: string;
  /** Whether to start one when no daemon answers. Default: true. */
  privateDaemon?: boolean;
  /** The longest wait for another daemon's lock, or this client's earlier writes. Default: none. */
  lockTimeoutMs?: number;
}

export interface Abortable {
  signal?: AbortSignal;
}

/** Spelt as in a schema file, so that one can be passed as it is. */
export interface Schema {
  key: string;
  fields: Record<string, Field>;
  content_hash?: string;
  soft_delete_retention_seconds?: number;
}

export type Field = PlainField | DenseField | BinaryField | SparseField;

export interface PlainField {
  type: "text" | "keyword" | "i64" | "u64" | "f64" | "bool" | "date" | "bytes" | "json";
  stored?: boolean;
  multi?: boolean;
  stemmer?: string;
  positions?: boolean;
  chunked?: boolean;
  boost?: number;
  column?: boolean;
  reorder?: boolean;
  max_overlays?: number;
}

interface VectorField {
  stored?: boolean;
  multi?: boolean;
  /** The chunked field for each of whose chunks it has one vector. */
  chunks_of?: string;
}

interface FixedField extends VectorField {
  /** How many numbers, or bits, each vector has. */
  dim: number;
  leaves?: number;
  train_after?: number;
}

export interface DenseField extends FixedField {
  type: "dense";
  metric?: "cosine" | "dot" | "l2";
  encoding?: "f32" | "f16" | "u8";
  method?: "flat" | "tq" | "ivf_tq" | "scann";
}

export interface BinaryField extends FixedField {
  type: "binary";
  method?: "flat" | "ivf" | "scann";
}

export type SparseField = VectorField & { type: "sparse" } & (
    | { method?: "maxscore"; weights?: "f32" | "f16" | "u8" | "u4"; reorder?: false }
    | { method: "bmp"; weights?: "u8"; reorder?: boolean }
  );

/** It comes back as an array of numbers. */
export type DenseVector = readonly number[] | Float32Array | Float64Array;

/** Packed bits, or their base64, which is what comes back. */
export type BinaryVector = Uint8Array | string;

/** Weights by their dimensions. It comes back as a plain object. */
export type SparseVector = Readonly<Record<number, number>> | ReadonlyMap<number, number>;

type Change<V> = V extends Numeric | readonly Numeric[]
  ? V | { $inc: Numeric }
  : V extends readonly unknown[] | Date | ArrayBufferView | ReadonlyMap<number, number>
    ? V
    : V extends object
      ? Update<V>
      : V;

/** The key, and the members to change: a value sets, null unsets, and `{ $inc: n }` adds. */
export type Update<D> = { [Name in keyof D]?: Change<D[Name]> | null } & {
  [dotted: `${string}.${string}`]: unknown;
};

export type Operation<D = Document> =
  | { upsert: D }
  | { add: D }
  | { update: Update<D> }
  | { delete: Key }
  | { softDelete: Key }
  | { undelete: Key }
  | { deleteWhere: Filter }
  | { softDeleteWhere: Filter };

export interface TransactionOptions {
  /** Commit the good operations even if others are rejected. */
  skipBad?: boolean;
  /** Also delete every document that no operation names, unless one was rejected. */
  prune?: boolean;
  /** Columns whose present values an upsert leaves as they are. */
  keep?: readonly string[];
  /** Stored with the commit. If the stored value is that high already, nothing changes. */
  checkpoint?: { name: string; value: Numeric };
}

export interface DocumentMutationResult {
  /** Of operations, not rows: deleting a missing key counts. */
  acceptedCount: number;
  /** With their positions in this call's input. */
  errors: Rejection[];
}

export interface CommitResult {
  generation: number;
  acceptedCount: number;
  /** Accepted upserts whose content hash was that of the latest version. */
  unchangedCount: number;
  /** Documents that filters deleted. */
  matchedCount: number;
  prunedCount: number;
  /** The checkpoint had been reached already. */
  skipped: boolean;
  /** The operations that were left out, with their positions in the whole transaction. */
  errors: Rejection[];
}

export type FilterValue = string | Numeric | boolean | Date | Uint8Array;

/** Its values are never parsed, so they may come from users. */
export type FilterTree =
  | { and: readonly FilterTree[] }
  | { or: readonly FilterTree[] }
  | { not: FilterTree }
  | { field: string; eq: FilterValue }
  | { field: string; in: readonly FilterValue[] }
  | { field: string; exists: boolean }
  | { field: string; gt?: FilterValue; gte?: FilterValue; lt?: FilterValue; lte?: FilterValue };

/** A string is in the query language. */
export type Filter = string | FilterTree;

export interface Selection {
  /** What a person typed into a search box. It never fails to parse. */
  text?: string;
  /** The strict query language, in place of `text`. */
  query?: string;
  plain?: boolean;
  match?: "any" | "all";
  filter?: Filter;
  searchFields?: readonly string[];
}

/** Ranks the documents by how near their vectors are to one. */
export interface Near {
  field: string;
  vector: DenseVector | BinaryVector | SparseVector;
  /** How many of the model's leaves are scanned, or of a bmp field's superblocks. */
  probes?: number;
  /** How many of the best candidates are then scored exactly. */
  rerank?: number;
  /** Score every vector. */
  exact?: boolean;
  /** How a document with several vectors scores. */
  combine?: "max" | "sum" | "avg";
  /** Its share in a fusion. Default: 1. */
  weight?: number;
}

export interface SearchRequest extends Selection {
  /** It excludes `sort`. Several, or one beside `text` or `query`, are fused. */
  near?: Near | readonly Near[];
  /** By ranks, which is the default, or by scores. */
  fusion?: "rrf" | "weighted";
  /** How many of its best documents each branch gives to a fusion. Default: 100. */
  candidates?: number;
  /** The share of `text` or `query` in a fusion. Default: 1. */
  textWeight?: number;
  /** The last word may be unfinished. */
  prefix?: boolean;
  typos?: boolean;
  highlight?: boolean;
  limit?: number;
  offset?: number;
  /** Such as `["price:desc", "id"]`. */
  sort?: readonly string[];
  /** Adds the exact `total`. */
  count?: boolean;
  facets?: readonly string[];
  facetLimit?: number;
  stats?: readonly string[];
  /** The members of each `doc`. Default: all but vectors. */
  fields?: readonly string[];
  softDeleted?: boolean;
  exhaustive?: boolean;
  timeoutMs?: number;
}

/** Positions count the UTF-8 bytes of the value; highlightPieces turns them into strings. */
export interface Highlight {
  field: string;
  /** Which of the field's values, from zero. */
  ordinal: number;
  ranges: [start: number, end: number][];
  snippet: string;
  snippetStart: number;
  valueBytes: number;
}

/** One value of a chunked field, or one of a document's several vectors. */
export interface Chunk {
  field: string;
  ordinal: number;
  score: number;
}

/** How a fused hit did in the text, or in the entry of `near` that has this place. */
export type Branch = ({ kind: "text" } | { kind: "near"; near: number; field: string }) & {
  /** From 1. */
  rank: number;
  score: number;
  chunks?: Chunk[];
};

/** How many blocks of a sparse field a search could have scored, and how many it did not. */
export interface Pruning {
  field: string;
  blocks: number;
  skipped: number;
}

export interface Hit<D = Document> {
  key: string;
  score: number;
  doc: D;
  highlights?: Highlight[];
  chunks?: Chunk[];
  /** In a fusion, those that had it among their candidates. */
  branches?: Branch[];
}

export type ColumnValue = string | Numeric | boolean;

export interface FacetValue {
  value: ColumnValue;
  count: number;
}

export interface Stats {
  count: number;
  min: ColumnValue | null;
  max: ColumnValue | null;
  sum: Numeric | null;
}

export interface SearchReply<D = Document> {
  generation: number;
  tookUs: number;
  hits: Hit<D>[];
  total?: number;
  facets?: Record<string, FacetValue[]>;
  stats?: Record<string, Stats>;
  /** One for each sparse `near`. */
  pruning?: Pruning[];
  /** Why there are no hits, or few, if a cause is known. */
  notes?: string[];
}

export interface ExportOptions extends Selection, Abortable {
  /** Go on even though the schema has unstored fields. */
  lossy?: boolean;
}

export interface WatchOptions extends Abortable {
  generation?: number;
}

export interface Generation {
  generation: number;
  liveRows: number;
}

export interface Progress {
  doneBytes: number;
  /** Zero until it is known. */
  totalBytes: number;
  /** What cancel() takes. */
  job?: number;
}

export interface JobOptions extends Abortable {
  onProgress?: (progress: Progress) => void;
}

export interface Verification {
  ok: boolean;
  problems: string[];
}

export interface RepairReport {
  generation: number;
  problems: string[];
  lost: { segment: string; documents: number; error: string; keysFile?: string | null }[];
  setAside: string[];
}

export interface OrderStatus {
  reordered: boolean;
  converged: boolean;
  unconvergedPasses: number;
  /** The size of the field's index. */
  bytes: number;
  /** The size of the tables between its order and the rows. */
  orderBytes: number;
}

export interface SegmentStatus {
  id: string;
  physicalRows: number;
  deletedRows: number;
  bytes: number;
  maskOverlays: number;
  softDeleteOverlays: number;
  overlays: Record<string, number>;
  /** For each field that has `reorder`. */
  order: Record<string, OrderStatus>;
}

export interface VectorModel {
  fingerprint: string;
  leaves: number;
  /** What a search scans by default. */
  probes: number;
  trainedOn: number;
}

/** Its counts include the vectors of dead rows. */
export interface VectorStatus {
  field: string;
  method: NonNullable<(DenseField | BinaryField | SparseField)["method"]> | (string & {});
  vectors: number;
  encoded: number;
  model: VectorModel | null;
}

export interface Pin {
  pid: number;
  name: string;
  generation: number;
  refs: number;
  ageSeconds: number;
  heldBytes: number;
}

interface Work {
  kind: string;
  segments: string[];
}

export interface Maintenance {
  running: (Work & {
    seconds: number;
    id?: number;
    requested?: boolean;
    doneBytes?: number;
    totalBytes?: number;
  })[];
  due: (Work & { inSeconds: number })[];
  failing: (Work & { error: string; retryInSeconds: number; attempts?: number })[];
  quarantined: { segment: string; error: string }[];
}

export interface Status {
  generation: number;
  liveRows: number;
  physicalRows: number;
  deletedRows: number;
  deletedRatio: number;
  softDeletedRows: number;
  schemaFields: number;
  segments: SegmentStatus[];
  vectors: VectorStatus[];
  diskBytes: number;
  disk: Record<
    `${"live" | "dead" | "journal" | "pinned" | "inProgress" | "setAside" | "other"}Bytes`,
    number
  >;
  checkpoints: Record<string, Numeric>;
  ioBackend: "uring" | "posix" | (string & {});
  pins: Pin[];
  retirementSuspended: boolean;
  maintenancePaused: boolean;
  maintenance: Maintenance;
  maintenanceError?: string;
  runningJobs: number;
  daemon: { pid: number; version: string; uptimeSeconds: number; connections: number };
  activity?: Record<string, unknown>;
}
