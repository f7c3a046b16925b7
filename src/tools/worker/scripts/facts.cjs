// Takes one fact about the outside, and tells later whether it still holds.
"use strict";

// Taken before they are intercepted.
const { closeSync, openSync, readdirSync, readFileSync, statSync } = require("node:fs");

/** @import { Fact, Variables } from "./types" */

/** The coarsest file times in use, FAT's. */
const TICK_MS = 2000;
/** Larger files are programs, which nobody rewrites twice in a tick. */
const HASH_LIMIT = 4 * 2 ** 20;

/**
 * Must come before the tool's own look, so that a change in between counts as a change.
 * @param {Fact["of"]} of
 * @param {string} name
 * @param {Variables} env
 * @returns {Fact}
 */
function take(of, name, env = {}) {
  if (of === "variable") {
    const value = env[process.platform === "win32" ? name.toUpperCase() : name];
    // Hashed, since facts are saved and a variable may be a secret.
    return { of, name, value: value === undefined ? "" : hash(value) };
  }
  if (of === "kind") {
    const stats = stat(name);
    return { of, name, value: !stats ? "missing" : stats.isDirectory() ? "folder" : "file" };
  }
  const { stamp, recent } = stampOf(name);
  const isCompared = recent || of === "listing" || isBuiltDeclaration(name);
  return { of, name, stamp, recent, value: isCompared ? valueOf(of, name) : "" };
}

/**
 * A build writes these again at each run, and turbo even when it only restores its cache.
 * @param {string} path
 */
function isBuiltDeclaration(path) {
  return /\.d\.[cm]?ts$/.test(path) && !path.includes("node_modules");
}

/**
 * @param {Fact} fact
 * @param {Variables} env
 */
function holds(fact, env) {
  const { of, name } = fact;
  if (of === "variable" || of === "kind") return take(of, name, env).value === fact.value;
  const { stamp, recent } = stampOf(name);
  const isSame = isSameStamp(stamp, fact.stamp);
  if (isSame && !fact.recent) return true;
  // A folder's stamp changes with each atomic save in it, while its names stay.
  if (!isSame && of === "content" && !isBuiltDeclaration(name)) return false;
  if (valueOf(of, name) !== fact.value) return false;
  Object.assign(fact, { stamp, recent });
  return true;
}

/**
 * Whether two facts about one thing are known to say the same.
 * @param {Fact} earlier
 * @param {Fact} later
 */
function agree(earlier, later) {
  if (earlier.of !== "content") return earlier.value === later.value;
  return (
    isSameStamp(earlier.stamp, later.stamp) && (!earlier.recent || earlier.value === later.value)
  );
}

/** @param {string} path */
function stampOf(path) {
  const stats = stat(path);
  if (!stats) return { stamp: [], recent: false, modified: 0 };
  const { ino, size, mtimeMs, ctimeMs } = stats;
  const recent = size < HASH_LIMIT && Date.now() - ctimeMs < TICK_MS;
  return { stamp: [ino, size, mtimeMs, ctimeMs], recent, modified: mtimeMs };
}

/**
 * @param {number[] | undefined} one
 * @param {number[] | undefined} other
 */
function isSameStamp(one, other) {
  return one?.length === other?.length && (one ?? []).every((part, at) => part === other?.[at]);
}

/** @param {string} path */
function stat(path) {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/**
 * @param {"content" | "listing"} of
 * @param {string} path
 */
function valueOf(of, path) {
  try {
    if (of === "content") return stat(path)?.isFile() ? hash(readUnobserved(path)) : "";
    const entries = readdirSync(path, { withFileTypes: true });
    return hash(
      entries
        .map((entry) => `${entry.name}/${entry.isDirectory()}`)
        .sort()
        .join("/"),
    );
  } catch {
    return "";
  }
}

/**
 * Given a path, `readFileSync` would call the intercepted `openSync`.
 * @param {string} path
 */
function readUnobserved(path) {
  const descriptor = openSync(path, "r");
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** @param {string | Buffer} data */
function hash(data) {
  return require("node:crypto").createHash("sha256").update(data).digest("base64");
}

module.exports = { take, holds, agree, stampOf, isSameStamp, readUnobserved };
