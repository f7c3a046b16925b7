// Runs prettier's own start-up script again for each request, with everything below it loaded.
"use strict";

const path = require("node:path");
const { capture } = require("./capture.cjs");

/** @import { Adapter } from "./types" */

const FLAGS = [
  "stdin-filepath|ignore-unknown|ignore-path|with-node-modules|config|config-precedence|editorconfig",
  "plugin|parser|print-width|tab-width|use-tabs|semi|single-quote|jsx-single-quote|quote-props",
  "trailing-comma|bracket-spacing|bracket-same-line|arrow-parens|prose-wrap|end-of-line",
  "range-start|range-end",
];

/**
 * @param {string} entry
 * @returns {Adapter | null}
 */
function load(entry) {
  const { name, version } = require(
    path.join(entry.replace(/[\\/](bin[\\/])?[^\\/]+$/, ""), "package.json"),
  );
  // Before 2.6 the script gives no sign of having finished. The experimental one has threads of its own.
  if (name !== "prettier" || !/^(2\.[6-8]|3)\./.test(version)) return null;
  if (process.env.PRETTIER_EXPERIMENTAL_CLI) return null;

  async function main() {
    const started = require(entry);
    delete require.cache[entry];
    // Or every run of the script would be kept as a child of this module.
    require.cache[__filename]?.children.splice(0);
    const finished = started.__promise ?? started.promise ?? started;
    if (!(finished instanceof Promise)) throw new Error("prettier's script has an unknown form");
    await finished;
  }

  /** @type {Adapter["run"]} */
  async function run(args, input) {
    const printed = await capture([entry, ...args], input, main);
    const broken = printed.code !== 0 && !printed.stderr.includes("SyntaxError");
    return { ...printed, broken, usesTypes: false };
  }

  return { knownFlags: new RegExp(`^--(no-)?(${FLAGS.join("|")})(=|$)`), run, warm: run };
}

module.exports = { load };
