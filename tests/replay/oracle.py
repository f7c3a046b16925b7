"""Finds the truth with the project's own commands, and never with editgate."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass

from clone import Clone, changed, matches, put, shell, stage


@dataclass(frozen=True)
class Step:
    name: str
    command: str
    # Whether `init` named it as a step that editgate does not cover.
    is_named: bool
    # If there are any, only a change to one of these files can make it fail.
    reads: list[str]


@dataclass(frozen=True)
class Catch:
    step: Step
    output: str


class Oracle:
    def __init__(self, clone: Clone, steps: list[Step]) -> None:
        self.clone, self.steps = clone, steps
        self.times: defaultdict[str, list[float]] = defaultdict(list)
        self.catches: Counter[tuple[str, str]] = Counter()

    def run(self, step: Step, tree: str) -> Catch | None:
        """The change is staged, as hooks expect. A step that rewrites a file has caught it."""
        with self.clone.without_wiring():
            put(tree)
            started = time.perf_counter()
            ran = shell(step.command)
            self.times[step.name].append(time.perf_counter() - started)
            rewritten = changed(tree, stage())
            put(tree)
        if rewritten:
            return Catch(step, f"{ran.stdout}\nIt rewrote {', '.join(rewritten)}.")
        return Catch(step, ran.stdout) if ran.returncode else None

    def first_catch(self, tree: str, kind: str, named_last: bool = False) -> Catch | None:
        """Steps that have caught this kind go first, and HEAD is taken to pass.

        With `named_last`, a named step is the answer only if no other step fails.
        """
        paths = changed("HEAD", tree)

        def order(step: Step) -> tuple[bool, int]:
            return named_last and step.is_named, -self.catches[kind, step.name]

        for step in sorted(self.steps, key=order):
            is_concerned = any(matches(path, step.reads or ["*"]) for path in paths)
            if is_concerned and (catch := self.run(step, tree)):
                self.catches[kind, step.name] += 1
                return catch
        return None
