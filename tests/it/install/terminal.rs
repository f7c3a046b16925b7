//! What `init` and `doctor` do on a terminal.

use super::{CONFIG, succeeds};
use crate::support::{Sandbox, assert_has, assert_lacks, finish};

/// Runs editgate on a terminal where these keys are typed and then Ctrl-D, and returns what it shows.
pub fn typed(project: &Sandbox, arguments: &[&str], keys: &str) -> String {
    let mut command = project.command("python3");
    // A question that no key answers would wait for ever. The alarm ends Python, and so hangs up.
    let script = "import pty, signal, sys; signal.alarm(180); pty.spawn(sys.argv[1:])";
    command.args(["-c", script, "editgate"]).args(arguments);
    let ran = finish(command.env("TERM", "xterm"), format!("{keys}\x04").as_bytes());
    assert_eq!(ran.code, 0, "editgate {arguments:?} did not end with the keys {keys:?}: {ran:?}");
    ran.stdout
}

#[test]
#[ignore = "needs real tools"]
fn init_tries_the_gate_only_if_the_person_agrees() {
    for (gate, keys, result) in [
        ("touch ../ran", "n\n", "Run the tests once now"),
        ("touch ../ran", "y\n", "Gate \"tests\" passed"),
        ("touch ../ran; echo no database; exit 1", "y\n", "no database"),
        ("touch ../ran; no-such-runner", "y\n", "not found"),
    ] {
        let project = Sandbox::new();
        let shown = typed(&project, &["init", "--gate", gate], &format!("\n{keys}"));
        assert_has(shown.split_once("must pass").unwrap().1, result);
        // No test is named, so no failure could count as known.
        assert_lacks(&shown, "Suggestions");
        assert_eq!(project.path("../ran").exists(), keys == "y\n");
    }
}

#[test]
#[ignore = "needs real tools"]
fn the_settings_that_are_suggested_for_a_red_and_slow_suite_can_be_followed() {
    let project = Sandbox::new().with_python();
    project.write("test_old.py", "def test_old():\n    assert 1 == 2\n");
    project.write("conftest.py", "import os, time\nif os.path.exists('../slow'): time.sleep(15)\n");
    project.write("../slow", "");
    let shown = typed(&project, &["init", "--gate", "pytest -q"], "\ny\n");
    assert_has(&shown, "assert 1 == 2");
    let suggested = |said: &str| -> Vec<String> {
        let quoted = said.split("set `").skip(1).filter_map(|rest| rest.split('`').next());
        quoted.map(str::to_owned).collect()
    };
    assert_eq!(suggested(&shown), ["known-failures = \"allow\"", "wait = \"5s\""]);
    assert_eq!(suggested(&succeeds(&project, "doctor")), suggested(&shown));

    let settings = format!("[stop]\n{}\n", suggested(&shown).join("\n"));
    project.write("formatters.toml", project.read("formatters.toml") + &settings);
    assert_eq!(suggested(&succeeds(&project, "doctor")), [""; 0]);
    std::fs::remove_file(project.path("../slow")).unwrap();
    project.commit();
    project.prompt();
    project.agent_writes("notes.py", "x = 1\n");
    let answer = project.stop();
    assert!(!answer.blocks(), "{answer:?}");
    assert_has(answer.for_person(), "1 test that failed before");
}

#[test]
#[ignore = "needs real tools"]
fn doctor_shows_what_it_is_doing_but_not_in_a_pipe() {
    let project = Sandbox::new().with_config(&CONFIG.replace("git stripspace", "./slow"));
    project.script("slow", "sleep 0.5; cat");
    project.write("a.txt", "good\n");
    succeeds(&project, "init");
    assert_has(&typed(&project, &["doctor"], ""), "Trying trim on a.txt");
    assert_lacks(&succeeds(&project, "doctor"), "Trying");
}
