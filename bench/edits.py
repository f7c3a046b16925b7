"""The rows for one edit: an agent adds a few unformatted lines to a formatted file."""

import itertools
import re
import time
from collections.abc import Iterator, Sequence

import runners
from measure import Contender, Row, adds, at_most, faster, medians, require
from project import BUILT, EDITGATE, Bench, Command, Project
from samples import BLACK, ESLINT, GOFMT, NO_TOOL, PRETTIER, RUFF, Case

PEER_NAMES = ["pre-commit", "lefthook", "prek", "treefmt"]
# V8 compiles a worker's code while it serves its first requests.
WORKER_WARM_UPS = 20
# No text is used twice, or editgate would answer from its cache.
SERIES = itertools.count(0, 100_000)


class Edit:
    """Makes contenders for one case, and checks that in each round they leave the same bytes."""

    def __init__(self, project: Project, case: Case) -> None:
        self.project = project
        self.case = case
        self.file = f"src/sample.{case.sample.extension}"
        self.series = next(SERIES)
        self.results: dict[int, str] = {}
        # Each edit replaces the lines of the one before, as editgate left them.
        self.latest = case.sample.formatted()
        self.config = f"[lang.{case.language}]\nfix = {list(case.tools)}\n"
        project.write("formatters.toml", self.config)

    def make(self, number: int) -> str:
        """Edits the file, and returns the event that reports it."""
        rest = self.case.sample.formatted()
        text = rest + self.case.sample.addition(self.series + number)
        self.project.write(self.file, text)
        start = len(rest) - 200
        path = str(self.project.root / self.file)
        return self.project.event(
            "PostToolUse",
            tool_name="Edit",
            tool_input={
                "file_path": path,
                "old_string": self.latest[start:],
                "new_string": text[start:],
            },
            tool_response={"filePath": path, "originalFile": self.latest},
        )

    def verify(self, number: int, who: object) -> None:
        text = (self.project.root / self.file).read_text()
        is_untouched = text.endswith(self.case.sample.addition(self.series + number))
        require(
            is_untouched == (self.case is NO_TOOL),
            f"{who} did not do its job on {self.file}",
        )
        require(self.results.setdefault(number, text) == text, f"{who} left other bytes")

    def editgate(self, number: int) -> float:
        elapsed, reply = self.project.hook(self.make(number))
        require("systemMessage" not in reply, f"editgate had trouble: {reply}")
        self.verify(number, "editgate")
        self.latest = self.results[number]
        return elapsed

    def in_turn(self, commands: Sequence[Command]) -> Contender:
        def contender(number: int) -> float:
            event = self.make(number)
            # No exit code is checked: some runners fail when they have changed a file.
            elapsed = sum(self.project.run(command, event)[0] for command in commands)
            self.verify(number, commands)
            return elapsed

        return contender

    def bare(self) -> Contender:
        return self.in_turn([[*line.split(), self.file] for line in self.case.tools.values()])

    def peers(self) -> dict[str, Contender]:
        matched = GOFMT if self.case is NO_TOOL else self.case
        chains = {f"*.{matched.sample.extension}": list(self.case.tools.values())}
        commands = runners.for_one_file(self.project, chains, self.file)
        return {name: self.in_turn([command]) for name, command in commands.items()}

    def warm_up(self) -> None:
        for number in range(-WORKER_WARM_UPS, 0):
            self.editgate(number + 50_000)


def race(bench: Bench, case: Case, runs: int) -> dict[str, float]:
    edit = Edit(bench.small, case)
    edit.warm_up()
    bare = edit.in_turn([[BUILT / "read_stdin"]]) if case is NO_TOOL else edit.bare()
    return medians({"editgate": edit.editgate, "bare": bare, **edit.peers()}, bench.runs(runs))


def fastest_peer(times: dict[str, float]) -> str:
    return min(PEER_NAMES, key=lambda name: times[name])


def no_tool(bench: Bench) -> Iterator[Row]:
    yield at_most("No tool matches (bare only reads stdin)", race(bench, NO_TOOL, 60), "bare", 1.5)


def gofmt(bench: Bench) -> Iterator[Row]:
    times = race(bench, GOFMT, 60)
    yield adds(GOFMT.title, times, "bare", 3)
    yield at_most(GOFMT.title, times, fastest_peer(times), 0.6)


def ruff(bench: Bench) -> Iterator[Row]:
    yield at_most(RUFF.title, race(bench, RUFF, 40), "bare", 0.7)


def prettier(bench: Bench) -> Iterator[Row]:
    times = race(bench, PRETTIER, 15)
    yield faster("prettier, warm", times, fastest_peer(times), 10)


def eslint(bench: Bench) -> Iterator[Row]:
    times = race(bench, ESLINT, 11)
    yield faster("ESLint and prettier, warm", times, fastest_peer(times), 12)


def black(bench: Bench) -> Iterator[Row]:
    yield faster("black, warm", race(bench, BLACK, 15), "bare", 1.7)


def first_edit(bench: Bench) -> Iterator[Row]:
    for case in [PRETTIER, ESLINT, BLACK]:
        edit = Edit(bench.small, case)

        def with_no_worker(number: int, edit: Edit = edit) -> float:
            elapsed = edit.editgate(number)
            edit.project.stop_workers()
            return elapsed

        times = medians({"editgate": with_no_worker, "bare": edit.bare()}, bench.runs(15))
        yield at_most(f"First edit, {case.title}", times, "bare", 1.15)


def large(bench: Bench) -> Iterator[Row]:
    for case in [NO_TOOL, GOFMT, RUFF, PRETTIER, ESLINT, BLACK]:
        edits = {
            "editgate": Edit(bench.large, case),
            "small repository": Edit(bench.small, case),
        }
        for edit in edits.values():
            edit.warm_up()
        times = medians({name: edit.editgate for name, edit in edits.items()}, bench.runs(60))
        yield at_most(f"{case.title}, {bench.large_size:,} files", times, "small repository", 1.1)


def detection(bench: Bench) -> Iterator[Row]:
    """The file is clean and cached, so that the tools' own noise does not drown the difference."""
    for case in [GOFMT, RUFF, ESLINT]:
        edit = Edit(bench.small, case)

        def with_config(config: str, edit: Edit = edit) -> Contender:
            def contender(_: int) -> float:
                edit.project.write("formatters.toml", config)
                event = edit.make(0)
                edit.project.write(edit.file, edit.results[0])
                return edit.project.hook(event)[0]

            return contender

        # With no tool listed, only detection can format the file.
        edit.project.write("formatters.toml", "")
        edit.editgate(0)
        contenders = {
            "editgate": with_config(""),
            "listed tools": with_config(edit.config),
        }
        yield adds(
            f"Detection, {case.title}",
            medians(contenders, bench.runs(100)),
            "listed tools",
            2,
        )


def memory(bench: Bench) -> Iterator[Row]:
    edit, count = Edit(bench.small, ESLINT), bench.scaled(1000)
    edit.editgate(0)
    first = workers(bench.small)
    for number in range(1, count):
        edit.editgate(number)
    last = workers(bench.small)
    require(len(last) == 2, f"expected two workers: {last}")
    for tool, (pid, megabytes) in last.items():
        require(pid == first[tool][0], f"the {tool} worker was replaced on the way")
        case = f"Memory, {tool} worker after {count:,} edits"
        yield Row(case, f"{megabytes} MB", "", "", "under 300 MB", megabytes < 300)

    # A hook whose tools are all in workers has no child to be charged with.
    said = bench.small.output([BUILT / "peak_memory", EDITGATE, "hook"], edit.make(count))
    edit.verify(count, "editgate")
    peak = int(said) / 1e6
    yield Row("Memory, hook", f"{peak:.1f} MB", "", "", "under 15 MB", peak < 15)


def workers(project: Project) -> dict[str, tuple[str, int]]:
    """The id and the megabytes of each tool's worker."""
    # On a slow machine, a linter may still be at work in the background.
    while re.search("busy|background", said := project.output([EDITGATE, "worker", "status"])):
        time.sleep(0.1)
    rows = [line.split() for line in said.splitlines()]
    return {row[0]: (row[1], int(row[3])) for row in rows[1:]}
