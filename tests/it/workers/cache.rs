//! What is clean is not checked twice, and nothing that could have changed is taken for clean.

use super::{create, project, the_worker, workers};
use crate::support::{EDITGATE, Sandbox, assert_has, assert_lacks, finish, toolbox};

const RUFF: &str = "[lang.python]\nfix = ['ruff-check', 'ruff-format']\n";

struct Checked {
    code: i32,
    stdout: String,
    /// How often a tool was started on any file.
    starts: usize,
}

fn check(sandbox: &Sandbox, args: &[&str]) -> Checked {
    let mut command = sandbox.command(EDITGATE);
    command.args(["check", "--no-gates"]).args(args).env("EDITGATE_LOG", "debug");
    let ran = finish(&mut command, b"");
    let is_tool = |line: &&str| {
        line.contains("run program=") && !line.contains("\"git\"") && !line.contains("--version")
    };
    Checked {
        code: ran.code,
        starts: ran.stderr.lines().filter(is_tool).count(),
        stdout: ran.stdout,
    }
}

fn outcome(sandbox: &Sandbox, args: &[&str]) -> (i32, usize) {
    let checked = check(sandbox, args);
    (checked.code, checked.starts)
}

#[test]
#[ignore = "needs real tools"]
fn many_files_take_one_run_for_each_tool_and_then_none() {
    let others = "[lang.go]\nfix = ['gofmt']\n[lang.rust]\nfix = ['rustfmt']\n";
    let sandbox = project(&format!("{RUFF}{others}")).with_python().with_go();
    for number in 0..12 {
        sandbox.write(&format!("d{}/f{number}.py", number % 3), "a = 1\n");
        sandbox.write(&format!("d{}/f{number}.go", number % 3), "package a\n");
        sandbox.write(&format!("d{}/f{number}.rs", number % 3), "fn a() {}\n");
    }
    assert_eq!(outcome(&sandbox, &["--all"]), (0, 4));
    assert_eq!(outcome(&sandbox, &["--all"]), (0, 0));
    assert_eq!(outcome(&sandbox, &["--all", "--no-cache"]), (0, 4));
    assert_eq!(outcome(&sandbox, &["d0/f0.py"]), (0, 0));

    let faulty = [
        ("d0/f0.py", "a=1\n"),
        ("d1/f1.py", "import os\n\na = 1\n"),
        ("d2/f2.py", "def (\n"),
        ("d0/[id] é.py", "a=1\n"),
        ("d0/f0.go", "package  a\n"),
        ("d1/f1.go", "func (\n"),
        ("d0/f0.rs", "fn  a() {}\n"),
        ("d1/f1.rs", "fn a( {\n"),
    ];
    faulty.iter().for_each(|(path, text)| sandbox.write(path, text));
    for args in [&["--all", "--no-cache"][..], &["--all"]] {
        let checked = check(&sandbox, args);
        assert_eq!(checked.code, 1);
        faulty.iter().for_each(|(path, _)| assert_has(&checked.stdout, path));
        assert_lacks(&checked.stdout, "f3.");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_file_that_is_not_read_again_is_still_judged_by_its_text_and_its_imports() {
    let sandbox = project(RUFF).with_python();
    sandbox.write("ruff.toml", "[lint]\nselect = ['I']\n");
    sandbox.write("shop/cart.py", "");
    for number in 0..10 {
        sandbox.write(&format!("f{number}.py"), "a = 1\n");
    }
    sandbox.write("user.py", "import shop.tax\nimport yaml\n");
    // Only a file that has rested for a while is known by its times.
    std::thread::sleep(std::time::Duration::from_millis(2_200));
    assert_eq!(check(&sandbox, &["--all"]).code, 0);
    assert_eq!(outcome(&sandbox, &["--all"]), (0, 0));

    let modified = sandbox.path("f3.py").metadata().unwrap().modified().unwrap();
    sandbox.write("f3.py", "a  =1\n");
    let file = std::fs::File::options().append(true).open(sandbox.path("f3.py")).unwrap();
    file.set_modified(modified).unwrap();
    sandbox.write("shop/tax.py", "");
    let checked = check(&sandbox, &["--all"]);
    assert_has(&checked.stdout, "f3.py");
    assert_has(&checked.stdout, "user.py");
    assert_lacks(&checked.stdout, "f4.py");
}

#[test]
#[ignore = "needs real tools"]
fn a_batch_never_writes_and_gives_each_file_its_own_configuration() {
    let sandbox = project("[lang.python]\nfix = ['black']\ncheck = ['ruff-check']").with_python();
    sandbox.write("ruff.toml", "fix-only = true\n");
    sandbox.write("narrow/pyproject.toml", "[tool.black]\nline-length = 10\n");
    for number in 0..4 {
        sandbox.write(&format!("narrow/{number}.py"), "print(1, 2, 3)\n");
        sandbox.write(&format!("wide/{number}.py"), "import os\n");
    }
    let checked = check(&sandbox, &["--all"]);
    (0..4).for_each(|number| assert_has(&checked.stdout, &format!("narrow/{number}.py")));
    assert_eq!(sandbox.read("wide/0.py"), "import os\n");
}

#[test]
fn a_batch_that_fails_clears_no_file() {
    let tool = "[lang.python]\ncheck = ['own']\n[tool.own]\ncommand = './own {file}'\nscreen-command = './own {files}'";
    let sandbox = project(tool);
    sandbox.script("own", r#"echo "$1:1: the first is wrong, so the rest were not read"; exit 1"#);
    (0..9).for_each(|number| sandbox.write(&format!("{number}.py"), "a = 1\n"));
    let checked = check(&sandbox, &["--all"]);
    (0..9).for_each(|number| assert_has(&checked.stdout, &format!("{number}.py")));
    assert_eq!(checked.starts, 3 + 9);
}

#[test]
fn a_batch_that_hangs_is_ended_and_its_files_run_one_by_one() {
    let sandbox = Sandbox::new().with_config(
        "detect = false\nedit.timeout = '8s'\nlang.python.check = ['own']
        [tool.own]\ncommand = './own {file}'\nscreen-command = './own {files}'",
    );
    sandbox.script("own", "[ $# = 1 ] || sleep 9999");
    (0..9).for_each(|number| sandbox.write(&format!("{number}.py"), "a = 1\n"));
    assert_eq!(outcome(&sandbox, &["--all"]), (0, 1 + 9));
}

#[test]
#[ignore = "needs real tools"]
fn any_configuration_that_ruff_reads_is_part_of_the_key() {
    let single = "[format]\nquote-style = 'single'\n";
    let cases = [
        (None, ("src/ruff.toml", single)),
        (None, ("../ruff.toml", single)),
        (None, ("../home/.config/ruff/ruff.toml", single)),
        (
            Some(("pyproject.toml", "[tool.ruff]\nextend = 'shared/base.toml'\n")),
            ("shared/base.toml", single),
        ),
        (
            Some((
                "formatters.toml",
                &*format!("{RUFF}[tool.ruff-format]\nargs = ['--config=shared/base.toml']"),
            )),
            ("shared/base.toml", single),
        ),
        // The module becomes the project's own, which sorts it apart.
        (Some(("ruff.toml", "lint.select = ['I']\n")), ("src/beta/__init__.py", "")),
    ];
    for (before, (path, text)) in cases {
        let sandbox = project(RUFF).with_python();
        sandbox.write("src/a.py", "import alpha\nimport beta\n\nprint(alpha, beta, \"a\")\n");
        sandbox.write("shared/base.toml", "");
        before.iter().for_each(|(path, text)| sandbox.write(path, text));
        assert_eq!(outcome(&sandbox, &["src/a.py"]), (0, 2), "{path}");
        assert_eq!(outcome(&sandbox, &["src/a.py"]), (0, 0), "{path}");
        sandbox.write(path, text);
        assert_eq!(check(&sandbox, &["src/a.py"]).code, 1, "{path}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn the_program_and_its_variables_are_part_of_the_key() {
    let sandbox = project("[lang.go]\nfix = ['gofmt']");
    let bin = sandbox.outside.join("bin");
    let sandbox = sandbox.with_path(&bin).with_env("REAL", toolbox("go").join("bin/gofmt"));
    sandbox.write("a.go", "package a\n");
    for _ in 0..2 {
        assert_eq!(
            sandbox.shell(r#"rm -rf ../bin && mkdir ../bin && cp -p "$REAL" ../bin"#).code,
            0
        );
        assert_eq!(outcome(&sandbox, &["a.go"]), (0, 1));
        assert_eq!(outcome(&sandbox, &["a.go"]), (0, 0));
    }
    assert_eq!(outcome(&sandbox.with_env("GOFMT_OPTION", "1"), &["a.go"]), (0, 1));
}

#[test]
#[ignore = "needs real tools"]
fn a_variable_from_the_projects_environment_is_part_of_the_key() {
    let sandbox = project("[lang.python]\nfix = ['ruff-format']").with_python();
    let script = sandbox.outside.join("env.sh");
    let sandbox = sandbox.with_env("CLAUDE_ENV_FILE", script);
    let is_run_with = |variable: &str| {
        sandbox.write("../env.sh", format!("export {variable}\n"));
        let runs = || sandbox.run(&["log"]).stdout.matches("ruff-format").count();
        let before = runs();
        sandbox.agent_writes("a.py", "a = 1\n");
        runs() > before
    };
    assert!(is_run_with("UNRELATED=1"));
    assert!(!is_run_with("UNRELATED=22"));
    assert!(is_run_with("RUFF_NO_CACHE=true"));
}

#[test]
#[ignore = "needs real tools"]
fn a_program_or_command_of_the_users_own_is_never_cached() {
    let tools = "[lang.python]\nfix = ['own', 'ruff-format']\n[lang.go]\nfix = ['gofmt']
        [tool.own]\ncommand = 'cat'\nstdin = true\nrole = 'formatter'
        [tool.ruff-format]\ncommand = 'ruff format -'";
    let sandbox = project(tools).with_python();
    sandbox.script("../bin/gofmt", "exec cat");
    let bin = sandbox.outside.join("bin");
    let sandbox = sandbox.with_path(&bin);
    sandbox.write("a.py", "a = 1\n");
    sandbox.write("a.go", "package a\n");
    for _ in 0..2 {
        assert_eq!(outcome(&sandbox, &["a.py", "a.go"]), (0, 3));
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_checker_that_may_read_other_files_is_never_cached() {
    let sandbox = project("[lang.shell]\ncheck = ['shellcheck']\n[tool.shellcheck]\nargs = ['-x']")
        .with_path(&toolbox("lint").join("bin"));
    sandbox.write("a.sh", "#!/bin/sh\n. ./b.sh\necho \"$name\"\n");
    for (sourced, code) in [("name=1\n", 0), ("other=1\n", 1)] {
        sandbox.write("b.sh", sourced);
        assert_eq!(outcome(&sandbox, &["a.sh"]), (code, 1));
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_workers_result_lasts_across_workers_until_something_that_it_read_changes() {
    let sandbox = project("[lang.json]\nfix = ['prettier']").with_node("node");
    sandbox.write("src/prettier.config.cjs", "module.exports = require('../style.cjs');");
    sandbox.write("style.cjs", "module.exports = { bracketSpacing: true };");
    let neat = "{ \"a\": 1 }\n";
    assert_eq!(create(&sandbox, "src/a.json", neat, &[]).1, "");
    assert_eq!((check(&sandbox, &["src/a.json"]).code, the_worker(&sandbox).runs), (0, 1));

    sandbox.run(&["worker", "stop"]);
    assert_eq!((check(&sandbox, &["src/a.json"]).code, the_worker(&sandbox).runs), (0, 0));

    // This worker has never loaded the module itself.
    sandbox.write("style.cjs", "module.exports = { bracketSpacing: false };");
    assert_eq!(check(&sandbox, &["src/a.json"]).code, 1);
}

#[test]
#[ignore = "needs real tools"]
fn a_large_command_shares_prettiers_work_and_each_share_is_cached_and_goes_stale() {
    let sandbox = project("[lang.json]\nfix = ['prettier']").with_node("node");
    (0..200).for_each(|number| sandbox.write(&format!("{number}.json"), "{ \"a\": 1 }\n"));
    let cores = std::thread::available_parallelism().unwrap().get();
    for _ in 0..2 {
        assert_eq!(outcome(&sandbox, &["--all"]), (0, 0));
        let runs: Vec<_> = workers(&sandbox).iter().map(|worker| worker.runs).collect();
        assert_eq!((runs.len(), runs.iter().sum()), (cores.min(4), 200));
    }
    sandbox.write(".prettierrc", "bracketSpacing: false\n");
    assert_has(&check(&sandbox, &["--all"]).stdout, "200 to fix");
}

#[test]
#[ignore = "needs real tools"]
fn a_new_module_at_any_depth_is_part_of_the_key() {
    for (new, import) in [
        ("ns/inner.py", "import ns.inner"),
        ("ns/deep/er/__init__.py", "import ns.deep.er"),
        ("_ext/__init__.py", "import _ext"),
    ] {
        let sandbox = project(RUFF).with_python();
        sandbox.write("ruff.toml", "lint.select = ['I']\n");
        sandbox.write("ns/__init__.py", "");
        sandbox.write("a.py", format!("{import}\nimport requests\n"));
        assert_eq!(outcome(&sandbox, &["a.py"]), (0, 2), "{new}");
        assert_eq!(outcome(&sandbox, &["a.py"]), (0, 0), "{new}");
        sandbox.write(new, "");
        assert_eq!(check(&sandbox, &["a.py"]).code, 1, "{new}");
    }
}
