//! What a test, a skip mark and a suppression look like in each language.

use crate::weakening::lexer::Quote::{Line, Long, Raw};
use crate::weakening::lexer::{JAVASCRIPT, PYTHON, Quote, Syntax};

/// The patterns are regular expressions over code whose strings and comments are blank.
pub struct Language {
    pub extensions: &'static str,
    pub syntax: Syntax,
    /// The names of files whose tests are run; empty for any that looks like a test file.
    pub test_files: &'static str,
    /// The start of a test. The one group that takes part is its name.
    pub test: &'static str,
    /// A mark that keeps tests from running or failing. Its group, if any, is the mark.
    pub skip: &'static str,
    /// Code that silences a check. Its group lists the rules.
    pub suppression: &'static str,
}

/// A comment that silences a check, in any language: the directive, and then its rules.
pub const DIRECTIVE: &str = r"(?x) (?:^[\s*!]* | \#\s* | \s//\s*) (
      (?i: (?:(?:ruff|flake8):\s*)? noqa )\b
    | (?:type|pyright|ty|pyrefly):\s*ignore\b | ruff:\s*(?:disable|ignore)\b
    | mypy:\s*(?:ignore-errors|disable-error-code|allow-[\w-]+) | pyright:\s*basic\b
    | pylint:\s*(?:disable(?:-next)?|skip-file) | \#?nosec\b | nosemgrep\b | NOSONAR\b
    | (?i: pragma:?\s*no\s*(?:cover|branch) ) | (?:fmt|isort|yapf):\s*(?:off|skip\w*|disable)\b
    | (?:eslint|oxlint|stylelint)-disable(?:-next-line|-line)?\b | tslint:disable[\w-]*
    | eslint\s+[\w@/-]+\s*:\s*\W?(?:off|0)\b
    | @ts-(?:ignore|expect-error|nocheck)\b | (?:biome|prettier|deno-lint|deno-fmt)-ignore[\w-]*
    | (?:istanbul|c8|v8)\s+ignore\b
    | nolint\b | lint:(?:file-)?ignore\b | revive:disable[\w-]*
    | NOLINT\w* | clang-format\s+off\b | cppcheck-suppress\b | LCOV_EXCL_(?:LINE|START)
    | shellcheck\s+disable\b | (?:rubocop|standard):\s*(?:disable|todo)\b | :nocov:
    | swiftlint:disable[\w:]* | CHECKSTYLE:OFF | NOPMD\b | ktlint-disable\b
    | @phpstan-ignore[\w-]* | @psalm-suppress\b | phpcs:(?:ignore\w*|disable) | @codeCoverageIgnore
    | yamllint\s+disable[\w-]*
    ) ( (?: [:=\[(]?\s* [\w@/.*-]+ (?:\s*,\s*[\w@/.*-]+)* [\])]? )? )";

const fn c_like(quotes: &'static [Quote]) -> Syntax {
    Syntax { line_comments: &["//"], block_comments: true, quotes, regex_literals: false }
}

const C: Syntax = c_like(&[Raw("\"\"\"", "\"\"\""), Line("\""), Line("'")]);
const HASH: Syntax = Syntax { quotes: &[Line("\""), Line("'")], ..PYTHON };
const PLAIN: Language =
    Language { extensions: "", syntax: C, test_files: "", test: "", skip: "", suppression: "" };

pub const LANGUAGES: [Language; 12] = [
    Language {
        extensions: "py pyi",
        syntax: PYTHON,
        test_files: "test*.py *_test.py *_tests.py",
        test: r"(?m)^[ \t]*(?:async +)?def +(test\w*)",
        skip: r"(?x) @?\b(?:pytest\.)?mark\.(?:skipif|skip|xfail)\b
            | \bpytest\.(?:skip|xfail|importorskip)\b | \bself\.skipTest\b
            | @(?:unittest\.)?(?:skip(?:If|Unless)?|expectedFailure)\b
            | \braise\ +(?:unittest\.)?SkipTest\b | \b__test__\ *=\ *False",
        ..PLAIN
    },
    Language {
        extensions: "js jsx mjs cjs ts tsx mts cts vue svelte astro",
        syntax: JAVASCRIPT,
        test: r#"(?x) (?:^|[^.\w$]) (?:[xf]?it|x?test|Deno\.test)
            (?:\.(?:skip|only|todo|concurrent|sequential|serial|fails|failing|fixme|each|for|skipIf|runIf))*
            (?:\((?:[^()]|\([^()]*\))*\))? \(\s* ["'`]([^"'`]*)["'`]"#,
        skip: r"(?x) (?:^|[^.\w$]) (
              (?:it|test|describe|suite|context|Deno\.test) (?:\.(?:describe|concurrent|serial))*
              \.(?:skipIf|runIf|skip|only|todo|fails|failing|fail|fixme|ignore)\b
            | (?:xit|xtest|xdescribe|xcontext|fdescribe)\b | (?:this|t|ctx|context)\.skip\b )
            | (?m:^)\s*(fit)\s*\(\s*['\x22`] | ['\x22`]\s*,\s*\{\s*((?:skip|only|todo):\s*true)",
        ..PLAIN
    },
    Language {
        extensions: "rs",
        syntax: c_like(&[
            Raw("r###\"", "\"###"),
            Raw("r##\"", "\"##"),
            Raw("r#\"", "\"#"),
            Raw("r\"", "\""),
            // The one character literal that could be taken for the start of a string.
            Raw("'\"", "'"),
            Long("\""),
        ]),
        test_files: "*",
        test: r"(?x) \#\[(?:\w+::)*(?:test|rstest|test_case)\b[^\]]*\] (?:\s*\#\[[^\]]*\])*
            \s*(?:pub\s+)?(?:async\s+)?fn\s+(\w+)",
        skip: r"#\[(?:ignore|should_panic)\b|#\[cfg_attr\([^\]]*\b(ignore)\b|#!?\[cfg\((?:any\(\)|false)\)\]",
        suppression: r"#!?\[(?:allow|expect)\(([^\]]*)\)\]|#!?\[rustfmt::skip\]",
    },
    Language {
        extensions: "go",
        syntax: c_like(&[Raw("`", "`"), Line("\""), Line("'")]),
        test_files: "*_test.go",
        test: r"(?m)^func +(?:\([^)]*\) *)?((?:Test|Fuzz|Example)\w*) *\(",
        skip: r"\b(?:t|b|f|tb|T\(\))\.Skip(?:f|Now)?\b",
        ..PLAIN
    },
    Language {
        extensions: "java kt kts scala groovy",
        test_files: "*",
        test: r"@(?:Test|ParameterizedTest|RepeatedTest)\b[^;]*?\b(?:void|fun)\s+(\w+|`[^`\n]+`)",
        skip: r"@(?:Disabled\w*|Ignore)\b|\bassume(?:True|False)\b",
        suppression: r"@(?:file:)?Suppress(?:Warnings|Lint)?\(([^)]*)\)",
        ..PLAIN
    },
    Language {
        extensions: "cs",
        test_files: "*",
        test: r"\[(?:Fact|Theory|Test|TestMethod|TestCase)\b[^;{]*?\b(?:void|Task)\s+(\w+)",
        skip: r"\[Ignore\b|\[(?:Fact|Theory)\([^)]*\b(Skip) *=|\bAssert\.(?:Ignore|Inconclusive)\b",
        suppression: r"#pragma +warning +disable\b(.*)|\[SuppressMessage\(([^)]*)\)|#nullable +disable",
        ..PLAIN
    },
    Language {
        extensions: "c h cc cpp cxx hpp hh",
        test_files: "*",
        test: r#"\bTEST(?:_F|_P)?\(\s*\w+\s*,\s*(?:DISABLED_)?(\w+)|\bTEST_CASE\(\s*"([^"]*)""#,
        skip: r"\bGTEST_SKIP\b|\bTEST(?:_F|_P)?\([^)]*\b(DISABLED_)",
        suppression: r"#pragma +\w+ +diagnostic +ignored\b(.*)",
        ..PLAIN
    },
    Language {
        extensions: "swift",
        test: r"\bfunc +(test\w*)|@Test\b[^{]*?\bfunc +(\w+)",
        skip: r"\bXCT(?:Skip\w*|ExpectFailure)\b|@Test\([^)]*(\.disabled)",
        ..PLAIN
    },
    Language {
        extensions: "php",
        test: r"\bfunction +(test\w*)",
        skip: r"\bmarkTest(?:Skipped|Incomplete)\b",
        ..PLAIN
    },
    Language {
        extensions: "rb",
        syntax: HASH,
        test: r#"(?m)^[ \t]*(?:def +(test_\w*)|(?:[xf]?it|test|specify|scenario)[ (]+["']([^"'\n]*))"#,
        skip: r#"(?m)^[ \t]*(xit|xdescribe|xcontext|fit|fdescribe|skip|pending)(?:\s*$|[ (]+["']| +(?:if|unless)\b)"#,
        ..PLAIN
    },
    Language { extensions: "sh bash yml yaml", syntax: HASH, ..PLAIN },
    Language { extensions: "css scss less", ..PLAIN },
];
