// Packs one npm package for each binary, and the `editgate` package that depends on exactly those.
//
//     node pack.mjs VERSION OUT TRIPLE BINARY [TRIPLE BINARY]...

import { execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const here = path.dirname(fileURLToPath(import.meta.url));
const root = path.join(here, "../..");

/** @type {Record<string, string | undefined>} */
const CPUS = { x86_64: "x64", aarch64: "arm64" };
/** @type {Record<string, string | undefined>} */
const SYSTEMS = { linux: "linux", darwin: "darwin", windows: "win32" };

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  process.stderr.write(`${message}\n`);
  process.exit(2);
}

/**
 * @param {string} out
 * @param {object} manifest
 * @param {Record<string, string>} files Sources, by their path in the package.
 */
function pack(out, manifest, files) {
  const stage = fs.mkdtempSync(path.join(os.tmpdir(), "editgate-npm-"));
  try {
    fs.mkdirSync(path.join(stage, "bin"));
    fs.writeFileSync(path.join(stage, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
    for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) {
      fs.copyFileSync(path.join(root, licence), path.join(stage, licence));
    }
    for (const [name, source] of Object.entries(files)) {
      fs.copyFileSync(source, path.join(stage, name));
      fs.chmodSync(path.join(stage, name), name.startsWith("bin/") ? 0o755 : 0o644);
    }
    // Through a shell, since npm is a .cmd file on Windows; so the path travels in a variable.
    const env = { ...process.env, npm_config_pack_destination: path.resolve(out) };
    execSync("npm pack --loglevel=warn", { cwd: stage, env, stdio: "inherit" });
  } finally {
    fs.rmSync(stage, { recursive: true });
  }
}

const [version, out, ...builds] = process.argv.slice(2);
if (builds.length === 0 || builds.length % 2 !== 0) {
  fail("usage: node pack.mjs VERSION OUT TRIPLE BINARY [TRIPLE BINARY]...");
}
fs.mkdirSync(out, { recursive: true });
const launcher = JSON.parse(fs.readFileSync(path.join(here, "launcher/package.json"), "utf8"));
/** @type {Record<string, string>} */
const optionalDependencies = {};

for (let index = 0; index < builds.length; index += 2) {
  const [triple, binary] = builds.slice(index);
  const [architecture, , systemName] = triple.split("-");
  const [system, cpu] = [SYSTEMS[systemName], CPUS[architecture]];
  if (!system || !cpu) fail(`There is no npm package for ${triple}.`);
  const name = `editgate-${system}-${cpu}`;
  const manifest = {
    name,
    version,
    description: `The editgate binary for ${triple}`,
    license: launcher.license,
    os: [system],
    cpu: [cpu],
    libc: triple.endsWith("-linux-gnu") ? ["glibc"] : undefined,
    // Yarn would otherwise keep it in a zip file, where it cannot be run.
    preferUnplugged: true,
  };
  pack(out, manifest, { [system === "win32" ? "bin/editgate.exe" : "bin/editgate"]: binary });
  optionalDependencies[name] = version;
}

const files = {
  "bin/editgate.cjs": path.join(here, "launcher/bin/editgate.cjs"),
  "README.md": path.join(root, "README.md"),
};
pack(out, { name: launcher.name, version, ...launcher, optionalDependencies }, files);
