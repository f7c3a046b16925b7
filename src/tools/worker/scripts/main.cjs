// The Node worker: its socket, its queue and the end of its life. One JSON line goes each way.
"use strict";

const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { Worker } = require("node:worker_threads");
const { isSameStamp, readUnobserved, stampOf } = require("./facts.cjs");
const { Session } = require("./session.cjs");

/** @import { Answer, Request, Settings } from "./types" */

// Taken before they are intercepted, since the worker's own reading is not the tool's.
const { existsSync, rmSync, utimesSync } = fs;

const HOUSEKEEPING_MS = 2000;

/** @type {Settings} */
const settings = JSON.parse(process.argv[2] ?? "");
const project = settings.folder;
process.chdir(project);
const binaryStamp = stampOf(settings.binary).stamp;
const busyUntil = new Float64Array(new SharedArrayBuffer(8));
let queue = Promise.resolve();
let leaving = false;

const server = net.createServer(readRequest).listen(settings.address);
process.on("exit", () => process.platform === "win32" || rmSync(settings.address, { force: true }));
startWatchdog();
const session = new Session(settings);
stepOut();
setInterval(() => isWanted() || (queue = queue.then(leave)), HOUSEKEEPING_MS);

/** @param {net.Socket} socket */
function readRequest(socket) {
  let line = "";
  socket.setEncoding("utf8");
  socket.on("error", () => socket.destroy());
  socket.on("data", (/** @type {string} */ chunk) => {
    line += chunk;
    if (chunk.endsWith("\n")) {
      /** @type {Request} */
      const request = JSON.parse(line);
      queue = queue.then(() => serve(request, socket));
    }
  });
}

/**
 * @param {Request} request
 * @param {net.Socket} socket
 */
async function serve(request, socket) {
  /** @param {Answer} answer */
  const send = (answer) => void socket.end(`${JSON.stringify(answer)}\n`);
  if (request.op === "stop") {
    // The client waits for the socket to close, which it does when the process is gone.
    leave();
    process.exit(0);
  }
  if (request.op === "status") return send(session.status());
  if (leaving) return send({ is: "stale", cause: "it was already leaving" });
  if (!existsSync(project)) return (leave(), send({ is: "stale", cause: "its folder is gone" }));
  // An edit that stopped waiting must not hold up the next one.
  if (request.op !== "warm" && !(await isAwaited(socket))) return;

  busyUntil[0] = Date.now() + request.limitSeconds * 1000;
  process.chdir(project);
  const answer = await session.answer(request);
  stepOut();
  busyUntil[0] = 0;
  // Before the answer, so that the client's next request cannot reach this process.
  if (session.isSpent()) leave();
  send(answer);
  try {
    if (!leaving) utimesSync(settings.record, new Date(), new Date());
  } catch {
    // The record is gone, which housekeeping will notice.
  }
}

/**
 * Node may not have seen the client's end yet, but a write fails at once. JSON allows the space.
 * @param {net.Socket} socket
 */
function isAwaited(socket) {
  return new Promise((resolve) => socket.write(" ", (error) => resolve(!error)));
}

/** Windows lets nobody rename or delete a folder that a process is in. */
function stepOut() {
  process.chdir(path.parse(process.execPath).root);
}

function isWanted() {
  try {
    if (settings.owner !== null) process.kill(settings.owner, 0);
    const idleMs = session.locksFiles() ? HOUSEKEEPING_MS : settings.idleSeconds * 1000;
    return (
      Date.now() - stampOf(settings.record).modified < idleMs &&
      JSON.parse(readUnobserved(settings.record).toString()).address === settings.address &&
      isSameStamp(stampOf(settings.binary).stamp, binaryStamp) &&
      existsSync(project)
    );
  } catch {
    return false;
  }
}

/** Takes no more connections, and exits once those that are open have been sent elsewhere. */
function leave() {
  if (leaving) return;
  leaving = true;
  server.close();
  session.saveFacts();
  setTimeout(() => process.exit(0), 200);
}

/** Ends a tool that spins after its client has gone, which only another thread can do. */
function startWatchdog() {
  const code = `
    const { workerData: until } = require("node:worker_threads");
    const isOverdue = () => until[0] > 0 && Date.now() > until[0] + ${HOUSEKEEPING_MS};
    setInterval(() => isOverdue() && process.kill(process.pid, "SIGKILL"), ${HOUSEKEEPING_MS});`;
  new Worker(code, { eval: true, workerData: busyUntil }).unref();
}
