//! The separate checkout gives the verdict that a clean work tree would.

use super::{accepted, commit, refused, run, with_old_git, with_remote};
use crate::support::{Sandbox, assert_has, assert_lacks, toolbox};

fn gated(command: &str) -> Sandbox {
    let project = Sandbox::new();
    project.write("formatters.toml", format!("[gate.t]\nrun = '''{command}'''\ncache = false\n"));
    project.commit();
    with_remote(project)
}

/// Commits everything, and has the gate pass in the work tree and then in a separate checkout.
#[track_caller]
fn passes_either_way(project: &Sandbox) {
    project.commit();
    assert_has(&run(project, "editgate pre-push"), "1 gate passed");
    passes_apart(project);
}

#[track_caller]
fn passes_apart(project: &Sandbox) {
    project.write("stray.txt", "not committed\n");
    assert_has(&run(project, "editgate pre-push"), "1 gate passed");
    run(project, "rm stray.txt");
}

/// The bytes in the state folder, without what its links lead to.
fn state_size(project: &Sandbox) -> u64 {
    let sizes = run(project, r#"find "$EDITGATE_STATE_DIR" -type f -exec wc -c {} \;"#);
    sizes.lines().map(|line| line.split_whitespace().next().unwrap().parse::<u64>().unwrap()).sum()
}

#[test]
fn filters_apply_with_their_keys_and_again_when_they_change() {
    let project = gated("grep good data.enc && git diff --exit-code");
    project.write(".gitattributes", "*.enc filter=secret\n");
    project.write("data.enc", "tbbq\n");
    project.commit();
    project.write("stray.txt", "");
    refused(&project, "origin main");

    // As with git-crypt, the key is in the git folder.
    project.write(".git/git-crypt/key", "n-za-m");
    let filter = r#"tr a-z "$(cat "$(git rev-parse --git-dir)/git-crypt/key")""#;
    project.git(&["config", "filter.secret.clean", filter]);
    project.git(&["config", "filter.secret.smudge", filter]);
    run(&project, "rm data.enc stray.txt && git checkout -q data.enc");
    passes_either_way(&project);
}

#[test]
#[ignore = "needs real tools"]
fn large_file_storage_gives_the_content_and_not_the_pointer() {
    let project = gated("grep weights model.bin").with_path(&toolbox("wiring-lfs").join("bin"));
    run(&project, "git lfs install --local --skip-repo && git lfs track '*.bin'");
    project.write("model.bin", "weights\n");
    passes_either_way(&project);
    assert_has(&project.git(&["show", "HEAD:model.bin"]), "oid sha256:");
}

#[test]
fn a_partial_sparse_clone_stays_sparse_until_it_is_widened() {
    let mut project = gated("test -e a/x && ! test -e b/y");
    project.write("a/x", "x\n");
    commit(&project, "b/y", "y\n");
    run(
        &project,
        r#"git config uploadpack.allowFilter true && git clone -q --filter=blob:none --sparse "file://$PWD" ../clone"#,
    );
    project.root = project.outside.join("clone");
    project.cwd.clone_from(&project.root);
    run(&project, "git sparse-checkout set a && echo z >a/x");
    passes_either_way(&project);
    run(&project, "git sparse-checkout disable && touch stray.txt");
    assert_eq!(project.run(&["pre-push"]).code, 1);
}

#[test]
fn line_ends_are_those_of_the_work_tree() {
    let project = gated(r#"test "$(wc -c <a.txt)" -eq 3"#);
    project.git(&["config", "core.autocrlf", "true"]);
    project.write("a.txt", "a\r\n");
    passes_either_way(&project);
}

#[test]
#[ignore = "needs real tools"]
fn tools_see_the_line_ends_of_the_commit_unless_everybody_gets_others() {
    let config = "[lang.python]\nfix = [\"ruff-format\"]\ncheck = []\n";
    let project = Sandbox::new().with_python().with_config(config);
    project.write("ruff.toml", "[format]\nline-ending = \"lf\"\n");
    commit(&project, "a.py", "old   = 1\n\n\nx = 1\n");
    let project = with_remote(project);
    project.git(&["config", "core.autocrlf", "true"]);
    project.write("new.py", "y = 1\r\n");
    commit(&project, "a.py", "old   = 1\r\n\r\n\r\nx = 2\r\n");
    run(&project, "editgate pre-push && touch stray && editgate pre-push && rm stray");
    commit(&project, "new.py", "y   = 1\r\n");
    assert_has(&refused(&project, "origin main"), "1 to fix");

    project.write(".gitattributes", "new.py eol=crlf\n");
    project.write("ruff.toml", "[format]\nline-ending = \"cr-lf\"\n");
    project.write("new.py", "y = 1\r\n");
    run(&project, "git checkout -q origin/main a.py");
    project.commit();
    accepted(&project, "origin main");
}

#[test]
fn a_pass_at_stop_holds_for_a_commit_that_git_stores_in_another_form() {
    for (format, attributes) in [("sha256", ""), ("sha1", "*.txt eol=crlf\n")] {
        let project = Sandbox::without_git().with_config("[gate.t]\nrun = 'echo >>~/runs'\n");
        run(&project, &format!("git init -q --object-format={format}"));
        commit(&project, ".gitattributes", attributes);
        project.prompt();
        project.agent_writes("a.txt", "a\r\n");
        project.stop().assert_silent();
        project.commit();
        assert_has(&run(&project, "editgate pre-push"), "has passed on these exact files");
        assert_eq!(project.read("../home/runs"), "\n");
    }
}

#[test]
fn a_pass_in_a_sparse_checkout_is_none_for_the_whole_tree() {
    let project = Sandbox::new().with_config("[gate.t]\nrun = '! test -e b/y'\n");
    project.write("a/x", "x\n");
    commit(&project, "b/y.py", "y = 1\n");
    commit(&project, "b/y", "y\n");
    for stray in ["true", "touch stray"] {
        run(&project, &format!("{stray} && git sparse-checkout set a && editgate pre-push"));
        run(&project, "git sparse-checkout disable");
        assert_eq!(project.run(&["pre-push"]).code, 1);
    }
}

#[test]
fn a_failure_says_that_a_checkout_was_used_and_why_and_what_it_lacks() {
    let project = gated("cat dist/a.js");
    project.write(".gitignore", "dist\n");
    commit(&project, "a.ts", "");
    assert_lacks(&refused(&project, "origin main"), "separate checkout");
    project.write("dist/a.js", "");
    project.write("a.ts", "// more\n");
    let said = refused(&project, "origin main");
    assert_has(&said, "separate checkout, because your work tree has changes");
    assert_has(&said, "not committed: a.ts.");
    assert_has(&said, "built from other code: dist.");
    run(&project, "git checkout -qb other && git commit -qam More");
    assert_has(&refused(&project, "origin main"), "because your work tree is at another commit");
}

#[test]
fn a_file_that_is_saved_during_the_run_does_not_decide_the_verdict() {
    let project =
        gated("test -e ~/saved || { touch ~/saved; echo good >state.txt; }; grep good state.txt");
    commit(&project, "state.txt", "bad\n");
    assert_has(&refused(&project, "origin main"), "because state.txt was written to");
}

#[test]
fn gits_settings_from_the_environment_apply() {
    let project = gated("git status")
        .with_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        .with_env("GIT_CONFIG_COUNT", "1")
        .with_env("GIT_CONFIG_KEY_0", "safe.directory")
        .with_env("GIT_CONFIG_VALUE_0", "*");
    passes_either_way(&project);
}

#[test]
fn tags_are_there_whatever_the_formats() {
    let project = gated("git describe --tags | grep v1");
    run(&project, "git tag v1 && git config --global init.defaultRefFormat reftable");
    passes_either_way(&project);

    let project = Sandbox::without_git()
        .with_config("[gate.t]\nrun = \"git describe --tags\"\ncache = false\n");
    run(
        &project,
        "git init -q --object-format=sha256 && git add -A && git commit -qm First && git tag v1",
    );
    passes_either_way(&project);
}

#[test]
#[ignore = "needs real tools"]
fn the_oldest_git_judges_a_commit_apart_from_the_work_tree() {
    let project = with_old_git(gated("grep good state.txt && cat data/x && git describe --tags"));
    project.write(".gitignore", "data\n");
    project.write("data/x", "x\n");
    commit(&project, "state.txt", "bad\n");
    project.write("state.txt", "good\n");
    project.git(&["tag", "v1"]);
    assert_has(&refused(&project, "origin main"), "1 gate failed");
    project.commit();
    project.write("state.txt", "bad\n");
    assert_has(&accepted(&project, "origin main"), "1 gate passed");
}

#[test]
#[cfg_attr(windows, ignore = "Git Bash copies where ln -s would link")]
fn ignored_folders_links_and_neighbours_are_there_and_stay_current() {
    let project = gated(
        "cat lib/deep/x data/x current/deep/x ../sibling/x && grep -v old lib/deep/x && ! test -e lib/gone",
    );
    project.write(".gitignore", "lib/\ndata\ncurrent\n");
    for path in ["lib/deep/x", "../elsewhere/x", "../sibling/x"] {
        project.write(path, "new\n");
    }
    run(&project, "ln -s ../elsewhere data && ln -s $PWD/lib current");
    passes_either_way(&project);

    for (spoil, mend) in [
        ("echo old >lib/deep/x", "echo new >lib/deep/x"),
        ("touch lib/gone", "rm lib/gone"),
        ("mv ../sibling ../moved", "mv ../moved ../sibling"),
    ] {
        run(&project, &format!("touch stray.txt && {spoil} && ! editgate pre-push && {mend}"));
        passes_apart(&project);
    }
}

#[test]
#[cfg_attr(windows, ignore = "Git Bash copies where ln -s would link")]
fn a_gate_that_writes_and_deletes_leaves_the_persons_files_alone() {
    let gate = "grep mine data/small && grep mine .env && echo x | tee data/small .env current/small app.db && rm -rf data/* current";
    let project = gated(gate);
    commit(&project, ".gitignore", "data\ncurrent\n.env\n*.db\n");
    project.write("data/small", "mine\n");
    project.write(".env", "mine\n");
    run(&project, "ln -s $PWD/data current && truncate -s 1G data/large && truncate -s 33M app.db");
    let listing = || run(&project, "cat data/small .env && ls -ln data/ app.db");
    let before = listing();
    passes_apart(&project);
    passes_apart(&project);
    assert_eq!(listing(), before);
}

#[test]
fn settings_that_name_the_work_tree_name_the_checkout() {
    let project = gated(r#". ./.env && grep good "$STATE""#);
    project.write(".gitignore", ".env\n");
    project.write(".env", format!("STATE={}\n", project.path("state.txt").display()));
    commit(&project, "state.txt", "bad\n");
    project.write("state.txt", "good\n");
    refused(&project, "origin main");
}

#[test]
fn what_was_built_from_uncommitted_code_is_not_lent() {
    for (source, product) in
        [("src/a.ts", "dist/bundle.js"), ("src/a.ts", "lib/a.js"), ("a.c", "fast.so")]
    {
        let project = gated(&format!(
            "test -e {product} || {{ mkdir -p $(dirname {product}); cp {source} {product}; }}; grep good {product}"
        ));
        project.write(".gitignore", "dist\nlib\n*.so\n");
        project.write(source, "good\n");
        project.write(product, "good\n");
        passes_either_way(&project);
        commit(&project, source, "bad\n");
        project.write(source, "good\n");
        refused(&project, "origin main");
    }
}

#[test]
fn a_build_is_lent_beside_a_stray_file_but_not_that_files_own_product() {
    let project = gated("cat dist/a.js");
    project.write(".gitignore", "dist\n");
    project.write("README.md", "a\n");
    project.write("dist/a.js", "");
    project.commit();
    project.write("README.md", "b\n");
    project.write("scratch.ts", "");
    run(&project, "editgate pre-push");
    project.write("a.ts", "");
    refused(&project, "origin main");
}

#[test]
#[ignore = "needs real tools"]
fn data_that_is_too_large_to_copy_is_named_and_an_outsize_checkout_is_not_kept() {
    let project = gated("! test -e grow || fallocate -l 4100M product");
    project.write(".gitignore", "*.ckpt\n");
    run(&project, "mkdir runs && truncate -s 300M runs/1.ckpt");
    let can_clone = project.shell("cp --reflink=always .gitignore ../clone").code == 0;
    project.commit();
    let said = run(&project, "touch stray && editgate pre-push && rm stray");
    assert_eq!(said.contains("too large to copy: runs/1.ckpt"), !can_clone, "{said}");
    project.write("grow", "");
    project.commit();
    passes_apart(&project);
    assert!(state_size(&project) < 1 << 20);
    run(&project, "test -e runs/1.ckpt && test -e ../remote.git/HEAD");
}

#[test]
fn a_cache_stays_warm_in_the_checkout_and_is_never_the_persons() {
    let project = gated("mkdir -p target && echo run >>target/runs && cp target/runs ~/seen");
    project.write("Cargo.toml", "");
    project.write("target/runs", "the person's\n");
    project.commit();
    passes_apart(&project);
    passes_apart(&project);
    assert_eq!(project.read("../home/seen"), "run\nrun\n");
}

#[test]
fn a_submodule_is_at_its_recorded_commit_with_its_own_ignored_files() {
    let project = gated("grep good inner/state.txt && cat inner/generated");
    run(
        &project,
        "git init -q ../inner && cd ../inner && echo good >state.txt && echo generated >.gitignore && git add -A && git commit -qm First",
    );
    run(
        &project,
        "git -c protocol.file.allow=always submodule add -q $PWD/../inner inner && touch inner/generated",
    );
    passes_either_way(&project);
    run(&project, "cd inner && echo bad >state.txt && git commit -qam Second");
    run(&project, "editgate pre-push");
    project.commit();
    project.write("inner/state.txt", "good\n");
    refused(&project, "origin main");
}

#[test]
fn without_a_state_folder_a_temporary_checkout_is_used_and_removed() {
    let project = gated("grep good state.txt");
    project.write("../file", "");
    std::fs::create_dir(project.outside.join("temporary")).unwrap();
    let [state, temporary] = ["file/state", "temporary"].map(|path| project.outside.join(path));
    let project = project.with_env("EDITGATE_STATE_DIR", state);
    let project = project.with_env("TMPDIR", &temporary).with_env("TMP", &temporary);
    commit(&project, "state.txt", "bad\n");
    project.write("state.txt", "good\n");
    assert_has(&refused(&project, "origin main"), "1 gate failed");
    project.commit();
    project.write("state.txt", "bad\n");
    accepted(&project, "origin main");
    assert_eq!(run(&project, "ls ../temporary"), "");
}
