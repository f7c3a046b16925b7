"""Measures how much sooner than the bare gate Stop blocks on one-line breakages of a real project.

The project is a clean clone with its dependencies installed and its runner's caches filled. Each
breakage is a turn of its own, which starts from editgate's state after one whole, green run.
"""

import argparse
import contextlib
import json
import os
import random
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import TIMES, require
from project import EDITGATE

SWAPS = {
    " == ": " != ",
    " != ": " == ",
    " === ": " !== ",
    " !== ": " === ",
    " < ": " >= ",
    " > ": " <= ",
    " + ": " - ",
    " - ": " + ",
    " and ": " or ",
    " or ": " and ",
    " && ": " || ",
    " || ": " && ",
    " not in ": " in ",
    " is not ": " is ",
    "if not ": "if ",
    "if (!": "if (",
}
# Comments and strings come first, so that a swap inside one is passed over.
PROSE = r'''""".*?"""|/\*.*?\*/|(?:(?<!\S)#\s|//)[^\n]*|"[^"\n]*"|'[^'\n]*'|`[^`]*`'''
PLACES = re.compile(f"{PROSE}|({'|'.join(map(re.escape, SWAPS))})", re.DOTALL)
TESTS = re.compile(r"(^|/)(tests?|__tests__|conftest\.py|test_[^/]*)(/|$)|[._](test|spec|d)\.\w+$")


@dataclass
class Breakage:
    path: Path
    line: int
    before: str
    after: str


@dataclass
class TimedRun:
    wall: float
    processor: float
    # None if it was ended early.
    code: int | None
    output: str


class Clone:
    def __init__(self, root: Path, state: Path) -> None:
        self.root = root
        self.state = state
        bins = [str(root / x) for x in ["node_modules/.bin", ".venv/bin"]]
        self.env = {
            **{name: value for name, value in os.environ.items() if "CLAUDE" not in name},
            "PATH": os.pathsep.join([*bins, os.environ["PATH"]]),
            "CLAUDE_PROJECT_DIR": str(root),
            "EDITGATE_STATE_DIR": str(state),
            "EDITGATE_LOG": "editgate::sys::process=debug",
        }

    def run(self, command: list[str], stdin: str = "", until: str | None = None) -> TimedRun:
        """Ends the command if it prints a line with `until` in it."""
        started, used = time.perf_counter(), processor_time()
        with subprocess.Popen(
            command,
            cwd=self.root,
            env=self.env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as child:
            assert child.stdin and child.stdout
            child.stdin.write(stdin)
            child.stdin.close()
            lines, is_ended = [], False
            for line in child.stdout:
                lines.append(line)
                if until and until in line:
                    child.terminate()
                    is_ended = True
        wall, processor = time.perf_counter() - started, processor_time() - used
        return TimedRun(wall, processor, None if is_ended else child.returncode, "".join(lines))

    def hook(self, name: str, until: str | None = None, **fields: object) -> TimedRun:
        event = {"session_id": "bench", "cwd": str(self.root), "hook_event_name": name, **fields}
        command = [str(EDITGATE), "hook", "--agent", "claude", "--deadline", "36000"]
        return self.run(command, json.dumps(event), until)

    def whole_run(self, gate: str) -> TimedRun:
        """The bare gate, as the agent's own run, which editgate then has on record."""
        self.hook("UserPromptSubmit", prompt="Run the tests.")
        self.hook("PreToolUse", tool_name="Bash", tool_input={"command": gate})
        bare = self.run(["sh", "-c", gate])
        require(bare.code == 0, f"the gate must pass at first:\n{bare.output[-5000:]}")
        self.hook("PostToolUse", tool_name="Bash", tool_input={"command": gate}, tool_response={})
        self.hook("Stop")
        return bare

    def stop_after(self, breakage: Breakage, until: str | None) -> TimedRun:
        write = {"file_path": str(breakage.path), "content": breakage.after}
        self.hook("UserPromptSubmit", prompt="Change a line.")
        self.hook("PreToolUse", tool_name="Write", tool_input=write)
        breakage.path.write_bytes(breakage.after.encode())
        self.hook("PostToolUse", tool_name="Write", tool_input=write)
        return self.hook("Stop", until)

    @contextlib.contextmanager
    def restored(self, path: Path, text: str) -> Iterator[None]:
        saved = self.state.with_name("saved")
        shutil.copytree(self.state, saved)
        try:
            yield
        finally:
            path.write_bytes(text.encode())
            self.run([str(EDITGATE), "worker", "stop"])
            shutil.rmtree(self.state)
            saved.rename(self.state)

    def breakages(self, sources: str, count: int, seed: int) -> list[Breakage]:
        """Every operator in the sources is as likely as any other to be swapped."""
        names = self.run(["git", "ls-files", "-z", "--", sources]).output.split("\0")
        paths = [self.root / name for name in names if name and not TESTS.search(name)]
        places = [
            (path, found)
            for path in paths
            for found in PLACES.finditer(path.read_bytes().decode())
            if found[1]
        ]
        require(len(places) >= count, f"{sources} has only {len(places)} operators to swap")
        random.Random(seed).shuffle(places)
        return [swapped(path, found) for path, found in places[:count]]


def swapped(path: Path, found: re.Match[str]) -> Breakage:
    head, tail = found.string[: found.start()], found.string[found.end() :]
    return Breakage(path, head.count("\n") + 1, found.string, head + SWAPS[found[1]] + tail)


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(clone: Clone, gate: str, breakages: list[Breakage], is_short: bool) -> None:
    bare = clone.whole_run(gate)
    print(f"Bare gate: {bare.wall:.1f} s, {bare.processor:.1f} s of processor time.\n")
    print("| Breakage | Stop | Seconds | Processor seconds |\n| --- | --- | --- | --- |")

    # The trace shows the arguments of the shell that runs the whole gate.
    until = f"{json.dumps(gate)}]" if is_short else None
    stops = []
    for breakage in breakages:
        with clone.restored(breakage.path, breakage.before):
            stop = clone.stop_after(breakage, until)
            if stop.code is None:
                outcome = "starts the whole gate"
            elif '"decision":"block"' in stop.output.replace(" ", ""):
                outcome = "blocks"
            else:
                is_caught = clone.run(["sh", "-c", gate]).code != 0
                outcome = "**misses it**" if is_caught else "passes, as the bare gate does"
        place = f"{breakage.path.relative_to(clone.root)}:{breakage.line}"
        print(f"| {place} | {outcome} | {stop.wall:.1f} | {stop.processor:.1f} |", flush=True)
        if not outcome.startswith("passes"):
            stops.append(stop if outcome == "blocks" else bare)

    require(bool(stops), "the gate caught none of the breakages")
    wall = statistics.median(bare.wall / stop.wall for stop in stops)
    processor = statistics.median(bare.processor / stop.processor for stop in stops)
    print(f"\nThe median of {len(stops)} is {wall:.1f} {TIMES} sooner than the bare gate,", end=" ")
    print(f"and {processor:.1f} {TIMES} in processor time. Load {os.getloadavg()[2]:.1f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("gate", help="the command that runs the tests")
    parser.add_argument("sources", help="a git pathspec for the files to break, such as 'src/*.ts'")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--short",
        action="store_true",
        help="end a Stop that starts the whole gate, and count its breakage as caught no sooner",
    )
    args = parser.parse_args()
    root = args.clone.resolve()
    config = root / "formatters.toml"
    require((root / ".git").exists(), f"{root} is not the top of a clone")
    with tempfile.TemporaryDirectory(prefix="editgate-bench") as folder:
        clone = Clone(root, Path(folder).resolve() / "state")
        is_clean = not clone.run(["git", "status", "--porcelain"]).output and not config.exists()
        require(is_clean, "the clone must have no changes and no formatters.toml")
        breakages = clone.breakages(args.sources, args.count, args.seed)
        run = json.dumps(args.gate)
        config.write_text(f'detect = false\n[gate.tests]\nrun = {run}\ntimeout = "10h"\n')
        try:
            measure(clone, args.gate, breakages, args.short)
        finally:
            config.unlink()


if __name__ == "__main__":
    main()
