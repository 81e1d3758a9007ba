// Starts a private daemon, with one end of a socket pair as its standard input.
import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";

import { type Child, Connection } from "./connection";
import { UnavailableError } from "./errors";
import type { Place } from "./place";

/** Node only writes to a child's standard input, but it reads and writes any later descriptor. */
const WITH_SOCKET_AS_INPUT = 'exec "$0" "$@" <&3 3<&-';
const GREETING = '{"method":"org.varlink.service.GetInfo"}';
const KEPT_LOG_LENGTH = 1000;

function follow(child: ChildProcess): Child {
  const log = child.stderr as Socket | undefined;
  let said = "";
  log?.setEncoding("utf8").on("data", (text: string) => {
    said = (said + text).slice(-KEPT_LOG_LENGTH);
  });
  const ending = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("close", (status, signal) => {
      resolve(said.trim() || `it ended with ${signal ?? `status ${String(status)}`}`);
    });
  });
  child.unref();
  log?.unref();
  return {
    wait() {
      child.ref();
      log?.ref();
      return ending;
    },
  };
}

export async function startPrivateDaemon(place: Place, program: string): Promise<Connection> {
  const words = [program, "--root", place.root, "--private", place.name];
  // Detached, so that a program which handles Ctrl-C can still commit. It ends with its socket.
  const process = spawn("/bin/sh", ["-c", WITH_SOCKET_AS_INPUT, ...words], {
    stdio: ["ignore", "ignore", "pipe", "pipe"],
    detached: true,
  });
  const child = follow(process);
  try {
    const connection = new Connection(process.stdio[3] as Socket, place.label, { child });
    // Otherwise a daemon that never ran would leave the first commit's outcome in doubt.
    connection.send({ text: GREETING, stakes: "reads" });
    await connection.receive("reads");
    return connection;
  } catch {
    const problem = `${program} cannot be started (${await child.wait()})`;
    const remedy = "put varved on PATH, or give daemonPath";
    throw new UnavailableError(`${place.label}: no daemon answers, and ${problem}; ${remedy}`);
  }
}
