"""The rows that look at a whole repository: turns, `check --all` and Stop."""

import statistics
from collections.abc import Iterator

import runners
from measure import Row, at_most, medians, require
from project import EDITGATE, Bench, Command, Project
from samples import GO, MARKDOWN, PYTHON, TYPESCRIPT

SUITE = """import time

import pytest


@pytest.mark.parametrize("number", range(20))
def test_slow(number):
    time.sleep(1)


def test_answer():
    assert NUMBER == -1
"""


def turn(bench: Bench) -> Iterator[Row]:
    project = bench.large
    # Or the edits of other rows would still be owed their checks.
    project.hook(project.event("Stop"))
    project.write("formatters.toml", '[gate.tests]\nrun = "false"\n')
    project.commit()

    def send(name: str, number: int) -> tuple[float, str]:
        return project.hook(project.event(name, prompt_id=str(number)))

    def start(number: int) -> float:
        return send("UserPromptSubmit", number)[0]

    def stop(number: int) -> float:
        start(number)
        elapsed, reply = send("Stop", number)
        require(reply == "", f"with nothing changed, Stop said {reply}")
        return elapsed

    def git_status(_: int) -> float:
        return project.succeed(["git", "status", "--porcelain"])[0]

    for title, contender in [
        ("Turn start", start),
        ("Stop with nothing changed", stop),
    ]:
        times = medians({"editgate": contender, "git status": git_status}, bench.runs(21))
        yield at_most(f"{title}, {bench.large_size:,} files", times, "git status", 1.5)


def check_all(bench: Bench) -> Iterator[Row]:
    samples, count = [GO, PYTHON, TYPESCRIPT, MARKDOWN], bench.scaled(500)
    files = {
        f"lib/{number // 10}/file{number}.{sample.extension}": sample.formatted(number)
        for number in range(count)
        for sample in samples
    }
    files["formatters.toml"] = (
        'detect = false\nlang.go.fix = ["gofmt"]\nlang.python.fix = ["ruff-format"]\n'
        'lang.typescript.fix = ["prettier"]\nlang.markdown.fix = ["prettier"]\n'
    )
    project = Project(bench.folder / "mixed", files)
    prettier = ["prettier --write"]
    chains = {
        "*.go": ["gofmt -w"],
        "*.py": ["ruff format --no-cache"],
        "*.ts": prettier,
        "*.md": prettier,
    }
    # Both succeed only if every file is as the tools would write it.
    treefmt: Command = [*runners.treefmt(project, chains), "--fail-on-change"]
    check: Command = [EDITGATE, "check", "--all", "--no-gates"]
    title = f"`check --all`, {count * len(samples):,} mixed files"

    def editgate(*flags: str) -> float:
        elapsed, summary = project.succeed([*check, *flags])
        require(int(summary.split()[0]) >= count * len(samples), f"files were left out: {summary}")
        return elapsed

    def editgate_cold(_: int) -> float:
        project.stop_workers()
        return editgate("--no-cache")

    def treefmt_cold(_: int) -> float:
        return project.succeed([*treefmt, "--no-cache"])[0]

    times = medians({"editgate": editgate_cold, "treefmt": treefmt_cold}, bench.runs(3), warm_ups=0)
    yield at_most(f"{title}, cold", times, "treefmt", 1)
    times = medians(
        {
            "editgate": lambda _: editgate(),
            "treefmt": lambda _: project.succeed(treefmt)[0],
        },
        bench.runs(15),
    )
    yield at_most(f"{title}, cached", times, "treefmt", 1.5)


def second_block(bench: Bench) -> Iterator[Row]:
    config = 'detect = false\n[gate.tests]\nrun = "pytest -q"\n'
    firsts, seconds = [], []
    for number in range(bench.runs(1)):
        project = Project(bench.folder / f"suite{number}", {"formatters.toml": config})
        project.hook(project.event("UserPromptSubmit", prompt="Mend it", prompt_id="1"))
        firsts.append(block(project, attempt=1))
        seconds.append(block(project, attempt=22))
    times = {
        "editgate": statistics.median(seconds),
        "first block": statistics.median(firsts),
    }
    yield at_most("Second block, 20 s suite with one failing test", times, "first block", 0.2)


def block(project: Project, attempt: int) -> float:
    project.agent_writes("test_suite.py", SUITE.replace("NUMBER", str(attempt)))
    elapsed, reply = project.hook(
        project.event("Stop", stop_hook_active=attempt > 1, prompt_id="1")
    )
    require(
        '"block"' in reply and f"{attempt} == -1" in reply,
        f"Stop did not block: {reply}",
    )
    return elapsed
