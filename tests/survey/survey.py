#!/usr/bin/env python3
"""Compares what `editgate init --yes` chooses with the labels in repositories.toml.

It works on temporary copies, and runs nothing from them.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Label:
    commit: str
    file: str
    fixers: list[str]
    gates: list[str]
    further: list[str] = field(default_factory=list)
    held_out: bool = False


def choices(clone: Path, label: Label) -> tuple[list[str], list[str]]:
    """The fixers for the label's file, and the gates, each as `command` or `folder: command`."""
    with tempfile.TemporaryDirectory() as home:
        copy = Path(home, "repository")
        copy.mkdir()
        # What else this machine has installed must not sway the choice.
        for program in "editgate", "git", "make", "sh":
            Path(home, program).symlink_to(
                shutil.which(program) or sys.exit(f"{program} is missing")
            )

        def run(*command: str) -> bytes:
            return subprocess.check_output(command, cwd=copy, env={"PATH": home, "HOME": home})

        run("git", "clone", "--quiet", "--shared", "--no-checkout", str(clone), ".")
        run("git", "checkout", "--quiet", "--detach", label.commit)
        run("git", "ls-files", "--error-unmatch", label.file)
        run("editgate", "init", "--yes")
        fixers = json.loads(run("editgate", "explain", label.file, "--format", "json"))["fix"]
        gates = tomllib.loads((copy / "formatters.toml").read_text()).get("gate", {}).values()
        gates = [it for it in gates if "writes" not in it]
        return fixers, [f"{it['dir']}: {it['run']}" if "dir" in it else it["run"] for it in gates]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="a folder with a clone named OWNER+NAME of each")
    clones: Path = parser.parse_args().clones.resolve()
    labels = tomllib.loads(Path(__file__).with_name("repositories.toml").read_text())
    counts: Counter[tuple[str, str]] = Counter()
    for name, keys in labels.items():
        label = Label(**keys)
        fixers, gates = choices(clones / name.replace("/", "+"), label)
        main_gates = [gate for gate in gates if gate not in label.further]
        has_gate = len(main_gates) == 1 and main_gates[0] in label.gates
        is_right = has_gate and fixers == label.fixers
        half = "held out" if label.held_out else "known"
        counts[half, "repositories"] += 1
        counts[half, "right formatter"] += fixers == label.fixers
        counts[half, "wrong formatter"] += not set(fixers) <= set(label.fixers)
        counts[half, "right gate"] += has_gate
        counts[half, "both right"] += is_right
        print("right" if is_right else "WRONG", name, fixers, gates, flush=True)
    for (half, measure), count in counts.items():
        print(f"{half}: {measure}: {count}")


if __name__ == "__main__":
    main()
