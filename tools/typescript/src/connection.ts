// Varlink on one socket: JSON messages that end in a NUL, answered in order. The socket keeps the
// process alive only while a reply is awaited.
import type { Socket } from "node:net";

import { decode } from "./decode";
import { encode } from "./encode";
import { UnavailableError, UnknownOutcomeError, VarveError } from "./errors";
import { MAX_MESSAGE_BYTES, MIB } from "./limits";
import { inCamelCase } from "./names";

const INTERFACE = "io.varve.";
const READ_AHEAD_BYTES = MIB;
/** The daemon drops a client that reads nothing for ten seconds, as a slow loop would. */
const LONGEST_PAUSE_MS = 3000;

/** What a call needs, and what is in doubt if its reply never comes. */
export type Stakes = "reads" | "changes nothing" | "may commit" | "may create";

export interface Call {
  text: string;
  stakes: Stakes;
}

export interface Reply<T> {
  parameters: T;
  continues?: boolean;
}

interface Message extends Reply<{ message?: string }> {
  error?: string;
}

/** The process at the other end, if it is this connection's own. */
export interface Child {
  /** Waits for it to exit, and says how it did. */
  wait(): Promise<string>;
}

/** `operations` is JSON already. */
export function makeCall(
  method: string,
  stakes: Stakes,
  parameters: object = {},
  { more = false, operations }: { more?: boolean; operations?: string } = {},
): Call {
  const members = Object.entries(parameters)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `"${name}":${encode(value, name)}`);
  if (operations !== undefined) {
    members.push(`"operations":${operations}`);
  }
  const head = `"method":"${INTERFACE}${method}","more":${String(more)}`;
  return { text: `{${head},"parameters":{${members.join(",")}}}`, stakes };
}

function errorOf(name: string, parameters: { message?: string }): VarveError {
  const message = parameters.message ?? `${name}: ${JSON.stringify(parameters)}`;
  // Such as an older daemon's MethodNotFound.
  const code = name.startsWith(INTERFACE) ? name.slice(INTERFACE.length) : "Invalid";
  return code === "UnknownOutcome"
    ? new UnknownOutcomeError(message)
    : new VarveError(code, message);
}

export class Connection {
  readonly child: Child | undefined;
  /** The last call could not be written whole, so no daemon has acted on it. */
  wasUnsent = false;
  readonly #socket: Socket;
  readonly #label: string;
  readonly #mostBytes: number;
  readonly #messages: Buffer[] = [];
  #unreadBytes = 0;
  #partial: Buffer[] = [];
  #wake: (() => void) | undefined;
  #pause: NodeJS.Timeout | undefined;
  #isOpen = true;

  /** `label` names the index in messages. */
  constructor(socket: Socket, label: string, peer: { child?: Child; mostBytes?: number }) {
    this.child = peer.child;
    this.#socket = socket;
    this.#label = label;
    this.#mostBytes = peer.mostBytes ?? MAX_MESSAGE_BYTES;
    socket.on("data", (chunk) => this.#take(chunk));
    socket.on("error", (error: NodeJS.ErrnoException) => {
      this.wasUnsent ||= error.code === "EPIPE" && error.syscall === "write";
    });
    socket.on("end", () => socket.destroy());
    socket.on("close", () => {
      this.#isOpen = false;
      clearTimeout(this.#pause);
      this.#wake?.();
    });
    socket.unref();
  }

  get isOpen(): boolean {
    return !this.#socket.destroyed;
  }

  send(call: Call): void {
    const message = Buffer.from(`${call.text}\0`);
    if (message.length > this.#mostBytes) {
      const limit = `the limit of ${this.#mostBytes / MIB} MiB on this socket`;
      throw new VarveError("Limit", `${this.#label}: the call is longer than ${limit}`);
    }
    this.wasUnsent = !this.isOpen;
    if (this.isOpen) {
      this.#socket.write(message);
    }
  }

  /** The next reply, with its names in camel case. Only one caller may wait at a time. */
  async receive<T>(stakes: Stakes): Promise<Reply<T>> {
    const bytes = await this.#nextMessage();
    const message = bytes && this.#parse(bytes);
    if (!message) {
      throw await this.#explainLoss(stakes);
    }
    if (message.error !== undefined) {
      throw errorOf(message.error, message.parameters);
    }
    return message as Reply<T>;
  }

  hangUp(): void {
    this.#socket.destroy();
  }

  /** A private daemon first finishes the maintenance that is due. */
  async close(): Promise<void> {
    this.hangUp();
    await this.child?.wait();
  }

  #take(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(0); end >= 0; end = chunk.indexOf(0, start)) {
      const message = Buffer.concat([...this.#partial, chunk.subarray(start, end)]);
      this.#messages.push(message);
      this.#unreadBytes += message.length;
      this.#partial = [];
      start = end + 1;
    }
    this.#partial.push(chunk.subarray(start));
    if (start === 0) {
      return;
    }
    if (this.#unreadBytes > READ_AHEAD_BYTES) {
      this.#socket.pause();
      this.#pause = setTimeout(() => this.#socket.resume(), LONGEST_PAUSE_MS).unref();
    }
    this.#wake?.();
  }

  async #nextMessage(): Promise<Buffer | undefined> {
    if (this.#messages.length === 0 && this.#isOpen) {
      clearTimeout(this.#pause);
      this.#socket.resume().ref();
      await new Promise<void>((resolve) => (this.#wake = resolve));
      this.#socket.unref();
    }
    const message = this.#messages.shift();
    this.#unreadBytes -= message?.length ?? 0;
    return message;
  }

  /** A reply that cannot be read says as little about the outcome as none. */
  #parse(bytes: Buffer): Message | undefined {
    try {
      const message = inCamelCase(decode(bytes.toString())) as Partial<Message>;
      return message.parameters && (message as Message);
    } catch {
      return undefined;
    }
  }

  async #explainLoss(stakes: Stakes): Promise<VarveError> {
    this.hangUp();
    const how = this.child ? ` (${await this.child.wait()})` : "";
    const loss = `${this.#label}: the connection to the daemon was lost${how}`;
    const isInDoubt = (stakes === "may commit" || stakes === "may create") && !this.wasUnsent;
    return isInDoubt
      ? new UnknownOutcomeError(`${loss}; the change either happened wholly or not at all`)
      : new UnavailableError(`${loss}; nothing was committed`);
  }
}
