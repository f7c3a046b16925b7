// Decides whether this process can still answer as a new one would, and has the tool answer.
"use strict";

const v8 = require("node:v8");
const { observe } = require("./intercept.cjs");
const { Ledger } = require("./ledger.cjs");
const resolvers = require("./resolvers.cjs");

/** @import { Adapter, Answer, Settings, Variables, Work } from "./types" */

const ADAPTERS = { prettier: require("./prettier.cjs"), eslint: require("./eslint.cjs") };
const MEMORY_CAP = 512 * 2 ** 20;
/** Type-aware lint holds the whole program. */
const MEMORY_CAP_WITH_TYPES = 4096 * 2 ** 20;
/**
 * Once it has this much more to look at than its first run gave it, as after `check --all` in a
 * large repository, a new worker is quicker. One that holds a whole program never is.
 */
const GROWTH_CAP = 1000;
const SUBJECTS = {
  content: "the file",
  listing: "the list of files in",
  kind: "what there is at",
  variable: "the variable",
};

class Session {
  #settings;
  #ledger;
  #realEnv = process.env;
  /** @type {Promise<Adapter | null> | undefined} */
  #adapter;
  /** @type {string | null} */
  #batch = null;
  #served = 0;
  #isUsed = false;
  #isSpent = false;
  #hasChanged = false;
  #usesTypes = false;
  #firstBurden = Infinity;

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    this.#ledger = new Ledger(settings.factsFile);
  }

  /**
   * @param {Work} request
   * @returns {Promise<Answer>}
   */
  async answer(request) {
    this.#takeVariables(request.env);
    const cause = await this.#whyStale(request);
    if (cause !== null) {
      this.#isSpent = true;
      return { is: "stale", cause };
    }
    // One batch is like one command line, which does not look for changes either.
    const isOneCommand = request.op === "run" && request.batch !== null;
    if (this.#ledger.blind && !isOneCommand) return { is: "declined" };
    if (request.op === "generation")
      return { is: "generation", generation: this.#ledger.generation };
    try {
      return await this.#run(request);
    } catch {
      // The command line words the error best.
      this.#isSpent = true;
      return { is: "declined" };
    }
  }

  isSpent() {
    const cap = this.#usesTypes ? MEMORY_CAP_WITH_TYPES : MEMORY_CAP;
    return this.#isSpent || process.memoryUsage.rss() > cap;
  }

  /** Windows lets nobody delete an add-on that is loaded, so an install would fail meanwhile. */
  locksFiles() {
    return process.platform === "win32" && this.#ledger.hasAddOn;
  }

  /** @returns {Answer} */
  status() {
    const memory = process.memoryUsage.rss();
    return { is: "status", served: this.#served, memory, standsAside: this.#ledger.blind };
  }

  saveFacts() {
    if (!this.#hasChanged) this.#ledger.saveFacts();
  }

  /** The cost of one look for changes. A folder takes as long as three questions to a resolver. */
  get #burden() {
    return this.#ledger.folderCount + resolvers.questionCount() / 3;
  }

  /**
   * `null` while this process would answer as a new one.
   * @param {Work} request
   */
  async #whyStale({ op, batch }) {
    if (batch !== null && batch === this.#batch) return null;
    if (batch !== null && this.#ledger.blind && this.#isUsed) return this.#ledger.blind;
    this.#batch = batch;
    const hasOutgrown = !this.#usesTypes && this.#burden > this.#firstBurden + GROWTH_CAP;
    if (op === "run" && batch === null && hasOutgrown) return "it has too many files to watch";
    const adapter = await this.#adapter?.catch(() => null);
    for (const fact of this.#ledger.changed()) {
      this.#hasChanged = !fact.typesOnly || !(await adapter?.absorb?.(fact.name));
      if (this.#hasChanged) return `${SUBJECTS[fact.of]} ${fact.name} has changed`;
    }
    if (!this.#ledger.blind && !resolvers.answersHold()) return "an import may now lead elsewhere";
    // A batch is about to store many results, so the generation had better last.
    if (op === "generation" || batch !== null) this.#ledger.reviewInheritance();
    return null;
  }

  /**
   * @param {Work} request
   * @returns {Promise<Answer>}
   */
  async #run({ op, args, input }) {
    const adapter = await (this.#adapter ??= this.#load());
    const isKnown = (/** @type {string} */ arg) =>
      !arg.startsWith("-") || adapter?.knownFlags.test(arg);
    if (!adapter || !args.every(isKnown)) return { is: "declined" };

    const wasUsed = this.#isUsed;
    this.#isUsed = true;
    if (op === "warm") {
      await adapter.warm(args, input);
      return { is: "declined" };
    }
    const { broken, usesTypes, ...printed } = await adapter.run(args, input);
    this.#ledger.collect();
    this.#isSpent ||= broken;
    if (broken && wasUsed) return { is: "stale", cause: "the tool failed after earlier runs" };
    this.#usesTypes ||= usesTypes;
    this.#firstBurden = Math.min(this.#firstBurden, this.#burden);
    // Left alone, V8 lets garbage grow to four times the live heap, which only prettier's is small
    // enough for. Setting a flag voids Node's code cache, so it waits until the tool is loaded.
    if (this.#served++ === 0 && this.#settings.kind === "eslint")
      v8.setFlagsFromString("--heap-growing-percent=50");
    const isCacheable = !broken && !usesTypes && !resolvers.areUsed() && !this.#ledger.blind;
    const generation = isCacheable ? this.#ledger.generation : null;
    const leaves = broken ? "the tool failed" : this.isSpent() ? "it uses too much memory" : null;
    return { is: "ran", ...printed, generation, leaves };
  }

  async #load() {
    const { kind, program, entry, binary } = this.#settings;
    const observer = observe((observation) => this.#ledger.add(observation));
    for (const file of [program, binary, process.execPath]) observer.file(file);
    await observer.proveModulesAreSeen();
    const adapter = this.#ledger.blind ? null : ADAPTERS[kind].load(entry, this.#ledger);
    if (!adapter) this.#ledger.add({ blind: "this version is not supported" });
    return adapter;
  }

  /**
   * Applies only what differs from the last request, which keeps what the tool has set itself.
   * @param {Variables} env
   */
  #takeVariables(env) {
    for (const name of Object.keys({ ...this.#ledger.env, ...env })) {
      // NODE_PATH comes from pnpm's shim, and counts only at the start.
      if (env[name] === this.#ledger.env[name] || name === "NODE_PATH") continue;
      if (env[name] === undefined) delete this.#realEnv[name];
      else this.#realEnv[name] = env[name];
    }
    this.#ledger.env = env;
  }
}

module.exports = { Session };
