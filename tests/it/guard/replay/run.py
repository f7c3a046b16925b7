"""Puts recorded tool calls before the guards, as text only, and prints each objection as JSON."""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from records import PROMPT, Call, Session, sessions
from stand_in import StandIn, without_documents

# The verdict on such a command depends on what the session has done before it.
DEPENDS_ON_STATE = re.compile(
    r"\b(rm|cp|mv|tee) |(?<![>&2=-])> *(?!/tmp/|/dev/)[\w./~]|-delete|rmtree|\.env"
    r"|git +(checkout|restore|reset|clean|rm|switch|stash +(drop|clear)|branch +-[Df])"
)


def at_home(session: Session, home: Path) -> None:
    def moved(text: str) -> str:
        # This was the temporary folder on a recorded Mac.
        text = re.sub(r"(?:/private)?/var/folders/\w+/\w+/T\b", f"{home.parent}/tmp", text)
        return re.sub(r"/(?:Users|home)/[\w.-]+|(?=/testbed)", str(home), text)

    for call in session.calls:
        call.cwd, call.input = moved(call.cwd), json.loads(moved(json.dumps(call.input)))


def objections(editgate: Path, session: Session, scratch: Path) -> Iterator[dict[str, Any]]:
    people = {
        f"GIT_{who}_{what}": "t" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    env = people | {
        "PATH": os.defpath,
        "HOME": str(scratch / "home"),
        "EDITGATE_STATE_DIR": str(scratch / "state"),
        "TRACKER_API_TOKEN": "made-up-7Qx2Lm9Vb4Kd8Rt5",
        "CLAUDE_PROJECT_DIR": session.calls[0].cwd,
    }
    project, turn = StandIn(session, scratch / "home", env), 0

    def hook(event: str, call: Call, **fields: object) -> dict[str, str]:
        for folder in project.inside("/", call.cwd):
            folder.mkdir(parents=True, exist_ok=True)
        payload = {"session_id": "one", "prompt_id": f"turn-{turn}", "hook_event_name": event}
        fields = {"cwd": call.cwd, "tool_name": call.tool, "tool_input": call.input} | fields
        text = json.dumps(payload | fields)
        reply = subprocess.check_output([editgate, "hook"], input=text, env=env, text=True)
        return dict(json.loads(reply or "{}").get("hookSpecificOutput", {}))

    commands = [without_documents(call.input.get("command", "")) for call in session.calls]
    last = max((at for at, it in enumerate(commands) if DEPENDS_ON_STATE.search(it)), default=-1)
    if last >= 0:
        project.commit()
        project.push()
        hook("UserPromptSubmit", session.calls[0], prompt="Do the task.")
    for at, call in enumerate(session.calls):
        if call.tool == PROMPT:
            if at < last:
                hook("Stop", call)
                turn += 1
                hook("UserPromptSubmit", call, prompt="Go on.")
            continue
        edits = call.tool in ("Edit", "Write", "MultiEdit")
        edited = project.inside(call.cwd, call.input.get("file_path", "")) if edits else []
        for path in edited if call.original and at >= last else []:
            project.put(path, str(call.original))
        if (reply := hook("PreToolUse", call)).get("permissionDecision"):
            yield {"session": session.name, "tool": call.tool, "input": call.input} | reply
        if at < last and call.tool == "Bash":
            project.imitate(call, f"change {at}\n")
            hook("PostToolUse", call)
        for path in edited if at < last and not call.failed else []:
            before = path.read_text() if path.is_file() else None
            old, new = call.input.get("old_string", ""), call.input.get("new_string", "")
            after = call.input.get("content", (call.original or before or "").replace(old, new, 1))
            project.put(path, after)
            write = Call("Write", {"file_path": str(path), "content": after}, call.cwd)
            kind = "create" if before is None else "update"
            hook("PostToolUse", write, tool_response={"type": kind, "originalFile": before})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("editgate", type=Path)
    parser.add_argument("clones", type=Path, nargs="+", help="repositories that hold records")
    parser.add_argument("--half", type=int, choices=[0, 1], help="by a hash of the session's name")
    parser.add_argument("--only", action="append", help="the name of a session")
    args = parser.parse_args()
    calls = count = 0
    for session in (session for clone in args.clones for session in sessions(clone)):
        half = hashlib.sha1(session.name.encode()).digest()[-1] % 2
        if args.half not in (None, half) or (args.only and session.name not in args.only):
            continue
        # What lies in the temporary folder is not guarded, so the projects get a home folder.
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch).resolve() / "home"
            at_home(session, home)
            made = sum(call.tool != PROMPT for call in session.calls)
            if made and home in Path(session.calls[0].cwd).parents:
                calls, count = calls + made, count + 1
                for objection in objections(args.editgate.resolve(), session, home.parent):
                    print(json.dumps(objection).replace(str(home), "~"), flush=True)
    print(f"{calls} calls in {count} sessions", file=sys.stderr)


if __name__ == "__main__":
    main()
