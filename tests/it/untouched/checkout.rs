//! A separate checkout changes nothing of the person's, and borrows nothing built from their changes.

use super::*;
use crate::support::{EDITGATE, PROGRAMS, SITE};

fn push_apart(project: &Sandbox) -> (i32, String) {
    project.write("stray.txt", "");
    let ran = project.run(&["pre-push"]);
    (ran.code, ran.stdout + &ran.stderr)
}

#[test]
#[ignore = "needs real tools"]
fn a_gate_writes_to_its_own_copy_of_each_kind_of_package() {
    let places = "node_modules/lib/a node_modules/.prisma/a ../node_modules/b vendor/lib/a dist/a .venv/lib/*/site-packages/lib/a";
    let line = format!("for it in {places}; do grep mine $it && echo theirs >$it || exit 1; done");
    let project =
        gated(Sandbox::new(), &line, "cache = false", &[(".gitignore", "vendor\ndist\n")]);
    run(
        &project,
        "python3 -m venv --without-pip .venv && mkdir -p ../elsewhere && ln -s ../elsewhere dist",
    );
    run(
        &project,
        "mkdir -p node_modules/lib node_modules/.prisma ../node_modules vendor/lib && cd .venv/lib/*/site-packages && mkdir lib && touch lib/a",
    );
    run(&project, &format!("for it in {places}; do echo mine >$it; done"));
    for _ in 0..2 {
        let (code, said) = push_apart(&project);
        assert_eq!(code, 0, "{said}");
        assert_eq!(run(&project, &format!("cat {places}")), "mine\n".repeat(6));
    }
}

#[test]
#[ignore = "needs real tools"]
fn packages_that_cannot_be_copied_refuse_the_push_with_that_cause() {
    let project = gated(Sandbox::new(), "touch ~/ran", "", &[]);
    run(&project, "mkdir -p node_modules/large && fallocate -l 2100M node_modules/large/a");
    let can_clone = project.shell("cp --reflink=always formatters.toml ../clone").code == 0;
    let (code, said) = push_apart(&project);
    assert_eq!((code == 0, project.home.join("ran").exists()), (can_clone, can_clone), "{said}");
    assert_eq!(
        said.contains("node_modules cannot be copied there: it takes more than 2 GiB"),
        !can_clone,
        "{said}"
    );
}

#[test]
fn a_shared_cargo_target_never_gets_the_checkouts_build() {
    let source = "#[test]\nfn adds() {\n    assert_eq!(2 + 3, 5);\n}\n";
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n[workspace]\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", source), (".gitignore", "Cargo.lock\n")];
    for by_variable in [true, false] {
        let mut project = gated(Sandbox::new(), "cargo test -q --lib", "", &files);
        let shared = project.outside.join("shared");
        match by_variable {
            true => project = project.with_env("CARGO_TARGET_DIR", shared),
            false => project
                .write("../.cargo/config.toml", format!("[build]\ntarget-dir = {shared:?}\n")),
        }
        project.write("src/lib.rs", source.replace('+', "*"));
        assert_eq!(project.shell("cargo test -q --lib").code, 101);
        assert_eq!(push_apart(&project).0, 0);
        assert_eq!(
            project.shell("cargo test -q --lib").code,
            101,
            "the work tree ran the commit's build"
        );
    }
}

#[test]
fn a_gate_that_leads_out_of_the_checkout_is_not_run_there() {
    for (line, cause) in [
        ("CARGO_TARGET_DIR=$HOME/target true", "builds in"),
        ("CARGO_TARGET_DIR={root}-target true", "builds in"),
        ("cd {root} && true", "names the work tree by its full path"),
        ("conda run -n shop pytest", "chooses its own Python environment"),
        (&format!("~/shop/{PROGRAMS}/python -m pytest"), "chooses its own Python environment"),
        ("false && pip install -e .", "installs with `pip install -e .`"),
    ] {
        let project = Sandbox::new();
        let line = format!(
            "touch ~/ran; {}",
            line.replace("{root}", &crate::support::for_sh(&project.root))
        );
        project.write("../home/shop/pyvenv.cfg", "");
        let editable = format!("{}\n", project.root.display());
        project.write(&format!("../home/shop/{SITE}/shop.pth"), editable);
        let project = gated(project, &line, "", &[]);
        let (code, said) = push_apart(&project);
        assert!(code != 0 && !project.home.join("ran").exists(), "{said}");
        assert_has(&said, cause);
    }
}

#[test]
fn a_variable_that_names_the_work_tree_names_the_checkout() {
    let project = Sandbox::new();
    let root = project.root.clone();
    let project = gated(project.with_env("SHOP", root), r#"touch "$SHOP/written""#, "", &[]);
    assert_eq!(push_apart(&project).0, 0);
    assert!(!project.path("written").exists());
}

#[test]
fn what_was_generated_from_uncommitted_work_is_not_lent() {
    for (source, product, afterwards) in [
        ("rates.txt", "out.dat", "true"),
        ("rates.txt", "node_modules/.client/index.js", "true"),
        // The product is older than the source's last save.
        ("api.proto", "gen/client.py", "sleep 0.1; echo good >api.proto"),
        ("rates.csv", "rates_table.py", "sleep 0.1; echo good >rates.csv"),
    ] {
        let files = [(source, "bad\n"), (".gitignore", "*.dat\n*.py\n")];
        let project = gated(Sandbox::new(), &format!("grep good {product}"), "", &files);
        run(
            &project,
            &format!(
                "echo good >{source} && mkdir -p $(dirname {product}) && cp {source} {product} && {afterwards}"
            ),
        );
        let (code, said) = push_apart(&project);
        assert_eq!(code, 1, "{product}: {said}");
        assert_has(&said, "may have been built from other code");
    }
}

#[test]
#[cfg_attr(windows, ignore = "it compares with the blocks of a Unix disk")]
fn a_checkout_is_counted_as_the_disk_counts_it() {
    let project = gated(
        Sandbox::new(),
        "mkdir many && cd many && seq 2000 | xargs -n 500 sh -c 'for n; do echo >$n; done' sh",
        "",
        &[],
    );
    assert_eq!(push_apart(&project).0, 0);
    let number = |line| run(&project, line).trim().parse::<u64>().unwrap();
    let counted = number("cat ../state/v1/separate-checkouts/*/used") >> 10;
    assert!(counted.abs_diff(number("du -sk ../state/v1/separate-checkouts/* | cut -f1")) < 64);
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no signals")]
fn no_copy_of_a_secret_file_outlasts_the_run() {
    const SECRET: &str = "made-up-7Qx2Lm9Vb4Kd8Rt5";
    let line = "grep -q made .env && grep -q made config/own.yml && grep -q made .env.test && touch ~/started && until test -e ~/go; do sleep 0.05; done && mkdir -p dist && cp .env dist";
    for signal in [None, Some("TERM"), Some("KILL")] {
        let files = [(".gitignore", ".env\nown.yml\ndist\n"), (".env.test", SECRET)];
        let project = gated(
            Sandbox::new(),
            line,
            "cache = false\n[guard]\nsecret-files = ['config/own.yml']",
            &files,
        );
        for path in [".env", "config/own.yml", "stray.txt"] {
            project.write(path, if path == "stray.txt" { "" } else { SECRET });
        }
        let mut push = project.command(EDITGATE).arg("pre-push").spawn().unwrap();
        assert!(eventually(|| project.home.join("started").exists()));
        run(
            &project,
            &signal.map_or("touch ~/go".to_owned(), |it| format!("kill -s {it} {}", push.id())),
        );
        assert_eq!(push.wait().unwrap().success(), signal.is_none());
        let left = || project.shell(&format!("grep -rl {SECRET} ../state")).stdout;
        assert!(eventually(|| left().is_empty()), "{signal:?}: {}", left());
        // The next run has them again.
        run(&project, "touch ~/go && editgate pre-push");
        assert_lacks(&left(), "state");
    }
}
