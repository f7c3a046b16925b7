//! Where other ecosystems keep a project's programs.

use super::{on_path, run, with_programs};
use crate::support::{Sandbox, assert_has, assert_lacks, link, toolbox};

fn program_for(project: &Sandbox, file: &str) -> String {
    project.write(file, "");
    run(project, &format!("editgate explain {file}"))
}

#[test]
#[ignore = "needs real tools"]
fn a_tool_line_in_go_mod_is_run_through_go_and_from_its_module() {
    let project =
        Sandbox::new().with_go().with_config("[lang.go]\nfix = [\"gofumpt\"]\ncheck = []\n");
    // The real one would have to be downloaded. This one puts a heading on what it is given.
    let source = "package main\n\nimport (\n\t\"io\"\n\t\"os\"\n\t\"strings\"\n)\n\nfunc main() {\n\
        \ttext, _ := io.ReadAll(os.Stdin)\n\tconst heading = \"// Ours.\\n\"\n\
        \tos.Stdout.WriteString(heading + strings.TrimPrefix(string(text), heading))\n}\n";
    project.write("service/cmd/gofumpt/main.go", source);
    project.write("service/go.mod", "module calc\n\ngo 1.24\n\ntool (\n\tcalc/cmd/gofumpt\n)\n");
    run(&project, "cd service && go tool gofumpt </dev/null");
    project.agent_writes("service/a.go", "package calc\n");
    assert_eq!(project.read("service/a.go"), "// Ours.\npackage calc\n");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_gem_runs_through_bundler_unless_the_project_has_a_script_for_it() {
    toolbox("eco-debian");
    let project = with_programs(&[on_path("bundle")]).waiting_for_linters();
    let project =
        project.with_config("[edit]\ntimeout = \"2m\"\n[lang.ruby]\nfix = [\"rubocop\"]\n");
    let formats = || {
        let start = "# frozen_string_literal: true\n\n";
        let answer = project.agent_writes("a.rb", &format!("{start}puts(  1 )\n"));
        assert_eq!(project.read("a.rb"), format!("{start}puts(1)\n"), "{:?}", answer.0);
        std::fs::remove_file(project.path("a.rb")).unwrap();
    };
    project.write("Gemfile", "gem 'rubocop'\n");
    run(&project, "bundle install --local && rm ~/starts");
    formats();
    assert_has(&project.read("../home/starts"), "bundle");

    project.write("Gemfile", "gem 'rubocop'\ngem 'not-installed'\n");
    let answer = project.agent_writes("b.rb", "puts 1\n");
    assert_has(answer.for_person(), "not-installed");

    project.script("bin/rubocop", &format!("exec {} \"$@\"", on_path("rubocop").display()));
    formats();
}

#[test]
#[ignore = "needs real tools"]
fn a_version_in_the_name_is_the_one_that_ci_runs_or_else_the_newest() {
    let project = with_programs(&[]).with_config("[lang.c]\nfix = [\"clang-format\"]\n");
    let bin = project.outside.join("bin");
    let project = project.with_env("PATH", &bin);
    link("/bin/sh".as_ref(), &bin.join("sh"));
    let install = |name: &str| link("/bin/cat".as_ref(), &bin.join(name));
    ["clang-format-9", "clang-format-18", "clang-format-21"].into_iter().for_each(install);
    assert_has(&program_for(&project, "a.c"), "clang-format-21");
    install("clang-format");
    assert_lacks(&program_for(&project, "a.c"), "clang-format-");
    let workflow = "on: push\njobs:\n  lint:\n    steps:\n      - run: clang-format-18 -n *.c\n";
    project.write(".github/workflows/ci.yml", workflow);
    assert_has(&program_for(&project, "a.c"), "clang-format-18");
}

#[test]
fn composers_programs_are_on_the_path_of_a_gate() {
    let project = Sandbox::new().with_config("[gate.t]\nrun = \"only-here\"\n");
    project.script("vendor/bin/only-here", "true");
    run(&project, "editgate check --all");
}
