//! What the trial has to know to write a line in each language.

/// In each form, `CALL` stands for a badly spaced call.
pub struct Language {
    pub name: &'static str,
    pub file: &'static str,
    pub extensions: &'static [&'static str],
    pub statement: &'static str,
    /// What stands before and after a line that is put into a block.
    pub block: (&'static str, &'static str),
    /// A regular expression for a line that is one whole import.
    pub import_line: &'static str,
    /// Imports, each with a line for the end of the file that uses it.
    pub imports: &'static [(&'static str, &'static str)],
    /// Statements that a linter would rewrite.
    pub baits: &'static [&'static str],
}

pub const PYTHON: Language = Language {
    name: "python",
    file: "edited.py",
    extensions: &["py"],
    statement: "CALL",
    block: ("if CALL:", ""),
    import_line: r"^(import [\w.]+|from [\w.]+ import [\w, ]+)$",
    imports: &[
        ("import abc", "print(abc, CALL)"),
        ("import zlib, json", "print(json, CALL)"),
        ("from typing import List, Optional", "late: Optional[List[int]] = CALL"),
        ("from typing import Iterable, Deque", "late: Iterable[Deque] = CALL"),
        ("from datetime import timezone", "print(timezone.utc, CALL)"),
    ],
    baits: &["try: CALL\nexcept OSError: pass", "print('%s' % CALL, dict(a=1))", "unused = CALL"],
};

pub const JAVASCRIPT: Language = Language {
    name: "javascript",
    file: "edited.js",
    extensions: &["js", "mjs"],
    statement: "CALL",
    block: ("if (CALL) {", "}"),
    import_line: r#"^(import .* from |(const|var) .* = require\()['"][^'"]+['"]\)?;?$"#,
    imports: &[
        ("import {sep as  slash} from 'node:path'", "console.log(slash, CALL);"),
        ("import zed, {b, a} from './a.js'", "console.log(zed, a, CALL);"),
        ("var later = require('later')", "later = CALL;"),
    ],
    baits: &["var one = CALL, two = 'a' + one;", "let kept = {a: function() { return CALL }};"],
};

pub const GO: Language = Language {
    name: "go",
    file: "edited.go",
    extensions: &["go"],
    statement: "CALL",
    block: ("if CALL {", "}"),
    import_line: r#"^\s+"[\w/]+"$"#,
    imports: &[
        ("\t\"bufio\"", "var _, _ = bufio.ErrTooLong, CALL"),
        ("\t\"unicode/utf16\"", "var _, _ = utf16.Decode, CALL"),
        ("\t\"io\"", "var _ = CALL"),
    ],
    baits: &["CALL; println(1+2)"],
};

pub const RUST: Language = Language {
    name: "rust",
    file: "edited.rs",
    extensions: &["rs"],
    statement: "CALL;",
    block: ("if CALL {", "}"),
    import_line: r"^use [\w:{}, ]+;$",
    imports: &[
        ("use std::rc::{Weak,Rc};", "const LATE: Rc<u8> = CALL;"),
        ("use alpha::Beta;", "const LATE: Beta = CALL;"),
    ],
    baits: &["match CALL { 1 => { return } _ => {|a| {a};} }"],
};

pub const C: Language = Language {
    name: "c",
    file: "edited.c",
    extensions: &["h"],
    statement: "typedef __typeof__(CALL) probe_type;",
    block: ("#if 1", "#endif"),
    import_line: r#"^#include [<"][\w/.]+[>"]$"#,
    imports: &[
        ("#include <limits.h>", "int late(void) { return INT_MAX+CALL; }"),
        ("#include <stddef.h>", "size_t late(void) { return CALL; }"),
    ],
    baits: &["#define LATE(a) \\\n  do { CALL; \\\n } while (a)"],
};
