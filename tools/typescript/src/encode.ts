// Writes JSON that means what the value meant. Whatever JSON.stringify would change or drop in
// silence gets an exact spelling, or is refused with its place.
import { types } from "node:util";

import { VarveError } from "./errors";
import { LARGEST_INTEGER, MAX_DOCUMENT_DEPTH, MAX_DOCUMENT_VALUES } from "./limits";

const LONE_SURROGATE = /\p{Surrogate}/u;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const MOST_SHOWN_STEPS = 8;

export function isWellFormed(text: string): boolean {
  return !LONE_SURROGATE.test(text);
}

/** It does not compare with Object.prototype, since each `vm` context has its own. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) {
    return false;
  }
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function isNumeric(value: unknown): value is number | bigint {
  return typeof value === "number" || typeof value === "bigint";
}

function showStep(step: string | number): string {
  return typeof step === "string" && IDENTIFIER.test(step)
    ? `.${step}`
    : `[${JSON.stringify(step)}]`;
}

class Encoder {
  readonly #name: string;
  readonly #path: (string | number)[] = [];
  #valueCount = 0;

  constructor(name: string) {
    this.#name = name;
  }

  value(value: unknown): string {
    this.#count(1);
    switch (typeof value) {
      case "string":
        return this.#string(value);
      case "number":
        return this.#number(value);
      case "bigint":
      case "boolean":
        return String(value);
      case "object":
        return value === null ? "null" : this.#object(value);
      case "undefined":
        throw this.#refuse("is undefined, which JSON cannot hold; use null");
      default:
        throw this.#refuse(`is a ${typeof value}, which JSON cannot hold`);
    }
  }

  #refuse(problem: string, code: "Invalid" | "Limit" = "Invalid"): VarveError {
    const steps = this.#path.slice(0, MOST_SHOWN_STEPS).map(showStep);
    const rest = this.#path.length > MOST_SHOWN_STEPS ? "..." : "";
    return new VarveError(code, `${this.#name}${steps.join("")}${rest} ${problem}`);
  }

  #count(values: number): void {
    this.#valueCount += values;
    if (this.#valueCount > MAX_DOCUMENT_VALUES) {
      throw this.#refuse(`is past the limit of ${MAX_DOCUMENT_VALUES} values`, "Limit");
    }
  }

  #string(text: string): string {
    if (!isWellFormed(text)) {
      throw this.#refuse("has a lone surrogate, which UTF-8 cannot hold; was it cut in two?");
    }
    return JSON.stringify(text);
  }

  #number(value: number): string {
    const size = Math.abs(value);
    if (size <= Number.MAX_SAFE_INTEGER) {
      return String(value);
    }
    if (!Number.isFinite(value)) {
      throw this.#refuse(`is ${value}, which JSON cannot hold; use null for no value`);
    }
    if (size <= LARGEST_INTEGER) {
      throw this.#refuse(`is ${value}, an unsafe integer that may have lost digits; use a bigint`);
    }
    // In plain digits it would come back as a bigint.
    return value.toExponential();
  }

  #object(value: object): string {
    if (Array.isArray(value)) {
      return this.#items(value);
    }
    if (types.isDate(value)) {
      return this.#date(value);
    }
    if (types.isUint8Array(value)) {
      return `"${Buffer.from(value).toString("base64")}"`;
    }
    if (types.isFloat32Array(value) || types.isFloat64Array(value)) {
      return this.#floats(value);
    }
    if (types.isTypedArray(value)) {
      return this.#items(value);
    }
    if (types.isMap(value)) {
      return this.#weights(value);
    }
    if ("toJSON" in value && typeof value.toJSON === "function") {
      return this.value(value.toJSON.call(value));
    }
    if (isPlainObject(value)) {
      return this.#members(value);
    }
    const kind = value.constructor.name || "a class";
    throw this.#refuse(`is an instance of ${kind}; make a plain object or an array of it`);
  }

  #date(value: Date): string {
    if (Number.isNaN(value.getTime())) {
      throw this.#refuse("is an invalid Date");
    }
    return `"${value.toISOString()}"`;
  }

  #checkDepth(): void {
    if (this.#path.length >= MAX_DOCUMENT_DEPTH) {
      throw this.#refuse(`contains itself, or nests past ${MAX_DOCUMENT_DEPTH} levels`, "Limit");
    }
  }

  /** Their type says that a large one is no integer that has lost digits. */
  #floats(values: Float32Array | Float64Array): string {
    this.#checkDepth();
    this.#count(values.length);
    const fault = values.findIndex((value) => !Number.isFinite(value));
    if (fault >= 0) {
      this.#path.push(fault);
      throw this.#refuse(`is ${values[fault]}, which JSON cannot hold`);
    }
    return `[${values.join(",")}]`;
  }

  #items(items: ArrayLike<unknown>): string {
    this.#checkDepth();
    let text = "";
    for (let i = 0; i < items.length; i++) {
      this.#path.push(i);
      text += (text && ",") + this.value(items[i]);
      this.#path.pop();
    }
    return `[${text}]`;
  }

  /** Only a sparse vector may be a Map, since any would come back as a plain object. */
  #weights(weights: ReadonlyMap<unknown, unknown>): string {
    this.#checkDepth();
    const pairs: string[] = [];
    for (const [dimension, weight] of weights) {
      if (!isNumeric(dimension) || !isNumeric(weight)) {
        const problem = `is a Map whose entry ${pairs.length} is not a dimension and its weight`;
        throw this.#refuse(`${problem}; unless it is a sparse vector, make a plain object of it`);
      }
      this.#path.push(String(dimension));
      pairs.push(`"${dimension}":${this.value(weight)}`);
      this.#path.pop();
    }
    return `{${pairs.join(",")}}`;
  }

  #members(members: Record<string, unknown>): string {
    this.#checkDepth();
    let text = "";
    for (const name of Object.keys(members)) {
      const value = members[name];
      if (value !== undefined) {
        this.#path.push(name);
        text += `${text && ","}${this.#string(name)}:${this.value(value)}`;
        this.#path.pop();
      }
    }
    return `{${text}}`;
  }
}

/** `name` is what a refusal calls the value. */
export function encode(value: unknown, name: string): string {
  try {
    return new Encoder(name).value(value);
  } catch (error) {
    // The text is longer than a string can be.
    if (error instanceof RangeError) {
      throw new VarveError("Limit", `${name} cannot be written: ${error.message}`);
    }
    throw error;
  }
}
