#!/usr/bin/env python3
"""Replays a repository's last commits as an agent's edits, each followed by Stop and a push.

Run it in a throwaway clone whose tests work, after `editgate init --pre-push`. It resets the clone.
"""

import argparse
import difflib
import json
import os
import statistics
import subprocess
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def git(*args: str) -> bytes:
    return subprocess.run(["git", *args], check=True, capture_output=True).stdout


class Agent:
    """Makes each change, and sends the events that Claude Code would."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.edit_times: list[float] = []
        self.session = str(os.getpid())

    def hook(self, name: str, **fields: object) -> Json:
        event = {"session_id": self.session, "cwd": os.getcwd(), "hook_event_name": name, **fields}
        started = time.perf_counter()
        out = subprocess.check_output(["editgate", "hook"], input=json.dumps(event).encode())
        if "tool_response" in fields:
            self.edit_times.append(time.perf_counter() - started)
        reply: Json = json.loads(out or "{}")
        if reply:
            print(f"  {name}: {json.dumps(reply)[:700]}")
        return reply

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
            if b"\0" in content or (old != new and (old, new) != (b"000000", b"100644")):
                call = {"tool_name": "Bash", "tool_input": {"command": "./generate"}}
                self.hook("PreToolUse", **call)
                git("restore", "--source", commit, "--", str(path))
                self.hook("PostToolUse", **call)
            elif path.exists():
                self.edit(path, content.decode())
            else:
                self.write(path, content.decode())

    def stop(self) -> str:
        reason: str = self.hook("Stop", stop_hook_active=False).get("reason", "")
        return reason


def gates_pass() -> bool:
    """The truth, found without editgate."""
    gates = tomllib.loads(Path("formatters.toml").read_text())["gate"].values()
    local = [str(Path(name).absolute()) for name in (".venv/bin", "node_modules/.bin")]
    env = {**os.environ, "PATH": os.pathsep.join([*local, os.environ["PATH"]])}
    return all(
        subprocess.run(
            gate["run"], shell=True, cwd=gate.get("dir"), env=env, capture_output=True, check=False
        ).returncode
        == 0
        for gate in gates
    )


def judge(agent: Agent, commit: str, remote: str, breakage: list[str]) -> None:
    counts = agent.counts
    reason = agent.stop()
    counts["characters to the agent"] += len(reason)
    headline = reason.partition("\n")[0]
    is_red = "gate" in headline and not gates_pass()
    is_about_findings = "finding" in headline and "gate" not in headline
    counts["blocks on failing tests"] += is_red
    counts["blocks on findings"] += is_about_findings
    counts["false blocks"] += bool(reason) and not is_red and not is_about_findings

    git("add", "-A")
    extra = git("diff", "--cached", "--numstat", commit).splitlines()
    counts["lines changed beyond the commit"] += sum(
        int(n) for line in extra for n in line.split()[:2]
    )
    print(git("diff", "--cached", "-U1", commit).decode()[:3000], end="")

    git("commit", "--quiet", "--no-verify", "--allow-empty", "--message", "Replay")
    push = subprocess.run(
        ["git", "push", remote, "HEAD:refs/heads/replay"],
        capture_output=True,
        text=True,
        check=False,
    )
    if (push.returncode != 0) != bool(reason):
        counts["false blocks" if push.returncode else "missed failures"] += 1
        print(push.stdout, push.stderr)

    # Real commits seldom fail, so each is also broken on purpose.
    path = Path(breakage[0])
    agent.hook("UserPromptSubmit", prompt="Break it.")
    path.write_text(f"{path.read_text()}\n{breakage[1]}\n")
    counts["missed failures"] += "gate" not in agent.stop().partition("\n")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tip", help="the last commit to replay")
    parser.add_argument("--commits", type=int, default=20)
    parser.add_argument(
        "--break",
        dest="breakage",
        nargs=2,
        metavar=("FILE", "LINE"),
        help="a line that fails the tests if added to FILE; without it, only edits are replayed",
    )
    args = parser.parse_args()
    commits = (
        git("rev-list", "--first-parent", "--reverse", f"-{args.commits}", args.tip)
        .decode()
        .split()
    )
    Path(".git/info").mkdir(exist_ok=True)
    Path(".git/info/exclude").write_text("/formatters.toml\n/.claude/settings.json\n")
    agent = Agent()
    with tempfile.TemporaryDirectory() as remote:
        git("clone", "--quiet", "--bare", "--shared", ".", remote)
        for commit in commits:
            print(git("log", "-1", "--format=%h %s", commit).decode(), end="", flush=True)
            git("checkout", "--quiet", "--force", "--detach", f"{commit}^")
            git("clean", "-fd")
            git("-C", remote, "update-ref", "refs/heads/replay", f"{commit}^")
            agent.session = f"{os.getpid()}-{commit}"
            agent.hook("UserPromptSubmit", prompt="Do the task.")
            agent.make(commit)
            if args.breakage:
                judge(agent, commit, remote, args.breakage)
    times = sorted(agent.edit_times)
    summary = {"median edit, ms": statistics.median(times), "slowest edit, ms": times[-1]}
    print(
        json.dumps(
            {**agent.counts, **{name: round(1000 * value) for name, value in summary.items()}},
            indent=2,
        )
    )


if __name__ == "__main__":
    main()
