// Reads JSON without rounding large integers. JSON.parse shows a reviver no source text before
// Node 21, so those integers are first turned into marked strings.
import { LARGEST_INTEGER } from "./limits";

/** A lone surrogate, which no string from the daemon can hold. */
const MARK = "\ud800";
const MAY_HOLD_LARGE_NUMBER = /[:,[]\s*-?(?:\d{16}|[\d.]+[eE]\+?\d)/;
const NUMBER_PARTS = /^(-?\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

/** The digits of a number that must be a bigint. It takes in every number that encode refuses. */
function largeInteger(token: string): string | undefined {
  const size = Math.abs(Number(token));
  if (size <= Number.MAX_SAFE_INTEGER) {
    return undefined;
  }
  const [, whole = "", fraction = "", exponent] = NUMBER_PARTS.exec(token) ?? [];
  if (whole === token) {
    return token;
  }
  if (size > LARGEST_INTEGER) {
    return undefined;
  }
  const zeros = Number(exponent ?? 0) - fraction.length;
  const digits = whole + fraction;
  return zeros >= 0 ? digits + "0".repeat(zeros) : digits.slice(0, zeros);
}

function isEscaped(text: string, at: number): boolean {
  let start = at;
  while (text[start - 1] === "\\") {
    start--;
  }
  return (at - start) % 2 === 1;
}

/** A regular expression would run out of stack on a long string with many escapes. */
function endOfString(text: string, start: number): number {
  let quote = text.indexOf('"', start);
  while (quote >= 0 && isEscaped(text, quote)) {
    quote = text.indexOf('"', quote + 1);
  }
  return quote < 0 ? text.length : quote + 1;
}

function markLargeIntegers(text: string): string {
  const tokens = /"|-?\d[\d.eE+-]*/g;
  let marked = "";
  let copied = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === '"') {
      tokens.lastIndex = endOfString(text, tokens.lastIndex);
      continue;
    }
    const digits = largeInteger(token[0]);
    if (digits !== undefined) {
      marked += `${text.slice(copied, token.index)}"${MARK}${digits}"`;
      copied = tokens.lastIndex;
    }
  }
  return marked + text.slice(copied);
}

function revive(_name: string, value: unknown): unknown {
  // A character beyond U+FFFF may begin with the same code unit, but no digit follows it there.
  const isMarked = typeof value === "string" && value.codePointAt(0) === MARK.charCodeAt(0);
  return isMarked ? BigInt(value.slice(1)) : value;
}

export function decode(text: string): unknown {
  const marked = MAY_HOLD_LARGE_NUMBER.test(text) ? markLargeIntegers(text) : text;
  return marked === text ? JSON.parse(text) : JSON.parse(marked, revive);
}
