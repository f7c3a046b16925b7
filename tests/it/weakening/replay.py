"""Replays a repository's commits as an agent's turns, and prints what Stop calls loosened.

Usage: replay.py EDITGATE REPOSITORY COUNT [PATH...]. None of the repository's code is run.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HEADING = "editgate: this turn loosened checks:\n"


def git(work: Path, *args: str) -> str:
    return subprocess.check_output(["git", *args], cwd=work, text=True)


def replay(editgate: Path, work: Path, commit: str) -> list[str]:
    def hook(event: str, **fields: object) -> str:
        payload = {"session_id": commit, "cwd": str(work), "hook_event_name": event}
        reply = subprocess.check_output(
            [editgate, "hook"],
            input=json.dumps(payload | fields),
            env={**os.environ, "EDITGATE_STATE_DIR": str(work.parent / "state")},
            text=True,
        )
        return str(json.loads(reply or "{}").get("systemMessage", ""))

    git(work, "reset", "-q", "--hard", f"{commit}^")
    hook("UserPromptSubmit", prompt="Make the change.")
    call = {"tool_name": "Bash", "tool_input": {"command": "./make-the-change"}}
    hook("PreToolUse", **call)
    git(work, "read-tree", "--reset", "-u", commit)
    hook("PostToolUse", **call)
    listed = hook("Stop").partition(HEADING)[2]
    return listed.partition("\neditgate: ")[0].splitlines()


def main() -> None:
    editgate, repository = (Path(path).resolve() for path in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch, "work")
        git(repository, "clone", "-q", "--shared", ".", str(work))
        (work / "formatters.toml").write_text("detect = false\n")
        count, *paths = sys.argv[3:]
        chosen = ["--min-parents=1", "--max-parents=1", "-n", count, "HEAD"]
        commits = git(work, "rev-list", *chosen, "--", *paths).split()
        flagged = 0
        for commit in commits:
            if lines := replay(editgate, work, commit):
                flagged += 1
                subject = git(work, "log", "-1", "--format=%h %s", commit).strip()
                print(subject, *lines, sep="\n    ", flush=True)
        print(f"{flagged} of {len(commits)} commits have a list")


if __name__ == "__main__":
    main()
