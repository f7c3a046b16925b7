"""Runs a real agent client in the current folder, against the scripted model.

    drive.py CLIENT PROGRAM HOME < steps.json    # CLIENT is a key of CLIENTS

A step is one turn of the model, and is turned into a call of the client's own tools:

    ["write", path, text]   ["edit", path, old, new]   ["read", path]   ["shell", command]
    ["tool", name, arguments]   ["finish"]   and, first, ["prompt", text]

In Claude Code, ["agent", steps] starts a subagent in the background, with steps of its own.

`claude-terminal` and `opencode-terminal` run in a terminal, where a person takes these steps, each
once the model has taken all that come before it:

    ["approve"]   ["refuse"]   answer Claude Code's question about a tool call
    ["see", words]             waits until the terminal has shown them
    ["prompt", text]           types the next prompt, when the agent is idle
    ["run", command]           runs a shell command elsewhere, when the agent is idle

There the model's last ["finish"] must be written out. A refusal ends the turn without one.

The report on stdout has the client's exit code and output, and for each turn the text that was new
to the model. The client gets HOME, a dummy key and only the variables in KEPT. The scripted server
is also its proxy, so any other request is refused there.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from model import SUBTASK, Call, Json, Model, serve

KEPT = ["PATH", "LANG", "EDITGATE_STATE_DIR", "EDITGATE_WORKERS", "GIT_CONFIG_NOSYSTEM"]
KEPT += ["EDITGATE_SLOW", "CLAUDE_CODE_GIT_BASH_PATH", "COMSPEC", "PATHEXT", "SYSTEMROOT"]
PERSONS_STEPS = ["approve", "refuse", "see", "prompt", "run"]
TIMEOUT = 400


@dataclass
class Run:
    program: str
    home: Path
    url: str
    env: dict[str, str]


Tools = dict[str, Callable[..., Call]]
# The client's arguments up to the prompt, and its tools.
Setup = tuple[list[str], Tools]


def full(path: str) -> str:
    return str(Path(path).absolute())


def claude(run: Run) -> Setup:
    run.env |= {
        "ANTHROPIC_API_KEY": "dummy-key",
        "ANTHROPIC_BASE_URL": run.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    arguments = ["--allowedTools", "Bash,Read,Edit,Write,Grep,Agent", "--verbose"]
    arguments += ["--permission-mode", "acceptEdits", "--output-format", "stream-json", "-p"]
    return arguments, {
        "write": lambda path, text: Call("Write", {"file_path": full(path), "content": text}),
        "edit": lambda path, old, new: Call(
            "Edit", {"file_path": full(path), "old_string": old, "new_string": new}
        ),
        "read": lambda path: Call("Read", {"file_path": full(path)}),
        "shell": lambda command: Call("Bash", {"command": command}),
    }


def claude_terminal(run: Run) -> Setup:
    first_run_is_over = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy-key"]},
        "projects": {str(Path.cwd()): {"hasTrustDialogAccepted": True}},
    }
    (run.home / ".claude.json").write_text(json.dumps(first_run_is_over))
    arguments, tools = claude(run)
    return [*arguments[:2], "--permission-mode", "acceptEdits"], tools


def patch(header: str, removed: str, added: str) -> Call:
    lines = [f"-{line}" for line in removed.splitlines()]
    lines += [f"+{line}" for line in added.splitlines()]
    return Call("apply_patch", "\n".join(["*** Begin Patch", header, *lines, "*** End Patch\n"]))


PATCHES: Tools = {
    "write": lambda path, text: patch(f"*** Add File: {path}", "", text),
    "edit": lambda path, old, new: patch(f"*** Update File: {path}\n@@", old, new),
}


def codex(run: Run) -> Setup:
    config = run.home / ".codex/config.toml"
    config.parent.mkdir(exist_ok=True)
    root = next(dir for dir in [Path.cwd(), *Path.cwd().parents] if (dir / ".git").exists())
    settings = f"""
        model = "gpt-5.5"
        model_provider = "scripted"
        check_for_update_on_startup = false
        allow_login_shell = false
        analytics.enabled = false
        features.plugins = false
        features.shell_snapshot = false
        projects.{json.dumps(str(root))}.trust_level = "trusted"
        [model_providers.scripted]
        name = "scripted"
        base_url = "{run.url}/v1"
        env_key = "SCRIPTED_KEY"
    """
    run.env["SCRIPTED_KEY"] = "dummy-key"
    config.write_text(settings)
    # What the person does with /hooks.
    for hook in codex_hooks(run):
        settings += f"\n[hooks.state.{json.dumps(hook['key'])}]\n"
        settings += f"trusted_hash = {json.dumps(hook['currentHash'])}\n"
    config.write_text(settings)
    # Its own sandbox cannot start inside most containers.
    return ["exec", "--sandbox", "danger-full-access"], {
        **PATCHES,
        "read": lambda path: Call("exec_command", {"cmd": f"cat {path}"}),
        "shell": lambda command: Call("exec_command", {"cmd": command}),
    }


def codex_hooks(run: Run) -> list[Json]:
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(Path.cwd())]}},
    ]
    pipe, command = subprocess.PIPE, [run.program, "app-server"]
    with subprocess.Popen(command, env=run.env, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdin and server.stdout
        print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
        reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
        server.communicate(timeout=TIMEOUT)
    return list(reply["result"]["data"][0]["hooks"])


def gemini(run: Run) -> Setup:
    file = run.home / ".gemini/settings.json"
    file.parent.mkdir(exist_ok=True)
    settings = json.loads(file.read_text()) if file.exists() else {}
    settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
    settings["privacy"] = {"usageStatisticsEnabled": False}
    settings["general"] = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
    file.write_text(json.dumps(settings))
    run.env |= {
        "GEMINI_API_KEY": "dummy-key",
        "GOOGLE_GEMINI_BASE_URL": run.url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    return ["--model", "gemini-2.5-flash", "--approval-mode", "yolo", "--prompt"], {
        "write": lambda path, text: Call("write_file", {"file_path": path, "content": text}),
        "edit": lambda path, old, new: Call(
            "replace",
            {"file_path": path, "instruction": "Edit.", "old_string": old, "new_string": new},
        ),
        "read": lambda path: Call("read_file", {"file_path": path}),
        "shell": lambda command: Call("run_shell_command", {"command": command}),
    }


def copilot(run: Run) -> Setup:
    run.env |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_ALLOW_ALL": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": run.url,
        "COPILOT_PROVIDER_API_KEY": "dummy-key",
        "COPILOT_MODEL": "claude-sonnet-4.5",
    }
    return ["--output-format", "json", "--prompt"], {
        "write": lambda path, text: Call("create", {"path": full(path), "file_text": text}),
        "edit": lambda path, old, new: Call(
            "edit", {"path": full(path), "old_str": old, "new_str": new}
        ),
        "read": lambda path: Call("view", {"path": full(path)}),
        "shell": lambda command: Call("bash", {"command": command, "description": "Run."}),
    }


def copilot_gpt(run: Run) -> Setup:
    """With OpenAI's models, Copilot edits by patch."""
    arguments, tools = copilot(run)
    run.env |= {
        "COPILOT_PROVIDER_TYPE": "openai",
        "COPILOT_PROVIDER_WIRE_API": "responses",
        "COPILOT_MODEL": "gpt-5.5",
    }
    return arguments, tools | PATCHES


def opencode(run: Run) -> Setup:
    provider = {"options": {"baseURL": f"{run.url}/v1", "apiKey": "dummy-key"}}
    settings = {"model": "anthropic/claude-sonnet-4-5", "provider": {"anthropic": provider}}
    run.env |= {
        "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        # It installs its plugin library as it starts. The plugin needs none.
        "npm_config_offline": "true",
    }
    return ["run"], {
        "write": lambda path, text: Call("write", {"filePath": full(path), "content": text}),
        "edit": lambda path, old, new: Call(
            "edit", {"filePath": full(path), "oldString": old, "newString": new}
        ),
        "read": lambda path: Call("read", {"filePath": full(path)}),
        "shell": lambda command: Call("bash", {"command": command, "description": "Run."}),
    }


def opencode_terminal(run: Run) -> Setup:
    return ["--prompt"], opencode(run)[1]


CLIENTS = {
    "claude": claude,
    "claude-terminal": claude_terminal,
    "codex": codex,
    "gemini": gemini,
    "copilot": copilot,
    "copilot-gpt": copilot_gpt,
    "opencode": opencode,
    "opencode-terminal": opencode_terminal,
}


def load(model: Model, steps: list[list[Any]], tools: Tools) -> None:
    def agent(own_steps: list[list[Any]]) -> Call:
        model.subagent = Model([])
        load(model.subagent, own_steps, tools)
        return Call("Agent", {"description": "Help", "prompt": SUBTASK, "run_in_background": True})

    calls: Tools = {"tool": Call, "agent": agent}
    calls |= tools
    steps = [step for step in steps if step[0] not in PERSONS_STEPS]
    model.script = [None if kind == "finish" else calls[kind](*rest) for kind, *rest in steps]


def execute(command: list[str], env: dict[str, str]) -> Json:
    # A file, not a pipe, which a process that the client leaves behind could hold open.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        client = subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            client.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            if os.name == "nt":
                client.kill()
            else:
                os.killpg(client.pid, signal.SIGKILL)
        code = client.wait()
        output.seek(0)
        return {"code": code, "output": output.read()}


def converse(command: list[str], run: Run, model: Model, steps: list[list[Any]]) -> Json:
    from terminal import Terminal  # It needs modules that Windows lacks.

    def claudes_status() -> object:
        with suppress(OSError, ValueError):
            file = run.home / f".claude/sessions/{terminal.client.pid}.json"
            return json.loads(file.read_text()).get("status")
        return None

    def is_idle() -> bool:
        # Other clients do not say, so their tests end with something to see.
        return claudes_status() in ("idle", "shell", None)

    def take(kind: str, text: str = "") -> None:
        if kind == "see":
            terminal.see(text)
        elif kind in ("approve", "refuse"):
            terminal.see("Do you want to")
            key = "\r" if kind == "approve" else "\x1b"
            terminal.press_until(key, "an answer", was_answered)
        else:
            terminal.wait("the end of the turn", is_idle)
            if kind == "run":
                subprocess.run(text, shell=True, env=run.env, check=True, stdout=sys.stderr)
            else:
                terminal.press(text)
                terminal.press_until("\r", "the next turn", lambda: model.has_had(turns + 1))

    def was_answered() -> bool:
        return model.has_had(turns + 1) or claudes_status() != "waiting"

    terminal, turns, problem = Terminal(command, run.env), 0, ""
    try:
        for step in steps:
            if step[0] in PERSONS_STEPS:
                take(*step)
            else:
                turns += 1
                terminal.wait(f"the model's step {step}", partial(model.has_had, turns))
        terminal.wait("the end of the turn", is_idle)
    except TimeoutError as error:
        problem = f"\n{error}"
    finally:
        terminal.close()
    return {"code": int(bool(problem)), "output": terminal.text() + problem}


def main(client: str, program: str, home: str) -> None:
    steps: list[list[Any]] = json.load(sys.stdin)
    prompt = steps.pop(0)[1] if steps and steps[0][0] == "prompt" else "Do the task."
    model = Model([])
    url = f"http://127.0.0.1:{serve(model).server_port}"
    env = {name: os.environ[name] for name in KEPT if name in os.environ}
    env |= {"HTTPS_PROXY": url, "HTTP_PROXY": url, "NO_PROXY": "127.0.0.1"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        env |= {"HOME": home, "TMPDIR": scratch, "SHELL": "/bin/bash"}
        if os.name == "nt":
            env |= {"USERPROFILE": home, "TEMP": scratch, "TMP": scratch}
            del env["SHELL"]
        run = Run(program, Path(home), url, env)
        arguments, tools = CLIENTS[client](run)
        load(model, steps, tools)
        command = [program, *arguments, prompt]
        in_terminal = client.endswith("-terminal")
        report = converse(command, run, model, steps) if in_terminal else execute(command, env)
    json.dump({**report, "shown": model.shown}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
