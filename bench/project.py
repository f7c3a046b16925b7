"""The repositories that are measured in, and the running of one command."""

import copy
import json
import os
import subprocess
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from measure import require
from samples import GO, MARKDOWN, PYTHON, TEXT, TYPESCRIPT

REPOSITORY = Path(__file__).resolve().parent.parent
TOOLBOX = REPOSITORY / ".toolbox"
BUILT = REPOSITORY / "target/bench"
PEERS = BUILT / "peers/bin"
EDITGATE = Path(
    os.environ.get("EDITGATE_BINARY") or REPOSITORY / "target/release/editgate"
).resolve()

Command = Sequence[str | Path]

FILES = {
    ".gitignore": "node_modules\n.venv\n__pycache__\n.pytest_cache\n",
    ".prettierrc": "{}\n",
    "go.mod": "module sample\n",
    "pyproject.toml": "[tool.ruff]\n",
    "package.json": '{ "devDependencies": { "eslint": "*", "prettier": "*" } }\n',
    "eslint.config.mjs": (
        'import ts from "typescript-eslint";\n\nexport default ts.configs.recommended;\n'
    ),
    **{
        f"src/sample.{x.extension}": x.formatted() for x in [GO, MARKDOWN, PYTHON, TEXT, TYPESCRIPT]
    },
}


class Bench:
    """One run of the benchmark."""

    def __init__(self, folder: Path, runs: int | None, scale: float) -> None:
        self.folder = folder
        self.chosen_runs = runs
        self.scale = scale
        self.large_size = self.scaled(100_000)

    def runs(self, usual: int) -> int:
        return self.chosen_runs or usual

    def scaled(self, number: int) -> int:
        return max(1, round(number * self.scale))

    @cached_property
    def small(self) -> "Project":
        return Project(self.folder / "small", {})

    @cached_property
    def large(self) -> "Project":
        numbers = range(self.large_size)
        files = {f"lib/{n // 2000}/{n // 40 % 50}/{n}.txt": f"{n % 100}\n" for n in numbers}
        return Project(self.folder / "large", files)


class Project:
    """A committed repository with every tool installed. Only its own variables reach a command."""

    def __init__(self, root: Path, files: dict[str, str]) -> None:
        self.root = root
        home = root.parent / "home"
        home.mkdir(exist_ok=True)
        (home / ".gitconfig").write_text(
            "[user]\nname = Bench\nemail = bench@example.com\n"
            "[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        )
        bins = [root / "node_modules/.bin", root / ".venv/bin", TOOLBOX / "go/bin"]
        self.env = {
            "PATH": os.pathsep.join([*map(str, bins), os.environ["PATH"]]),
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "CLAUDE_PROJECT_DIR": str(root),
            "EDITGATE_STATE_DIR": str(root.parent / "state"),
        }
        for name, text in {**FILES, **files}.items():
            self.write(name, text)
        (root / "node_modules").symlink_to(TOOLBOX / "node/node_modules")
        (root / ".venv").symlink_to(TOOLBOX / "python/.venv")
        self.output(["git", "init", "-q"])
        self.commit()

    def work_tree(self, name: str) -> "Project":
        """A linked work tree at the last commit, with a conversation of its own."""
        tree = copy.copy(self)
        tree.root = self.root.with_name(name)
        tree.env = {**self.env, "CLAUDE_PROJECT_DIR": str(tree.root)}
        self.output(["git", "worktree", "add", "-q", "--detach", tree.root])
        for packages in ["node_modules", ".venv"]:
            (tree.root / packages).symlink_to((self.root / packages).readlink())
        return tree

    def write(self, name: str, text: str) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def commit(self) -> None:
        # git reads a file again and again while it is as new as the index.
        time.sleep(1)
        self.output(["git", "add", "-A"])
        self.output(["git", "commit", "-q", "--allow-empty", "-m", "Set up"])
        # Or the disk would still be writing all this while the hooks are timed.
        os.sync()

    def run(
        self, command: Command, stdin: str = ""
    ) -> tuple[float, subprocess.CompletedProcess[str]]:
        """Returns the milliseconds until the command has exited and closed its streams."""
        started = time.perf_counter()
        ran = subprocess.run(
            command,
            cwd=self.root,
            env=self.env,
            input=stdin,
            text=True,
            capture_output=True,
            check=False,
        )
        return (time.perf_counter() - started) * 1000, ran

    def output(self, command: Command, stdin: str = "") -> str:
        return self.succeed(command, stdin)[1]

    def succeed(self, command: Command, stdin: str = "") -> tuple[float, str]:
        elapsed, ran = self.run(command, stdin)
        require(ran.returncode == 0, f"{command} failed:\n{ran.stdout}{ran.stderr}")
        return elapsed, ran.stdout

    def event(self, name: str, **fields: object) -> str:
        common = {"session_id": self.root.name, "cwd": str(self.root), "hook_event_name": name}
        return json.dumps({**common, "permission_mode": "acceptEdits", **fields})

    def hook(self, event: str) -> tuple[float, str]:
        return self.succeed([EDITGATE, "hook", "--agent", "claude", "--deadline", "590"], event)

    def agent_writes(self, name: str, text: str, **fields: object) -> None:
        path = self.root / name
        call = {"tool_name": "Write", "tool_input": {"file_path": str(path)}, **fields}
        response = {"originalFile": path.read_text()} if path.exists() else {"type": "create"}
        self.hook(self.event("PreToolUse", **call))
        self.write(name, text)
        self.hook(self.event("PostToolUse", tool_response=response, **call))

    def stop_workers(self) -> None:
        self.output([EDITGATE, "worker", "stop"])
