//! Where each tool keeps its settings, and which way each setting loosens.

use super::rules::Loosens::{
    self, Always, Code, Command, Emptying, Falling, Filters, Growing, Milder, MilderRule,
    Narrowing, Never, Off, OffUnlessStrict, Options, Patterns, Rising, Shrinking,
};
use super::rules::Tool;
use super::rules::Trait::{self, AddsUp, Formats, NeverFirst, RunsTests, Wiring};

/// Files that serve other ends too, so that their existence configures no tool.
pub const SHARED_FILES: &str =
    "pyproject.toml setup.cfg tox.ini package.json cargo.toml composer.json vite.config.*";

const TASKS: (Loosens, &str) = (
    Command,
    "test* *:test* pretest posttest *lint* check* *check *check:* tsc types mypy ci verify validate \
     format* fmt* cov* clippy vet e2e",
);

const fn tool(
    name: &'static str,
    files: &'static str,
    traits: &'static [Trait],
    rules: &'static [(Loosens, &'static str)],
) -> Tool {
    Tool { name, files, traits, entries: "", rules }
}

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    // editgate, and what starts it.
    Tool { entries: "gate.*", ..tool("editgate", "formatters.toml", &[], &[
        (Never, "tool.*.description tool.*.install gate.*.after gate.*.timeout ban.message"),
        (Always, "override.** tool.** gate.*.dir"),
        (Command, "gate.*.run"),
        (Narrowing, "gate.*.files lang.*.extensions"),
        (Emptying, "lang.*.fix lang.*.check"),
        (Shrinking, "gate.*.on=stop,push lang.*.files guard.secret-files guard.ban.command"),
        (Off, "detect=true guard.secrets=true guard.dangerous-commands=true guard.facts-first=false"),
        (Milder, "guard.weakening=ask stop.known-failures=block"),
        (Falling, "stop.max-blocks=8 stop.max-idle-blocks=3 edit.timeout=20"),
        (Never, "notify.** context.**"),
    ]) },
    Tool { entries: "hooks.*", ..tool(
        "hook",
        ".claude/settings.json .claude/settings.local.json .codex/hooks.json .gemini/settings.json \
         .cursor/hooks.json .github/hooks/*.json .copilot/hooks/*.json .copilot/settings.json \
         .copilot/config.json .github/copilot/settings*.json",
        &[Wiring],
        &[
            (Growing, "disableAllHooks allowManagedHooksOnly hooksConfig.disabled hooks.disabled \
                hooks.**.async* hooks.**.if"),
            (Off, "hooksConfig.enabled=true hooks.enabled=true enabledPlugins.editgate*"),
            (Narrowing, "hooks.**.matcher"),
            (Falling, "hooks.**.timeout=30 hooks.**.timeoutSec=30 hooks.**.loop_limit=5"),
            (Always, "hooks.**.command hooks.**.bash hooks.**.powershell hooks.**.type hooks.**.args \
                env.EDITGATE_STATE_DIR env.CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"),
            (Shrinking, "permissions.deny"),
            (Never, "**"),
        ],
    ) },
    tool("hook", ".codex/config.toml", &[Wiring], &[
        (Off, "features.hooks features.codex_hooks hooks.**.enabled=true"),
        (Never, "**"),
    ]),
    tool(
        "git hook",
        "hooks/pre-push hooks/pre-commit .husky/pre-push .husky/pre-commit *githooks/pre-push \
         *githooks/pre-commit",
        &[Wiring],
        &[(Command, "script")],
    ),
    tool("git", ".git/config .gitconfig", &[Wiring], &[(Always, "core.hooksPath"), (Never, "**")]),
    tool("lefthook", "*lefthook.yml *lefthook.yaml *lefthook-local.yml", &[AddsUp], &[
        (Command, "run"),
        (Narrowing, "glob"),
    ]),
    Tool { entries: "repos.hooks.*", ..tool("pre-commit", ".pre-commit-config.y*ml", &[], &[
        (Command, "entry"),
        (Options, "args"),
        (Narrowing, "files types types_or stages default_stages"),
        (Never, "ci.**"),
    ]) },

    // Tasks that run checks.
    tool(
        "task",
        "package.json#scripts composer.json#scripts deno.json*#tasks makefile gnumakefile justfile \
         .justfile",
        &[AddsUp, RunsTests],
        &[(Never, "*watch* fix* *fix *:fix:* *:ui *:debug *:dev *:update*"), TASKS, (Never, "**")],
    ),
    tool("tox", "tox.ini", &[AddsUp, RunsTests], TOX),
    tool("tox", "tox.toml pyproject.toml#tool.tox", &[AddsUp, RunsTests], TOX),

    // Python.
    tool("ruff", "ruff.toml .ruff.toml pyproject.toml#tool.ruff", &[], &[
        (Shrinking, "select=E4,E7,E9,F extend-select extend extend-include banned-api.**"),
        (Narrowing, "include"),
        (Growing, "*per-file-ignores.* builtins dummy-variable-rgx external exit-zero fix-only"),
        (Rising, "line-length=88 max-complexity=10 max-args=5 max-branches=12 max-returns=6 \
            max-statements=50 max-line-length=88"),
        (Never, "format.docstring-code-format format.preview"),
        (Growing, "format.exclude"),
        (Always, "format.*"),
    ]),
    tool("black", "pyproject.toml#tool.black", &[Formats], &[
        (Never, "target-version required-version"),
        (Growing, "force-exclude"),
        (Rising, "line-length=88"),
    ]),
    tool("isort", ".isort.cfg pyproject.toml#tool.isort setup.cfg#isort tox.ini#isort", &[], &[
        (Growing, "*skip*"),
        (Rising, "line_length=79"),
    ]),
    tool("flake8", ".flake8#flake8 setup.cfg#flake8 tox.ini#flake8 pyproject.toml#tool.flake8", &[], &[
        (Shrinking, "select=E,F,W,C90 extend-select enable-extensions"),
        (Off, "disable-noqa"),
        (Growing, "builtins exit-zero"),
        (Rising, "max-line-length=79"),
    ]),
    tool("pylint", ".pylintrc pylintrc pyproject.toml#tool.pylint setup.cfg#pylint*", &[], &[
        (Shrinking, "enable load-plugins fail-on"),
        (Falling, "fail-under=10"),
        (Rising, "max-line-length=100 max-args=5"),
        (Growing, "good-names generated-members exit-zero errors-only"),
    ]),
    tool("mypy", "mypy.ini#mypy .mypy.ini#mypy setup.cfg#mypy pyproject.toml#tool.mypy", &[], &[
        (Off, "strict strict_optional=true warn_unreachable disallow_any_expr disallow_any_explicit"),
        (OffUnlessStrict, "warn_* disallow_* check_untyped_defs no_implicit_* strict_* extra_checks"),
        (Growing, "implicit_* no_strict_optional"),
        (Milder, "follow_imports=normal"),
        (Shrinking, "enable_error_code files packages plugins"),
    ]),
    tool("pyright", "pyrightconfig.json pyproject.toml#tool.*pyright", &[], &[
        (Milder, "typeCheckingMode=standard"),
        (MilderRule, "report*=error"),
        (Narrowing, "include"),
        (Shrinking, "strict extends"),
    ]),
    tool("ty", "ty.toml pyproject.toml#tool.ty", &[], &[(MilderRule, "rules.*=error")]),
    tool("bandit", "pyproject.toml#tool.bandit", &[], &[(Narrowing, "tests")]),
    tool(
        "pytest",
        "pytest.ini#pytest .pytest.ini#pytest pytest.toml#pytest tox.ini#pytest \
         setup.cfg#tool.pytest pyproject.toml#tool.pytest",
        &[RunsTests],
        &[
            (Options, "addopts"),
            (Narrowing, "testpaths=tests"),
            (Shrinking, "python_files=test_*.py,*_test.py python_classes=Test python_functions=test"),
            (Growing, "norecursedirs"),
            (Filters, "filterwarnings"),
            (Off, "xfail_strict"),
        ],
    ),
    tool("conftest.py", "conftest.py", &[AddsUp, NeverFirst, RunsTests], &[
        (Growing, "collect_ignore"),
        (Code, "*"),
    ]),
    tool("coverage", ".coveragerc setup.cfg#coverage tox.ini#coverage pyproject.toml#tool.coverage", &[], &[
        (Never, "paths.**"),
        (Falling, "fail_under"),
        (Off, "branch"),
        (Narrowing, "include"),
        (Shrinking, "source source_pkgs"),
        (Patterns, "exclude_* partial_*"),
    ]),

    // JavaScript and TypeScript.
    tool("TypeScript", "tsconfig*.json jsconfig.json", &[], TYPESCRIPT),
    tool("ESLint", "eslint.config.*s .eslintignore", &[], ESLINT),
    tool("ESLint", ".eslintrc .eslintrc.* package.json#eslintConfig", &[AddsUp], ESLINT),
    tool("ESLint ignore", "package.json", &[AddsUp], &[(Growing, "eslintIgnore"), (Never, "**")]),
    tool("Oxlint", ".oxlintrc.json", &[], ESLINT),
    tool("Prettier", ".prettierrc .prettierrc.* prettier.config.*s .prettierignore package.json#prettier", &[Formats], &[
        (Rising, "printWidth=80"),
        (Shrinking, "plugins exception"),
        (Never, "overrides.files"),
    ]),
    tool("Biome", "biome.json biome.jsonc", &[], &[
        (Off, "recommended=true"),
        (MilderRule, "rules.*.*.level=error rules.*.*=error rules.*=error"),
        (Narrowing, "files.include* linter.include* formatter.include*"),
        (Rising, "lineWidth=80"),
        (Never, "vcs.**"),
    ]),
    tool("Deno", "deno.json deno.jsonc", &[], &[
        (Never, "tasks.** imports.** compilerOptions.allowJs"),
        (Shrinking, "rules.include rules.tags"),
        (Narrowing, "lint.include fmt.include test.include"),
    ]),
    tool("Stylelint", ".stylelintrc .stylelintrc.* stylelint.config.*s .stylelintignore package.json#stylelint", &[], ESLINT),
    tool("Jest", "jest.config.* package.json#jest", &[RunsTests], TEST_RUNNER),
    tool("Vitest", "vitest.config.*s#test vite.config.*s#test", &[RunsTests], TEST_RUNNER),
    tool("Playwright", "playwright.config.*s", &[RunsTests], TEST_RUNNER),
    tool("Mocha", ".mocharc.* package.json#mocha", &[RunsTests], TEST_RUNNER),
    tool("nyc", ".nycrc .nycrc.* .c8rc .c8rc.json package.json#nyc package.json#c8", &[], &[
        (Falling, "lines statements functions branches"),
        (Off, "check-coverage all"),
        (Narrowing, "include"),
    ]),

    // Rust.
    tool("Cargo lint", "cargo.toml", &[AddsUp, NeverFirst], &[
        (Never, "priority check-cfg"),
        (Off, "lints.workspace"),
        (MilderRule, "lints.*.*.level lints.*.*"),
        (Never, "**"),
    ]),
    tool("Cargo test", "cargo.toml", &[AddsUp, RunsTests], &[
        (Off, "package.autotests=true lib.test=true lib.doctest=true bin.test=true test.test=true"),
        (Never, "**"),
    ]),
    tool("Clippy", "clippy.toml .clippy.toml", &[], &[
        (Shrinking, "disallowed-*.path disallowed-*"),
        (Rising, "too-many-arguments-threshold=7 too-many-lines-threshold=100 \
            cognitive-complexity-threshold=25 type-complexity-threshold=250 *-threshold"),
    ]),
    tool("rustfmt", "rustfmt.toml .rustfmt.toml", &[Formats], &[
        (Never, "edition style_edition"),
        (Rising, "max_width=100"),
    ]),
    tool("nextest", ".config/nextest.toml", &[RunsTests], &[
        (Always, "default-filter"),
        (Rising, "retries=0 retries.count=0"),
    ]),

    // The rest.
    tool("golangci-lint", ".golangci.*", &[], &[
        (Shrinking, "enable enabled-checks enabled-tags linters.presets checks"),
        (Off, "enable-all run.tests=true check-*"),
        (Milder, "linters.default=standard"),
        (Falling, "issues-exit-code=1"),
        (Rising, "min-complexity=30 line-length=120 funlen.* threshold"),
        (Growing, "issues.new*"),
        (Patterns, "rules.text exclude-rules.text"),
        (Never, "issues.max-* allow-*-runners warn-unused"),
    ]),
    tool("RuboCop", ".rubocop.yml .rubocop_todo.yml", &[], &[(Rising, "Max=0")]),
    tool("PHPStan", "phpstan.neon phpstan.neon.dist", &[], &[(Falling, "level"), (Shrinking, "paths")]),
    tool("SwiftLint", ".swiftlint.yml", &[AddsUp], &[(Shrinking, "opt_in_rules"), (Narrowing, "only_rules included")]),
    tool("ShellCheck", ".shellcheckrc shellcheckrc", &[], &[(Shrinking, "enable")]),
    tool("markdownlint", ".markdownlint.* .markdownlintrc .markdownlintignore", &[], &[
        (Rising, "*.line_length=80"),
        (Growing, "ignore"),
        (MilderRule, "*"),
    ]),
    tool("yamllint", ".yamllint .yamllint.y*ml", &[], &[(MilderRule, "rules.*.level=error rules.*")]),
    tool("clang-format", ".clang-format .clang-format-ignore", &[Formats], &[(Rising, "ColumnLimit=80")]),
    tool("clang-tidy", ".clang-tidy", &[], &[(Always, "Checks"), (Shrinking, "WarningsAsErrors")]),
    tool("EditorConfig", ".editorconfig", &[AddsUp], &[(Rising, "max_line_length"), (MilderRule, "*severity")]),
    tool("Codecov", "codecov.y*ml .codecov.y*ml", &[], &[
        (Falling, "target"),
        (Rising, "threshold=0"),
        (Growing, "informational"),
    ]),
];

const TOX: &[(Loosens, &str)] = &[
    (
        Command,
        "*test*.commands env_run_base.commands *lint*.commands typ*.commands style.commands \
         mypy.commands",
    ),
    (Growing, "ignore_outcome testenv.**.ignore_errors"),
    (Never, "**"),
];

const TYPESCRIPT: &[(Loosens, &str)] = &[
    (
        OffUnlessStrict,
        "strictNull* strictFunction* strictBind* strictProperty* strictBuiltin* \
         noImplicitAny noImplicitThis alwaysStrict useUnknownInCatchVariables",
    ),
    (
        Off,
        "strict noImplicit* noUnused* noUnchecked* noFallthrough* noPropertyAccess* noEmitOnError \
         exactOptionalPropertyTypes checkJs forceConsistentCasingInFileNames=true",
    ),
    (Growing, "exclude noCheck skipLibCheck allowUn* suppress* noStrictGenericChecks"),
    (Narrowing, "include files"),
    (Shrinking, "extends references.path"),
    (Never, "**"),
];

const ESLINT: &[(Loosens, &str)] = &[
    // The recommended presets make errors of these, so a new "warn" is a step down.
    (
        MilderRule,
        "rules.*no-unused-*=error rules.*no-explicit-any=error rules.no-undef=error \
         rules.prefer-const=error rules.*no-empty*=error rules.*ban-ts-comment=error \
         rules.*no-unsafe-*=error rules.*-promises=error rules.*no-require-imports=error \
         rules.*rules-of-hooks=error rules.* categories.* reportUnusedDisableDirectives",
    ),
    (Shrinking, "extends presets exception"),
];

const TEST_RUNNER: &[(Loosens, &str)] = &[
    (Never, "transformIgnorePatterns watch* deps.** use.** webServer.** maxWorkers maxConcurrency"),
    (Off, "collectCoverage thresholds.perFile forbidOnly forbid-pending"),
    (Falling, "coverageThreshold.** thresholds.** coverage.lines coverage.branches"),
    (Narrowing, "testMatch testRegex roots include collectCoverageFrom spec projects testDir"),
    (Growing, "*grep* testNamePattern"),
    (Rising, "retry=0 retries=0"),
];
