"""The rows for a gate that runs the project's commit hooks, through each way that it is reached."""

from collections.abc import Callable, Iterator

from measure import Row, adds, medians, require
from project import EDITGATE, PEERS, Bench, Command, Project

HOOKS = """repos:
- repo: local
  hooks:
  - {id: text, name: text, language: system, entry: grep -q note, files: ^note}
"""
RUN: Command = [PEERS / "prek", "run", "--files"]


def hooks(bench: Bench) -> Iterator[Row]:
    run = " ".join(map(str, RUN))
    config = f'detect = false\n[gate.hooks]\nrun = "{run} {{files}}"\nwrites = ["*"]\n'
    for size in [bench.scaled(100), bench.scaled(20_000)]:
        files = {f"lib/{number // 40}/{number}.txt": f"{number}\n" for number in range(size)}
        files |= {"formatters.toml": config, ".pre-commit-config.yaml": HOOKS, "note.txt": "note\n"}
        project = Project(bench.folder / f"hooks{size}", files)
        for way, contender in ways(project).items():
            contenders = {"editgate": contender, "bare": bare(project)}
            yield adds(
                f"Commit hooks {way}, {size:,} files",
                medians(contenders, bench.runs(5)),
                "bare",
                500,
            )


def bare(project: Project) -> Callable[[int], float]:
    return lambda _: project.succeed([*RUN, "note.txt"])[0]


def ways(project: Project) -> dict[str, Callable[[int], float]]:
    def at_stop(number: int) -> float:
        project.hook(project.event("UserPromptSubmit", prompt="Go on.", prompt_id=str(number)))
        project.agent_writes("note.txt", f"note {number} at Stop\n", prompt_id=str(number))
        elapsed, reply = project.hook(project.event("Stop"))
        require('"block"' not in reply and "not checked" not in reply, f"Stop said {reply}")
        return elapsed

    def in_check(number: int) -> float:
        project.write("note.txt", f"note {number} in check\n")
        return project.succeed([EDITGATE, "check"])[0]

    return {"at Stop": at_stop, "in `check`": in_check}
