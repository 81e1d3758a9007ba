// A way to the daemon for one user at a time. It connects when it is first needed: to the root's
// socket, or else to a private daemon. A call that a daemon may have acted on is never sent again.
import { setTimeout as sleep } from "node:timers/promises";

import { type Call, Connection, type Reply, type Stakes } from "./connection";
import { UnavailableError, VarveError } from "./errors";
import { MAX_SEARCH_MESSAGE_BYTES } from "./limits";
import { type Place, openSocket, rootHas } from "./place";
import { startPrivateDaemon } from "./spawn";
import type { JobOptions, Progress } from "./types";

const FIRST_PAUSE_MS = 1;
const LONGEST_PAUSE_MS = 50;

export interface Settings extends Place {
  daemonPath: string;
  privateDaemon: boolean;
  lockTimeoutMs: number;
}

async function connectToWrite(place: Place): Promise<Connection | undefined> {
  const socket = await openSocket(place.root, "varve.sock");
  return socket && new Connection(socket, place.label, {});
}

/** varve.sock comes first, since it takes longer calls and hides no index. */
async function connectToRead(place: Place): Promise<Connection | undefined> {
  const first = connectToWrite(place);
  if (await first.catch(() => undefined)) {
    return first;
  }
  const socket = await openSocket(place.root, "search.sock");
  const peer = { mostBytes: MAX_SEARCH_MESSAGE_BYTES };
  return socket ? new Connection(socket, place.label, peer) : first;
}

async function connect(settings: Settings, stakes: Stakes): Promise<Connection> {
  const connection = await (stakes === "reads" ? connectToRead : connectToWrite)(settings);
  if (connection) {
    return connection;
  }
  if (rootHas(settings.root, "managed")) {
    throw new UnavailableError(
      `${settings.root}: the varved service for this root is down; start it, as with ` +
        "`sudo systemctl start varved`",
    );
  }
  if (!settings.privateDaemon) {
    throw new UnavailableError(`${settings.root}: no daemon answers`);
  }
  if (stakes !== "may create" && !rootHas(settings.root, settings.name)) {
    throw new VarveError("NotFound", `${settings.label}: no such index; create() makes one`);
  }
  return startPrivateDaemon(settings, settings.daemonPath);
}

export class Link {
  readonly #settings: Settings;
  #connection: Connection | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  get isPublic(): boolean {
    return this.#connection?.isOpen === true && !this.#connection.child;
  }

  /** The one that the last call took. A transaction and further replies belong to it. */
  get connection(): Connection {
    if (!this.#connection) {
      throw new UnavailableError(`${this.#settings.label}: not connected`);
    }
    return this.#connection;
  }

  /** Moves to the root's daemon, if one answers. */
  async tryPublic(): Promise<boolean> {
    const connection = await connectToWrite(this.#settings);
    if (connection) {
      await this.close();
      this.#connection = connection;
    }
    return connection !== undefined;
  }

  /** The first reply. While another daemon holds the index, it waits. */
  async call<T>(call: Call, signal?: AbortSignal): Promise<Reply<T>> {
    const giveUpAt = performance.now() + this.#settings.lockTimeoutMs;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        return await this.#callOnce<T>(call, signal);
      } catch (error) {
        const isBusy = error instanceof VarveError && error.code === "Busy";
        if (!isBusy || performance.now() >= giveUpAt) {
          throw error;
        }
      }
      await sleep(pauseMs);
      // The holder may be a public daemon that has started meanwhile.
      if (this.#connection?.child) {
        await this.tryPublic();
      }
    }
  }

  /** Every reply. Leaving early hangs up, which is the only way to stop them. */
  async *replies<T>(call: Call, signals: AbortSignal[]): AsyncGenerator<T, void, undefined> {
    const stop = new AbortController();
    const onAbort = () => {
      stop.abort(signals.find((signal) => signal.aborted)?.reason);
      this.hangUp();
    };
    for (const signal of signals) {
      signal.throwIfAborted();
    }
    signals.forEach((signal) => signal.addEventListener("abort", onAbort));
    let reply: Reply<T> | undefined;
    try {
      reply = await this.call<T>(call, stop.signal);
      while (reply.continues) {
        yield reply.parameters;
        stop.signal.throwIfAborted();
        reply = await this.connection.receive<T>(call.stakes);
      }
    } catch (error) {
      const isInDoubt = error instanceof VarveError && error.outcomeUnknown;
      throw stop.signal.aborted && !isInDoubt ? stop.signal.reason : error;
    } finally {
      signals.forEach((signal) => signal.removeEventListener("abort", onAbort));
      if (reply?.continues) {
        this.hangUp();
      }
    }
    yield reply.parameters;
  }

  /** The last reply of a call whose earlier ones report progress. */
  async follow<T>(call: Call, { onProgress, signal }: JobOptions): Promise<T> {
    let last;
    for await (const reply of this.replies<{ progress?: Progress }>(call, signal ? [signal] : [])) {
      if (reply.progress) {
        onProgress?.(reply.progress);
      }
      last = reply;
    }
    return last as T;
  }

  hangUp(): void {
    this.#connection?.hangUp();
  }

  async close(): Promise<void> {
    await this.#connection?.close();
  }

  async #callOnce<T>(call: Call, signal?: AbortSignal): Promise<Reply<T>> {
    const kept = this.#connection;
    if (kept?.isOpen) {
      try {
        return await this.#exchange<T>(call, signal);
      } catch (error) {
        // A daemon that has gone since the last call never saw this one.
        if (!kept.wasUnsent) {
          throw error;
        }
      }
    }
    await this.close();
    signal?.throwIfAborted();
    this.#connection = await connect(this.#settings, call.stakes);
    return this.#exchange<T>(call, signal);
  }

  #exchange<T>(call: Call, signal?: AbortSignal): Promise<Reply<T>> {
    signal?.throwIfAborted();
    this.connection.send(call);
    return this.connection.receive<T>(call.stakes);
  }
}
