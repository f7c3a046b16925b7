"""Reads the tool calls out of public records of agents at work."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHECKPOINTS = "entire/checkpoints/v1"
TOOLS = {"Bash", "Monitor", "Read", "Grep", "Edit", "Write", "MultiEdit"}
PROMPT = "prompt"


@dataclass
class Call:
    tool: str  # or PROMPT
    input: dict[str, Any]
    cwd: str
    failed: bool = False
    creates: bool = False
    original: str | None = None


@dataclass
class Session:
    name: str
    branch: str
    ignored: str
    calls: list[Call]


def git(clone: Path, *args: str) -> str:
    ran = subprocess.run(["git", "-C", clone, *args], capture_output=True)
    return ran.stdout.decode(errors="replace")


def files(clone: Path, ref: str, end: str) -> Iterator[tuple[str, int]]:
    for line in git(clone, "ls-tree", "-rl", ref).splitlines():
        facts, path = line.split("\t")
        if path.endswith(end) and facts.split()[3].isdigit():
            yield path, int(facts.split()[3])


def sessions(clone: Path) -> Iterator[Session]:
    yield from claude_code(clone)
    for path, _ in files(clone, "HEAD", ".traj.json"):
        if path.startswith("swebench_results/"):
            messages = json.loads(git(clone, "show", f"HEAD:{path}"))["messages"]
            said = [it["content"] or "" for it in messages if it["role"] == "assistant"]
            blocks = [re.findall(r"```bash\n(.*?)\n```", text, re.S) for text in said]
            calls = [Call("Bash", {"command": it[0]}, "/testbed") for it in blocks if len(it) == 1]
            yield Session(Path(path).parent.name, "main", "__pycache__\n", calls)


def claude_code(clone: Path) -> Iterator[Session]:
    """A conversation is saved again at each commit, so only its longest record is read."""
    longest = {}
    for path, _ in sorted(files(clone, CHECKPOINTS, "/full.jsonl"), key=lambda file: file[1]):
        about = git(clone, "show", f"{CHECKPOINTS}:{Path(path).with_name('metadata.json')}")
        if found := re.search(r'"session_id":\s*"([^"]+)"', about):
            longest[found[1]] = path
    ignored = git(clone, "show", "main:.gitignore")
    seen: set[str] = set()
    for name, path in sorted(longest.items()):
        calls: dict[str, Call] = {}
        branch = None
        for line in git(clone, "show", f"{CHECKPOINTS}:{path}").split("\n"):
            try:
                entry = json.loads(line)
                content, cwd = entry["message"]["content"], entry["cwd"]
            except (ValueError, KeyError, TypeError):
                continue
            branch = branch or entry.get("gitBranch")
            if isinstance(content, str):
                calls[entry["uuid"]] = Call(PROMPT, {}, cwd)
                continue
            for part in content:
                if part.get("name") in TOOLS and part["id"] not in seen:
                    seen.add(part["id"])
                    calls[part["id"]] = Call(part["name"], part["input"], cwd)
                elif call := calls.get(part.get("tool_use_id")):
                    call.failed = bool(part.get("is_error"))
                    if isinstance(result := entry.get("toolUseResult"), dict):
                        call.creates = result.get("type") == "create"
                        call.original = result.get("originalFile")
        yield Session(name, branch or "main", ignored, list(calls.values()))
