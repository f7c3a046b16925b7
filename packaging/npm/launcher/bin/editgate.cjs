#!/usr/bin/env node
// Starts this platform's binary, for npx and npm scripts. The wiring goes around it.

"use strict";

const { spawn } = require("node:child_process");
const process = require("node:process");

const SIGNALS = /** @type {const} */ (["SIGHUP", "SIGINT", "SIGTERM"]);
const args = process.argv.slice(2);
const home = `editgate-${process.platform}-${process.arch}`;

/** @param {string} cause */
function giveUp(cause) {
  const message =
    `editgate cannot start, so nothing is checked: ${cause}. Install it again on this machine ` +
    "with optional dependencies on.";
  if (args[0] === "hook") {
    // A client reads a failure as a verdict, and an unread event as a broken hook.
    process.stdin.resume();
    process.stdout.write(`${JSON.stringify({ systemMessage: message })}\n`);
  } else {
    process.stderr.write(`${message}\n`);
    process.exitCode = 2;
  }
}

function main() {
  let binary;
  try {
    binary = require.resolve(`${home}/bin/editgate${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    giveUp(`the package ${home} is not installed`);
    return;
  }
  const child = spawn(binary, args, { stdio: "inherit" });
  // The binary needs the signal itself, to end its tools and remove its temporary files.
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  child.on("error", (error) => giveUp(error.message));
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 2;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

main();
