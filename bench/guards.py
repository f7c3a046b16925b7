"""The rows for a guard's answer, which the agent waits for before each tool call."""

from collections.abc import Iterator

from measure import TIMES, Contender, Row, duration, medians, require
from project import BUILT, Bench

LIMIT_MS = 5


def guard(bench: Bench) -> Iterator[Row]:
    project = bench.small
    project.write("formatters.toml", "")
    edit = {
        "file_path": str(project.root / "src/sample.py"),
        "old_string": '"""Prices."""',
        "new_string": '"""Prices and totals."""',
    }
    # The commands are only text in an event. Nothing runs them.
    usual = 'cd src && grep -rn "total_" . | head -20; pytest -q 2>&1 | tail -5'
    calls = [
        ("a command that is allowed", "Bash", {"command": usual}, False),
        ("a command that is denied", "Bash", {"command": "cd src && rm -rf ~"}, True),
        ("an edit that is allowed", "Edit", edit, False),
    ]

    def answer(tool: str, tool_input: dict[str, str], is_denied: bool) -> Contender:
        event = project.event("PreToolUse", tool_name=tool, tool_input=tool_input)

        def contender(_: int) -> float:
            elapsed, reply = project.hook(event)
            is_right = '"deny"' in reply if is_denied else reply == ""
            require(is_right, f"the guard answered {reply!r} to {tool_input}")
            return elapsed

        return contender

    contenders = {call[0]: answer(*call[1:]) for call in calls}
    contenders["bare"] = lambda _: project.succeed([BUILT / "read_stdin"], usual)[0]
    times = medians(contenders, bench.runs(100))
    bare = times.pop("bare")
    for title, time in times.items():
        yield Row(
            f"Guard, {title}",
            duration(time),
            f"bare {duration(bare)}",
            f"{time / bare:.2f} {TIMES} bare",
            f"under {LIMIT_MS} ms",
            time < LIMIT_MS,
        )
