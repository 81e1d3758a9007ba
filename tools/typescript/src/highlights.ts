// Turns a highlight's ranges, which count UTF-8 bytes, into pieces of a JavaScript string.
import { VarveError } from "./errors";
import { checkOptions } from "./names";
import type { Highlight } from "./types";

/** Plain text, which must be escaped before it goes into HTML. */
export interface Piece {
  text: string;
  matched: boolean;
}

export interface PieceOptions {
  /** The field's whole value, to be cut up in place of the snippet. */
  value?: string;
  /** Added as a piece at each end where the snippet leaves text out. */
  ellipsis?: string;
}

/** The snippet in order, as pieces that matched and pieces that did not. None is empty. */
export function highlightPieces(highlight: Highlight, options: PieceOptions = {}): Piece[] {
  const { value, ellipsis = "" } = checkOptions(options, ["value", "ellipsis"]);
  const bytes = Buffer.from(value ?? highlight.snippet);
  if (value !== undefined && bytes.length !== highlight.valueBytes) {
    const sizes = `${bytes.length} bytes, but the highlight is of one with ${highlight.valueBytes}`;
    throw new VarveError("Invalid", `the value has ${sizes}`);
  }
  const offset = value === undefined ? highlight.snippetStart : 0;
  const pieces = [{ text: offset > 0 ? ellipsis : "", matched: false }];
  let done = 0;
  const cutAt = (position: number, matched: boolean) => {
    const end = Math.max(done, position - offset);
    pieces.push({ text: bytes.subarray(done, end).toString(), matched });
    done = end;
  };
  for (const [start, end] of highlight.ranges) {
    cutAt(start, false);
    cutAt(end, true);
  }
  cutAt(Infinity, false);
  const isCutShort = offset + bytes.length < highlight.valueBytes;
  pieces.push({ text: isCutShort ? ellipsis : "", matched: false });
  return pieces.filter((piece) => piece.text !== "");
}
