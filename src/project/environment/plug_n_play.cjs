// Writes a launcher for each program that the Yarn workspace in the current folder depends on.
// The arguments are the folder that holds .pnp.cjs, and the folder to make.
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const [top, bin] = process.argv.slice(2);
const runtime = path.join(top, ".pnp.cjs");
const loader = path.join(top, ".pnp.loader.mjs");
const api = require(runtime);
// From here on, `fs` can read inside the archives.
api.setup();

let options = `--require ${JSON.stringify(runtime)}`;
if (fs.existsSync(loader)) options += ` --experimental-loader ${pathToFileURL(loader)}`;

function* programs() {
  const workspace = api.getPackageInformation(api.findPackageLocator(process.cwd() + path.sep));
  for (const [name, reference] of workspace.packageDependencies) {
    if (reference === null) continue;
    const folder = api.getPackageInformation(api.getLocator(name, reference)).packageLocation;
    const file = path.join(folder, "package.json");
    // A package for another platform is listed, and not installed.
    if (!fs.existsSync(file)) continue;
    const manifest = JSON.parse(fs.readFileSync(file, "utf8").replace(/^\uFEFF/, ""));
    const named =
      typeof manifest.bin === "string" ? { [manifest.name]: manifest.bin } : manifest.bin;
    for (const [program, script] of Object.entries(named ?? {})) {
      yield [path.basename(program), path.join(folder, script)];
    }
  }
}

function isForNode(script) {
  if (/\.[cm]?js$/.test(script) || !fs.existsSync(script)) return true;
  const start = fs.readFileSync(script).subarray(0, 200).toString("latin1");
  return start.startsWith("#!") ? start.split("\n")[0].includes("node") : !start.includes("\0");
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const unfinished = fs.mkdtempSync(`${bin}-`);
for (const [program, script] of programs()) {
  const node = isForNode(script) ? "node " : "";
  const launcher = path.join(unfinished, program);
  const setting = `NODE_OPTIONS=${quoted(options)}" $NODE_OPTIONS"`;
  const text = `#!/bin/sh\nexport ${setting}\nexec ${node}${quoted(script)} "$@"\n`;
  fs.writeFileSync(launcher, text, { mode: 0o700 });
  if (process.platform === "win32") {
    const [flags, target] = [options, script].map((part) => part.replaceAll("%", "%%"));
    const lines = ["setlocal", `set NODE_OPTIONS=${flags} %NODE_OPTIONS%`, `${node}"${target}" %*`];
    fs.writeFileSync(`${launcher}.cmd`, lines.map((line) => `@${line}\r\n`).join(""));
  }
}
try {
  fs.renameSync(unfinished, bin);
} catch (error) {
  fs.rmSync(unfinished, { recursive: true });
  // Another editgate may have been quicker.
  if (!fs.existsSync(bin)) throw error;
}
