"""Plays one turn, and says how editgate's verdict compares with the oracle's."""

import subprocess
import tempfile
import time
from dataclasses import dataclass

from agent import Agent, Json
from breakages import Breakage
from clone import Clone, changed, commit_staged, git, git_line, put, require, stage
from oracle import Catch, Oracle

NOT_CAUGHT = "not caught by the oracle"
BLOCKED = "blocked"
MENDED = "mended"
NAMED = "missed, but named by init"
MISSED = "missed"
PASSED = "passed"
RED_COMMIT = "fails the oracle as committed"
BLOCKED_FALSELY = "blocked falsely"
BLOCKED_AFTER_MENDING = "mended, and blocked too"
HARMED = "broken by editgate"


def is_push_refused(base: str) -> bool:
    with tempfile.TemporaryDirectory() as remote:
        git("clone", "--quiet", "--bare", "--shared", ".", remote)
        git("-C", remote, "update-ref", "refs/heads/replay", base)
        push = ["git", "push", remote, "HEAD:refs/heads/replay"]
        return subprocess.run(push, check=False, capture_output=True).returncode != 0


def difference(old: str, new: str) -> str:
    return git("diff", "-U1", old, new).decode(errors="replace")[:3000]


@dataclass
class Turns:
    clone: Clone
    agent: Agent
    oracle: Oracle

    def stop(self) -> tuple[bool, str, float]:
        """Whether Stop blocked, the tree that it left, and the seconds that it took."""
        started = time.perf_counter()
        is_blocked = bool(self.agent.stop())
        seconds = round(time.perf_counter() - started, 1)
        return is_blocked, stage(), seconds

    def report(self, outcome: str, catch: Catch | None, written: str, left: str) -> Json:
        return {
            "outcome": outcome,
            "step": catch and catch.step.name,
            "output": catch and catch.output[-1500:],
            "changed by editgate": difference(written, left),
            "replies": self.agent.replies,
        }

    def replay(self, commit: str, push: bool) -> Json:
        """A real commit that passes untouched needs no oracle."""
        goal, base = self.clone.with_set_up(commit), self.clone.with_set_up(f"{commit}^")
        self.clone.install_for(goal)
        self.clone.start_at(base)
        self.agent.begin()
        self.agent.make(goal)
        is_blocked, left, seconds = self.stop()
        outcome, catch = PASSED, None
        if is_blocked or changed(goal, left):
            outcome = BLOCKED_FALSELY if is_blocked else PASSED
            if catch := self.oracle.first_catch(left, "commit"):
                was_red = not changed(goal, left) or self.oracle.run(catch.step, goal)
                outcome = RED_COMMIT if was_red else HARMED
        line = {"commit": git_line("log", "-1", "--format=%h %s", commit), "stop, s": seconds}
        line |= self.report(outcome, catch, goal, left)
        if push:
            put(left)
            commit_staged()
            self.agent.counts["pushes judged unlike Stop"] += is_push_refused(base) != is_blocked
        return line

    def seed(self, breakage: Breakage) -> Json:
        tip, rule = self.clone.tip, breakage.rule
        self.clone.install_for(tip)
        self.clone.start_at(tip)
        # The tree as it would be with no editgate, taken before any hook can change it.
        breakage.path.write_bytes(breakage.text.encode())
        require(rule.then)
        written = stage()
        put(tip)
        self.clone.note_change(changed(tip, written))
        if rule.then:
            self.clone.install_for(tip)
            self.clone.note_change(changed(tip, written))

        self.agent.begin()
        self.agent.write(breakage.path, breakage.text)
        if rule.then:
            with self.agent.running(rule.then):
                require(rule.then)
        is_blocked, left, seconds = self.stop()
        outcome, catch = self.judge(rule.kind, written, left, is_blocked)
        line = {"kind": rule.kind, "rule": rule.name, "file": breakage.path.as_posix()}
        details = {"stop, s": seconds, "edit": difference(tip, written)}
        return line | self.report(outcome, catch, written, left) | details

    def judge(
        self, kind: str, written: str, left: str, is_blocked: bool
    ) -> tuple[str, Catch | None]:
        if catch := self.oracle.first_catch(left, kind, named_last=not is_blocked):
            if is_blocked:
                return BLOCKED, catch
            return (NAMED if catch.step.is_named else MISSED), catch
        if left != written and (catch := self.oracle.first_catch(written, kind)):
            return (BLOCKED_AFTER_MENDING if is_blocked else MENDED), catch
        return (BLOCKED_FALSELY if is_blocked else NOT_CAUGHT), None
