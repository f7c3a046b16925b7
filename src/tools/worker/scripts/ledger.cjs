// Holds every fact that the tool has learned. The generation stands for them in the cache.
"use strict";

// Taken before they are intercepted.
const { renameSync, rmSync, writeFileSync } = require("node:fs");
const { dirname } = require("node:path");
const { BroadcastChannel, receiveMessageOnPort } = require("node:worker_threads");
const { agree, holds, isSameStamp, readUnobserved, stampOf, take } = require("./facts.cjs");
const { THREADS_CHANNEL } = require("./intercept.cjs");

/** @import { Fact, Observation, Variables } from "./types" */

class Ledger {
  /** @type {string | null} Why changes could go unseen. */
  blind = null;
  /** Native code has been loaded. */
  hasAddOn = false;
  /** A cached result is good for as long as this stays what it was when the result was made. */
  generation = newGeneration();
  /** @type {Variables} The variables of the request that is under way. */
  env = { ...process.env };
  /** @type {Map<string, Fact>} */
  #facts = new Map();
  /** @type {Map<string, { stamp?: number[], kinds: Fact[] }>} One `stat` covers a folder's kinds. */
  #folders = new Map();
  /** The facts of earlier workers with the same generation, as JSON. Only the cache needs them. */
  #inherited = "[]";
  #factsFile;
  #threads = new BroadcastChannel(THREADS_CHANNEL);

  /** @param {string} factsFile */
  constructor(factsFile) {
    this.#factsFile = factsFile;
    this.#threads.onmessage = (message) => this.add(/** @type {MessageEvent} */ (message).data);
    try {
      // Moved away first: two workers with one generation would not know of each other's facts.
      const claimed = `${factsFile}.${process.pid}`;
      renameSync(factsFile, claimed);
      const [generation, inherited] = readUnobserved(claimed).toString().split("\n");
      rmSync(claimed);
      if (generation && inherited?.endsWith("]"))
        [this.generation, this.#inherited] = [generation, inherited];
    } catch {
      // With nothing to inherit, the cache starts again.
    }
  }

  get folderCount() {
    return this.#folders.size;
  }

  /** @param {Observation} observation */
  add(observation) {
    if ("blind" in observation) {
      this.blind ??= observation.blind;
      return;
    }
    if ("hasAddOn" in observation) {
      this.hasAddOn = true;
      return;
    }
    const known = this.#facts.get(keyOf(observation));
    if (known) {
      known.typesOnly &&= observation.typesOnly;
      return;
    }
    const { of, name } = observation;
    // What counts is a variable as it came from outside, not as the tool may have set it.
    this.#facts.set(keyOf(observation), of === "variable" ? take(of, name, this.env) : observation);
    if (of === "kind") {
      const folder = this.#folders.get(dirname(name)) ?? { kinds: [] };
      this.#folders.set(dirname(name), folder);
      folder.kinds.push(observation);
    }
  }

  /**
   * The compiler is about to be given this file as it is now.
   * @param {string} file
   */
  renewSource(file) {
    const fact = { ...take("content", file), typesOnly: true };
    if (this.#facts.get(keyOf(fact))?.typesOnly ?? true) this.#facts.set(keyOf(fact), fact);
  }

  /** Takes in what the tool's other threads have seen. */
  collect() {
    const port = /** @type {import("node:worker_threads").MessagePort} */ (
      /** @type {unknown} */ (this.#threads)
    );
    for (let next; (next = receiveMessageOnPort(port));) this.add(next.message);
  }

  *changed() {
    this.collect();
    for (const fact of this.#facts.values()) {
      if (fact.of !== "kind" && !holds(fact, this.env)) yield fact;
    }
    for (const [path, folder] of this.#folders) {
      const { stamp, recent } = stampOf(path);
      if (!isSameStamp(stamp, folder.stamp))
        yield* folder.kinds.filter((fact) => !holds(fact, this.env));
      folder.stamp = recent ? undefined : stamp;
    }
  }

  /** Takes a new generation if anything that an earlier worker relied on has changed. */
  reviewInheritance() {
    if (!this.#inheritedFacts().every((fact) => holds(fact, this.env))) {
      [this.generation, this.#inherited] = [newGeneration(), "[]"];
    }
  }

  /** Lets the next worker keep the generation, and so the cache, if these facts still hold then. */
  saveFacts() {
    if (this.blind) return;
    /** @type {Map<string, Fact>} */
    const facts = new Map(this.#inheritedFacts().map((fact) => [keyOf(fact), fact]));
    for (const [key, fact] of this.#facts) {
      // Results that rest on two states of one thing cannot all be good again.
      if (!agree(facts.get(key) ?? fact, fact)) return;
      if (!fact.typesOnly) facts.set(key, fact);
    }
    try {
      const text = `${this.generation}\n${JSON.stringify([...facts.values()])}`;
      writeFileSync(`${this.#factsFile}.${process.pid}`, text, { mode: 0o600 });
      renameSync(`${this.#factsFile}.${process.pid}`, this.#factsFile);
    } catch {
      // The cache starts again.
    }
  }

  /** @returns {Fact[]} */
  #inheritedFacts() {
    return JSON.parse(this.#inherited);
  }
}

/** @param {Fact} fact */
function keyOf(fact) {
  return `${fact.of} ${fact.name}`;
}

function newGeneration() {
  return Math.random().toString(36).slice(2);
}

module.exports = { Ledger };
