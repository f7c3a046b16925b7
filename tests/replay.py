#!/usr/bin/env python3
"""Compares each Stop with a project's own commands, on its last commits and on seeded breakages.

Run it in a throwaway clone that is installed, after `editgate init --yes`. It resets the clone.
"""

import argparse
import difflib
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# For each kind of breakage: a pattern, and what one of its matches becomes.
PYTHON_BREAKAGES = {
    "types": [
        (r"(?m)^((?:def|class) [A-Za-z]\w*)", r"\1Renamed"),
        (r"(?m)^(def \w+\()(?=\w)", r"\1added: int, "),
        (r"(\w: |-> )(?:str|bool)\b", r"\1bytes"),
    ],
    "lint": [
        (r"\Z", r"\n\ndef seeded() -> object:\n    return never_defined\n"),
        (r"\Z", r"\n\ndef seeded(a: int) -> bool:\n    unused = a\n    return a == None\n"),
    ],
    "tests": [
        (r"(?m)^( +if )not ", r"\1"),
        (r"(?m)^( +(?:if|return) .*) == ", r"\1 != "),
        (r"(?m)^( +if .* is )not None", r"\1None"),
    ],
}
WEB_BREAKAGES = {
    "types": [
        (r"(?m)^(export (?:async )?(?:function|const|type|interface) \w+)", r"\1Renamed"),
        (r"(?m)^(  \w+)(: \w+Procedure)", r"\1Renamed\2"),
        (r"(\w\??: )(?:string|number|boolean)\b", r"\1symbol"),
    ],
    "lint": [
        (r"(?m)^(?=(?:export )?(?:const|function) )", r"debugger;\n"),
        (r"(?m)^(?=(?:export )?(?:const|function) )", r"const neverUsed = 1;\n"),
    ],
    "tests": [
        (r" === ", " !== "),
        (r"\bif \(!", "if ("),
        (r"\b(inc|dec)\(\)", r"\1(2)"),
        (r"(\w*\(\w+\.\w+)\)", r"\1 + 1)"),
    ],
}
BREAKAGES = {".py": PYTHON_BREAKAGES} | dict.fromkeys(
    [".ts", ".tsx", ".vue", ".svelte"], WEB_BREAKAGES
)


def git(*args: str) -> bytes:
    return subprocess.run(["git", *args], check=True, capture_output=True).stdout


class Agent:
    """Makes each change, and sends the events that Claude Code would."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.edit_times: list[float] = []
        self.session = ""

    def begin(self, commit: str) -> None:
        git("checkout", "--quiet", "--force", "--detach", commit)
        git("clean", "-fd")
        self.session = str(time.time_ns())
        self.hook("UserPromptSubmit", prompt="Do the task.")

    def hook(self, name: str, **fields: object) -> Json:
        event = {"session_id": self.session, "cwd": os.getcwd(), "hook_event_name": name, **fields}
        started = time.perf_counter()
        out = subprocess.check_output(["editgate", "hook"], input=json.dumps(event).encode())
        if "tool_response" in fields:
            self.edit_times.append(time.perf_counter() - started)
        reply: Json = json.loads(out or "{}")
        if reply:
            print(f"  {name}: {json.dumps(reply)[:1500]}")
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
        self.counts["characters to the agent"] += len(reason)
        return reason


def run(command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        shell=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )


def phrases(text: str) -> set[tuple[str, ...]]:
    """Each run of three words, without colours, numbers and paths."""
    plain = re.sub(r"\x1b\[[0-9;]*m|\S*/\S*", " ", text)
    words = re.findall(r"[A-Za-z_]\w*", plain)
    return set(zip(words, words[1:], words[2:], strict=False))


def errors(text: str) -> int:
    """Shows whether a command that was failing already has got worse."""
    return len(re.findall(r"(?m)^(?:FAILED|FAIL|ERROR)\b|\berror[: ]", text))


def install(commit: str, command: str | None) -> None:
    if command:
        git("checkout", "--quiet", "--force", "--detach", commit)
        ran = run(command)
        if ran.returncode:
            print(f"  {command}: {ran.stdout[-1500:]}")


class Judge:
    """Finds the truth with the project's own commands, and never with editgate."""

    def __init__(self, commands: list[str]) -> None:
        self.commands = commands
        self.earlier: dict[tuple[str, str], subprocess.CompletedProcess[str]] = {}

    def before(self, command: str, base: str) -> subprocess.CompletedProcess[str]:
        if (command, base) not in self.earlier:
            git("checkout", "--quiet", "--detach", base)
            self.earlier[command, base] = run(command)
            git("checkout", "--quiet", "--force", "-")
        return self.earlier[command, base]

    def verdict(self, base: str, reason: str) -> str:
        """HEAD is the tree that Stop left, and `reason` is its block, if it gave one."""
        was_failing = has_broken = False
        for command in self.commands:
            after = run(command)
            git("checkout", "--quiet", "--force")
            if after.returncode == 0:
                continue
            before = self.before(command, base)
            if before.returncode and errors(after.stdout) <= errors(before.stdout):
                was_failing = True
                continue
            has_broken = True
            if (phrases(after.stdout) - phrases(before.stdout)) & phrases(reason):
                return "blocked with the cause"
            print(f"  {command}: {after.stdout[-1500:]}")
        if has_broken:
            return "blocked without the cause" if reason else "missed"
        if not reason:
            return "passed beside an old failure" if was_failing else "passed"
        return "blocked beside an old failure" if was_failing else "blocked falsely"


def finish_turn(agent: Agent, judge: Judge, base: str) -> str:
    reason = agent.stop()
    git("add", "-A")
    git("commit", "--quiet", "--no-verify", "--allow-empty", "--message", "Replay")
    verdict = judge.verdict(base, reason)
    print(f"  => {verdict}", flush=True)
    return verdict


def is_push_refused(base: str) -> bool:
    with tempfile.TemporaryDirectory() as remote:
        git("clone", "--quiet", "--bare", "--shared", ".", remote)
        git("-C", remote, "update-ref", "refs/heads/replay", base)
        push = ["git", "push", remote, "HEAD:refs/heads/replay"]
        return subprocess.run(push, check=False).returncode != 0


def replay_commits(
    agent: Agent, judge: Judge, commits: list[str], args: argparse.Namespace
) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    for commit in commits:
        print(git("log", "-1", "--format=%h %s", commit).decode(), end="", flush=True)
        install(commit, args.install)
        agent.begin(f"{commit}^")
        agent.make(commit)
        if not judge.commands:
            continue
        verdict = finish_turn(agent, judge, f"{commit}^")
        verdicts[verdict] += 1
        extra = git("diff", "--numstat", commit, "HEAD").splitlines()
        lines = sum(int(n) for line in extra for n in line.split()[:2])
        agent.counts["lines changed beyond the commits"] += lines
        print(git("diff", "-U1", commit, "HEAD").decode()[:3000], end="")
        if args.push:
            differs = is_push_refused(f"{commit}^") != verdict.startswith("blocked")
            agent.counts["pushes judged unlike Stop"] += differs
    return verdicts


def breakages(tip: str, sources: list[str], seed: int) -> Iterator[tuple[str, Path, str]]:
    """Each is a kind, a file and its new text. The kinds take turns, and none comes twice."""
    names = git("ls-files", "-z", "--", *sources).decode().split("\0")
    places: dict[str, list[tuple[Path, re.Match[str], str]]] = {}
    for path in (Path(name) for name in names if Path(name).suffix in BREAKAGES):
        text = git("show", f"{tip}:{path}").decode()
        for kind, rules in BREAKAGES[path.suffix].items():
            found = [(path, at, new) for old, new in rules for at in re.finditer(old, text)]
            places.setdefault(kind, []).extend(found)
    chance = random.Random(seed)
    while any(places.values()):
        for kind, left in places.items():
            if left:
                path, at, new = left.pop(chance.randrange(len(left)))
                yield kind, path, at.string[: at.start()] + at.expand(new) + at.string[at.end() :]


def seed_breakages(agent: Agent, judge: Judge, tip: str, args: argparse.Namespace) -> Counter[str]:
    """Goes on until enough have broken something. The others show whether Stop blocks falsely."""
    verdicts: Counter[str] = Counter()
    install(tip, args.install)
    git("checkout", "--quiet", "--force", "--detach", tip)
    for kind, path, text in breakages(tip, args.sources, args.seed):
        broken = ("blocked with the cause", "blocked without the cause", "missed")
        if sum(verdicts[it] for it in broken) >= args.breakages:
            break
        if kind not in args.kinds:
            continue
        print(f"{kind} in {path}", flush=True)
        agent.begin(tip)
        agent.write(path, text)
        verdicts[finish_turn(agent, judge, tip)] += 1
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tip", help="the last commit to replay, and the one to break")
    parser.add_argument(
        "--check",
        action="append",
        default=[],
        metavar="COMMAND",
        help="the project's own commands, quickest first; with none, only edits are replayed",
    )
    parser.add_argument(
        "--sources",
        nargs="+",
        default=[],
        metavar="PATH",
        help="replay only commits that change these, and break only these",
    )
    parser.add_argument("--install", metavar="COMMAND", help="installs what each commit needs")
    parser.add_argument("--commits", type=int, default=20)
    parser.add_argument("--breakages", type=int, default=20)
    parser.add_argument(
        "--kinds",
        nargs="+",
        choices=PYTHON_BREAKAGES,
        default=PYTHON_BREAKAGES,
        help="the kinds of breakage to make, for a project that lacks a type check or tests",
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--push", action="store_true", help="also push each commit")
    args = parser.parse_args()
    tip = git("rev-parse", args.tip).decode().strip()
    commits = git("rev-list", "--first-parent", f"-{args.commits}", tip, "--", *args.sources)
    # What `init` wrote has to outlast each checkout.
    wiring = git("ls-files", "--others", "--exclude-standard").decode().splitlines()
    with Path(".git/info/exclude").open("a") as excluded:
        excluded.writelines(f"/{name}\n" for name in wiring)
    agent, judge = Agent(), Judge(args.check)
    summary: Json = {"commits": replay_commits(agent, judge, commits.decode().split()[::-1], args)}
    if args.check:
        summary["breakages"] = seed_breakages(agent, judge, tip, args)
    times = [round(1000 * seconds) for seconds in agent.edit_times] or [0]
    summary |= {"median edit, ms": statistics.median(times), "slowest edit, ms": max(times)}
    print(json.dumps({**summary, **agent.counts}, indent=2))


if __name__ == "__main__":
    main()
