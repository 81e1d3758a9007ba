// The socket spells its members with underscores, and this package in camel case. The names that
// users chose, of fields and checkpoints, are never changed.
import { isPlainObject } from "./encode";
import { VarveError } from "./errors";

const KEYED_BY_USERS = new Set([
  "checkpoints",
  "doc",
  "documents",
  "facets",
  "overlays",
  "schema",
  "stats",
]);

function needObject(value: unknown, what: string): Record<string, unknown> {
  if (!isPlainObject(value)) {
    throw new VarveError("Invalid", `${what} must be a plain object`);
  }
  return value;
}

/** Renames the object's own members, and none further in. */
export function withUnderscores(members: unknown, what: string): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(needObject(members, what)).map(([name, value]) => [
      name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      value,
    ]),
  );
}

function valuesInCamelCase(byField: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(byField).map(([field, value]) => [field, inCamelCase(value)]),
  );
}

export function inCamelCase(value: unknown): unknown {
  if (Array.isArray(value)) {
    return value.map(inCamelCase);
  }
  if (!isPlainObject(value)) {
    return value;
  }
  const renamed: Record<string, unknown> = {};
  for (const [name, member] of Object.entries(value)) {
    const camel = name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    if (name === "order" && isPlainObject(member)) {
      renamed[camel] = valuesInCamelCase(member);
    } else {
      renamed[camel] = KEYED_BY_USERS.has(name) ? member : inCamelCase(member);
    }
  }
  return renamed;
}

/** Plain JavaScript has no compiler to catch a misspelt option, which would then be ignored. */
export function checkOptions<T extends object>(options: T, known: (keyof T & string)[]): T {
  for (const name of Object.keys(needObject(options, "options"))) {
    if (!(known as string[]).includes(name)) {
      const problem = `${JSON.stringify(name)} is not an option here`;
      throw new VarveError("Invalid", `${problem}; there are ${known.join(", ")}`);
    }
  }
  return options;
}
