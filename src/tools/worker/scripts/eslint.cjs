// Runs ESLint's own command-line code, keeps its engines, and keeps the compiler's sources current.
"use strict";

// Taken before it is intercepted.
const { existsSync } = require("node:fs");
const path = require("node:path");
const { capture } = require("./capture.cjs");
const { readUnobserved } = require("./facts.cjs");

/** @import { ESLint } from "eslint" */
/** @import { Ledger } from "./ledger.cjs" */
/** @import { Adapter } from "./types" */

const FLAGS = [
  "stdin|stdin-filename|warn-ignored|format|cache-location|fix-dry-run|fix-type|rule|config|flag",
  "quiet|max-warnings|inline-config|ignore|ignore-pattern|global",
  "suppressions-location|pass-on-unpruned-suppressions",
  "report-unused-disable-directives|report-unused-disable-directives-severity",
];
/** Past this many changed sources, as after a checkout, a new process is quicker. */
const ABSORB_LIMIT = 20;

/**
 * @param {string} entry
 * @param {Ledger} ledger
 * @returns {Adapter | null}
 */
function load(entry, ledger) {
  const root = path.dirname(path.dirname(entry));
  const { name, version } = require(path.join(root, "package.json"));
  if (name !== "eslint" || !/^(9|10)\./.test(version)) return null;
  if (process.env.ESLINT_USE_FLAT_CONFIG === "false") return null;

  const engines = new Engines(require(path.join(root, "lib/eslint/eslint.js")));
  const cli = require(path.join(root, "lib/cli.js"));
  /** @type {Set<string>} Files of which the compiler may hold another text than the disk does. */
  const outdated = new Set();
  /** typescript-eslint has two ways to hold programs, and a text reaches only one of them. */
  const typeModes = new Set();

  /** @param {string} file */
  async function usesTypes(file) {
    const config = await engines.parser?.calculateConfigForFile(file);
    const { project, projectService, programs } = Object(config?.languageOptions?.parserOptions);
    if (programs) ledger.add({ blind: "its configuration builds TypeScript programs" });
    const mode = projectService ? "service" : project ? "project" : null;
    if (mode) typeModes.add(mode);
    return mode !== null;
  }

  /**
   * @param {string[]} args
   * @param {string} input
   */
  function execute(args, input) {
    engines.key = args.filter((_, index) => args[index - 1] !== "--stdin-filename").join("\0");
    return capture([entry, ...args], input, async () => {
      process.exitCode = await cli.execute(process.argv, input, true);
    });
  }

  /** @type {Adapter["run"]} */
  async function run(args, input) {
    const file = fileOf(args);
    outdated.delete(file);
    for (const other of outdated) {
      ledger.renewSource(other);
      await engines.parser?.lintText(readUnobserved(other).toString(), { filePath: other });
    }
    outdated.clear();

    const printed = await execute(args, input);
    const typed = await usesTypes(file);
    if (typed) outdated.add(file);
    const broken = printed.code > 1 || blamesSetUp(printed.stdout);
    return { ...printed, broken, usesTypes: typed };
  }

  return {
    knownFlags: new RegExp(`^--(no-)?(${FLAGS.join("|")})(=|$)`),
    run,
    // The sample is not on disk, so the compiler must not be shown it.
    async warm(args, input) {
      await execute([...args, "--ignore-pattern", "**/*"], input);
      if (!(await usesTypes(fileOf(args)))) await execute(args, input);
    },
    async absorb(file) {
      const canAbsorb = existsSync(file) && (await usesTypes(file));
      return canAbsorb && typeModes.size === 1 && outdated.add(file).size <= ABSORB_LIMIT;
    },
  };
}

/**
 * A fatal message with no line is about the set-up, such as a file outside every tsconfig.json.
 * @param {string} stdout
 */
function blamesSetUp(stdout) {
  if (!stdout.includes('"fatal":true')) return false;
  /** @type {ESLint.LintResult[]} */
  const [result] = JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "");
  return result?.messages.some((message) => message.fatal && !message.line) ?? false;
}

/** @param {string[]} args */
function fileOf(args) {
  return path.resolve(args[args.indexOf("--stdin-filename") + 1] ?? "");
}

/** Makes `new ESLint` return one engine for each set of arguments, with its configuration worked out. */
class Engines {
  key = "";
  /** @type {ESLint | undefined} An engine that runs no rule. */
  parser;

  /** @param {{ ESLint: typeof ESLint }} exported */
  constructor(exported) {
    /** @type {Map<string, ESLint>} */
    const engines = new Map();
    exported.ESLint = new Proxy(exported.ESLint, {
      construct: (Engine, [options]) => {
        const engine = engines.get(this.key) ?? new Engine(options);
        engines.set(this.key, engine);
        const bare = { fix: false, fixTypes: null, ignorePatterns: null, ruleFilter: () => false };
        this.parser ??= new Engine({ ...options, ...bare });
        return engine;
      },
    });
  }
}

module.exports = { load };
