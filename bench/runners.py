"""The other runners at their best: given the path, with installed tools and nothing else to do."""

import json
from pathlib import Path

from project import PEERS, Command, Project

# For each file pattern, the commands that rewrite a file, in order.
Chains = dict[str, list[str]]


def for_one_file(project: Project, chains: Chains, file: str) -> dict[str, Command]:
    jobs = [(glob, command) for glob, commands in chains.items() for command in commands]
    # JSON is YAML.
    lefthook = [{"glob": glob, "run": f"{command} {{files}}"} for glob, command in jobs]
    edit = {"piped": True, "jobs": lefthook}
    project.write("lefthook.yml", json.dumps({"output": False, "edit": edit}))
    hooks = [
        {
            "id": f"h{n}",
            "name": f"h{n}",
            "language": "system",
            "entry": command,
            "files": f"\\{glob[1:]}$",
        }
        for n, (glob, command) in enumerate(jobs)
    ]
    project.write(
        ".pre-commit-config.yaml",
        json.dumps({"repos": [{"repo": "local", "hooks": hooks}]}),
    )
    return {
        "pre-commit": [PEERS / "pre-commit", "run", "--files", file],
        "lefthook": [
            PEERS / "lefthook",
            "run",
            "edit",
            "--no-auto-install",
            "--file",
            file,
        ],
        "prek": [PEERS / "prek", "run", "--files", file],
        "treefmt": [*treefmt(project, chains), "--no-cache", "--walk=filesystem", file],
    }


def treefmt(project: Project, chains: Chains) -> list[str | Path]:
    globs: dict[str, list[str]] = {}
    for glob, commands in chains.items():
        for command in commands:
            globs.setdefault(command, []).append(glob)
    sections = [
        f"[formatter.f{number}]\ncommand = {json.dumps(command.split()[0])}\n"
        f"options = {json.dumps(command.split()[1:])}\n"
        f"includes = {json.dumps(includes)}\npriority = {number}\n"
        for number, (command, includes) in enumerate(globs.items())
    ]
    project.write("treefmt.toml", "".join(sections))
    # With its root given, it need not ask git.
    return [PEERS / "treefmt", "--quiet", "--tree-root", project.root]
