// Loaded into every Node process of a gate through NODE_OPTIONS. In vitest and jest it writes the
// run's results for editgate, as a `TestReport` in JSON. It adds no reporter, since one on the
// command line would replace the project's own, and no error of its own may reach the runner.
"use strict";

/**
 * @typedef {{ id: string, file: string, name: string, trace: string }} ReportedTest
 * @typedef {{ runner: string, counts: string, failures: ReportedTest[], skipped: string[],
 *   is_whole: boolean }} Report
 *
 * @typedef {{ name?: string, message?: string, stack?: string, diff?: string, cause?: VitestError,
 *   stacks?: { file: string, line: number, column: number }[] }} VitestError
 * @typedef {{ type: string, name: string, mode: string, tasks?: VitestTask[], filepath?: string,
 *   projectName?: string, result?: { state: string, errors?: VitestError[] } }} VitestTask
 * @typedef {{ config: { bail?: number, coverage?: { enabled?: boolean } },
 *   state: { getFiles(): VitestTask[], getUnhandledErrors(): VitestError[] } }} Vitest
 *
 * @typedef {{ status: string, title: string, ancestorTitles: string[],
 *   failureMessages: string[] }} JestTest
 * @typedef {{ testFilePath: string, failureMessage?: string | null, testExecError?: unknown,
 *   displayName?: { name: string }, testResults: JestTest[] }} JestFile
 * @typedef {{ globalConfig: { bail: number, onlyFailures: boolean, collectCoverage: boolean },
 *   results: { wasInterrupted: boolean, testResults: JestFile[] } }} JestRun
 */

const fs = require("fs");
const path = require("path");

const MOST_FAILURES = 2000;
const LONGEST_TRACE = 60000;

quietly(() => {
  const program = fs.realpathSync(process.argv[1] || "").replace(/\\/g, "/");
  const vitest = /^(.*\/vitest)\/(vitest\.mjs|dist\/cli[\w-]*\.m?js)$/.exec(program);
  if (vitest) {
    watchVitest(`${vitest[1]}/dist/node.js`, writer());
  } else if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(program)) {
    watchJest(writer());
  }
});

/** @param {() => void} action */
function quietly(action) {
  try {
    action();
  } catch {
    // The console is read in place of a report.
  }
}

/**
 * Hides this script from the runner's workers and tests, and gives a function that saves a report.
 * @returns {(report: Report) => void}
 */
function writer() {
  const { env } = process;
  const own = / ?--require[ =]"?([^"]*?)\/\.\.\/[^"]*?editgate_recorder\.cjs"?/;
  const options = env.NODE_OPTIONS || "";
  // Other options may come first, and `--require` among them.
  const at = options.lastIndexOf("--require", options.indexOf("editgate_recorder.cjs"));
  const found = own.exec(options.slice(at));
  if (!found) throw new Error("not loaded by editgate");
  const others = (options.slice(0, at) + options.slice(at + found[0].length)).trim();
  if (others) env.NODE_OPTIONS = others;
  else delete env.NODE_OPTIONS;
  delete env.EDITGATE_REPORTS;

  const dir = process.cwd();
  const manager = /^(npm|pnpm|yarn|bun)\//.exec(env.npm_config_user_agent || "");
  const script =
    manager && env.npm_lifecycle_event ? [manager[1], "run", env.npm_lifecycle_event] : [];
  return (report) => {
    const failures = report.failures.slice(0, MOST_FAILURES).map((test, index) => {
      const limit = index < 100 ? LONGEST_TRACE : LONGEST_TRACE / 20;
      return { ...test, trace: shortened(test.trace, limit) };
    });
    const whole = { ...report, failures, skipped: report.skipped.slice(0, 100), dir, script };
    // Half of a surrogate pair is not valid in JSON's UTF-8.
    const json = JSON.stringify(whole, (_, value) =>
      typeof value === "string" ? Buffer.from(value).toString() : value,
    );
    fs.writeFileSync(`${found[1]}/${report.runner}-${process.pid}.json`, json);
  };
}

/** @param {string} text @param {number} limit */
function shortened(text, limit) {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit / 2)}\n…\n${text.slice(-limit / 2)}`;
}

/** @param {string} file */
function relative(file) {
  return path.relative(process.cwd(), file).replace(/\\/g, "/");
}

/** @param {Record<string, number>} counts */
function listed(counts) {
  const present = Object.entries(counts).filter(([, number]) => number > 0);
  return present.map(([word, number]) => `${number} ${word}`).join(", ");
}

/**
 * vitest has no hook for this. Its exported sequencer is given the instance, whichever reporters
 * the project uses, and the instance still holds all results when the process ends.
 * @param {string} api @param {(report: Report) => void} write
 */
function watchVitest(api, write) {
  /** @type {Vitest | undefined} */
  let vitest;
  const listen = async () => {
    const { BaseSequencer } = await import(require("url").pathToFileURL(api).href);
    const { sort } = BaseSequencer.prototype;
    /** @this {{ ctx: Vitest }} @param {unknown[]} args */
    BaseSequencer.prototype.sort = function (...args) {
      vitest = this.ctx;
      return sort.apply(this, args);
    };
  };
  // Not before the other preloads have run, and with them any loader such as Yarn's.
  setImmediate(() => listen().catch(() => undefined));
  process.once("exit", () => quietly(() => vitest && write(fromVitest(vitest))));
}

/** @param {Vitest} vitest @returns {Report} */
function fromVitest({ config, state }) {
  /** @type {ReportedTest[]} */
  const failures = [];
  /** @type {string[]} */
  const skipped = [];
  const counts = { failed: 0, passed: 0, skipped: 0, todo: 0 };
  let unfinished = 0;
  for (const root of state.getFiles()) {
    const file = relative(root.filepath || root.name);
    /** @param {VitestTask} task @param {string[]} titles */
    const visit = (task, titles) => {
      const id = (root.projectName ? `|${root.projectName}| ` : "") + [file, ...titles].join(" > ");
      const { state: outcome = task.mode, errors = [] } = task.result || {};
      if (outcome === "fail" && (errors.length > 0 || !task.tasks)) {
        const name = task.tasks ? "" : titles.join(" > ");
        failures.push({ id, file, name, trace: errors.map(describe).join("\n") });
      }
      if (task.tasks) task.tasks.forEach((child) => visit(child, [...titles, child.name]));
      else if (outcome === "fail") counts.failed += 1;
      else if (outcome === "pass") counts.passed += 1;
      else if (outcome === "todo") counts.todo += 1;
      else if (outcome === "skip") counts.skipped = skipped.push(id);
      else unfinished += 1;
    };
    visit(root, []);
  }
  for (const error of state.getUnhandledErrors()) {
    failures.push({ id: "Unhandled error", file: "", name: "", trace: describe(error) });
  }
  const total = Object.values(counts).reduce((sum, number) => sum + number, unfinished);
  const isTelling = total > 0 && (counts.failed > 0 || failures.length === 0);
  return {
    runner: "vitest",
    counts: isTelling ? `${listed(counts)} (${total})` : "",
    failures,
    skipped,
    is_whole: unfinished === 0 && !config.bail && !(config.coverage && config.coverage.enabled),
  };
}

/** @param {VitestError} error @returns {string} */
function describe(error) {
  const own = (error.stacks || []).filter(({ file }) => !/node_modules|^node:/.test(file));
  const frames = own.map(({ file, line, column }) => ` ❯ ${relative(file)}:${line}:${column}`);
  const unparsed = (error.stack || "").split("\n").filter((line) => /^\s+at /.test(line));
  const [first] = own;
  if (first) {
    quietly(() => {
      const source = fs.readFileSync(first.file, "utf8").split("\n")[first.line - 1];
      if (source) frames.splice(1, 0, `   ${first.line}| ${source.trim()}`);
    });
  }
  const cause = error.cause && error.cause.message ? `Caused by: ${error.cause.message}` : "";
  const message = `${error.name || "Error"}: ${error.message}`;
  return [message, error.diff || "", ...(first ? frames : unparsed), cause].join("\n");
}

/**
 * jest's command line gets all results from `runCLI`, so that one import of it is wrapped.
 * @param {(report: Report) => void} write
 */
function watchJest(write) {
  const loader = /** @type {{ _load(...args: unknown[]): object }} */ (
    /** @type {unknown} */ (require("module"))
  );
  const load = loader._load;
  let isWatching = true;
  /** @param {unknown[]} args */
  const watching = (...args) => {
    const exports = load.apply(loader, args);
    const importer = /** @type {{ filename?: string } | undefined} */ (args[1]);
    const isWanted =
      args[0] === "@jest/core" && /jest-cli/.test((importer && importer.filename) || "");
    if (!isWatching || !isWanted) return exports;
    const core = /** @type {{ runCLI(...args: unknown[]): Promise<JestRun> }} */ (exports);
    /** @param {unknown[]} given */
    const runCLI = (...given) => {
      // From here on the project's code is loaded, and its stack traces should not show this file.
      isWatching = false;
      if (loader._load === watching) loader._load = load;
      const running = core.runCLI(...given);
      running.then(
        (run) => quietly(() => write(fromJest(run))),
        () => undefined,
      );
      return running;
    };
    return Object.create(core, { runCLI: { value: runCLI, enumerable: true } });
  };
  loader._load = watching;
}

/** @param {JestRun} run @returns {Report} */
function fromJest({ globalConfig, results }) {
  /** @type {ReportedTest[]} */
  const failures = [];
  /** @type {string[]} */
  const skipped = [];
  const counts = { failed: 0, skipped: 0, todo: 0, passed: 0, total: 0 };
  for (const suite of results.testResults) {
    const file = relative(suite.testFilePath);
    const label = suite.displayName ? `${suite.displayName.name} ${file}` : file;
    // Only this text has the source lines. It has a block under a title for each error.
    const blocks = (suite.failureMessage || "").split(/^ {2}● /m).slice(1);
    /** @param {string} title */
    const under = (title) =>
      blocks.filter((it) => it.startsWith(`${title}\n`)).map((it) => it.slice(title.length));
    if (suite.testExecError) {
      const title = "Test suite failed to run";
      const trace = under(title).join("\n") || suite.failureMessage || "";
      failures.push({ id: `${label} › ${title}`, file, name: "", trace });
    }
    for (const test of suite.testResults) {
      const titles = [...test.ancestorTitles, test.title];
      const id = [label, ...titles].join(" › ");
      counts.total += 1;
      if (test.status === "failed") {
        counts.failed += 1;
        const trace = under(titles.join(" › ")).join("\n") || test.failureMessages.join("\n");
        failures.push({ id, file, name: titles.join(" "), trace });
      } else if (test.status === "passed") counts.passed += 1;
      else if (test.status === "todo") counts.todo += 1;
      else counts.skipped = skipped.push(id);
    }
  }
  const { bail, onlyFailures, collectCoverage } = globalConfig;
  return {
    runner: "jest",
    counts: counts.failed > 0 || failures.length === 0 ? listed(counts) : "",
    failures,
    skipped,
    is_whole: !(results.wasInterrupted || bail || onlyFailures || collectCoverage),
  };
}
