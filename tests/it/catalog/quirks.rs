//! Settings and versions of the built-in tools that a fixture does not show.

use crate::support::{Sandbox, assert_has, assert_lacks, toolbox};

fn listing(language: &str, tool: &str) -> Sandbox {
    let config = format!("edit.timeout = \"10m\"\nlang.{language}.fix = [\"{tool}\"]\n");
    Sandbox::new().waiting_for_linters().with_config(&config).with_env("EDITGATE_WORKERS", "0")
}

/// The exit code, and all that was printed.
fn run(project: &Sandbox, args: &[&str]) -> (i32, String) {
    let ran = project.run(args);
    (ran.code, ran.stdout + &ran.stderr)
}

#[test]
#[ignore = "needs real tools"]
fn a_tool_that_is_set_up_to_print_a_diff_does_not_replace_the_file() {
    let project = listing("python", "black").with_python();
    project.write("pyproject.toml", "[tool.black]\ndiff = true\n");
    project.write("app.py", "a=1\n");
    let (code, said) = run(&project, &["fix", "app.py"]);
    assert_eq!((code, &*project.read("app.py")), (2, "a=1\n"), "{said}");
    assert_has(&said, "printed a diff");
}

#[test]
#[ignore = "needs real tools"]
fn a_fix_that_would_empty_the_file_is_a_finding() {
    let project = listing("python", "ruff-check").with_python();
    project.write("app.py", "import os\n");
    for command in ["check", "fix"] {
        let (code, said) = run(&project, &[command, "app.py"]);
        assert_eq!((code, &*project.read("app.py")), (1, "import os\n"), "{said}");
        assert_has(&said, "F401");
    }
}

#[test]
#[ignore = "needs real tools"]
fn biome_1_keeps_every_character_or_is_not_used() {
    for tool in ["biome", "biome-format"] {
        let project = listing("javascript", tool).with_node("biome-previous");
        project.write("a.js", "f( '✔ ⚠\u{fe0f} 👩\u{200d}💻 हिन्दी' )\n");
        let (code, said) = run(&project, &["fix", "a.js"]);
        let fixed = "f(\"✔ ⚠\u{fe0f} 👩\u{200d}💻 हिन्दी\");\n";
        assert_eq!((code, &*project.read("a.js")), (0, fixed), "{said}");

        project.write("a.js", "f( 'a\u{200b}b' )\n");
        let (code, said) = run(&project, &["fix", "a.js"]);
        assert_eq!((code, &*project.read("a.js")), (2, "f( 'a\u{200b}b' )\n"), "{said}");
        assert_has(&said, "lost U+200B");

        project.write("a.js", "const = ;\n");
        assert_has(&run(&project, &["fix", "a.js"]).1, "syntax-error");
    }
}

#[test]
#[ignore = "needs real tools"]
fn biome_1_formats_an_unfinished_edit_and_leaves_let_for_stop() {
    let project = listing("javascript", "biome").with_node("biome-previous");
    project.commit();
    project.prompt();
    let answer = project.agent_writes("a.js", "let  n = 0\nf(n)\n");
    assert_eq!(project.read("a.js"), "let n = 0;\nf(n);\n");
    assert_lacks(answer.for_agent(), "useConst");
    project.stop();
    assert_eq!(project.read("a.js"), "const n = 0;\nf(n);\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_wrong_option_is_not_taken_for_a_clean_file() {
    let config = "lang.javascript.fix = [\"biome\"]\ntool.biome.args = [\"--write\"]\n";
    let project = Sandbox::new().with_config(config).with_node("node-tools");
    project.write("a.js", "f( 1 )\n");
    let (code, said) = run(&project, &["check", "a.js"]);
    assert_eq!(code, 2, "{said}");
    assert_has(&said, "--write");
}

#[test]
#[ignore = "needs real tools"]
fn tsc_follows_a_tsconfig_that_only_refers_to_others() {
    let project = Sandbox::new().with_node("node");
    let references = r#"[{ "path": "./tsconfig.app.json" }, { "path": "./tsconfig.node.json" }]"#;
    project.write(
        "tsconfig.json",
        format!("// Parts\n{{\"files\": [], \"references\": {references}}}"),
    );
    for part in ["app", "node"] {
        let options = r#""compilerOptions": { "types": [], "lib": ["es5"], "skipLibCheck": true }"#;
        project.write(
            &format!("tsconfig.{part}.json"),
            format!("{{{options}, \"include\": [\"{part}\"]}}"),
        );
        project.write(&format!("{part}/a.ts"), "export const a: string = 1;\n");
    }
    let (code, said) = run(&project, &["check"]);
    assert_eq!(code, 1, "{said}");
    assert_has(&said, "app/a.ts:1");
    assert_has(&said, "node/a.ts:1");
}

#[test]
fn the_format_of_its_configuration_decides_which_eslint_runs() {
    let project = Sandbox::new();
    project.write("package.json", r#"{ "scripts": { "lint": "eslint ." } }"#);
    let hook =
        "repos:\n- repo: https://github.com/pre-commit/mirrors-eslint\n  hooks: [{id: eslint}]\n";
    project.write(".pre-commit-config.yaml", hook);
    let chosen = || {
        let plan = project.run(&["explain", "a.js", "--format", "json"]).stdout;
        serde_json::from_str::<serde_json::Value>(&plan).unwrap()["fix"].to_string()
    };
    project.write("a.js", "\n");
    project.write(".eslintrc.json", "{}");
    assert_eq!(chosen(), r#"["eslint-legacy"]"#);
    project.write("eslint.config.js", "export default [];\n");
    assert_eq!(chosen(), r#"["eslint"]"#);
}

#[test]
#[ignore = "needs real tools"]
fn a_byte_order_mark_that_a_tool_stumbles_over_is_named() {
    for (language, tool, path, text) in [
        ("toml", "tombi", "a.toml", "\u{feff}[a]\nb =  1\n"),
        ("markdown", "mdformat", "a.md", "\u{feff}Guide\n=====\n"),
        ("r", "air", "a.R", "\u{feff}a<-1\n"),
    ] {
        let project = listing(language, tool).with_path(&toolbox("python-tools").join(".venv/bin"));
        project.write(path, text);
        let (code, said) = run(&project, &["fix", path]);
        assert!(code != 0 && project.read(path) == text, "{said}");
        assert_has(&said, "byte-order mark");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_syntax_error_in_the_configuration_is_not_blamed_on_the_file() {
    let project = listing("javascript", "biome-format").with_node("node-tools");
    project.write("biome.json", "{\"a\n");
    project.write("a.js", "f();\n");
    let (code, said) = run(&project, &["fix", "a.js"]);
    assert_eq!(code, 2, "{said}");
    assert_has(&said, "biome.json");
}

#[test]
#[ignore = "needs real tools"]
fn an_unused_suppression_is_a_finding_of_oxlint_and_no_syntax_error() {
    let config = "lang.javascript.check = [\"oxlint\"]\n";
    let project = Sandbox::new().with_config(config).with_node("node-tools");
    project
        .write(".oxlintrc.json", r#"{ "options": { "reportUnusedDisableDirectives": "error" } }"#);
    project.write("a.js", "// oxlint-disable-next-line no-debugger\nf();\n");
    let (code, said) = run(&project, &["check", "a.js"]);
    assert_eq!(code, 1, "{said}");
    assert_has(&said, "a.js:1:1 oxlint Unused");
}

#[test]
fn a_users_own_project_checker_runs_once_at_stop_with_its_own_patterns() {
    let project = Sandbox::new().with_config(
        r#"
        lang.sql.check = ["no-star"]
        [tool.no-star]
        command = ["./no-star", "{files}"]
        scope = "project"
        finding-codes = [3]
        finding-patterns = ['^(?<rule>S[0-9]) at line (?<line>[0-9]+) of (?<path>.+?): (?<message>.+)']
        "#,
    );
    let report = r"sed 's/\(.*\):\([0-9]*\):.*/S1 at line \2 of \1: name the columns/'";
    let count = r#"echo run >>"$HOME/runs""#;
    project.script(
        "no-star",
        &format!("{count}\ngrep -Hn '[*]' \"$@\" | {report} | grep . && exit 3; exit 0"),
    );
    project.commit();
    project.prompt();
    project.agent_writes("a.sql", "select 1;\nselect *;\n").assert_silent();
    project.agent_writes("b.sql", "select 1;\n").assert_silent();
    assert_has(project.stop().reason(), "a.sql:2 S1 name the columns");
    assert_eq!(std::fs::read_to_string(project.home.join("runs")).unwrap(), "run\n");
}

#[test]
#[ignore = "needs real tools"]
fn older_versions_of_ruff_fix_report_and_keep_an_unused_import_until_stop() {
    for set in ["ruff-0.1", "ruff-0.6"] {
        let project = listing("python", "ruff-check").with_path(&toolbox(set).join(".venv/bin"));
        let answer = project.agent_writes("a.py", "import os\n\nprint(f\"a\", missing)\n");
        assert_eq!(project.read("a.py"), "import os\n\nprint(\"a\", missing)\n", "{answer:?}");
        assert_has(answer.for_agent(), "a.py:3:12 F821");
        assert_has(project.stop().reason(), "F821");
        assert_lacks(&project.read("a.py"), "import os");
        assert_has(project.agent_writes("b.py", "def (\n").for_agent(), "syntax-error");
    }
}

#[test]
#[ignore = "needs real tools"]
fn eslint_8_45_runs_with_a_flat_configuration() {
    let project = listing("javascript", "eslint").with_node("node-older");
    let config = "module.exports = [{ ignores: ['skip/**'] }, { rules: { semi: 2, eqeqeq: 2 } }];";
    project.write("eslint.config.js", config);
    let answer = project.agent_writes("a.js", "f(a == 1)\n");
    assert_eq!(project.read("a.js"), "f(a == 1);\n", "{answer:?}");
    assert_has(answer.for_agent(), "a.js:1:5 eqeqeq");
    project.agent_writes("skip/a.js", "f(a == 1)\n").assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn stylelint_15_fixes_reports_and_leaves_broken_css_alone() {
    let project = listing("css", "stylelint").with_node("node-older");
    let rules = r#"{ "rules": { "color-hex-length": "short", "block-no-empty": true } }"#;
    project.write(".stylelintrc.json", rules);
    let answer = project.agent_writes("a.css", "a { color: #ffffff; }\nb {}\n");
    assert_eq!(project.read("a.css"), "a { color: #fff; }\nb {}\n", "{answer:?}");
    assert_has(answer.for_agent(), "a.css:2:3 block-no-empty");

    let answer = project.agent_writes("b.css", "a { color: #ffffff;\n");
    assert_eq!(project.read("b.css"), "a { color: #ffffff;\n");
    assert_has(answer.for_agent(), "syntax-error");
}

#[test]
#[ignore = "needs real tools"]
fn a_users_own_tool_can_report_in_sarif_json_or_checkstyle() {
    let ruff =
        |format| format!("command = 'ruff check --no-cache --output-format={format} {{file}}'");
    let fields = "finding-fields = { each = '*', path = 'filename', line = 'location.row', \
        col = 'location.column', rule = 'code', message = 'message' }";
    let shellcheck = "command = 'shellcheck -s sh -f checkstyle {file}'".to_owned();
    for (output, keys, finding) in [
        ("sarif", ruff("sarif"), "a é.py:2:3 F821 Undefined name `b`"),
        ("json", format!("{}\n{fields}", ruff("json")), "a é.py:2:3 F821 Undefined name `b`"),
        ("checkstyle", shellcheck, "SC2034 a appears unused"),
    ] {
        let config = format!(
            "lang.python = {{ fix = [], check = ['own'] }}\n[tool.own]\noutput = '{output}'\n{keys}"
        );
        let project = Sandbox::new().with_python().with_config(&config);
        let project = project.with_path(&toolbox("lint").join("bin"));
        assert_has(project.agent_writes("a é.py", "# Note\na=b\n").for_agent(), finding);
        project.agent_writes("clean.py", "# Note\n").assert_silent();
    }
}
