"""Measures edits to one file of a real project, beside the bare linter on that file.

The project is a clone with its dependencies installed, after `editgate init --yes`. Each edit adds
a comment, and the file is put back at the end.
"""

import argparse
import shlex
import statistics
import tempfile
import time
from pathlib import Path

from clone import Clone
from measure import TIMES, require
from project import EDITGATE


def measure(clone: Clone, path: Path, linter: str, count: int, pause: float) -> None:
    text = path.read_bytes().decode()
    clone.hook("SessionStart", source="startup")
    clone.hook("UserPromptSubmit", prompt="Add some comments.")
    edits = []
    for number in range(count):
        text += f"// Note {number}.\n"
        edits.append(clone.write(path, text).wall)
        time.sleep(pause)
    clone.run([str(EDITGATE), "worker", "stop"])

    runs = [clone.run(["sh", "-c", f"{linter} {shlex.quote(str(path))}"]) for _ in range(3)]
    require(runs[0].code == 0, f"the linter must pass:\n{runs[0].output}")
    bare, warm = statistics.median(run.wall for run in runs), statistics.median(edits[count // 2 :])
    print(f"Edits: {', '.join(f'{edit:.2f}' for edit in edits)} s. Bare linter: {bare:.2f} s.")
    print(
        f"The later half has a median of {warm:.2f} s, which is {bare / warm:.1f} {TIMES} faster."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("file", help="a file in the clone, in a language that has // comments")
    parser.add_argument("linter", help="the bare command, to which the file's path is added")
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--pause", type=float, default=11, help="seconds between two edits")
    args = parser.parse_args()
    root = args.clone.resolve()
    path = root / args.file
    original = path.read_bytes()
    with tempfile.TemporaryDirectory(prefix="editgate-bench") as folder:
        try:
            measure(Clone(root, Path(folder).resolve()), path, args.linter, args.count, args.pause)
        finally:
            path.write_bytes(original)


if __name__ == "__main__":
    main()
