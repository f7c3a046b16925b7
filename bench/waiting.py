"""The rows about waiting at Stop: a green suite, work that is already done, and the background."""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from measure import Row, at_most, duration, faster, medians, require, row
from project import EDITGATE, Bench, Project

GATE = ["pytest", "-q"]
TESTS = '[gate.tests]\nrun = "pytest -q"\n'
TYPES = '[lang.python]\nfix = []\ncheck = ["mypy"]\n'

MODULE = """from dataclasses import dataclass

from shop import part{used}


@dataclass
class Item:
    price: int


def total(count: int) -> int:
    return sum(Item(number).price for number in range(count)) + part{used}.step0(0)
"""
STEP = """

def step{number}(count: int) -> int:
    prices = {{str(key): [key, count] for key in range(count)}}
    return sum(max(value) for name, value in sorted(prices.items()) if name)
"""
TEST = """from shop import part{number}


def test_total():
    assert part{number}.total(500_000) == sum(range(500_000))
"""


class Shop:
    """A typed package whose tests keep one core busy for long enough to count as slow."""

    def __init__(self, bench: Bench, name: str, config: str) -> None:
        files = {
            "formatters.toml": f"detect = false\n{config}",
            "mypy.ini": "[mypy]\nfiles = shop\nstrict = True\n",
            ".gitignore": "node_modules\n.venv\n__pycache__\n.*_cache\n",
            "conftest.py": "",
            "shop/__init__.py": "",
        }
        steps = "".join(STEP.format(number=number) for number in range(20))
        for number in range(bench.scaled(150) + 2):
            files[f"shop/part{number}.py"] = MODULE.format(used=number // 2) + steps
            files[f"tests/test_part{number}.py"] = TEST.format(number=number)
        self.project = Project(bench.folder / name, files)
        self.project.env["CLAUDE_CODE_SESSION_ATTENDED"] = "1"
        self.turns = 0

    def send(self, name: str, **fields: object) -> tuple[float, str]:
        return self.project.hook(self.project.event(name, prompt_id=str(self.turns), **fields))

    def edit(self) -> None:
        """Begins a turn with a harmless change."""
        self.turns += 1
        self.send("UserPromptSubmit", prompt="Go on.")
        before = (self.project.root / "shop/part1.py").read_text()
        text = f"{before}\n\nRATE_{self.turns} = {self.turns}\n"
        self.project.agent_writes("shop/part1.py", text, prompt_id=str(self.turns))

    def stop(self) -> float:
        elapsed, reply = self.send("Stop")
        require('"block"' not in reply and "not checked" not in reply, f"Stop said {reply}")
        return elapsed

    def agent_tests(self) -> float:
        """The agent runs the gate's command. The hooks around it are part of its time."""
        call = {"tool_name": "Bash", "tool_input": {"command": " ".join(GATE)}}
        before, run = self.send("PreToolUse", **call)[0], self.bare()
        after = self.send("PostToolUse", duration_ms=round(run), tool_response={}, **call)[0]
        return before + run + after

    def bare(self, _: int = 0) -> float:
        return self.project.succeed(GATE)[0]

    def is_running(self) -> bool:
        return bool(
            json.loads(self.project.output([EDITGATE, "status", "--format", "json"]))["running"]
        )

    def settle(self) -> None:
        """Waits for the background run that an edit has started."""
        until(self.is_running)
        until(lambda: not self.is_running())
        time.sleep(1)


def until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not holds():
        require(time.monotonic() < deadline, "a background run did not start or did not end")
        time.sleep(0.1)


def green(bench: Bench) -> Iterator[Row]:
    shop = Shop(bench, "green", TESTS)

    def stop(_: int) -> float:
        shop.edit()
        return shop.stop()

    times = medians({"editgate": stop, "bare": shop.bare}, bench.runs(3))
    yield at_most("Green Stop, waiting for all", times, "bare", 1.15)


def already_run(bench: Bench) -> Iterator[Row]:
    own, early = Shop(bench, "own", TESTS), Shop(bench, "early", f"{TESTS}early = true\n")
    cases: list[tuple[str, Shop, Callable[[], object]]] = [
        ("the agent's own run", own, own.agent_tests),
        ("a finished early run", early, early.settle),
    ]
    for title, shop, run in cases:

        def stop(_: int, shop: Shop = shop, run: Callable[[], object] = run) -> float:
            shop.edit()
            run()
            return shop.stop()

        def git_status(_: int, shop: Shop = shop) -> float:
            return shop.project.succeed(["git", "status", "--porcelain"])[0]

        times = medians({"editgate": stop, "git status": git_status}, bench.runs(3), warm_ups=0)
        limit = 3 * times["git status"] + 50
        result = f"{times['editgate'] / limit:.2f} of the limit"
        target = "under 3 times git status, plus 50 ms"
        yield row(f"Green Stop after {title}", times, result, target, times["editgate"] < limit)


def wait(bench: Bench) -> Iterator[Row]:
    shop = Shop(bench, "wait", f'{TESTS}[stop]\nwait = "2s"\n')
    project, sizes = shop.project, [0]

    def stop(_: int) -> float:
        shop.edit()
        event = project.event("Stop", prompt_id=str(shop.turns))
        with ThreadPoolExecutor() as pool:
            waker = pool.submit(project.succeed, [EDITGATE, "hook", "--wake"], event)
            elapsed = shop.stop()
            while not waker.done():
                lines = project.output(["ps", "-ww", "-A", "-o", "rss=,args="]).splitlines()
                own = [line for line in lines if line.split()[1:2] == [str(EDITGATE)]]
                sizes.append(sum(int(line.split()[0]) for line in own))
                time.sleep(0.2)
            waker.result()
        return elapsed

    elapsed = medians({"editgate": stop}, bench.runs(3), warm_ups=0)["editgate"]
    over = f"`wait` {elapsed - 2000:+.0f} ms"
    yield Row(
        'Stop with `wait = "2s"`', duration(elapsed), "", over, "at most +300 ms", elapsed <= 2300
    )
    peak = max(sizes) / 1024
    yield Row(
        "Memory, background run and wake hook", f"{peak:.1f} MB", "", "", "under 30 MB", peak < 30
    )


def types(bench: Bench) -> Iterator[Row]:
    shop = Shop(bench, "types", TYPES)

    def stop(_: int) -> float:
        shop.edit()
        time.sleep(bench.scaled(30))
        return shop.stop()

    def cold(_: int) -> float:
        return shop.project.succeed(["mypy", "--cache-dir", "/dev/null"])[0]

    times = medians({"editgate": stop, "cold mypy": cold}, bench.runs(3), warm_ups=0)
    yield faster("Stop with mypy, 30 s after the last edit", times, "cold mypy", 20)


def own_run(bench: Bench) -> Iterator[Row]:
    shop = Shop(bench, "beside", f"{TYPES}{TESTS}early = true\n")

    def with_background(_: int) -> float:
        shop.edit()
        until(shop.is_running)
        elapsed = shop.agent_tests()
        shop.stop()
        return elapsed

    times = medians({"editgate": with_background, "bare": shop.bare}, bench.runs(3))
    yield at_most("The agent's own test run, with background work on", times, "bare", 1.1)
