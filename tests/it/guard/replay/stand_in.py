"""A small repository that stands in for the one that a session worked in.

A recorded command is never run. Its text is searched for plain writes, which are then imitated.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from records import Call, Session

PLACEHOLDER = "original\n"


def without_documents(command: str) -> str:
    return re.sub(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?(\n\1\b|$)", r"\2", command, flags=re.S)


def documents(command: str) -> Iterator[tuple[str, str]]:
    """Each file that `cat` fills from a here-document, with its text."""
    for found in re.finditer(
        r"^cat ([^\n]*<<-?\s*['\"]?(\w+)[^\n]*)\n(.*?)\n\2\b", command, re.S | re.M
    ):
        if name := re.search(r"(?<!>)>\s*([\w./-]+)", found[1]):
            yield name[1], found[3]


def steps(call: Call) -> Iterator[tuple[str, list[str], list[str]]]:
    """The folder, the words and the redirected files of each simple command."""

    def plain(quoted: re.Match[str]) -> str:
        return quoted[0][1:-1] if re.fullmatch(r".[\w./-]+.", quoted[0]) else "X"

    line = without_documents(call.input.get("command", ""))
    cwd = call.cwd
    for step in re.split(r"&&|[;\n|]", re.sub(r"'[^']*'|\"(?:\\.|[^\"\\])*\"", plain, line)):
        match step.split():
            case ["cd", folder, *_]:
                cwd = os.path.join(cwd, folder)
            case [_, *_] as words:
                yield cwd, words, re.findall(r">>?\s*([\w./-]+)", step)


def written_by_script(code: str) -> list[str]:
    writes = re.search(r"open\([^)]*['\"]w|write_text", code)
    return re.findall(r"['\"](/?(?:[\w.-]+/)+[\w.-]+\.\w+)['\"]", code) if writes else []


class StandIn:
    def __init__(self, session: Session, home: Path, env: dict[str, str]) -> None:
        self.home, self.root, self.env = home, Path(session.calls[0].cwd), env
        self.scripts: dict[str, list[str]] = {}
        self.root.mkdir(parents=True)
        self.put_earlier_files(session.calls)
        self.put(self.root / ".gitignore", session.ignored)
        self.put(self.root / "formatters.toml", "detect = false\n")
        self.git("init", "-qb", session.branch, "--template=")

    def git(self, *args: str | Path) -> None:
        subprocess.run(["git", *args], cwd=self.root, env=self.env, capture_output=True)

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")

    def push(self) -> None:
        self.git("update-ref", "refs/remotes/origin/main", "HEAD")

    def inside(self, cwd: str, *names: str) -> list[Path]:
        """Nothing is ever written outside the stand-in for the home folder."""
        plain = [name for name in names if re.fullmatch(r"[^-$*`{\0][^$*`{\0]{0,200}", name)]
        paths = [
            Path(os.path.normpath(Path(cwd, re.sub("^~/", f"{self.home}/", it)))) for it in plain
        ]
        return [path for path in paths if self.home in path.parents]

    def put(self, path: Path, text: str, mode: str = "w") -> None:
        # Git's settings can name commands, and no recorded text may run.
        if {".git", ".gitconfig"} & set(path.parts):
            return
        with suppress(OSError, UnicodeError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode) as file:
                file.write(text)

    def put_earlier_files(self, calls: list[Call]) -> None:
        """Those that the session reads or edits without having made them."""
        made: set[Path] = set()
        for call in calls:
            used = self.inside(call.cwd, *written_by_script(call.input.get("command", "")))
            for cwd, words, redirected in steps(call):
                reads = words[0] in ("sed", "cat", "nl", "head", "grep") and not redirected
                if reads or words[:2] in (["git", "checkout"], ["git", "restore"]):
                    names = [it for it in words[1:] if re.search(r"\w\.[a-z]{1,4}$|\.env", it)]
                    used += self.inside(cwd, *names)
                made.update(self.inside(cwd, *redirected))
                made.update(self.inside(cwd, *words[1:]) if words[0] in ("touch", "mkdir") else [])
            named = self.inside(call.cwd, call.input.get("file_path", ""))
            if call.creates:
                made.update(named)
            elif call.original or not call.failed:
                used += named
            for path in used:
                is_placeholder = path.is_file() and path.stat().st_size == len(PLACEHOLDER)
                is_wanted = not path.exists() or (call.original and is_placeholder)
                if is_wanted and made.isdisjoint([path, *path.parents]):
                    secret = "A_KEY=k9Zq81LmXw0p\n" if ".env" in path.name else None
                    self.put(path, call.original or secret or PLACEHOLDER)

    def imitate(self, call: Call, mark: str) -> None:
        code = call.input["command"]
        for cwd, words, written in steps(call):
            self.scripts |= {Path(name).name: written_by_script(code) for name in written}
            paths = self.inside(cwd, *words[1:])
            match words:
                case ["touch", *names]:
                    written += names
                case ["sed", "-i", *names]:
                    written += [name for name in names if "." in name and "/" in name]
                case ["cp" | "mv", _, target] if "." in Path(target).name.strip("."):
                    written += [target]
                case ["python" | "python3", "-" | "-c", *_]:
                    written += written_by_script(code)
                case ["python" | "python3", script, *_]:
                    written += self.scripts.get(Path(script).name, [])
                case ["mkdir", *_]:
                    for path in paths:
                        with suppress(OSError):
                            path.mkdir(parents=True)
                case ["rm", *_]:
                    for path in paths:
                        if self.root in path.parents and ".git" not in path.parts:
                            with suppress(OSError):
                                shutil.rmtree(path) if path.is_dir() else path.unlink()
                case ["git", "reset", "--hard", *_] | ["git", "checkout" | "restore", "."]:
                    self.git("reset", "-q", "--hard")
                case ["git", "checkout" | "restore", *_]:
                    for path in filter(Path.is_file, paths):
                        self.git("checkout", "HEAD", "--", path)
                case ["git", "commit", *_]:
                    self.commit()
                case ["git", "push", *_]:
                    self.push()
                case ["git", "stash", "pop" | "apply" | "drop" | "list" | "show" as action, *_]:
                    self.git("stash", action)
                case ["git", "stash", *_]:
                    self.git("stash")
            for path in self.inside(cwd, *written):
                self.put(path, mark, "a")
        for name, text in documents(code):
            for path in self.inside(call.cwd, name):
                self.put(path, text + "\n")
        for text, name in re.findall(r'echo "([^"$`]*)" > ([\w./-]+)', without_documents(code)):
            for path in self.inside(call.cwd, name):
                self.put(path, text + "\n")
