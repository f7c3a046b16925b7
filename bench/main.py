"""Measures editgate beside the bare tools and its peers, and prints a Markdown table."""

import argparse
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import edits
import fleet
import growth
import guards
import other_checks
import sweeps
import waiting
from measure import Row
from project import EDITGATE, REPOSITORY, Bench

ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "no-tool": edits.no_tool,
    "gofmt": edits.gofmt,
    "ruff": edits.ruff,
    "prettier": edits.prettier,
    "eslint": edits.eslint,
    "black": edits.black,
    "first-edit": edits.first_edit,
    "detection": edits.detection,
    "guard": guards.guard,
    "memory": edits.memory,
    "large": edits.large,
    "turn": sweeps.turn,
    "check-all": sweeps.check_all,
    "second-block": sweeps.second_block,
    "green": waiting.green,
    "already-run": waiting.already_run,
    "wait": waiting.wait,
    "types": waiting.types,
    "own-run": waiting.own_run,
    "fleet": fleet.stops,
    "trees": fleet.edits,
    "hooks": other_checks.hooks,
    "growth": growth.growth,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--runs", type=int, help="timed runs, in place of each row's own")
    parser.add_argument(
        "--scale",
        type=float,
        default=1,
        help="multiplies the numbers of files and edits",
    )
    args = parser.parse_args()
    if unknown := [name for name in args.rows if name not in ROWS]:
        parser.error(f"no such row: {', '.join(unknown)}")
    if args.scale <= 0 or (args.runs is not None and args.runs < 1):
        parser.error("--runs and --scale must be above zero")

    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory(prefix="editgate-bench") as folder:
        bench = Bench(Path(folder).resolve(), args.runs, args.scale)
        print("| Case | editgate | Beside | Result | Target | Met |")
        print("| --- | --- | --- | --- | --- | --- |", flush=True)
        for name in args.rows or ROWS:
            try:
                for row in ROWS[name](bench):
                    print(row.markdown(), flush=True)
            finally:
                bench.small.stop_workers()
        print(f"\n{describe_machine()}; load {load:.1f} at the start.")
        print(f"{describe_versions(bench)}.")


def describe_machine() -> str:
    cpu = platform.machine()
    if sys.platform == "linux":
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        cpu = next((x.split(":")[1].strip() for x in lines if x.startswith("model name")), cpu)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{platform.system()}, {cpu}, {os.cpu_count()} cores, {memory:.0f} GiB"


def describe_versions(bench: Bench) -> str:
    pins = [REPOSITORY / "bench/peers" / x for x in ["requirements.in", "conda.txt"]]
    peers = [re.sub("=+", " ", x) for pin in pins for x in pin.read_text().split()]
    programs = [EDITGATE, Path("git"), Path("node")]
    said = {x.name: bench.small.output([x, "--version"]).split()[-1] for x in programs}
    return ", ".join([*(f"{name} {said[name]}" for name in said), *peers])


if __name__ == "__main__":
    main()
