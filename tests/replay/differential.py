#!/usr/bin/env python3
"""Checks that nothing can tell a gate's run under editgate from its run in a plain shell.

Run it in a throwaway clone that is installed, with the environment of the project's own commands
and one gate in a committed formatters.toml. It resets the clone, and rewrites the shared folders.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from agent import Agent
from clone import git, shell

# A probe is a test that starts this program, with what it knows of its runner as the arguments.
DUMP = """import json, os, signal, sys
seen = {f"argument {n}": word for n, word in enumerate(sys.argv[1:])} | dict(os.environ)
seen |= {"nice": os.nice(0), "cwd": os.getcwd(), "sigint": signal.getsignal(2) == signal.SIG_IGN}
with open(__file__ + ".seen", "a") as out:
    print(json.dumps({k: str(v) for k, v in seen.items() if k not in ("_", "SHLVL")}), file=out)
"""
PROBES = {
    ".py": "import subprocess\nimport sys\n\n\ndef test_probe(pytestconfig):\n"
    "    names = [name for name, _ in pytestconfig.pluginmanager.list_name_plugin()]\n"
    '    plugins = " ".join(sorted(name for name in names if not name.isdigit()))\n'
    '    subprocess.check_call(["DUMP", plugins, *sys.argv])\n',
    ".ts": 'import { execFileSync } from "node:child_process";\nimport { test } from "RUNNER";\n'
    'test("probe", () => {\n  execFileSync("DUMP", [...process.argv, ...process.execArgv], '
    "{ env: process.env });\n});\n",
    ".go": 'package probe\n\nimport ("os"; "os/exec"; "testing")\n\n'
    'func TestProbe(t *testing.T) { exec.Command("DUMP", os.Args...).Run() }\n',
    ".rs": "#[test]\nfn probe() {\n"
    '    std::process::Command::new("DUMP").args(std::env::args()).status().unwrap();\n}\n',
    ".rb": 'system("DUMP", $0, *ARGV, $LOADED_FEATURES.size.to_s, exception: true)\n',
}
# What turbo, nx, Go and cargo say of their caches.
CACHES = r"(?m)\S+ cache (?:hit|miss).*|nx run .*|\S+\s+\(cached\)|Compiling \S+|Finished `"
COLOURS = "green", "red"
MARKER = "/.git/editgate-owed"  # Documented: it is there while a failure is owed.

Facts = dict[str, str]
Fault = tuple[str, str]  # The check, and what it found.


class World:
    """The folders that a run may change. Each run starts from the same saved state of them."""

    def __init__(self, folders: list[Path], copy: Path) -> None:
        self.folders, self.copy = folders, copy
        self.digests: dict[tuple[str, int], str] = {}
        self.saved = self.files()
        for n, folder in enumerate(folders):
            subprocess.run(["cp", "-a", folder, f"{copy}{n}"], check=True)

    def files(self) -> dict[str, tuple[str, int | None]]:
        """The mode and content of each path, and when it was written unless it is a folder."""
        found, left = {}, [str(folder) for folder in self.folders]
        while left:
            for entry in os.scandir(left.pop()):
                stat, path = entry.stat(follow_symlinks=False), entry.path
                key = path, stat.st_ctime_ns
                if entry.is_symlink():
                    self.digests[key] = os.readlink(path)
                elif entry.is_dir():
                    left.append(path)
                elif key not in self.digests and entry.is_file():
                    self.digests[key] = hashlib.sha1(Path(path).read_bytes()).hexdigest()
                written = None if entry.is_dir(follow_symlinks=False) else stat.st_mtime_ns
                found[path] = f"{stat.st_mode:o} {self.digests.get(key, '')}", written
        return found

    def contents(self) -> Facts:
        found = {path: it for path, (it, _) in self.files().items() if not path.endswith(MARKER)}
        return found | dict.fromkeys(map(str, self.folders), "")

    def restore(self) -> None:
        now = self.files()
        for path, _ in sorted(now.items() - self.saved.items(), reverse=True):
            (os.rmdir if now[path][1] is None else os.unlink)(path)
        for n, folder in enumerate(self.folders):
            subprocess.run(["cp", "-au", f"{self.copy}{n}/.", folder], check=True)


class Outcome(NamedTuple):
    failure: str  # The output of a bare run that failed, or the reason for a block.
    seen: list[Facts]  # One for each time that the probe ran.
    files: Facts
    caches: Facts


def differences(bare: list[Facts], other: Facts) -> Iterator[str]:
    """Leaves out whatever differs between the bare runs themselves."""
    for name in sorted({*bare[0], *other}):
        values = {facts.get(name) for facts in bare}
        if len(values) == 1 and other.get(name) not in values:
            yield f"{name}: {bare[0].get(name)!r} bare, {other.get(name)!r} under editgate"


def counted(files: Facts, common: set[str]) -> Facts:
    """Names may be random, so files that some bare run lacks are counted by their folder."""
    counts: Counter[str] = Counter()
    for path in files.keys() - common:
        while path not in common:
            path = os.path.dirname(path)
        counts["new files in " + re.sub(r"/[0-9a-f]{2}$", "", path)] += 1
    return {p: files[p] for p in common & files.keys()} | {k: str(n) for k, n in counts.items()}


class Trial:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        (gate,) = tomllib.loads(Path("formatters.toml").read_text())["gate"].values()
        self.line, self.cause, self.shared = gate["run"], args.cause, args.shared
        self.state, self.seen, dump = scratch / "state", scratch / "dump.seen", scratch / "dump"
        dump.write_text(f"#!{sys.executable} -IS\n{DUMP}")
        dump.chmod(0o755)
        own = {"HOME": scratch / "home", "TMPDIR": scratch / "tmp"}
        for name, folder in (own | {"EDITGATE_STATE_DIR": self.state}).items():
            folder.mkdir()
            os.environ[name] = str(folder)
        (scratch / "home/.gitconfig").write_text("[user]\nname=t\nemail=t@example.com\n")
        probe = PROBES[args.probe.suffix].replace("DUMP", str(dump))
        self.probe = {args.probe: probe.replace("RUNNER", args.test_module)}
        source, (old, new) = Path(args.breakage[0]), args.breakage[1:]
        self.sound = {source: source.read_text()}
        self.broken = {source: source.read_text().replace(old, new, 1)}
        failure = self.bare({}) or self.bare({})  # Twice, so that the caches are warm.
        assert not failure, f"the suite is not green: {failure}"
        self.world = World([Path.cwd(), *own.values(), *self.shared], scratch / "copy")
        self.notes: dict[str, object] = {}

    def bare(self, change: dict[Path, str], line: str = "") -> str:
        for path, text in change.items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        ran = shell(line or self.line)
        return f"exit {ran.returncode}\n{ran.stdout}" if ran.returncode else ""

    def hooked(self, change: dict[Path, str]) -> str:
        agent = Agent("editgate", [])
        agent.session = "trial"
        agent.hook("UserPromptSubmit", prompt="Do the task.")
        for path, text in change.items():
            agent.write(path, text)
        return agent.stop()

    def probed(self) -> list[Facts]:
        lines = self.seen.read_text().splitlines() if self.seen.exists() else []
        self.seen.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]

    def observe(self, how: Callable[[dict[Path, str]], str], change: dict[Path, str]) -> Outcome:
        self.world.restore()
        self.probed()
        failure, seen, files = how(change), self.probed(), self.world.contents()
        following = shell(self.line)
        lines = [f"exit {following.returncode}", *re.findall(CACHES, following.stdout)]
        return Outcome(failure, seen, files, {k: str(n) for k, n in Counter(lines).items()})

    def stop(self, is_red: bool) -> Iterator[Fault]:
        change = self.probe | (self.broken if is_red else {})
        bare, hooked = [self.observe(self.bare, change)], self.observe(self.hooked, change)
        if is_red:
            yield from self.block(hooked.failure)
        elif hooked.failure:
            yield "verdict", f"a green change was blocked: {hooked.failure}"
        for _ in range(3):  # Further bare runs only while something is unexplained.
            bare.append(self.observe(self.bare, change))
            faults = list(self.compare(bare, hooked))
            if not faults:
                break
        for it in bare:
            assert self.cause in it.failure if is_red else it.seen and not it.failure, it.failure
        yield from faults
        self.notes[f"next run, {COLOURS[is_red]}"] = bare[0].caches

    def compare(self, bare: list[Outcome], hooked: Outcome) -> Iterator[Fault]:
        if len(hooked.seen) not in {len(it.seen) for it in bare}:
            yield "env", f"the probe ran {len(hooked.seen)} times, and {len(bare[0].seen)} bare"
        for n, seen in enumerate(hooked.seen):
            like = [it.seen[min(n, len(it.seen) - 1)] for it in bare if it.seen]
            yield from (("env", it) for it in differences(like or [seen], seen))
        yield from (("cache", it) for it in differences([it.caches for it in bare], hooked.caches))
        common = set(bare[0].files).intersection(*(it.files for it in bare))
        files = [counted(it.files, common) for it in bare]
        yield from (("files", it) for it in differences(files, counted(hooked.files, common)))

    def block(self, reason: str) -> Iterator[Fault]:
        rerun = re.search(r"(?m)^Rerun[a-z ]*: (.+)", reason)
        self.notes["rerun"] = rerun and rerun[1]
        if self.cause not in reason.replace(rerun[0] if rerun else "", ""):
            yield "verdict", f"no block with the cause: {reason}"
        if not rerun:
            yield "rerun", "no command is given"
        elif self.cause not in self.bare({}, rerun[1]):
            yield "rerun", f"`{rerun[1]}` does not fail with the cause"
        elif failure := self.bare(self.sound, rerun[1]):
            yield "rerun", f"`{rerun[1]}` fails after the mend: {failure[-500:]}"
        # Not the text that has passed already, so that the gate has to run.
        if again := self.hooked({path: text + "\n" for path, text in self.sound.items()}):
            yield "verdict", f"the mend was blocked: {again}"

    def push(self, is_red: bool) -> Iterator[Fault]:
        """The work tree, and what was last built in it, are the opposite of the commit."""
        self.bare(self.probe | (self.broken if is_red else self.sound), "true")
        git("add", *map(str, self.probe | self.sound))
        git("commit", "--quiet", "--no-verify", "--message", "Trial")
        assert bool(self.bare(self.sound if is_red else self.broken)) != is_red
        self.probed()
        before, started = self.world.contents(), time.perf_counter()
        pushed = shell("editgate pre-push")
        self.notes[f"push {1 + is_red}, s"] = round(time.perf_counter() - started, 1)
        ran_apart = any(not Path(it["cwd"]).is_relative_to(Path.cwd()) for it in self.probed())
        if bool(pushed.returncode) != is_red or (is_red and self.cause not in pushed.stdout):
            yield "push", f"exit {pushed.returncode}: {pushed.stdout}"
        elif not is_red and not ran_apart:
            yield "push", "it passed, but the tests did not run in a separate checkout"
        kept = tuple(f"{folder}/" for folder in [Path.cwd(), *self.shared])
        changes = differences([before], self.world.contents())
        yield from (("push files", it) for it in changes if it.startswith(kept))
        if bool(self.bare({})) == is_red:
            yield "push files", "the work tree's own verdict has changed"

    def faults(self) -> Iterator[Fault]:
        for step in self.stop, self.push:
            for is_red in False, True:
                yield from ((check, f"{COLOURS[is_red]}: {text}") for check, text in step(is_red))
            shell("editgate worker stop")
            shutil.rmtree(self.state)  # Or the push would repeat the verdicts of Stop.
            self.world.restore()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--probe", type=Path, required=True, help="a new test file that the gate will run")
    add("--test-module", default="vitest", help="where a TypeScript probe gets `test`")
    add("--breakage", nargs=3, required=True, metavar=("FILE", "OLD", "NEW"))
    add("--cause", required=True, help="words from the failure that a block must hold")
    add("--shared", type=Path, action="append", default=[], help="a build folder, absolute")
    args = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("XDG_", "CLAUDE"))]:
        del os.environ[name]
    os.environ["CLAUDE_PROJECT_DIR"] = os.getcwd()
    git("reset", "--quiet", "--hard")
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(args, Path(scratch).resolve())
        faults = list(trial.faults())
    for check, text in faults:
        print(f"FAULT {check}, {text[:2000]}")
    print(json.dumps({"faults": Counter(check for check, _ in faults), **trial.notes}))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
