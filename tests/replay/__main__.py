"""Compares each Stop with a project's own hooks and CI, on real commits and on seeded breakages.

Run it in a throwaway clone that is installed, after `editgate init --yes`. It resets the clone.
It prints a line of JSON for each turn, and one with the summary. In a GLOB, `*` matches slashes.
"""

import argparse
import json
import statistics
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

from agent import Agent, Json
from breakages import KINDS, Breakage, choose, read_rules, read_texts
from clone import LOCKFILES, Clone, git_line, git_paths, matches, stage
from oracle import Oracle, Step
from turns import BLOCKED, BLOCKED_AFTER_MENDING, MENDED, MISSED, NAMED, Turns


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument

    def add_list(name: str, metavar: str, text: str) -> None:
        add(name, nargs="*", action="extend", default=[], metavar=metavar, help=text)

    add("upstream", help="the last real commit; later changes are laid over each replayed one")
    add("--editgate", default="editgate", metavar="PROGRAM")
    add(
        "--step",
        nargs=2,
        action="append",
        required=True,
        metavar=("NAME", "COMMAND"),
        help="a hook or a CI step, cheapest first; it finds the change staged",
    )
    add(
        "--reads",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "GLOB"),
        help="run that step only for a change to these files",
    )
    add_list("--named", "NAME", "the steps that `init` said it does not cover")
    add("--verify", action="store_true", help="first make sure that each step passes as it is")
    add("--install", metavar="COMMAND", help="installs the packages after a manifest has changed")
    add("--prepare", metavar="COMMAND", help="rebuilds ignored files before each turn")
    add_list("--sources", "GLOB", "replay only commits to these, and break only their code")
    add_list("--generated", "GLOB", "files that a command writes, as it does lockfiles")
    add_list("--rules", "FILE", "the project's own breakages, written as in breakages.toml")
    add("--commits", type=int, default=20, help="how many commits to replay")
    add("--breakages", type=int, default=20, help="how many breakages to seed")
    add("--kinds", nargs="+", choices=KINDS, default=KINDS)
    add("--seed", type=int, default=1)
    add("--only", nargs="+", type=int, metavar="NUMBER", help="play only these of the breakages")
    add("--push", action="store_true", help="also push each commit")
    args = parser.parse_args()
    names = {name for name, _ in args.step}
    if unknown := {*args.named, *(name for name, *_ in args.reads)} - names:
        parser.error(f"no step is called {', '.join(unknown)}")
    return args


def show(line: Json) -> None:
    print(json.dumps(line, ensure_ascii=False), flush=True)


def verify(oracle: Oracle) -> None:
    tree = stage()
    for step in oracle.steps:
        if catch := oracle.run(step, tree):
            raise SystemExit(f"{step.name} fails before any change:\n{catch.output}")


def breakages(args: argparse.Namespace) -> list[Breakage]:
    files = [Path(__file__).with_name("breakages.toml"), *map(Path, args.rules)]
    rules = [rule for file in files for rule in read_rules(file) if rule.kind in args.kinds]
    generated = LOCKFILES + args.generated
    texts = read_texts([name for name in git_paths("ls-files") if not matches(name, generated)])
    return list(islice(choose(rules, texts, args.sources or ["*"], args.seed), args.breakages))


def summary(commits: Counter[str], kinds: dict[str, Counter[str]], turns: Turns) -> Json:
    seeded: Counter[str] = sum(kinds.values(), Counter())
    stopped = seeded[BLOCKED] + seeded[MENDED] + seeded[BLOCKED_AFTER_MENDING]
    edits = [round(1000 * seconds) for seconds in turns.agent.edit_times] or [0]
    return {
        "commits": commits,
        "breakages": seeded,
        "caught by the oracle": stopped + seeded[NAMED] + seeded[MISSED],
        "blocked or mended": stopped,
        "kinds": kinds,
        "median edit, ms": statistics.median(edits),
        "slowest edit, ms": max(edits),
        "steps, runs and s": {
            name: [len(times), round(sum(times), 1)] for name, times in turns.oracle.times.items()
        },
        **turns.agent.counts,
    }


def main() -> None:
    args = options()
    history = ["rev-list", "--first-parent", "--min-parents=1", f"--max-count={args.commits}"]
    real = git_line(*history, args.upstream, "--", *args.sources).split()
    clone = Clone(args.upstream, args.install, args.prepare)
    reads = {name: globs for name, *globs in args.reads}
    steps = [Step(name, run, name in args.named, reads.get(name, [])) for name, run in args.step]
    turns = Turns(clone, Agent(args.editgate, LOCKFILES + args.generated), Oracle(clone, steps))
    if args.verify:
        verify(turns.oracle)

    commits: Counter[str] = Counter()
    kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    try:
        for number, breakage in enumerate(breakages(args), 1):
            if not args.only or number in args.only:
                line = turns.seed(breakage)
                kinds[breakage.rule.kind][line["outcome"]] += 1
                show({"number": number} | line)
        for commit in real:
            line = turns.replay(commit, args.push)
            commits[line["outcome"]] += 1
            show(line)
    finally:
        show({"summary": summary(commits, kinds, turns)})
        clone.install_for(clone.tip)
        clone.start_at(clone.tip)


if __name__ == "__main__":
    main()
