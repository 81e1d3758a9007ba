// Where an index lies, and how to reach the sockets of its root.
import { once } from "node:events";
import { accessSync, closeSync, openSync, realpathSync } from "node:fs";
import { type Socket, connect } from "node:net";
import { basename, dirname, join, resolve } from "node:path";

import { isWellFormed } from "./encode";
import { type ErrorCode, VarveError } from "./errors";

/** Node cuts a longer path short without a word. */
const LONGEST_SOCKET_PATH_BYTES = 107;
/** Node has no name for it. With it, a directory need not be readable. */
const O_PATH = 0o10000000;
const ABSENT = ["ENOENT", "ENOTDIR"];

export interface Place {
  /** The index's path as it was given, for messages. */
  label: string;
  root: string;
  name: string;
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? "";
}

/** An index behind a symbolic link is served by the daemon of the root that it lies in. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

export function isPath(path: unknown): path is string {
  return typeof path === "string" && path !== "" && !path.includes("\0") && isWellFormed(path);
}

export function placeOf(path: string): Place {
  const real = isPath(path) ? realPath(path) : "";
  const name = basename(real);
  if (name === "" || name.startsWith(".")) {
    const rule = "an index is the path of a directory whose name has no leading dot";
    throw new VarveError("Invalid", `${JSON.stringify(path)}: ${rule}`);
  }
  return { label: path, root: dirname(real), name };
}

/** A file that cannot be looked at counts as present. */
export function rootHas(root: string, name: string): boolean {
  try {
    accessSync(join(root, name));
    return true;
  } catch (error) {
    return !ABSENT.includes(codeOf(error));
  }
}

async function connectTo(path: string): Promise<Socket> {
  const socket = connect({ path });
  await once(socket, "connect");
  return socket;
}

async function connectThroughDirectory(root: string, name: string): Promise<Socket> {
  const directory = openSync(root, O_PATH);
  try {
    return await connectTo(`/proc/self/fd/${directory}/${name}`);
  } finally {
    closeSync(directory);
  }
}

function explain(cause: unknown, path: string): VarveError {
  const known: Record<string, [ErrorCode, string]> = {
    EACCES: ["Denied", "permission denied; join the group that owns this socket"],
    EAGAIN: ["Busy", "the daemon has too many connections waiting"],
  };
  const [code, problem] = known[codeOf(cause)] ?? ["Io", `cannot connect: ${codeOf(cause)}`];
  return new VarveError(code, `${path}: ${problem}`, { cause });
}

/** Undefined if no daemon listens there. */
export async function openSocket(root: string, name: string): Promise<Socket | undefined> {
  const path = join(root, name);
  const fits = Buffer.byteLength(path) <= LONGEST_SOCKET_PATH_BYTES;
  try {
    return await (fits ? connectTo(path) : connectThroughDirectory(root, name));
  } catch (error) {
    if ([...ABSENT, "ECONNREFUSED"].includes(codeOf(error))) {
      return undefined;
    }
    throw explain(error, path);
  }
}
