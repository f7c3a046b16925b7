//! Type checks reach the users of changed code, with the project's own command and reach.

use serde_json::{Value, json};

use super::project;
use crate::support::{Sandbox, assert_has, assert_lacks, link, toolbox};

const PACKAGE: [(&str, &str); 4] = [
    ("pyproject.toml", "[tool.mypy]\ndisallow_untyped_defs = true\n"),
    ("pkg/__init__.py", ""),
    ("pkg/a.py", "def f(x: int) -> None: ...\n"),
    ("pkg/b.py", "from pkg.a import f\n\nf(1)\n"),
];
const RECIPE: &str = "mypy:\n\tuv run mypy pkg\n";
const LIBRARY: &str = "export function f(x: number): void {}\n";

fn started(project: Sandbox) -> Sandbox {
    project.commit();
    project.prompt();
    project
}

fn settings(options: Value, rest: Value) -> String {
    let mut all = json!({ "compilerOptions": {
        "types": [], "lib": ["es5"], "skipLibCheck": true, "module": "esnext", "moduleResolution": "bundler",
    }});
    all["compilerOptions"].as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    all.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    all.to_string()
}

impl Sandbox {
    /// The commands that a change to the file starts at Stop, each after its folder.
    fn project_runs(&self, file: &str) -> Vec<String> {
        let line = |run: &Value| {
            let command = super::words(&run["command"]).join(" ");
            format!("{}: {command}", run["directory"].as_str().unwrap())
        };
        self.explained(file)["project_runs"].as_array().unwrap().iter().map(line).collect()
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_python_caller_is_checked_with_and_without_a_recipe() {
    for recipe in ["", RECIPE] {
        let project = project(&PACKAGE).with_python();
        project.write("Makefile", recipe);
        project.write("pkg/c.py", "from . import a\n\nold: int = 'no'\n");
        let project = started(project);
        project.agent_edits("pkg/a.py", "x: int", "x: str");
        let answer = project.stop();
        assert_has(answer.reason(), "pkg/b.py:3");
        assert_lacks(answer.reason(), "pkg/c.py");
    }
}

#[test]
#[ignore = "needs real tools"]
fn the_importer_of_a_deleted_file_is_checked() {
    let project = started(project(&PACKAGE).with_python());
    project.agent_runs("rm pkg/a.py");
    assert_has(project.stop().reason(), "pkg/b.py:1");
}

#[test]
#[ignore = "needs real tools"]
fn files_that_the_project_never_checks_are_not_checked() {
    let project = project(&PACKAGE).with_python();
    project.write("Makefile", RECIPE);
    let project = started(project);
    project.agent_writes("tests/test_b.py", "def test_b():\n    pass\n");
    assert!(!project.stop().blocks());
    assert_has(&project.explanation("tests/test_b.py"), "Makefile is for other files");
}

#[test]
#[ignore = "needs real tools"]
fn two_scripts_with_one_name_are_both_checked() {
    let project = started(project(&PACKAGE).with_python());
    project.agent_writes("jobs/a/main.py", "x: int = 'a'\n");
    project.agent_writes("jobs/b/main.py", "y: int = 'b'\n");
    let answer = project.stop();
    assert_has(answer.reason(), "jobs/a/main.py:1");
    assert_has(answer.reason(), "jobs/b/main.py:1");
}

#[test]
#[ignore = "needs real tools"]
fn a_checker_from_outside_the_projects_environment_is_not_used() {
    let project = project(&PACKAGE).with_path(&toolbox("python").join(".venv/bin"));
    assert!(project.explained("pkg/a.py")["tools"][0]["program"].is_string());
    assert_eq!(project.shell("python -m venv --without-pip .venv").code, 0);
    assert!(project.explained("pkg/a.py")["tools"][0]["program"].is_null());
}

#[test]
#[ignore = "needs real tools"]
fn references_are_built_before_their_users_are_checked() {
    let project = project(&[
        (".gitignore", "dist\n*.tsbuildinfo\n"),
        ("lib/tsconfig.json", &settings(json!({"composite": true, "outDir": "dist"}), json!({}))),
        ("lib/l.ts", LIBRARY),
        (
            "app/tsconfig.json",
            &settings(json!({"outDir": "dist"}), json!({"references": [{"path": "../lib"}]})),
        ),
        ("app/a.ts", "import { f } from '../lib/l';\nf(1);\n"),
    ]);
    let project = started(project.with_node("node"));
    project.agent_edits("lib/l.ts", "number", "string");
    assert_has(project.stop().reason(), "app/a.ts:2");
    project.agent_edits("app/a.ts", "f(1)", "f('1')");
    assert!(!project.stop_again().blocks());
    assert_eq!(project.git(&["status", "--short"]), " M app/a.ts\n M lib/l.ts");
}

/// `app` sees `lib` only through the declarations that `lib` builds.
fn workspace(files: &[(&str, &str)]) -> Sandbox {
    let project = project(files);
    let library = json!({ "name": "lib", "version": "1.0.0", "types": "dist/l.d.ts",
        "scripts": { "build": "tsc", "typecheck": "tsc --noEmit" } });
    let app = json!({ "name": "app", "dependencies": { "lib": "*" },
        "scripts": { "typecheck": "tsc --noEmit" } });
    let built = json!({ "declaration": true, "outDir": "dist" });
    for (file, text) in [
        (".gitignore", "dist\n.turbo\n.nx\n"),
        (
            "package.json",
            r#"{"name": "top", "packageManager": "npm@10.0.0", "workspaces": ["p/*"]}"#,
        ),
        ("p/lib/package.json", &library.to_string()),
        ("p/lib/tsconfig.json", &settings(built, json!({ "include": ["l.ts"] }))),
        ("p/lib/l.ts", LIBRARY),
        ("p/app/package.json", &app.to_string()),
        ("p/app/tsconfig.json", &settings(json!({}), json!({}))),
        ("p/app/a.ts", "import { f } from 'lib';\nf(1);\n"),
    ] {
        project.write(file, text);
    }
    assert_eq!(project.shell("npm install --offline --no-audit").code, 0);
    let installed = toolbox("frameworks").join("node_modules");
    for name in [".bin", "nx", "turbo", "typescript"] {
        link(&installed.join(name), &project.path("node_modules").join(name));
    }
    started(project)
}

fn callers_in_another_package_block_until_mended(project: &Sandbox) {
    project.agent_edits("p/lib/l.ts", "number", "string");
    assert_has(project.stop().reason(), "p/app/a.ts:2");
    project.agent_edits("p/app/a.ts", "f(1)", "f('1')");
    let answer = project.stop_again();
    assert!(!answer.blocks(), "{answer:?}");
    assert_lacks(answer.for_person(), "not checked");
}

#[test]
#[ignore = "needs real tools"]
fn turbo_builds_what_a_package_needs() {
    let tasks =
        r#"{"tasks": {"build": {"outputs": ["dist/**"]}, "typecheck": {"dependsOn": ["^build"]}}}"#;
    let project = workspace(&[("turbo.json", tasks)]);
    assert_has(&project.project_runs("p/lib/l.ts")[0], "turbo run typecheck");
    callers_in_another_package_block_until_mended(&project);
}

#[test]
#[ignore = "needs real tools"]
fn nx_builds_what_a_project_needs() {
    let project = workspace(&[(
        "nx.json",
        r#"{"targetDefaults": {"typecheck": {"dependsOn": ["^build"]}}}"#,
    )]);
    assert_has(&project.project_runs("p/lib/l.ts")[0], "nx affected --target=typecheck");
    callers_in_another_package_block_until_mended(&project);
}

#[test]
fn only_the_packages_that_use_a_change_are_checked() {
    let plain = settings(json!({}), json!({}));
    let project = project(&[
        ("lib/package.json", r#"{"name": "@shop/lib"}"#),
        ("lib/l.ts", LIBRARY),
        ("named/package.json", r#"{"dependencies": {"@shop/lib": "workspace:*"}}"#),
        ("named/a.ts", ""),
        ("relative/a.ts", "import '../named/a';\n"),
        ("apart/a.ts", "import 'react';\n"),
    ]);
    for folder in ["lib", "named", "relative", "apart"] {
        project.write(&format!("{folder}/tsconfig.json"), &plain);
    }
    let runs = project.project_runs("lib/l.ts");
    let folders: Vec<_> = runs.iter().filter_map(|run| run.split(':').next()).collect();
    assert_eq!(folders, ["lib", "named", "relative"]);
}

#[test]
fn tsgo_replaces_tsc_where_the_project_runs_it() {
    let both = json!({ "typescript": "5", "@typescript/native-preview": "7" });
    let project = project(&[("tsconfig.json", "{}")]);
    project.write("package.json", r#"{"devDependencies": {"typescript": "5"}}"#);
    assert_lacks(&project.explanation("a.ts"), "tsgo");
    for (scripts, tools) in [(json!({}), "| tsc"), (json!({ "typecheck": "tsgo" }), "| tsgo")] {
        let manifest = json!({ "scripts": scripts, "devDependencies": both });
        project.write("package.json", manifest.to_string());
        assert_eq!(project.tools("a.ts"), tools);
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_component_that_calls_changed_code_is_checked() {
    let script = "import { f } from './l';\nf(1);\n";
    for (checker, file, text) in [
        ("vue-tsc", "src/A.vue", format!("<script setup lang=\"ts\">\n{script}</script>\n")),
        ("svelte-check", "src/A.svelte", format!("<script lang=\"ts\">\n{script}</script>\n")),
    ] {
        let manifest = json!({ "type": "module", "devDependencies": { checker: "*" } });
        let project = project(&[
            ("package.json", &manifest.to_string()),
            ("tsconfig.json", &settings(json!({ "lib": ["es2020"] }), json!({}))),
            ("src/l.ts", LIBRARY),
            (file, &text),
        ]);
        let project = started(project.with_node("frameworks"));
        project.agent_edits("src/l.ts", "number", "string");
        assert_has(project.stop().reason(), &format!("{file}:3"));
    }
}

#[test]
#[ignore = "needs real tools"]
fn types_that_a_script_generates_are_there_for_the_checker_and_the_linter() {
    let scripts = json!({ "typecheck": "node make.js typegen && tsc --noEmit" });
    let rules = "import ts from 'typescript-eslint';
        export default [ts.configs.base, { files: ['*.ts'],
          languageOptions: { parserOptions: { project: true } },
          rules: { '@typescript-eslint/no-unsafe-call': 'error', 'no-debugger': 'error' } }];";
    let project = project(&[
        (".gitignore", "made.ts\n"),
        ("formatters.toml", "[edit]\ntimeout = '2m'\n"),
        ("eslint.config.mjs", rules),
        ("package.json", &json!({ "scripts": scripts }).to_string()),
        ("make.js", "require('fs').writeFileSync('made.ts', 'export const n = () => 1;');\n"),
        ("tsconfig.json", &settings(json!({}), json!({}))),
    ]);
    let project = started(project.with_node("node").waiting_for_linters());
    let text = "import { n } from './made';\nexport const s: string = n();\ndebugger;\n";
    assert_has(project.agent_writes("a.ts", text).for_agent(), "no-unsafe-call");
    let answer = project.stop();
    for part in ["TS2322", "no-debugger"] {
        assert_has(answer.reason(), part);
    }
    for part in ["TS2307", "no-unsafe-call"] {
        assert_lacks(answer.reason(), part);
    }
}
