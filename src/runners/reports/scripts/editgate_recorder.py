"""A pytest plugin that writes the run's results for editgate, as a `TestReport` in JSON.

pytest finds it on PYTHONPATH. It only listens, and no error of its own may reach pytest.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

MOST_FAILURES = 2000
LONGEST_TEXT = 60_000
# pytest's exit codes.
PASSED, FAILED, NO_TESTS = 0, 1, 5


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    with contextlib.suppress(Exception):
        folder = leave_environment()
        if folder:
            early_config.pluginmanager.register(Recorder(early_config, folder))


def leave_environment() -> str | None:
    """Hides this plugin from the tests, from xdist's workers and from any pytest that they run."""

    def is_other(path: str) -> bool:
        return os.path.normpath(path) != os.path.normpath(os.path.dirname(__file__))

    sys.path[:] = filter(is_other, sys.path)
    paths = os.pathsep.join(filter(is_other, os.environ.pop("PYTHONPATH", "").split(os.pathsep)))
    if paths:
        os.environ["PYTHONPATH"] = paths
    return os.environ.pop("EDITGATE_REPORTS", None)


def shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-limit // 2 :]
    return head.rpartition("\n")[0] + "\n…\n" + (tail.partition("\n")[2] or tail)


class Recorder:
    def __init__(self, config: pytest.Config, folder: str) -> None:
        self.config = config
        self.path = os.path.join(folder, f"pytest-{os.getpid()}.json")
        self.dir = os.getcwd()
        self.root = config.rootpath
        self.options = os.environ.get("PYTEST_ADDOPTS", "")
        self.counts: Counter[str] = Counter()
        self.failures: list[dict[str, str]] = []
        self.skipped: list[str] = []
        self.finished = 0

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        with contextlib.suppress(Exception):
            self.counts["deselected"] += len(items)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        with contextlib.suppress(Exception):
            self.add(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        with contextlib.suppress(Exception):
            self.add(report)

    def pytest_runtest_logfinish(self) -> None:
        self.finished += 1

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        with contextlib.suppress(Exception):
            self.write(session)

    def add(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        node = self.seen_from_here(report.nodeid)
        describe_subtest = getattr(report, "_sub_test_description", None)
        is_call = report.when == "call"
        if report.failed:
            self.counts["failed" if is_call else "error"] += 1
            if len(self.failures) < MOST_FAILURES:
                test = f"{node} {describe_subtest()}" if describe_subtest else node
                self.failures.append(self.described(test, node, report))
        elif hasattr(report, "wasxfail"):
            self.counts["xfailed" if report.skipped else "xpassed"] += 1
        elif report.skipped:
            self.counts["skipped"] += 1
            self.skipped.append(node)
        elif report.passed and is_call and not describe_subtest:
            self.counts["passed"] += 1

    def seen_from_here(self, node: str) -> str:
        """pytest names a test from its root folder, and takes names from the current one."""
        file, mark, name = node.partition("::")
        path = os.path.relpath(self.root / file, self.dir).replace(os.sep, "/")
        return path + mark + name if file else node

    def described(
        self, test: str, node: str, report: pytest.CollectReport | pytest.TestReport
    ) -> dict[str, str]:
        file, _, name = node.partition("::")
        crash = getattr(report.longrepr, "reprcrash", None)
        limit = LONGEST_TEXT if len(self.failures) < 100 else LONGEST_TEXT // 20
        return {
            "id": test,
            "file": file,
            "name": name,
            "message": shortened(getattr(crash, "message", ""), 2000),
            "trace": shortened(report.longreprtext, limit),
            "printed": shortened("\n".join(text for _, text in report.sections), 2000),
        }

    def write(self, session: pytest.Session) -> None:
        order = ["failed", "passed", "skipped", "deselected", "xfailed", "xpassed", "error"]
        counts = [
            f"{number} {word}{'s' if word == 'error' and number > 1 else ''}"
            for word in order
            for number in [self.counts[word]]
            if number
        ]
        narrowing = ["lf", "stepwise", "testmon"]
        report = {
            "runner": "pytest",
            "dir": self.dir,
            "counts": ", ".join(counts) or "no tests ran",
            "failures": self.failures,
            "skipped": self.skipped[:100],
            # pytest-cov counts a missed threshold as one more failed test.
            "is_whole": session.exitstatus in (PASSED, FAILED)
            and session.testsfailed == len(self.failures)
            and self.finished >= session.testscollected
            and not (session.shouldfail or session.shouldstop)
            and not any(self.config.getoption(name, False) for name in narrowing),
            "found_no_tests": session.exitstatus == NO_TESTS and not self.counts["deselected"],
            "pytest_options": self.options,
        }
        with open(self.path, "w", encoding="utf-8", errors="replace") as file:
            json.dump(report, file, ensure_ascii=False)
