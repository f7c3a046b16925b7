"""The throwaway clone: its commits, its trees and its install."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

LOCKFILES = ["*.lock", "*-lock.json", "*-lock.yaml", "*go.sum"]
MANIFESTS = ["*package.json", "*pyproject.toml", "*Cargo.toml", "*go.mod", *LOCKFILES]


def git(*args: str) -> bytes:
    """The project's git hooks take no part in the bookkeeping."""
    command = ["git", "-c", f"core.hooksPath={os.devnull}", *args]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def git_line(*args: str) -> str:
    return git(*args).decode().strip()


def git_paths(command: str, *args: str) -> list[str]:
    return [os.fsdecode(name) for name in git(command, "-z", *args).split(b"\0") if name]


def changed(old: str, new: str) -> list[str]:
    return git_paths("diff", "--name-only", "--no-renames", old, new)


def matches(path: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def shell(command: str) -> subprocess.CompletedProcess[str]:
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


def require(command: str | None) -> None:
    if command and (ran := shell(command)).returncode:
        raise SystemExit(f"`{command}` failed:\n{ran.stdout}")


def stage() -> str:
    """Stages the whole work tree, and returns that tree's id."""
    git("add", "-A")
    return git_line("write-tree")


def put(tree: str) -> None:
    """Makes the index and the work tree hold that tree. HEAD and ignored files stay."""
    git("add", "-A")
    git("read-tree", "--reset", "-u", tree)


def commit_staged() -> str:
    git("commit", "--quiet", "--allow-empty", "--message", "Replay")
    return git_line("rev-parse", "HEAD")


def check_out(commit: str) -> None:
    git("checkout", "--quiet", "--force", "--detach", commit)
    git("clean", "-fd")


class Clone:
    """What the clone has beyond `upstream` is its set-up, which outlasts each checkout."""

    def __init__(self, upstream: str, install: str | None, prepare: str | None) -> None:
        self.install, self.prepare = install, prepare
        self.wiring = git_paths("ls-files", "--others", "--exclude-standard")
        with Path(git_line("rev-parse", "--git-path", "info/exclude")).open("a") as excluded:
            excluded.writelines(f"/{name}\n" for name in self.wiring)
        git("checkout", "--quiet", "--detach")
        stage()
        self.tip = commit_staged()
        self.set_up = changed(upstream, self.tip)
        self.installed: str | None = self.tip

    def with_set_up(self, commit: str) -> str:
        check_out(commit)
        if paths := set(self.set_up).intersection(changed(commit, self.tip)):
            git("checkout", "--quiet", "--no-overlay", self.tip, "--", *paths)
        return commit_staged()

    def install_for(self, commit: str) -> None:
        if not self.installed or any(
            matches(path, MANIFESTS) for path in changed(self.installed, commit)
        ):
            check_out(commit)
            require(self.install)
            self.installed = commit

    def note_change(self, paths: list[str]) -> None:
        """`uv run` and `pnpm run` install by themselves when they see a changed manifest."""
        if any(matches(path, MANIFESTS) for path in paths):
            self.installed = None

    def start_at(self, commit: str) -> None:
        check_out(commit)
        require(self.prepare)

    @contextmanager
    def without_wiring(self) -> Iterator[None]:
        """A spelling check of the whole folder must not judge what `init` wrote."""
        with tempfile.TemporaryDirectory(dir=git_line("rev-parse", "--git-dir")) as aside:
            moves = [(Path(name), Path(aside, str(n))) for n, name in enumerate(self.wiring)]
            for home, away in moves:
                home.rename(away)
            try:
                yield
            finally:
                for home, away in moves:
                    home.parent.mkdir(parents=True, exist_ok=True)
                    away.rename(home)
