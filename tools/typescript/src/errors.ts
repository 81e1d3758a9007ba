// Every failure is a VarveError, which says whether the call may have taken effect all the same.

/** The errors of the socket, and three that the client finds itself. More may come. */
export type ErrorCode =
  | "Invalid"
  | "BadQuery"
  | "Limit"
  | "NotFound"
  | "Exists"
  | "Corrupt"
  | "TooNew"
  | "Io"
  | "NoSpace"
  | "NoMemory"
  | "Denied"
  | "Busy"
  | "Timeout"
  | "Cancelled"
  | "UnknownOutcome"
  | "Unavailable"
  | "Rejected"
  | "Closed"
  // Any other word too; spelt so, editors still offer the known ones.
  | (string & {});

/** More may come. */
export type RejectionCode =
  | "malformed"
  | "wrong_type"
  | "missing_key"
  | "invalid_key"
  | "duplicate_key"
  | "too_large"
  | "overflow"
  | "not_updatable"
  | "bad_filter"
  | (string & {});

/** Why one operation was refused. `index` is its position, from zero. */
export interface Rejection {
  index: number;
  code: RejectionCode;
  error: string;
}

export class VarveError extends Error {
  override name = "VarveError";
  readonly code: ErrorCode;
  /** If true, the change happened wholly or not at all. If false, nothing was committed. */
  readonly outcomeUnknown: boolean;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
    this.outcomeUnknown = code === "UnknownOutcome";
  }
}

/** No daemon answers, or it went away before anything could be committed. */
export class UnavailableError extends VarveError {
  override name = "UnavailableError";

  constructor(message: string) {
    super("Unavailable", message);
  }
}

/** The daemon went away during a commit, or could not sync it. */
export class UnknownOutcomeError extends VarveError {
  override name = "UnknownOutcomeError";

  constructor(message: string) {
    super("UnknownOutcome", message);
  }
}

/** A single operation was refused, or a commit because of its operations. */
export class RejectedError extends VarveError {
  override name = "RejectedError";
  readonly errors: Rejection[];

  constructor(message: string, errors: Rejection[]) {
    super("Rejected", message);
    this.errors = errors;
  }
}
