// What the package offers. It is one CommonJS build, so `import` and `require` share its classes.
export { Client } from "./client";
export { RejectedError, UnavailableError, UnknownOutcomeError, VarveError } from "./errors";
export type { ErrorCode, Rejection, RejectionCode } from "./errors";
export { highlightPieces } from "./highlights";
export type { Piece, PieceOptions } from "./highlights";
export type { Mutations } from "./mutations";
export type { Transaction } from "./transaction";
export type * from "./types";
