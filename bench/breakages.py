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
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from clone import Clone, TimedRun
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


class BrokenClone(Clone):
    def __init__(self, root: Path, state: Path) -> None:
        super().__init__(root, state)
        self.env["EDITGATE_LOG"] = "editgate::checks::gate=debug"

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
        self.hook("UserPromptSubmit", prompt="Change a line.")
        self.write(breakage.path, breakage.after)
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


def measure(clone: BrokenClone, gate: str, breakages: list[Breakage], is_short: bool) -> None:
    bare = clone.whole_run(gate)
    print(f"Bare gate: {bare.wall:.1f} s, {bare.processor:.1f} s of processor time.\n")
    print("| Breakage | Stop | Seconds | Processor seconds |\n| --- | --- | --- | --- |")

    until = "runs all its tests" if is_short else None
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
    ratios = sorted(bare.processor / stop.processor for stop in stops)
    print(f"In that, nine in ten are at least {ratios[len(ratios) // 10]:.1f} {TIMES} sooner.")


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
        clone = BrokenClone(root, Path(folder).resolve() / "state")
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
