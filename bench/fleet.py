"""The rows for many agents on one machine, each in a work tree of its own."""

import itertools
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from edits import Edit
from measure import Row, at_most, medians, require
from project import Bench, Project
from samples import ESLINT

TEST = "def test_total():\n    assert sum(n for n in range({size})) > 0\n"


def stops(bench: Bench) -> Iterator[Row]:
    count = max(2, bench.scaled(16))
    for is_isolated in [False, True]:
        kind = "isolated" if is_isolated else "shared"
        config = 'detect = false\n[gate.tests]\nrun = "pytest -q"\n'
        config += "isolated = true\n" if is_isolated else ""
        files = {"formatters.toml": config, "test_a.py": TEST.format(size=bench.scaled(20_000_000))}
        project = Project(bench.folder / f"fleet-{kind}", files)
        trees = [project.work_tree(f"{kind}{number}") for number in range(count)]
        # A suite that is not isolated must not run beside itself, even in the best schedule.
        width = (os.cpu_count() or 1) if is_isolated else 1
        times = race(trees, width, bench.runs(1))
        yield at_most(f"{count} work trees stop at once, {kind} gate", times, "best schedule", 1.2)


def race(trees: list[Project], width: int, runs: int) -> dict[str, float]:
    def stop(tree: Project) -> None:
        reply = tree.hook(tree.event("Stop"))[1]
        require('"block"' not in reply, f"a green tree was blocked: {reply}")

    def editgate(number: int) -> float:
        for tree in trees:
            tree.hook(tree.event("UserPromptSubmit", prompt="Go on.", prompt_id=str(number)))
            tree.agent_writes("note.txt", f"{tree.root.name} {number}\n", prompt_id=str(number))
        return time_for_all(stop, trees, len(trees))

    def bare(_: int) -> float:
        return time_for_all(lambda tree: tree.succeed(["pytest", "-q"]), trees, width)

    return medians({"editgate": editgate, "best schedule": bare}, runs, warm_ups=0)


def time_for_all(work: Callable[[Project], object], trees: list[Project], width: int) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(width) as pool:
        list(pool.map(work, trees))
    return (time.perf_counter() - started) * 1000


def edits(bench: Bench) -> Iterator[Row]:
    count = max(2, bench.scaled(12))
    project = Project(bench.folder / "trees", {})
    alone = Edit(project, ESLINT)
    by_turns = [Edit(project.work_tree(f"tree{number}"), ESLINT) for number in range(count)]
    try:
        for edit in [alone, *by_turns]:
            edit.warm_up()
        turns = itertools.cycle(by_turns)
        contenders = {
            "editgate": lambda number: next(turns).editgate(number),
            "one work tree": alone.editgate,
        }
        times = medians(contenders, bench.runs(3 * count))
    finally:
        for edit in [alone, *by_turns]:
            edit.project.stop_workers()
    yield at_most(f"{ESLINT.title}, in {count} work trees by turns", times, "one work tree", 2)
