"""Chooses the seeded breakages, from rules like those in `breakages.toml`."""

import random
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from clone import matches

KINDS = ["layout", "spelling", "manifests", "schemas", "types", "lint", "logic"]
CODE_KINDS = ["types", "lint", "logic"]
T = TypeVar("T")


@dataclass(frozen=True)
class Rule:
    kind: str
    name: str
    files: list[str]
    find: str
    replace: str
    # A command that the agent runs after the edit.
    then: str | None = None


@dataclass(frozen=True)
class Breakage:
    rule: Rule
    path: Path
    text: str


def read_rules(file: Path) -> list[Rule]:
    kinds = tomllib.loads(file.read_text(encoding="utf-8"))
    if unknown := kinds.keys() - KINDS:
        raise SystemExit(f"{file} has an unknown kind: {', '.join(unknown)}")
    return [Rule(kind, **fields) for kind, rules in kinds.items() for fields in rules]


def read_texts(names: list[str]) -> dict[str, str]:
    texts = {}
    for name in names:
        if Path(name).is_file() and not Path(name).is_symlink():
            try:
                texts[name] = Path(name).read_bytes().decode()
            except UnicodeDecodeError:
                continue
    return texts


def in_turns(groups: Iterable[Iterator[T]]) -> Iterator[T]:
    left = list(groups)
    while left:
        group = left.pop(0)
        if (item := next(group, None)) is not None:
            yield item
            left.append(group)


def choose(
    rules: list[Rule], texts: dict[str, str], sources: list[str], seed: int
) -> Iterator[Breakage]:
    """Kinds take turns, as do the rules of a kind and the files of a rule. None comes twice."""
    chance = random.Random(seed)

    def shuffled(items: Iterable[T]) -> list[T]:
        found = list(items)
        return chance.sample(found, len(found))

    def in_file(rule: Rule, name: str) -> Iterator[Breakage]:
        text = texts[name]
        for at in shuffled(re.finditer(rule.find, text)):
            new = text[: at.start()] + at.expand(rule.replace) + text[at.end() :]
            yield Breakage(rule, Path(name), new)

    def of_rule(rule: Rule) -> Iterator[Breakage]:
        scope = sources if rule.kind in CODE_KINDS else ["*"]
        names = (name for name in texts if matches(name, rule.files) and matches(name, scope))
        return in_turns(in_file(rule, name) for name in shuffled(names))

    def of_kind(kind: str) -> Iterator[Breakage]:
        return in_turns(map(of_rule, shuffled(rule for rule in rules if rule.kind == kind)))

    return in_turns(map(of_kind, KINDS))
