"""Reads Python with Python, Rust with rustc and C with gcc. judge.rs has the protocol."""

import ast
import builtins
import json
import os
import re
import subprocess
import symtable
import sys
import warnings

TOKEN = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|\w+|\S""")


class WithoutImports(ast.NodeTransformer):
    def __init__(self):
        self.imports = []

    def visit_Import(self, node):
        source = "." * getattr(node, "level", 0) + (getattr(node, "module", "") or "")
        self.imports += [f"{source} {name.name} {name.asname}" for name in node.names]

    visit_ImportFrom = visit_Import

    def visit_Expr(self, node):
        # Formatters re-indent docstrings.
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            node.value.value = " ".join(node.value.value.split())
        return self.generic_visit(node)

    def visit_Constant(self, node):
        node.kind = None
        return node


def scopes(table):
    yield table
    for child in table.get_children():
        yield from scopes(child)


def python(text):
    try:
        compile(text, "edited.py", "exec")
    except SyntaxError:
        return None
    # With this import, the table would leave out the names in annotations.
    eager = re.sub(r"from __future__ import .*", "pass", text)
    module = symtable.symtable(eager, "edited.py", "exec")
    names = [name for scope in scopes(module) for name in scope.get_symbols() if name.is_global()]
    bound = {name.get_name() for name in names if name.is_assigned() or name.is_imported()}
    used = {name.get_name() for name in names if name.is_referenced()}
    stripper = WithoutImports()
    tree = ast.dump(stripper.visit(ast.parse(text)))
    faults = [f"undefined {name}" for name in used - bound - set(dir(builtins))]
    return {"tree": tree, "imports": stripper.imports, "faults": faults}


def printed_by(command, text):
    # Only a nightly rustc would print its tree otherwise.
    env = {**os.environ, "RUSTC_BOOTSTRAP": "1"}
    ran = subprocess.run(command, input=text.encode(), capture_output=True, env=env)
    return None if ran.returncode else ran.stdout.decode()


def tokens(text):
    return [token for token in TOKEN.findall(text) if not token.startswith(("//", "/*"))]


def rust(text):
    printed = printed_by(["rustc", "--edition=2021", "-Zunpretty=normal", "-"], text)
    if printed is None:
        return None
    code = " ".join(tokens(printed))
    item = r"(?:# \[ [^\]]* \] )*(?:pub (?:\( \w+ \) )?)?(?:use [^;]*|mod \w+ |extern crate [^;]*);"
    imports = [" ".join(sorted(re.findall(r"\w+", found))) for found in re.findall(item, code)]
    # rustfmt adds and drops these, as around the body of a closure or of a match arm.
    kept = [token for token in tokens(re.sub(item, "", code)) if token not in ",;{}"]
    return {"tree": " ".join(kept), "imports": imports, "faults": []}


def c(text):
    headers = sys.argv[2]
    folders = [f"-I{headers}/{name}" for name in ["", "freetype2", "glib-2.0", "harfbuzz"]]
    if printed_by(["gcc", "-fsyntax-only", "-w", *folders, "-xc", "-"], text) is None:
        return None
    joined = re.sub(r"\\\r?\n", "", text)
    lines = printed_by(["gcc", "-fpreprocessed", "-dD", "-E", "-P", "-xc", "-"], joined)
    tree, imports = [], []
    for line in lines.splitlines():
        words = tokens(line)
        if words[:2] == ["#", "include"]:
            imports.append("".join(words))
        elif words[:1] == ["#"]:
            takes_arguments = re.match(r"\s*#\s*define\s+\w+\(", line) is not None
            tree += [*words, f"{takes_arguments}\n"]
        else:
            tree += words
    return {"tree": " ".join(tree), "imports": imports, "faults": []}


warnings.simplefilter("ignore")
read = {"python": python, "rust": rust, "c": c}[sys.argv[1]]
for request in sys.stdin:
    print(json.dumps(read(json.loads(request))), flush=True)
