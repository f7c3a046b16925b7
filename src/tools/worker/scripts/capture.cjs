// Gives a tool's own command-line code the arguments and streams of one request.
"use strict";

/** @import { Printed } from "./types" */

let input = "";
/** @type {Record<"stdout" | "stderr", Buffer[]>} */
let printed = { stdout: [], stderr: [] };

/**
 * @param {string[]} argv The script and its arguments.
 * @param {string} text
 * @param {() => Promise<unknown>} main
 * @returns {Promise<Printed>}
 */
async function capture(argv, text, main) {
  [input, printed] = [text, { stdout: [], stderr: [] }];
  process.argv = [process.execPath, ...argv];
  process.exitCode = 0;
  await main();
  const [stdout, stderr] = [Buffer.concat(printed.stdout), Buffer.concat(printed.stderr)];
  return { code: Number(process.exitCode), stdout: stdout.toString(), stderr: stderr.toString() };
}

// One object serves every request, since prettier keeps the `process.stdin` that it first saw.
const stdin = {
  isTTY: false,
  isText: false,
  setEncoding: () => Object.assign(stdin, { isText: true }),
  async *[Symbol.asyncIterator]() {
    yield stdin.isText ? input : Buffer.from(input);
  },
};
Object.defineProperty(process, "stdin", { get: () => stdin });

for (const name of /** @type {const} */ (["stdout", "stderr"])) {
  /** @type {(chunk: string | Uint8Array, ...rest: unknown[]) => boolean} */
  process[name].write = (chunk, ...rest) => {
    printed[name].push(Buffer.from(chunk));
    const done = rest.at(-1);
    if (typeof done === "function") process.nextTick(done);
    return true;
  };
}

module.exports = { capture };
