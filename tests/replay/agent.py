"""Makes each change, and sends the events that Claude Code would."""

import difflib
import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clone import git, matches

Json = dict[str, Any]


class Agent:
    def __init__(self, editgate: str, generated: list[str]) -> None:
        self.editgate, self.generated = editgate, generated
        self.counts: Counter[str] = Counter()
        self.edit_times: list[float] = []
        self.session = ""
        self.replies: list[Json] = []

    def begin(self) -> None:
        self.session, self.replies = str(time.time_ns()), []
        self.hook("UserPromptSubmit", prompt="Do the task.")

    def hook(self, name: str, **fields: object) -> Json:
        event = {"session_id": self.session, "cwd": os.getcwd(), "hook_event_name": name, **fields}
        started = time.perf_counter()
        out = subprocess.check_output([self.editgate, "hook"], input=json.dumps(event).encode())
        if "tool_response" in fields:
            self.edit_times.append(time.perf_counter() - started)
        reply: Json = json.loads(out or "{}")
        if reply:
            self.replies.append({name: reply})
        return reply

    @contextmanager
    def running(self, command: str) -> Iterator[None]:
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        self.hook("PreToolUse", **call)
        yield
        self.hook("PostToolUse", **call)

    def write(self, path: Path, text: str) -> None:
        call = {
            "tool_name": "Write",
            "tool_input": {"file_path": str(path.absolute()), "content": text},
        }
        self.counts["guard objections"] += "hookSpecificOutput" in self.hook("PreToolUse", **call)
        before = path.read_bytes().decode() if path.exists() else None
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        response = {"type": "create" if before is None else "update", "originalFile": before}
        reply = self.hook("PostToolUse", **call, tool_response=response)
        self.counts["edits"] += 1
        self.counts["characters to the agent"] += len(
            reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        )

    def edit(self, path: Path, goal: str) -> None:
        """One edit for each hunk, so that the tools see the file half done."""
        old, new = path.read_bytes().decode().splitlines(True), goal.splitlines(True)
        for hunk in difflib.SequenceMatcher(None, old, new, False).get_grouped_opcodes(2):
            quoted = "".join(old[hunk[0][1] : hunk[-1][2]])
            wanted = "".join(new[hunk[0][3] : hunk[-1][4]])
            now = path.read_bytes().decode()
            if now.count(quoted) != 1:
                self.write(path, goal)
                return
            self.write(path, now.replace(quoted, wanted))

    def make(self, commit: str) -> None:
        changes = git("diff", "-z", "--raw", "--no-renames", "HEAD", commit).split(b"\0")
        for modes, name in zip(changes[::2], changes[1::2], strict=False):
            path, (old, new) = Path(os.fsdecode(name)), modes[1:].split()[:2]
            content = git("show", f"{commit}:{path}") if new.startswith(b"100") else b"\0"
            has_new_mode = old != new and (old, new) != (b"000000", b"100644")
            if b"\0" in content or has_new_mode or matches(path.as_posix(), self.generated):
                with self.running("./generate"):
                    git("restore", "--source", commit, "--", str(path))
            elif path.exists():
                self.edit(path, content.decode())
            else:
                self.write(path, content.decode())

    def stop(self) -> str:
        """Returns the reason for the block, if there is one."""
        reply = self.hook("Stop", stop_hook_active=False)
        reason: str = reply.get("reason", "")
        # A Stop whose checks ran out of time passes too, and only its message shows it.
        self.counts["passes with a message"] += not reason and "systemMessage" in reply
        self.counts["characters to the agent"] += len(reason)
        return reason
