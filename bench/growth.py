"""Whether time and memory grow faster than the job."""

from collections.abc import Callable, Iterator

from measure import Row, duration, medians
from project import BUILT, EDITGATE, Bench, Project

# Prepares a job of this size in this round, and returns the event.
Job = Callable[[Project, int, int], str]

TEXT = '[lang.text]\nextensions = ["txt"]\n'
UPPER = f'{TEXT}fix = ["own"]\n[tool.own]\ncommand = "tr a-z A-Z"\nstdin = true\n'
FINDS_ALL = f'{TEXT}check = ["own"]\n[tool.own]\ncommand = ["./find", "{{file}}"]\n'


def edit(project: Project, before: str, number: int) -> str:
    project.write("a.txt", f"{before}round {number}\n")
    return project.event(
        "PostToolUse",
        session_id=f"{len(before)} {number}",
        tool_name="Write",
        tool_input={"file_path": str(project.root / "a.txt")},
        tool_response={"originalFile": before},
    )


def lines(size: int) -> str:
    return "".join(f"line number {n} of an old file\n" for n in range(size))


def unformatted(project: Project, size: int, number: int) -> str:
    project.write("formatters.toml", UPPER)
    return edit(project, lines(size), number)


def old_findings(project: Project, size: int, number: int) -> str:
    project.write("formatters.toml", FINDS_ALL)
    project.write("find", """#!/bin/sh\nawk '{ print FILENAME ":" NR ":1: " $0 }' "$1"; exit 1\n""")
    (project.root / "find").chmod(0o755)
    return edit(project, lines(size), number)


def overrides(project: Project, size: int, number: int) -> str:
    entry = '[[override]]\npaths = ["packages/p{}/"]\nlang.text = {{ fix = [] }}\n'
    project.write("formatters.toml", UPPER + "".join(map(entry.format, range(size))))
    return edit(project, "", number)


def output(project: Project, size: int, number: int) -> str:
    flood = f"yes 'a line of the output of a failing test' | head -c {size}000000; false"
    project.write("formatters.toml", f'[gate.tests]\nrun = "{flood}"\n')
    return project.event("Stop", session_id=f"output {size} {number}")


def new_files(project: Project, size: int, number: int) -> str:
    project.write("formatters.toml", '[gate.tests]\nrun = "true"\n')
    project.output(["rm", "-rf", "new"])
    session = f"files {size} {number}"
    call = {"session_id": session, "tool_name": "Bash", "tool_input": {"command": "tar xf a.tar"}}
    project.hook(project.event("UserPromptSubmit", session_id=session, prompt="Unpack it."))
    project.hook(project.event("PreToolUse", **call))
    for n in range(size):
        project.write(f"new/{n // 50}/{n}.txt", f"{n}\n")
    project.hook(project.event("PostToolUse", **call))
    return project.event("Stop", session_id=session)


JOBS: list[tuple[str, int, Job]] = [
    ("an edit in {:,} unformatted lines", 5_000, unformatted),
    ("an edit among {:,} old findings", 1_500, old_findings),
    ("an edit under {:,} overrides", 200, overrides),
    ("Stop on {:,} MB of output", 15, output),
    ("Stop on {:,} new files", 1_000, new_files),
]


def growth(bench: Bench) -> Iterator[Row]:
    for case, size, job in JOBS:
        # A project each, or one job's Stop would judge what the conversations of another have left.
        project = Project(bench.folder / job.__name__, {})
        yield tenfold(project, case, bench.scaled(size), job, bench.runs(3))


def tenfold(project: Project, case: str, size: int, job: Job, runs: int) -> Row:
    peaks: dict[int, float] = {}

    def run(size: int, number: int) -> float:
        event = job(project, size, number)
        elapsed, peak = project.succeed([BUILT / "peak_memory", EDITGATE, "hook"], event)
        peaks[size] = max(peaks.get(size, 0), int(peak) / 1e6)
        return elapsed

    times = medians({"1": lambda n: run(size, n), "10": lambda n: run(10 * size, n)}, runs)
    time, memory = times["10"] / times["1"], peaks[10 * size] / peaks[size]
    return Row(
        f"Ten times: {case.format(10 * size)}",
        f"{duration(times['10'])}, {peaks[10 * size]:.0f} MB",
        f"a tenth: {duration(times['1'])}, {peaks[size]:.0f} MB",
        f"{time:.1f} × the time, {memory:.1f} × the memory",
        "at most 10 ×",
        max(time, memory) <= 10,
    )
