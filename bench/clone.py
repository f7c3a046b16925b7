"""A real project's clone, in which commands and hooks are run and timed."""

import json
import os
import resource
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from project import EDITGATE


@dataclass
class TimedRun:
    wall: float
    processor: float
    # None if it was ended early.
    code: int | None
    output: str


class Clone:
    def __init__(self, root: Path, state: Path) -> None:
        self.root = root
        self.state = state
        bins = [str(root / x) for x in ["node_modules/.bin", ".venv/bin"]]
        self.env = {
            **{name: value for name, value in os.environ.items() if "CLAUDE" not in name},
            "PATH": os.pathsep.join([*bins, os.environ["PATH"]]),
            "CLAUDE_PROJECT_DIR": str(root),
            "EDITGATE_STATE_DIR": str(state),
        }

    def run(self, command: list[str], stdin: str = "", until: str | None = None) -> TimedRun:
        """Ends the command if it prints a line with `until` in it."""
        started, used = time.perf_counter(), processor_time()
        with subprocess.Popen(
            command,
            cwd=self.root,
            env=self.env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as child:
            assert child.stdin and child.stdout
            child.stdin.write(stdin)
            child.stdin.close()
            lines, is_ended = [], False
            for line in child.stdout:
                lines.append(line)
                if until and until in line:
                    child.terminate()
                    is_ended = True
        wall, processor = time.perf_counter() - started, processor_time() - used
        return TimedRun(wall, processor, None if is_ended else child.returncode, "".join(lines))

    def hook(self, name: str, until: str | None = None, **fields: object) -> TimedRun:
        event = {"session_id": "bench", "cwd": str(self.root), "hook_event_name": name, **fields}
        command = [str(EDITGATE), "hook", "--agent", "claude", "--deadline", "36000"]
        return self.run(command, json.dumps(event), until)

    def write(self, path: Path, text: str) -> TimedRun:
        """The agent writes a file. The time is that of the hook that follows."""
        call = {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": text}}
        response = {"originalFile": path.read_bytes().decode()}
        self.hook("PreToolUse", None, **call)
        path.write_bytes(text.encode())
        return self.hook("PostToolUse", None, tool_response=response, **call)


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
