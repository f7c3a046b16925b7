// Sees what a tool asks of the file system and the environment, in every one of its threads.
// It knows no names of configuration files: whatever was looked for counts, found or not.
"use strict";

const childProcess = require("node:child_process");
const fs = require("node:fs");
const nodeModule = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const threads = require("node:worker_threads");
const { take } = require("./facts.cjs");
const resolvers = require("./resolvers.cjs");

/** @import { Fact, Observation } from "./types" */

const THREADS_CHANNEL = "editgate-observations";
const READERS = /** @type {const} */ ([
  ["content", ["readFile", "open"]],
  ["listing", ["readdir", "opendir"]],
  ["kind", ["stat", "lstat", "access", "exists"]],
]);
/** npm, pnpm and Yarn rewrite one of these in `node_modules` with each install. */
const INSTALL_RECORDS = [
  ".package-lock.json",
  ".modules.yaml",
  ".yarn-state.yml",
  ".yarn-integrity",
];
const MODULE = /\.([cm]?[jt]s|json)$/;
const PACKAGE = /^(.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/.][^\\/]*))[\\/]/;

/**
 * Starts to report this thread's observations, each once.
 * @param {(observation: Observation) => void} report
 */
function observe(report) {
  const seen = new Set();
  /** @type {(of: Fact["of"], name: string, typesOnly?: boolean) => boolean} */
  const note = (of, name, typesOnly = false) => {
    const key = `${of} ${typesOnly} ${name}`;
    if (seen.has(key)) return false;
    seen.add(key);
    report({ ...take(of, name), typesOnly });
    return true;
  };
  const noteResolution = resolutionNoter(note);

  /** @type {(of: Fact["of"], target: unknown) => void} */
  const notePath = (of, target) => {
    const name = pathOf(target);
    if (name === null || (of === "content" && seen.has(`content false ${name}`))) return;
    const typesOnly = of === "content" && !PACKAGE.test(name) && isCompilerReadingSource(name);
    if (note(of, name, typesOnly) && of === "content" && !typesOnly && MODULE.test(name)) {
      noteResolution(name);
    }
  };

  interceptFiles(notePath);
  interceptVariables((name) => note("variable", name));
  interceptEscapes(
    (blind) => report({ blind }),
    () => report({ hasAddOn: true }),
  );
  nodeModule.syncBuiltinESMExports();
  // From Node 22.15. Until then, Node reads modules through the public functions.
  /** @type {{ registerHooks?: (hooks: object) => void }} */ (nodeModule).registerHooks?.({
    /** @type {(url: string, context: object, next: (url: string, context: object) => object) => object} */
    load: (url, context, next) => (notePath("content", new URL(url)), next(url, context)),
  });

  return {
    file: (/** @type {string} */ name) => note("content", name),
    async proveModulesAreSeen() {
      await import("./probe.mjs");
      const probe = path.join(__dirname, "probe.mjs");
      if (!seen.has(`content false ${probe}`)) report({ blind: "this Node hides its imports" });
    },
  };
}

/** @param {(of: Fact["of"], target: unknown) => void} notePath */
function interceptFiles(notePath) {
  for (const [of, names] of READERS) {
    for (const name of names) {
      /** @param {unknown[]} args */
      const noteCall = ([target, flags]) => {
        if (name !== "open" || !/[wa]/.test(typeof flags === "string" ? flags : ""))
          notePath(of, target);
      };
      before(fs, name, noteCall);
      before(fs, `${name}Sync`, noteCall);
      before(fs.promises, name, noteCall);
    }
  }
}

/** @param {(name: string) => void} noteVariable */
function interceptVariables(noteVariable) {
  /** @param {string | symbol} name */
  const noted = (name) => (typeof name === "string" && noteVariable(name), name);
  process.env = new Proxy(process.env, {
    get: (env, name) => Reflect.get(env, noted(name)),
    has: (env, name) => Reflect.has(env, noted(name)),
    set: (env, name, value) => Reflect.set(env, name, value),
  });
}

/**
 * Threads are observed too. Other programs and most native code cannot be.
 * @param {(reason: string) => void} goBlind
 * @param {() => void} noteAddOn
 */
function interceptEscapes(goBlind, noteAddOn) {
  for (const name of ["spawn", "exec", "execFile", "fork"]) {
    for (const form of [name, `${name}Sync`]) {
      before(childProcess, form, () => goBlind("its configuration starts other programs"));
    }
  }
  // Plugins such as eslint-plugin-import-x load an add-on that most of their rules never call.
  const { dlopen } = process;
  process.dlopen = (addOn, ...rest) => {
    dlopen.call(process, addOn, ...rest);
    noteAddOn();
    const heard = () => goBlind("its configuration calls native code");
    const { exports } = /** @type {{ exports: Record<string, unknown> }} */ (addOn);
    const factory = exports?.["ResolverFactory"];
    beforeAnyCall(addOn, "exports", heard);
    if (threads.isMainThread && resolvers.watch(factory, heard))
      exports["ResolverFactory"] = factory;
  };
  const Thread = new Proxy(threads.Worker, {
    construct(target, [file, options], newTarget) {
      const execArgv = [...(options?.execArgv ?? []), "--require", __filename];
      return Reflect.construct(target, [file, { ...options, execArgv }], newTarget);
    },
  });
  Object.assign(threads, { Worker: Thread });
}

/**
 * Node finds modules in native code. This notes what could lead the same import elsewhere.
 * @param {(of: Fact["of"], name: string) => boolean} note
 */
function resolutionNoter(note) {
  const packages = new Set();
  const stores = new Set();
  /** @type {string[]} */
  const existing = [];
  /** @type {(store: string, name: string) => boolean} */
  const noteLink = (store, name) => note("content", path.join(store, name, "package.json"));

  /** @param {string} folder */
  const noteImporter = (folder) => {
    const store = path.join(folder, "node_modules");
    if (stores.has(store)) return;
    note("content", path.join(folder, "package.json"));
    stores.add(store);
    if (fs.existsSync(store)) {
      for (const record of INSTALL_RECORDS) note("content", path.join(store, record));
      for (const name of packages) noteLink(store, name);
      existing.push(store);
    }
    noteImporter(path.dirname(folder));
  };

  /** @param {string} file */
  return (file) => {
    const [, root, name] = PACKAGE.exec(file) ?? [];
    if (root && name) {
      note("content", path.join(root, "package.json"));
      if (!packages.has(name)) for (const store of existing) noteLink(store, name);
      packages.add(name);
    } else if (path.dirname(file) !== __dirname && path.basename(file) !== "package.json") {
      noteImporter(path.dirname(file));
      // `require("./rules")` prefers rules.js to both rules.json and rules/index.js.
      note("kind", file.replace(/(\.json|[\\/]index\.js)$/, ".js"));
    }
    noteImporter(process.cwd());
  };
}

/**
 * Has `listener` hear each call. A proxy keeps its properties, which `util.promisify` reads.
 * @param {object} owner
 * @param {string} name
 * @param {(args: unknown[]) => void} listener
 */
function before(owner, name, listener) {
  const original = Reflect.get(owner, name);
  if (typeof original !== "function") return;
  /** @type {ProxyHandler<(...args: unknown[]) => unknown>} */
  const handler = {
    apply: (call, self, args) => (listener(args), Reflect.apply(call, self, args)),
  };
  Reflect.set(owner, name, new Proxy(original, handler));
}

/**
 * Has `listener` hear each use of a function in `owner[key]`, or be called now if that cannot be.
 * @param {object} owner
 * @param {string | symbol} key
 * @param {() => void} listener
 */
function beforeAnyCall(owner, key, listener, depth = 0) {
  const { value, get } = Reflect.getOwnPropertyDescriptor(owner, key) ?? {};
  if (get || depth > 4) return listener();
  if (typeof value === "function") {
    const heard = new Proxy(value, {
      apply: (call, self, args) => (listener(), Reflect.apply(call, self, args)),
      construct: (call, args, target) => (listener(), Reflect.construct(call, args, target)),
      // A class may have static functions.
      get: (call, name) => (name === "prototype" || listener(), Reflect.get(call, name)),
    });
    if (!Reflect.set(owner, key, heard)) listener();
  } else if (typeof value === "object" && value !== null) {
    for (const inner of Reflect.ownKeys(value)) beforeAnyCall(value, inner, listener, depth + 1);
  }
}

/** @param {unknown} target */
function pathOf(target) {
  if (target instanceof URL) return target.protocol === "file:" ? fileURLToPath(target) : null;
  return typeof target === "string" || Buffer.isBuffer(target) ? path.resolve(`${target}`) : null;
}

/** @param {string} file */
function isCompilerReadingSource(file) {
  return !file.endsWith(".json") && /[\\/]typescript[\\/]lib[\\/]/.test(new Error().stack ?? "");
}

if (!threads.isMainThread) {
  const channel = new threads.BroadcastChannel(THREADS_CHANNEL);
  channel.unref();
  observe((observation) => channel.postMessage(observation));
}

module.exports = { observe, THREADS_CHANNEL };
