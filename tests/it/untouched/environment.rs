//! What a test sees under editgate, compared with what it sees in a plain shell.

use super::*;
use crate::support::toolbox;

type Files = Vec<(&'static str, &'static str)>;

/// Each gate's one test writes what it sees to `../seen`.
fn probes() -> Vec<(Sandbox, &'static str, Files)> {
    let python = "import os, sys\n\ndef test_a(request):\n    plugins = sorted(dist.project_name for _, dist in request.config.pluginmanager.list_plugin_distinfo())\n    seen = [f'{k}={v}' for k, v in os.environ.items()] + [str(x) for x in (sys.path, sys.argv, plugins, os.nice(0))]\n    open('../seen', 'w').write('\\n'.join(seen))\n";
    let node = "test('a', () => require('fs').writeFileSync('../seen', [...Object.entries(process.env).map((it) => it.join('=')), process.execArgv].join('\\n')));";
    let go = "package a\n\nimport (\n\"fmt\"\n\"os\"\n\"strings\"\n\"testing\"\n)\n\nfunc TestA(t *testing.T) {\n\tos.WriteFile(\"../seen\", []byte(strings.Join(os.Environ(), \"\\n\")+fmt.Sprintln(\"\\n\", os.Args[1:])), 0o600)\n}\n";
    let rust = "#[test]\nfn a() {\n    let seen = std::env::vars().filter(|it| !it.0.ends_with(\"_ID\"));\n    std::fs::write(\"../seen\", seen.map(|(k, v)| format!(\"{k}={v}\\n\")).collect::<String>()).unwrap();\n}\n";
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n[workspace]\n";
    // Each project has another language's programs too, which its tests have no use for.
    let both = || Sandbox::new().with_python().with_node("node");
    let activated = both();
    let bin = activated.path(".venv/bin");
    vec![
        (activated.with_path(&bin), "pytest -q", vec![("test_a.py", python)]),
        (
            both(),
            "npm test",
            vec![("a.test.js", node), ("package.json", r#"{"scripts":{"test":"jest -i"}}"#)],
        ),
        (
            both().with_go(),
            "go test -count 1 -vet off ./...",
            vec![("go.mod", "module a\n"), ("a_test.go", go)],
        ),
        (
            both().with_path(&toolbox("nextest").join("bin")),
            "make test",
            vec![
                ("Makefile", "test:\n\tcargo nextest run\n"),
                ("Cargo.toml", manifest),
                ("src/lib.rs", rust),
                (".gitignore", "Cargo.lock\n"),
            ],
        ),
    ]
}

fn seen(project: &Sandbox) -> Vec<String> {
    let text = project.read("../seen");
    std::fs::remove_file(project.path("../seen")).unwrap();
    let is_of_shell =
        |line: &&str| ["_=", "SHLVL=", "OLDPWD="].iter().any(|it| line.starts_with(it));
    let mut lines: Vec<_> = text.lines().filter(|it| !is_of_shell(it)).map(str::to_owned).collect();
    lines.sort();
    lines
}

#[test]
#[ignore = "needs real tools"]
fn a_test_sees_at_stop_and_at_a_push_what_it_sees_in_the_agents_shell() {
    for (project, line, files) in probes() {
        let root = project.root.clone();
        let project = project.with_env("FORCE_COLOR", "1").with_env("CLAUDE_PROJECT_DIR", root);
        let project = gated(project, line, "cache = false", &files);
        run(&project, line);
        let bare = seen(&project);
        stop_after_a_note(&project).assert_silent();
        assert_eq!(seen(&project), bare, "{line} at Stop");

        project.commit();
        project.script(".git/hooks/pre-push", r#"exec editgate pre-push "$@""#);
        run(&project, "git init -q --bare ../remote.git && git push -q ../remote.git main");
        assert_eq!(seen(&project), bare, "{line} at a push");
    }
}

#[test]
#[ignore = "needs real tools"]
fn go_keeps_its_cache_of_the_agents_own_run() {
    let test = "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {}\n";
    let files = [("go.mod", "module a\n"), ("a_test.go", test)];
    let project = gated(Sandbox::new().with_go(), "go test -vet off ./... >../said", "", &files);
    run(&project, "go test -vet off ./...");
    stop_after_a_note(&project).assert_silent();
    assert_has(&project.read("../said"), "(cached)");
}

#[test]
#[ignore = "needs real tools"]
fn a_pipe_does_not_cut_the_tests_off() {
    for (line, code, blocks) in [
        ("sh t.sh | head -3", 1, true),
        ("sh t.sh | head -3", 0, false),
        ("sh t.sh 2>&1 | grep -q 1 && true", 1, true),
        ("yes | sh t.sh | sed 1q", 0, false),
    ] {
        let script = format!("seq 200000 || exit 0\ntouch ../ended\nexit {code}\n");
        let project = gated(Sandbox::new(), line, "", &[("t.sh", &script)]);
        assert_eq!(stop_after_a_note(&project).blocks(), blocks, "{line} {code}");
        assert!(project.path("../ended").exists(), "{line}");
        assert_eq!(logged_runs(&project).len(), 1, "{line}");
    }
    let project = gated(Sandbox::new(), "(sh t.sh | head -3)", "", &[("t.sh", "seq 200000")]);
    assert_has(stop_after_a_note(&project).reason(), "a pipe cut it off");
}

#[test]
#[ignore = "needs real tools"]
fn tests_that_the_workers_of_xdist_deselect_are_not_taken_for_no_tests() {
    let project = Sandbox::new().with_path(&toolbox("runners").join(".venv/bin"));
    let files = [("test_a.py", "def test_a():\n    pass\n")];
    assert!(stop_after_a_note(&gated(project, "pytest -q -n1 -k other", "", &files)).blocks());
}

#[test]
fn a_manager_on_the_path_is_not_replaced_by_a_copy_among_the_projects_packages() {
    let project = Sandbox::new();
    project.write(".venv/pyvenv.cfg", "home = /usr/bin\n");
    project.script(".venv/bin/python", "true");
    project.script(".venv/bin/uv", "exit 1");
    project.script("../bin/uv", "exit 0");
    let shells = project.outside.join("bin");
    let project = gated(project.with_path(&shells), "uv run pytest", "", &[]);
    stop_after_a_note(&project).assert_silent();
}
